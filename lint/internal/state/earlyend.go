package state

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// EarlyEnds returns the steps that may end the play for a host while the handler that a fact's change notifies is pending.
func (f *Fact) EarlyEnds() (ends []*simulate.Step) {
	change, steps := f.Since.Step, f.state.Steps
	switch {
	case f.EndsByOwnHandler():
		steps = steps[change.Index:f.End.Step.Index]
	case f.notifiesCure(): // and the handler has no step, as where the play always ends first
		steps = steps[change.Index:]
		if flush := slices.IndexFunc(steps, func(s *simulate.Step) bool { return s.Play != change.Play || s.Flushes || s.Handler != nil }); flush >= 0 {
			steps = steps[:flush]
		}
	default:
		return nil
	}
	for _, step := range steps {
		if step.EndsHost && !step.OnFailure() && logic.Possible(f.Since.When, change.Changed, step.When) {
			ends = append(ends, step)
		}
	}
	return ends
}

func (f *Fact) notifiesCure() bool {
	isCure := func(h *simulate.Handler) bool {
		return slices.ContainsFunc(h.WouldCause(), func(e effect.Effect) bool { return e.Refreshes() && f.Link.Is(e.Service) })
	}
	return slices.ContainsFunc(f.Since.Step.Notifies, func(n *simulate.Notification) bool { return slices.ContainsFunc(n.Handlers, isCure) })
}
