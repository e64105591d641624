package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
)

// stopWindow is the time for which a playbook means a service to be down.
type stopWindow struct {
	stop *Event
	// end is the start with which the playbook means to bring it back, or nil.
	end *Event
	// starts are what else starts it before then.
	starts []*Event
	// masked says that something keeps it from starting.
	masked, disabled bool
}

// within returns the events that fall into the window.
func (w stopWindow) within(events []*Event) []*Event {
	if w.end == nil {
		return after(events, w.stop)
	}
	return between(events, w.stop, w.end)
}

func stopWindows(p *Pass) []stopWindow {
	return shared(p, "stop windows", func(p *Pass) (windows []stopWindow) {
		for _, stop := range p.Of(effect.Stop) {
			if stop.Step.Handler == nil && !stop.Step.OnFailure() && stop.Runtime != effect.StaticPod && stop.Service != "" {
				windows = append(windows, windowOf(p, stop))
			}
		}
		return windows
	})
}

func windowOf(p *Pass, stop *Event) stopWindow {
	w := stopWindow{stop: stop}
	related := slices.DeleteFunc(slices.Clone(p.About(stop.Service)), func(e *Event) bool {
		return e.Step.OnFailure() || !e.Changes() || !together(e, stop)
	})
	later := after(related, stop)
	deliberate := func(e *Event) bool { return e.Starts() && e.Step.Handler == nil }
	// The start that belongs to a stop is written beside it; one in between comes from elsewhere.
	if w.end = first(later, func(e *Event) bool { return deliberate(e) && e.Step.Pos.Path == stop.Step.Pos.Path }); w.end == nil || w.end.Step.Pos.Line < stop.Step.Pos.Line {
		w.end = first(later, deliberate)
	}
	for _, e := range w.within(related) {
		if e.Starts() {
			w.starts = append(w.starts, e)
		}
	}
	for _, e := range related {
		if w.end != nil && e.Index > w.end.Index || len(w.starts) > 0 && e.Index > w.starts[0].Index {
			break
		}
		undone := e.Index < stop.Index
		switch e.Kind {
		case effect.Mask, effect.Hold:
			w.masked = true
		case effect.Unmask, effect.Release:
			w.masked = w.masked && !undone
		case effect.Disable:
			w.disabled = true
		case effect.Enable:
			w.disabled = w.disabled && !undone
		}
	}
	return w
}
