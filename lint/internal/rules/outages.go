package rules

import (
	"fmt"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

// isPlannedOutage says whether all members have to go down together, as they do while a cluster is made, remade or shut down.
func isPlannedOutage(p *Pass, e *Event) (needed bool, doubts doubt.Set) {
	needed, doubts = p.isFor(e.Step, intent.Bootstrap|intent.Restore|intent.Reset)
	doubts |= outageDoubts(p, e)
	if e.PowersOff || e.Kind == effect.Detach && !anyOf(after(p.Of(effect.Attach), e), inRunOf(e)) {
		return needed, doubts | doubt.Planned // a shutdown
	}
	if p.Begun(state.Down, e) == nil {
		if e.Service != "" {
			_, stopped := p.Runs(e.Service, e)
			doubts |= stopped
		}
		return needed, doubts
	}
	start := first(after(p.About(e.Service), e), func(other *Event) bool {
		return other.Starts() && !other.Step.OnFailure() && !p.Intent.At(other.Step).Has(intent.Restore) && other.Meets(e)
	})
	if start == nil || p.At(state.Disabled, e.Service, start) != nil && !logic.Implies(e.When, start.When) {
		return needed, doubts | doubt.Planned // a shutdown
	}
	changes := p.Of(effect.Restore, effect.Bootstrap, effect.Reset, effect.Wipe, effect.Migrate, effect.Join, effect.Remove)
	return needed || anyOf(between(changes, e, start), func(change *Event) bool { return needsAllDown(change, e) }), doubts
}

func outageDoubts(p *Pass, e *Event) doubt.Set {
	// A role that uses run_once, and has no turns, counts on the other members being in the same play.
	runsOnce, takesTurns := func(s *Step) bool { return s.RunOnce }, func(s *Step) bool { return entity.IsEachInTurn(s.Guard) }
	mayBeForSerialPlay := e.Delegate == "" && p.Standalone && (!anyOf(p.Steps, runsOnce) || anyOf(p.Steps, takesTurns))
	return doubt.If(isOnNewHosts(p, e), doubt.Planned) |
		doubt.If(state.IsForFirstRun(e), doubt.FirstRunOnly) |
		doubt.If(isForOtherHosts(p, e), doubt.NotACluster) |
		doubt.If(mayBeForSerialPlay, doubt.UnknownPlay)
}

// needsAllDown reports whether a change can be made only while every member of a stopped service is down.
func needsAllDown(change, stop *Event) bool {
	known := stop.Product()
	switch {
	case change.Kind == effect.Remove: // an old installation makes way
		return isUnitFile(change) && change.Service == stop.Service || change.ChangesData() && known.Answers(product.WithData(change.Path))
	case change.Kind == effect.Migrate && change.Product() == known:
		return stop.Kind == effect.Hold // which one member after the other can do, unless they are held for it
	}
	// A cluster manager or a client has to be down while the database under it is converted.
	return (known.Answers(change.Product()) || known.Uses(change.Product())) && inOneRun(change, stop)
}

// isForOtherHosts reports whether an event asks for a group that the project's
// inventories keep apart from the hosts of its play, as in a role that several plays share.
func isForOtherHosts(p *Pass, e *Event) bool {
	if p.Inventory != nil {
		// A default, such as a group's name, may keep the play's hosts out and let others in.
		return simulate.IsOff(e.On) && anyOf(p.About(e.Service), func(other *Event) bool {
			return other.Step.Pos == e.Step.Pos && simulate.ByDefault(other.On) != logic.False
		})
	}
	own := simulate.Groups(e.Step.Play.Hosts)
	isApart := func(in simulate.InGroup) bool {
		return allOf(own, func(group string) bool { return areApart(p.Project, group, in.Group) })
	}
	return e.Delegate == "" && assume(e.On, false, isApart) == logic.False
}

// areApart reports whether some inventory fills two groups, and none has a host in both.
func areApart(project *Project, a, b string) (apart bool) {
	for _, inv := range project.Inventories {
		inA, inB := inv.MemberSet(a), inv.MemberSet(b)
		if inA.Overlaps(inB) {
			return false
		}
		apart = apart || !inA.Empty() && !inB.Empty()
	}
	return apart
}

var outageVerbs = map[effect.Kind]string{
	effect.Stop: "stops", effect.Hold: "holds down", effect.Restart: "restarts",
	effect.Reboot: "reboots", effect.Drain: "drains", effect.Detach: "takes out",
}

func tellOutage(p *Pass, e *Event, c entity.Cluster, o state.Outage, whole string) Finding {
	step, verb := e.Step, outageVerbs[e.Kind]
	if e.PowersOff {
		verb = "powers off"
	}
	f := Finding{
		Pos: step.Pos, Hosts: p.Describe(e), Cause: c.Name, Doubts: o.Doubts,
		Message: fmt.Sprintf("this %s %s of %s at once, so %s is out of service", verb, o, c.Name, whole),
		Trace:   playStory(p, step, "this play takes all its hosts at once"),
		Help:    "add `serial: 1` to the play, and wait for each member to be healthy",
	}
	switch {
	case o.Earlier != nil:
		f.Message = fmt.Sprintf("after this, %s of %s are down together, so %s is out of service", o, c.Name, whole)
		f.Trace = []Note{at(o.Earlier.Step, "stops other members, and nothing has started them again")}
		f.Help = "start the members that were stopped before, and wait for them, first"
	case o.AddsUp:
		f.Message = fmt.Sprintf("this %s %s of %s, batch after batch, before any is started again, so %s is out of service", verb, o, c.Name, whole)
		f.Trace = playStory(p, step, "no batch of this play starts its members again")
		f.Help = "stop, change, start and wait for a member in one play with `serial: 1`"
	case e.Delegate != "":
		f.Trace = playStory(p, step, "in this play")
		f.Help = "loop over an include that stops, changes and starts one member; or use a play on the members with `serial: 1`"
	case step.Play.Rolls():
		f.Trace = playStory(p, step, "a batch of this play is too large")
	case (!c.Tier || e.Product().IsSlow()) && p.MakesCluster(e):
		f.Help = rollHelp(e.Service)
	case e.Kind == effect.Restart || e.Kind == effect.Reboot:
		f.Help += "; or, if the task returns only once the member is ready, add `throttle: 1` to it"
	}
	if step.Throttle != "" && e.Stops() {
		f.Help += "; `throttle` finishes this task on every host before the next task starts one"
	}
	f.Trace = append(f.Trace, at(step, "%s %s", verb, o))
	return f
}
