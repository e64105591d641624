package rules

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// undoneBy maps each way of taking a node or a service out to the effect that puts it back.
var undoneBy = map[effect.Kind]effect.Kind{
	effect.Cordon: effect.Uncordon, effect.Drain: effect.Uncordon, effect.Detach: effect.Attach,
	effect.Mask: effect.Unmask, effect.Hold: effect.Release,
}

var outOfServiceState = map[effect.Kind]string{
	effect.Cordon: "cordoned", effect.Drain: "drained", effect.Detach: "out of its load balancer", effect.Mask: "masked", effect.Hold: "held down",
}

// takenOut returns the events that take something out of service for a while.
// Of a cordon and the drain that follows it, the first stands for both.
func takenOut(p *Pass) []*Event {
	return shared(p, "taken out", func(p *Pass) (events []*Event) {
		for _, e := range p.Of(effect.Cordon, effect.Drain, effect.Detach, effect.Mask, effect.Hold) {
			if e.Step.OnFailure() || p.Intent.At(e.Step).Has(intent.Reset) {
				continue
			}
			// One task that can do either only sets the state that the user asked for.
			if first(e.Step.Events, func(other *Event) bool { return other.Kind == undoneBy[e.Kind] && !logic.Possible(other.When, e.When) }) != nil {
				continue
			}
			if e.Kind == effect.Drain && slices.ContainsFunc(events, func(earlier *Event) bool {
				return earlier.Kind == effect.Cordon && earlier.Step.Pos.Path == e.Step.Pos.Path && earlier.Step.Play == e.Step.Play && logic.Possible(earlier.When, e.When)
			}) {
				continue
			}
			events = append(events, e)
		}
		return events
	})
}

// undos returns the later events that may put back what an event took out, on
// the way of a run that succeeds or of one that fails.
func undos(p *Pass, out *Event, onFailure bool) (found []*Event) {
	for _, e := range after(p.Of(undoneBy[out.Kind]), out) {
		if e.Step.OnFailure() == onFailure && mayUndo(out, e) {
			found = append(found, e)
		}
	}
	return found
}

func mayUndo(out, undo *Event) bool {
	if out.Kind == effect.Mask || out.Kind == effect.Hold {
		sameHold := out.Name == undo.Name || effect.Unknown(out.Name) || effect.Unknown(undo.Name)
		return sameHold && (effect.SameService(out.Service, undo.Service) || isAnyService(undo.Service)) && logic.Possible(out.On, undo.On)
	}
	// A node is drained from another host, so what counts is who asks, or for whom.
	if out.Step.Looped || undo.Step.Looped || out.Local || undo.Local && undo.Delegate == "" {
		return logic.Possible(simulate.WhateverHost(out.When), simulate.WhateverHost(undo.When))
	}
	return simulate.Together(out.When, undo.When)
}

// isAnyService reports whether nothing is known of a service's name.
func isAnyService(service string) bool {
	return strings.HasPrefix(service, "{{") && strings.Index(service, "}}") == len(service)-2
}

// subjectOf names what an event takes out.
func subjectOf(out *Event) string {
	if out.Service != "" && (out.Kind == effect.Mask || out.Kind == effect.Hold) {
		return out.Service
	}
	return "the node"
}
