package entity

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/source"
)

// IsOddOneOut reports whether a role has a handler for a service, and a write is the only one
// of the service's files there that does not notify it. The role's habit then speaks for the write.
func (w *World) IsOddOneOut(write *Event, link Link) bool {
	if _, exists := w.HandlerFor(write, link); !exists || write.Kind != effect.Write {
		return false
	}
	silent := w.silentWrites(w.roleOf(write), link.Service)
	return len(silent) == 1 && silent[0] == write.Step.Pos
}

// silentWrites returns the places of the first two tasks of a role that write a file of a service, and do not notify it.
func (w *World) silentWrites(r *role, service string) []source.Pos {
	silent, known := r.silent[service]
	if known {
		return silent
	}
	for _, write := range r.writes {
		if len(silent) < 2 && !slices.Contains(silent, write.Step.Pos) && LinksTo(w.Readers(write), service) &&
			!slices.ContainsFunc(Refreshed(write.Step), Link{Service: service}.Is) {
			silent = append(silent, write.Step.Pos)
		}
	}
	r.silent[service] = silent
	return silent
}

// handledInPlay returns the services that the handlers of an event's play would restart or reload, notified or not.
func (w *World) handledInPlay(e *Event) []string {
	play := e.Step.Play
	services, known := w.handled[play]
	if !known {
		for _, h := range play.Handlers {
			for _, would := range h.WouldCause() {
				if would.Service != "" && would.Refreshes() {
					services = appendNew(services, would.Service)
				}
			}
		}
		w.handled[play] = services
	}
	return services
}
