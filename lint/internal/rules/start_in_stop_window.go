package rules

import (
	"path"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:            "start-in-stop-window",
		Summary:         "A handler, import or reboot starts a service between its stop and the change that it was stopped for.",
		Protects:        Services,
		Severity:        Error,
		RestsOnItsTasks: true,
		Check: func(p *Pass) {
			for _, down := range plainStops(p) {
				checkWindow(p, down)
			}
			checkClosedGates(p)
		},
	})
}

// plainStops are those that a task makes for a purpose of its own.
func plainStops(p *Pass) []*state.Fact {
	return those(p.Facts(state.Down), func(down *state.Fact) bool {
		stop := down.Since
		return stop.Kind == effect.Stop && stop.Step.Handler == nil && !stop.Step.OnFailure() && stop.Runtime != effect.StaticPod
	})
}

func checkWindow(p *Pass, down *state.Fact) {
	stop, early := down.Since, down.First(state.Ends)
	if install := down.First(state.MayEnd); install != nil {
		early = install
	}
	meant := p.MeantStart(stop)
	if early == nil || meant != nil && early.Index >= meant.Index {
		return
	}
	change := first(between(p.Of(effect.Write, effect.Migrate, effect.Restore, effect.Wipe), early.Event, meant), func(e *Event) bool {
		// With no start to end the window, only a known client shows that the stop was made for the data.
		return (meant != nil || e.Kind == effect.Write || stop.Product() != nil) && wasStoppedFor(p, stop, e) &&
			logic.Possible(simulate.NoFailure(stop.On), simulate.NoFailure(early.On), simulate.WhateverHost(e.On)) &&
			!anyOf(between(p.About(stop.Service), early.Event, e), func(again *Event) bool { return again.Stops() && again.Meets(stop) })
	})
	if change == nil {
		return
	}
	cause, _ := early.Step.Origin()
	changed := at(change.Step, "%s changes after that", path.Base(change.Path))
	if change.Kind != effect.Write {
		changed = at(change.Step, "the data of %s changes after that", change.Service)
	}
	// With no start of its own, or one far away, the playbook may mean this one.
	mayBeMeant := meant == nil && change.Kind == effect.Write || meant != nil && !sameAuthor(stop.Step, meant.Step)
	p.Report(Finding{
		Pos: cause.Pos, Hosts: p.Describe(stop),
		Doubts: down.Doubts | doubt.If(early.Outcome == state.MayEnd, doubt.MayBeDown) | doubt.If(mayBeMeant, doubt.Deliberate) |
			doubt.If(simulate.IsOff(logic.Given(early.When, stop.When)), doubt.MayNotRun),
		Message: stop.Service + " is started again before the change that it was stopped for",
		Trace:   append([]Note{at(stop.Step, "stopped here"), startedAgain(early.Event), changed}, atAny(meant, "meant to be started here")...),
		Help:    "make the change first, or keep the start from running until it is made",
	})
}

// wasStoppedFor reports whether a change is one that a service must be down for.
func wasStoppedFor(p *Pass, stop, change *Event) bool {
	if change.Kind != effect.Write {
		return dependsOnData(stop, change)
	}
	itsOwn := func(link entity.Link) bool { return link.Doubts == doubt.None && link.Is(stop.Service) }
	return !change.IfAbsent && anyOf(p.Readers(change), itsOwn) && len(entity.Refreshed(change.Step)) == 0 && change.Meets(stop)
}

// dependsOnData reports whether a stopped service may be a client of the store
// that changes. A store's own server has to run for most such changes.
func dependsOnData(stop, change *Event) bool {
	client, store := stop.Product(), change.Product()
	return !effect.SameService(stop.Service, change.Service) && (client == nil || store != nil && client.Uses(store))
}

// sameAuthor reports whether two steps were evidently written as one procedure.
func sameAuthor(a, b *Step) bool {
	return a.Pos.Path == b.Pos.Path || a.Role == nil && b.Role == nil && path.Dir(a.Pos.Path) == path.Dir(b.Pos.Path)
}

func checkClosedGates(p *Pass) {
	for _, gate := range p.Of(effect.Hold) {
		if gate.Runtime != effect.StaticPod {
			continue
		}
		next := first(after(p.About(gate.Service), gate), func(e *Event) bool {
			return (e.Kind == effect.Release || e.Kind == effect.Write && e.Runtime == effect.StaticPod) && e.Meets(gate)
		})
		if next != nil && next.Kind == effect.Write {
			p.Report(Finding{
				Pos: next.Step.Pos, Hosts: p.Describe(next),
				Message: "the manifest of " + gate.Service + " is written while its gate is closed, so the kubelet starts the pod",
				Trace:   []Note{at(gate.Step, "the gate is closed here"), at(next.Step, "%s is written", next.Path)},
				Help:    "write to the `staged_path` that the gate returns",
			})
		}
	}
}
