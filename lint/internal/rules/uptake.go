package rules

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

type answer int

const (
	no answer = iota
	perhaps
	yes
)

// isProvidedFor reports whether the write's author acts on its change: what
// follows from it restarts something, or does what is not understood.
func isProvidedFor(p *Pass, c change) bool {
	write := c.write
	if slices.ContainsFunc(write.Step.Notifies, func(n *simulate.Notification) bool { return len(n.Runs) == 0 }) {
		return true // missing or switched off, which is for other rules
	}
	if slices.ContainsFunc(unknownNotifiers(p), func(step *Step) bool { return step.Index > write.Step.Index && sameRoleTree(step, write.Step) }) {
		return true
	}
	acts := func(e *Event) bool {
		// A unit is taken up only by a restart, and only by that of its own service.
		if write.Unit != nil && (e.Kind == effect.Reload || e.Kind == effect.Restart && isOtherService(p, e.Service, write.Service)) {
			return false
		}
		return e.Changes() && e.Kind != effect.DaemonReload && e.Kind != effect.Enable && (e.Kind != effect.Start || e.Converges)
	}
	return slices.ContainsFunc(caused(write.Step), func(handler *Step) bool {
		return handler.Unresolved || len(handler.Events) == 0 && len(handler.Notifies) == 0 || slices.ContainsFunc(handler.Events, acts)
	}) || slices.ContainsFunc(readersOfChange(p)[write.Step], func(step *Step) bool {
		return len(step.Notifies) > 0 || first(step.Events, func(e *Event) bool {
			return e.Kind == effect.Restart || e.Kind == effect.Reload || e.Kind == effect.Opaque || e.Kind == effect.Use && write.Unit == nil
		}) != nil
	})
}

// readersOfChange maps each step to those that ask whether it changed something.
func readersOfChange(p *Pass) map[*Step][]*Step {
	return shared(p, "readers of changes", func(p *Pass) map[*Step][]*Step {
		readers := map[*Step][]*Step{}
		for _, step := range p.Steps {
			for _, read := range step.Reads {
				if read.Result != nil && read.Field == "changed" {
					readers[read.Result.Step] = append(readers[read.Result.Step], step)
				}
			}
		}
		return readers
	})
}

// takenUp looks for something after a change that makes the service read the file.
func takenUp(p *Pass, c change, o owner) (best answer) {
	written := simulate.NoFailure(c.write.On)
	for _, e := range inRunOrder(slices.Concat(after(p.About(o.service), c.write), after(p.Of(effect.Reboot), c.write))) {
		if e.Kind != effect.Restart && e.Kind != effect.Reboot && !e.Stops() && !e.Converges && (e.Kind != effect.Reload || !o.reloadable) {
			continue
		}
		when, follows := c.leadsTo(e.On)
		if !logic.Possible(written, when) {
			continue
		}
		switch rest := logic.Given(when, written); {
		case follows || onlyIfRunning(rest) || usuallyFollows(written, when):
			return yes
		case isMeantForOtherRuns(e, rest, o):
		case e.Kind != effect.Reboot && simulate.Together(written, when) && (!o.reloadable || !needsNewVersion(rest)):
			// A restart that follows a check in the same file, or has a play of its own, was written with this change in mind.
			checked := e.Step.Pos.Path == c.write.Step.Pos.Path && len(simulate.FieldsIn(e.Step.Guard)) > 0
			if e.Step.Handler == nil && !isOptIn(e.Step) && (checked || e.Step.Play != c.write.Step.Play) {
				return yes
			}
			best = perhaps
		}
	}
	if best == no && mayBeCuredUnseen(p, c, o.service) {
		return perhaps
	}
	return best
}

// usuallyFollows reports whether one condition holds wherever another does,
// with no more defaults changed than the first needs.
func usuallyFollows(cause, sequel *logic.Cond) bool {
	usual := simulate.WhateverHost(simulate.ByDefault(cause))
	if usual == logic.False {
		usual, sequel = simulate.WhateverHost(cause), logic.Given(sequel, cause)
		if logic.Implies(usual, simulate.WhateverHost(sequel)) {
			return true
		}
	}
	return logic.Implies(usual, simulate.WhateverHost(simulate.ByDefault(sequel)))
}

// isMeantForOtherRuns recognises a stop that users must switch on, and a handler
// that only other changes notify. A program may well change along with those.
func isMeantForOtherRuns(e *Event, when *logic.Cond, o owner) bool {
	if e.Step.Handler == nil {
		return e.Stops() && simulate.ByDefault(when) == logic.False
	}
	return simulate.ByDefault(when) == logic.False || o.reloadable && len(simulate.FieldsIn(when)) == 0
}

// onlyIfRunning recognises the condition of a restart that spares a service which is down.
func onlyIfRunning(when *logic.Cond) bool {
	for atom, holds := range when.Literals() {
		if question := strings.ToLower(atom.Subject + atom.Equals); holds && (strings.Contains(question, "running") || strings.Contains(question, "active")) {
			return true
		}
	}
	return false
}

// needsNewVersion recognises the condition of a restart that belongs to an
// upgrade, which a change of configuration alone does not meet.
func needsNewVersion(when *logic.Cond) bool {
	return slices.ContainsFunc(when.Conjuncts(), func(part *logic.Cond) bool {
		atom, holds := part.Literal()
		return atom != nil && !holds && strings.Contains(atom.Subject, "version") && (atom.Equals != "" || strings.Contains(atom.Subject, " == "))
	})
}

// mayBeCuredUnseen looks for a later task that is not understood and could restart the service.
func mayBeCuredUnseen(p *Pass, c change, service string) bool {
	return mayHideInUnresolved(p, c.write, service, "restart", "reboot", "service") || first(after(p.Of(effect.Opaque, effect.Restart), c.write), func(e *Event) bool {
		saysSo := e.Kind == effect.Opaque && (writtenTogether(e.Step, c.write.Step) || e.Names(service)) && anyWordOf(lowerWords(e.Step.Name), "reload restart sighup hup")
		unnamed := e.Kind == effect.Restart && isAnyService(e.Service) && (e.Step.Handler == nil || sameRoleTree(e.Step, c.write.Step))
		if !saysSo && !e.MayControl(service) && !unnamed {
			return false
		}
		when, _ := c.leadsTo(e.On)
		return simulate.Together(c.write.On, when)
	}) != nil
}

// unknownNotifiers returns the steps that work out at run time which handlers to notify.
func unknownNotifiers(p *Pass) []*Step {
	return shared(p, "unknown notifiers", func(p *Pass) []*Step {
		return slices.DeleteFunc(slices.Clone(p.Steps), func(step *Step) bool {
			return len(step.Events) > 0 || !notifiesUnknown(step)
		})
	})
}

// isOtherService reports whether two services are plainly two, of which the first does not take the second along.
func isOtherService(p *Pass, restarted, service string) bool {
	definesOwnUnit := first(p.About(restarted), func(e *Event) bool { return e.Unit != nil }) != nil
	follows := first(p.About(service), func(e *Event) bool { return e.Unit != nil && slices.Contains(e.Unit.Requires, restarted) }) != nil
	return definesOwnUnit && !follows && !effect.Unknown(restarted+service) && !strings.Contains(restarted+service, ".") && !effect.SameService(restarted, service)
}
