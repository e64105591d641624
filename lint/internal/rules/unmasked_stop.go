package rules

import (
	"cmp"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:            "unmasked-stop",
		Summary:         "A service is only stopped, not held down, while its data is migrated or restored over several plays.",
		Protects:        Services,
		Severity:        Warning,
		RestsOnItsTasks: true,
		Check:           checkUnmaskedStops,
	})
}

func checkUnmaskedStops(p *Pass) {
	for _, down := range plainStops(p) {
		stop, meant := down.Since, p.MeantStart(down.Since)
		change := first(between(p.Of(effect.Migrate, effect.Restore), stop, meant), func(e *Event) bool {
			ownStore := e.Product() != nil && e.Product() == stop.Product() || effect.SameService(e.Service, stop.Service)
			// A client that comes back early finds a store that is being restored down, and can do no harm.
			unreachable := e.Kind == effect.Restore && p.Is(state.Down, e.Service, e)
			return (ownStore || dependsOnData(stop, e) && !unreachable) && logic.Possible(simulate.WhateverHost(e.On), stop.On) &&
				(e.Step.Play != stop.Step.Play || meant != nil && meant.Step.Play != e.Step.Play)
		})
		isInForce := func(f *state.Fact) bool { return f.HoldsDuring(change) && f.Since.Meets(stop) }
		if change == nil || stop.Runtime != effect.System || anyOf(p.FactsOf(state.Held, stop.Service), isInForce) {
			continue
		}
		hasHandler := anyOf(p.About(stop.Service), func(e *Event) bool { return e.Starts() && e.Step.Handler != nil })
		mayBeStarted := hasHandler || stop.Product() != nil && stop.Product().Quorum
		story := []Note{at(stop.Step, "stopped here, and free to start again"), at(change.Step, "the data changes here")}
		p.Report(Finding{
			Pos: stop.Step.Pos, Hosts: p.Describe(stop),
			Doubts:  down.Doubts | doubt.If(!mayBeStarted, doubt.MayNotMatter) | doubt.If(meant == nil, doubt.Deliberate),
			Message: stop.Service + " is only stopped while the data of " + cmp.Or(change.Service, "a store") + " changes: a reboot or a monitor can start it",
			Trace:   append(story, atAny(meant, "meant to be started here")...),
			Help:    "use service_masked with `state: masked` here, and `state: unmasked` where it is started",
		})
	}
}
