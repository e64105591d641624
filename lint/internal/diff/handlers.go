package diff

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// weakenedHandlers reports those that are still called a restart, and now only start. Whatever comes to notify one is not taken up.
func (c *comparison) weakenedHandlers() {
	old, now := c.editedHandlers(c.old), c.editedHandlers(c.now)
	if len(now) > len(old) {
		return // a new one may be the stop
	}
	for _, h := range now {
		i := slices.IndexFunc(old, func(was *simulate.Handler) bool { return was.Name == h.Name && was.Pos.Path == h.Pos.Path })
		isTold := slices.ContainsFunc(c.changes, func(change Change) bool { return change.Pos == h.Pos })
		if i < 0 || isTold || !entity.PromisesRestart(h.Name) || h.NotifiesOthers() {
			continue
		}
		if service := weakened(old[i].WouldCause(), h.WouldCause()); service != "" && !c.stopsAnew(service) {
			message := fmt.Sprintf("the handler %q only starts %s, and no longer restarts it", simulate.Unmarked(h.Name), simulate.Unmarked(service))
			c.changes = append(c.changes, Change{Kind: Restart, Pos: h.Pos, Subject: service, Message: message})
		}
	}
}

func (c *comparison) editedHandlers(run *side) (all []*simulate.Handler) {
	for _, play := range run.Plays {
		for _, h := range play.Handlers {
			isKnown := func(other *simulate.Handler) bool { return other.Pos == h.Pos }
			if slices.Contains(c.edits.Files, h.Pos.Path) && !slices.ContainsFunc(all, isKnown) {
				all = append(all, h)
			}
		}
	}
	return all
}

// weakened returns the service that some effects restarted, and that others only start; or "".
func weakened(was, is []effect.Effect) string {
	i := slices.IndexFunc(is, func(e effect.Effect) bool { return e.Kind == effect.Start && !e.Converges })
	if i < 0 || slices.ContainsFunc(is, func(e effect.Effect) bool { return e.Refreshes() || e.Stops() || e.Kind == effect.Opaque }) {
		return ""
	}
	if !slices.ContainsFunc(was, func(e effect.Effect) bool { return e.Kind == effect.Restart && sameService(e.Service, is[i].Service) }) {
		return ""
	}
	return is[i].Service
}

// stopsAnew reports whether the new run has got a step that stops or restarts a service.
func (c *comparison) stopsAnew(service string) bool {
	return slices.ContainsFunc(c.now.About(service), func(e *event) bool {
		return (e.Stops() || e.Refreshes()) && c.now.isNew(e.Step, ofKind(e.Kind))
	})
}
