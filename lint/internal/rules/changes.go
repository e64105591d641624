package rules

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// change is a run in which one write changes its file, and nothing else
// changes unless it must.
type change struct {
	write *Event
	// steps are the write's own, and those that change whenever it does.
	steps []*Step
	// long remembers what becomes of each abbreviated condition.
	long map[*logic.Cond]outcome
}

type outcome struct {
	when    *logic.Cond
	follows bool
}

// maxSpeltOut is the size up to which an abbreviated condition is put back.
const maxSpeltOut = 40

func changeBy(p *Pass, write *Event) change {
	c := change{write: write, steps: []*Step{write.Step}, long: map[*logic.Cond]outcome{}}
	for _, part := range write.On.Conjuncts() {
		if atom, holds := part.Literal(); atom != nil && holds {
			if other, ok := atom.Origin.(simulate.DidChange); ok {
				c.steps = append(c.steps, other.Step)
			}
		}
	}
	// A file that is written whole and then edited changes twice in every run.
	if write.Edit {
		if whole := last(before(writesTo(p, write.Path), write), func(e *Event) bool { return !e.Edit && !e.IfAbsent && together(e, write) }); whole != nil {
			c.steps = append(c.steps, whole.Step)
		}
	}
	return c
}

func writesTo(p *Pass, file string) []*Event {
	return shared(p, "writes by path", func(p *Pass) map[string][]*Event {
		writes := map[string][]*Event{}
		for _, e := range p.Of(effect.Write) {
			writes[e.Path] = append(writes[e.Path], e)
		}
		return writes
	})[file]
}

// leadsTo is a condition in that run, and whether it depends on the change.
func (c change) leadsTo(when *logic.Cond) (result *logic.Cond, follows bool) {
	result = logic.Substitute(when, func(atom *logic.Atom) *logic.Cond {
		switch origin := atom.Origin.(type) {
		case simulate.DidFail:
			return logic.False
		case simulate.DidChange:
			changes := slices.Contains(c.steps, origin.Step) || c.mayBeNoticedBy(origin.Step)
			follows = follows || changes
			return logic.Bool(changes)
		}
		// A handler that many tasks notify has such a condition.
		if long := simulate.SpeltOut(atom); long != nil {
			short, known := c.long[long]
			if !known {
				short.when, short.follows = c.leadsTo(long)
				c.long[long] = short
			}
			if follows = follows || short.follows; short.when != long && short.when.Size() <= maxSpeltOut {
				return short.when
			}
		}
		return nil
	})
	return result, follows
}

// mayBeNoticedBy recognises a later task that changes nothing the linter knows
// of, and whose change is acted on: it compares what runs with what should.
func (c change) mayBeNoticedBy(step *Step) bool {
	return step.Index > c.write.Step.Index && step.Play == c.write.Step.Play && step.Handler == nil && len(step.Notifies) > 0 &&
		first(step.Events, func(e *Event) bool { return e.Kind != effect.Opaque && e.Kind != effect.Probe }) == nil && sameRoleTree(step, c.write.Step)
}

// isFirstInstall recognises a write that happens only while something is absent.
func isFirstInstall(write *Event) bool {
	return slices.ContainsFunc(write.When.Conjuncts(), func(c *logic.Cond) bool {
		atom, holds := c.Literal()
		return atom != nil && saysAbsent(atom, holds)
	})
}

func saysAbsent(atom *logic.Atom, holds bool) bool {
	_, isValue := atom.Origin.(*jinja.Symbol)
	return isValue && !holds && (strings.HasSuffix(atom.Subject, ".exists") || strings.HasSuffix(atom.Subject, "installed"))
}

// isWhileDown recognises a write that happens only on hosts where a service was found not to run.
func isWhileDown(write *Event) bool {
	ifRunning := logic.Substitute(write.When, func(atom *logic.Atom) *logic.Cond {
		isListed := atom.Equals == "" && strings.Contains(atom.Subject, "ansible_services") && !strings.Contains(atom.Subject, "state")
		if isListed || strings.HasSuffix(strings.Trim(atom.Subject+atom.Equals, `'"`), "running") {
			return logic.True
		}
		return nil
	})
	return ifRunning == logic.False
}

// isDown reports whether the run has stopped a service, and not started it again, when an event comes.
func isDown(p *Pass, service string, e *Event) bool {
	latest := last(before(p.About(service), e), func(other *Event) bool {
		return other.Stops() && logic.Possible(other.On, e.On) && (!other.Step.OnFailure() || e.Step.OnFailure()) ||
			(other.Starts() || other.Kind == effect.Release) && !other.Step.OnFailure() && together(other, e)
	})
	held := last(before(p.About(service), e), func(other *Event) bool { return other.Kind == effect.Hold || other.Kind == effect.Release })
	return latest != nil && latest.Stops() || held != nil && held.Kind == effect.Hold
}

// mayHideInUnresolved reports whether tasks that could not be loaded come after
// an event, on its hosts, and in a place where its sequel would be written. For
// an event in one role, another counts only if its name suggests the subject or the cure.
func mayHideInUnresolved(p *Pass, e *Event, words ...string) bool {
	unresolved := shared(p, "unresolved steps", func(p *Pass) []*Step {
		return slices.DeleteFunc(slices.Clone(p.Steps), func(step *Step) bool { return !step.Unresolved })
	})
	return slices.ContainsFunc(unresolved, func(step *Step) bool {
		if role := p.MissingRole(step); role != "" && !effect.Unknown(role) && e.Step.Role != nil && !sameRoleTree(step, e.Step) &&
			!slices.ContainsFunc(words, func(word string) bool { return effect.IsNamedAfter(role, word) }) {
			return false
		}
		return step.Index > e.Step.Index && (step.Role == nil || sameRoleTree(step, e.Step)) && simulate.Together(step.When, e.When)
	})
}

// fileInTaskFile is what the tasks of one file that change one file have in common.
func fileInTaskFile(write *Event) [2]string { return [2]string{write.Step.Pos.Path, write.Path} }
