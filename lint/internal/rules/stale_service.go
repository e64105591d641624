package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "stale-service",
	Summary:  "A service's configuration, unit or program changes, and the running service never takes it up.",
	Severity: Error,
	Check:    checkStaleServices,
})

func checkStaleServices(p *Pass) {
	for _, write := range p.Of(effect.Write) {
		if write.IfAbsent || write.Step.OnFailure() || isFirstInstall(write) || leavesItToHandlers(write) || p.Intent.At(write.Step).Has(intent.Reset) {
			continue
		}
		owners := ownersOf(p, write)
		if len(owners) == 0 {
			continue
		}
		// Which of several services reads the file is not known, so one that is fresh clears it.
		doubt := p.Intent.At(write.Step).Has(intent.ScaleUp|intent.Bootstrap) || write.Conditional
		if !slices.ContainsFunc(owners, func(o owner) bool {
			taken := takenUp(p, write, o)
			doubt = doubt || taken == perhaps
			return taken == yes || isDown(p, o.service, write)
		}) {
			reportStale(p, write, owners, doubt)
		}
	}
}

// isFirstInstall recognises a write that happens only while something is absent.
func isFirstInstall(write *Event) bool {
	return slices.ContainsFunc(write.When.Conjuncts(), func(c *logic.Cond) bool {
		atom, holds := c.Literal()
		if atom == nil {
			return false
		}
		_, isValue := atom.Origin.(*jinja.Symbol)
		return isValue && !holds && strings.HasSuffix(atom.Subject, ".exists")
	})
}

// leavesItToHandlers reports whether the write's author has provided for it:
// its handlers restart something, or do what is not understood.
func leavesItToHandlers(write *Event) bool {
	for _, n := range write.Step.Notifies {
		if len(n.Runs) == 0 {
			return true // missing or switched off, which is for other rules
		}
	}
	return slices.ContainsFunc(caused(write.Step), func(handler *Step) bool {
		return handler.Unresolved || len(handler.Events) == 0 && len(handler.Notifies) == 0 || slices.ContainsFunc(handler.Events, func(e *Event) bool {
			return e.Changes() && e.Kind != effect.DaemonReload && e.Kind != effect.Enable && (e.Kind != effect.Start || e.Converges)
		})
	})
}

type answer int

const (
	no answer = iota
	perhaps
	yes
)

// takenUp looks for something after a write that makes the service read the
// file, in a run in which nothing else has changed.
func takenUp(p *Pass, write *Event, o owner) (best answer) {
	for _, e := range inRunOrder(slices.Concat(after(p.About(o.service), write), after(p.Of(effect.Reboot), write))) {
		refreshes := e.Kind == effect.Restart || e.Kind == effect.Reboot || e.Stops() || e.Converges || e.Kind == effect.Reload && o.reloadable
		if !refreshes {
			continue
		}
		follows, when := onlyChanging(write, e.On)
		switch written := simulate.NoFailure(write.On); {
		case !logic.Possible(written, when):
		case follows || logic.Implies(simulate.WhateverHost(simulate.ByDefault(written)), simulate.WhateverHost(simulate.ByDefault(when))):
			return yes
		case e.Kind != effect.Reboot && simulate.Together(written, when):
			best = perhaps
		}
	}
	if best == no && mayBeCuredUnseen(p, write, o.service) {
		return perhaps
	}
	return best
}

// onlyChanging is a condition in a run in which, of the steps that may or may
// not change something, only those that write the same file do. It also tells
// whether the condition depends on that.
func onlyChanging(write *Event, c *logic.Cond) (follows bool, result *logic.Cond) {
	result = logic.Substitute(simulate.NoFailure(c), func(atom *logic.Atom) *logic.Cond {
		change, ok := atom.Origin.(simulate.DidChange)
		if !ok {
			return nil
		}
		follows = follows || change.Step == write.Step
		return logic.Bool(change.Step == write.Step)
	})
	return follows, result
}

// mayBeCuredUnseen looks for a later task that is not understood and could restart the service.
func mayBeCuredUnseen(p *Pass, write *Event, service string) bool {
	unresolved := shared(p, "last unresolved step", func(p *Pass) int {
		for _, step := range slices.Backward(p.Steps) {
			if step.Unresolved {
				return step.Index
			}
		}
		return -1
	})
	return unresolved > write.Step.Index || first(after(p.Of(effect.Opaque, effect.Restart), write), func(e *Event) bool {
		unknownService := e.Kind == effect.Restart && isAnyService(e.Service)
		return (e.Names(service) || unknownService) && together(e, write)
	}) != nil
}

// isDown reports whether the run has stopped a service, and not started it again, when an event comes.
func isDown(p *Pass, service string, e *Event) bool {
	latest := last(before(p.About(service), e), func(other *Event) bool {
		return (other.Stops() || other.Starts() || other.Kind == effect.Release) && !other.Step.OnFailure() && together(other, e)
	})
	held := last(before(p.About(service), e), func(other *Event) bool { return other.Kind == effect.Hold || other.Kind == effect.Release })
	return latest != nil && latest.Stops() || held != nil && held.Kind == effect.Hold
}

func reportStale(p *Pass, write *Event, owners []owner, doubt bool) {
	o := owners[0]
	var start *Event
	for _, candidate := range owners {
		next := first(after(p.About(candidate.service), write), func(e *Event) bool { return e.Kind == effect.Start && together(e, write) })
		if next != nil && (start == nil || next.Index < start.Index) {
			o, start = candidate, next
		}
	}
	past := before(p.About(o.service), write)
	running := last(past, func(e *Event) bool { return e.Starts() && together(e, write) })
	if !o.hasHandler && first(p.About(o.service), func(e *Event) bool { return (e.Starts() || e.Kind == effect.Reload) && together(e, write) }) == nil {
		return // nothing shows that it runs here
	}
	what := map[bool]string{true: "configuration", false: "program or environment"}[o.reloadable]
	if write.Service != "" {
		what = "unit"
	}
	finding := Finding{
		Pos: write.Step.Pos, Hosts: p.Describe(write), Weak: doubt || !o.firm,
		Message: o.service + " keeps running with its old " + what,
		Help:    "notify a handler that restarts " + o.service,
	}
	var stop *Event
	if running != nil {
		stop = last(before(past, running), func(e *Event) bool { return e.Kind == effect.Stop && e.Step.Handler == nil && together(e, write) })
	}
	if stop != nil {
		finding.Trace = append(finding.Trace, at(stop.Step, "stopped here"), startedAgain(running))
	}
	finding.Trace = append(finding.Trace, at(write.Step, "%s changes while it runs (%s)", path.Base(write.Path), o.why))
	if start != nil {
		finding.Trace = append(finding.Trace, at(start.Step, "`state: started` does nothing to a running service"))
	}
	// The playbook counts on this start to bring the service up, so that is the line to change.
	if stop != nil && start != nil && start.Step.Pos.Path == stop.Step.Pos.Path {
		finding.Pos, finding.Help = start.Step.Pos, "use `state: restarted`, or hold it down with service_masked"
	}
	p.Report(finding)
}

// startedAgain tells who is behind a start: for a handler, the task that notified it.
func startedAgain(start *Event) Note {
	if cause, notified := origin(start.Step); notified != "" {
		return at(cause, "notifies %q, which starts it again", notified)
	}
	if start.Kind == effect.Reboot {
		return at(start.Step, "the reboot starts it again")
	}
	return at(start.Step, "started again here")
}
