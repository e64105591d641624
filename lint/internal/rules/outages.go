package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

// isVariantOf recognises one change that is written twice, as for two init systems.
func isVariantOf(e, other *Event) bool {
	a, b := e.Step, other.Step
	return a.Play == b.Play && a.Pos.Path == b.Pos.Path && a.Pos != b.Pos && e.Kind == other.Kind && e.Service == other.Service && !inOneRun(e, other)
}

// isPlannedOutage says whether all members have to go down together, as they do while a cluster is made, remade or shut down.
func isPlannedOutage(p *Pass, e *Event) (needed bool, doubts doubt.Set) {
	needed, doubts = p.isFor(e.Step, intent.Bootstrap|intent.Restore|intent.Reset)
	doubts |= doubt.If(isOnNewHosts(p, e) || speaksOfFirstStart(e.Step) || preparesHosts(p, e), doubt.Planned) |
		doubt.If(state.IsForFirstRun(e), doubt.FirstRunOnly) | doubt.If(isForOtherHosts(p, e), doubt.NotACluster) | doubt.If(checksItsBatch(e.Step), doubt.UnseenCure) |
		// A role on its own may be meant for a serial play.
		doubt.If(e.Delegate == "" && p.Standalone && !seesWholeCluster(p), doubt.UnknownPlay)
	if e.Kind == effect.Detach && first(after(p.Of(effect.Attach), e), func(back *Event) bool { return inOneRun(e, back) }) == nil {
		return needed, doubts | doubt.Planned // a shutdown
	}
	down := p.Begun(state.Down, e)
	if down == nil {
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
	return needed || first(between(p.Of(effect.Restore, effect.Bootstrap, effect.Reset, effect.Wipe, effect.Migrate, effect.Join, effect.Remove), e, start), func(other *Event) bool {
		switch {
		case other.Kind == effect.Remove: // an old installation makes way
			return other.Unit != nil && !other.Unit.DropIn && other.Service == e.Service || other.ChangesData() && e.Product().Answers(product.WithData(other.Path))
		case other.Kind == effect.Migrate && other.Product() == e.Product():
			return e.Kind == effect.Hold // which one member after the other can do, unless they are held for it
		}
		// A cluster manager or a client has to be down while the database under it is converted.
		return (e.Product().Answers(other.Product()) || e.Product().Uses(other.Product())) && inOneRun(other, e)
	}) != nil, doubts
}

// checksItsBatch recognises a play that refuses to go on, depending on how many hosts it has been given.
func checksItsBatch(step *Step) bool {
	return slices.ContainsFunc(step.Play.Steps[:step.Index-step.Play.Steps[0].Index], func(check *Step) bool {
		return check.Aborts != logic.False && check.Role == nil && slices.ContainsFunc(check.Mentions(), func(name string) bool {
			return strings.Contains(name, "play_hosts") || strings.Contains(name, "play_batch")
		})
	})
}

// speaksOfFirstStart reports whether a step's name or conditions tie it to making a cluster.
func speaksOfFirstStart(step *Step) bool {
	names := []string{step.Name}
	for atom := range step.Guard.Literals() {
		if q, asks := simulate.Asks(atom); asks && step.Handler == nil && !entity.SinglesOut(atom) {
			names = append(names, q.Names()...)
		}
	}
	return effect.HasAnyWord(strings.Join(names, " "), "bootstrap bootstrapped bootstrapping initialize initialise")
}

// preparesHosts recognises a reboot on the way to making the cluster.
func preparesHosts(p *Pass, e *Event) bool {
	return e.Kind == effect.Reboot && !p.Intent.At(e.Step).Has(intent.Upgrade) &&
		first(after(p.Of(effect.Bootstrap), e), func(other *Event) bool { return inOneRun(e, other) }) != nil
}

// seesWholeCluster reports whether a role's tasks count on the other members being in the same play.
func seesWholeCluster(p *Pass) bool {
	return slices.ContainsFunc(p.Steps, func(s *Step) bool { return s.RunOnce }) && !slices.ContainsFunc(p.Steps, func(s *Step) bool { return entity.IsEachInTurn(s.Guard) })
}

// isForOtherHosts reports whether an event asks for a group that the project's
// inventories keep apart from the hosts of its play, as in a role that several plays share.
func isForOtherHosts(p *Pass, e *Event) bool {
	if p.Inventory != nil {
		// A default, such as a group's name, may keep the play's hosts out and let others in.
		return simulate.IsOff(e.On) && slices.ContainsFunc(p.About(e.Service), func(other *Event) bool {
			return other.Step.Pos == e.Step.Pos && simulate.ByDefault(other.On) != logic.False
		})
	}
	own := simulate.Groups(e.Step.Play.Hosts)
	return e.Delegate == "" && logic.False == logic.Substitute(e.On, func(atom *logic.Atom) *logic.Cond {
		if in, ok := atom.Origin.(simulate.InGroup); ok && allOf(own, func(group string) bool { return areApart(p.Project, group, in.Group) }) {
			return logic.False
		}
		return nil
	})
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
	effect.Stop: "stops", effect.Hold: "holds down", effect.Restart: "restarts", effect.Reboot: "reboots", effect.Drain: "drains", effect.Detach: "takes out",
}

func tellOutage(p *Pass, e *Event, c entity.Cluster, o state.Outage, whole string) Finding {
	step, verb := e.Step, outageVerbs[e.Kind]
	f := Finding{
		Pos: step.Pos, Hosts: p.Describe(e), Cause: c.Name, Doubts: o.Doubts,
		Message: fmt.Sprintf("this %s %s of %s at once, so %s is out of service", verb, o, c.Name, whole),
		Trace:   playStory(p, step, "this play takes all its hosts at once"),
		Help:    "add `serial: 1` to the play, and wait for each member to be healthy",
	}
	switch {
	case o.Earlier != nil:
		f.Message = fmt.Sprintf("after this, %s of %s are down together, so %s is out of service", o, c.Name, whole)
		f.Trace, f.Help = []Note{at(o.Earlier.Step, "stops other members, and nothing has started them again")}, "start the members that were stopped before, and wait for them, first"
	case o.AddsUp:
		f.Message = fmt.Sprintf("this %s %s of %s, batch after batch, before any is started again, so %s is out of service", verb, o, c.Name, whole)
		f.Trace, f.Help = playStory(p, step, "no batch of this play starts its members again"), "stop, change, start and wait for a member in one play with `serial: 1`"
	case e.Delegate != "":
		f.Trace = playStory(p, step, "in this play")
		f.Help = "loop over an include that stops, changes and starts one member; or use a play on the members with `serial: 1`"
	case step.Play.Rolls():
		f.Trace = playStory(p, step, "a batch of this play is too large")
	case !c.Tier && p.MakesCluster(e):
		f.Help = rollHelp
	case e.Kind == effect.Restart || e.Kind == effect.Reboot:
		f.Help += "; or, if the task returns only once the member is ready, add `throttle: 1` to it"
	}
	if step.Throttle != "" && e.Stops() {
		f.Help += "; `throttle` finishes this task on every host before the next task starts one"
	}
	f.Trace = append(f.Trace, at(step, "%s %s", verb, o))
	return f
}
