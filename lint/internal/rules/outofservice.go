package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/state"
)

var outOfServiceState = map[effect.Kind]string{
	effect.Cordon: "cordoned", effect.Drain: "drained", effect.Detach: "out of its load balancer", effect.Mask: "masked", effect.Hold: "held down",
}

// takenOut returns the facts that something is out of service for a while.
// Of a cordon and the drains that follow before it is undone, the first stands for all.
func takenOut(p *Pass) (facts []*state.Fact) {
	for _, f := range slices.Concat(p.Facts(state.OutOfService), p.Facts(state.Held)) {
		out := f.Since
		// One task that can do either only sets the state that the user asked for.
		either := anyOf(out.Step.Events, func(e *Event) bool { return e.Kind == state.UndoneBy(out.Kind) && !logic.Possible(e.When, out.When) })
		again := out.Kind == effect.Drain && anyOf(facts, func(earlier *state.Fact) bool {
			return earlier.Since.Kind != effect.Detach && earlier.Since.Step.Pos.Path == out.Step.Pos.Path && earlier.Since.Step.Play == out.Step.Play &&
				earlier.Spans(out) && logic.Possible(earlier.Since.When, out.When)
		})
		if declared, _ := p.isFor(out.Step, intent.Reset); !declared && !either && !again && !out.Step.OnFailure() {
			facts = append(facts, f)
		}
	}
	return facts
}

// takenOutAs names what an event takes out, and the state that it leaves that in.
func takenOutAs(out *Event) (subject, how string) {
	switch {
	case out.Service != "" && (out.Kind == effect.Mask || out.Kind == effect.Hold):
		return out.Service, outOfServiceState[out.Kind]
	case out.Service != "" && out.Kind == effect.Cordon:
		return out.Service, "set for maintenance"
	}
	return "the node", outOfServiceState[out.Kind]
}
