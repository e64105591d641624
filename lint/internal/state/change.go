package state

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// change is a run in which one event changes something, and nothing else changes unless it must.
type change struct {
	// steps are the event's own, and those that change whenever it does.
	steps []*simulate.Step
	// handlers are the steps that they notify.
	handlers []*simulate.Step
	// long remembers what becomes of each abbreviated condition.
	long map[*logic.Cond]sequel
	// answers remembers, for all changes, what is taken of the other atoms.
	answers map[*logic.Atom]*logic.Cond
}

type sequel struct {
	when   *logic.Cond
	caused bool
}

// maxSpeltOut is the size up to which an abbreviated condition is put back.
const maxSpeltOut = 40

func (s *State) changeBy(e *Event) *change {
	if c := s.changes[e]; c != nil {
		return c
	}
	c := &change{steps: []*simulate.Step{e.Step}, answers: s.answers}
	for _, part := range e.On.Conjuncts() {
		if atom, holds := part.Literal(); atom != nil && holds {
			if other, ok := atom.Origin.(simulate.DidChange); ok {
				c.steps = append(c.steps, other.Step)
			}
		}
	}
	for _, trigger := range e.Step.Triggers {
		c.steps = append(c.steps, trigger.Step)
	}
	if whole := s.rewrites(e); whole != nil {
		c.steps = append(c.steps, whole.Step)
	}
	for _, step := range c.steps {
		c.handlers = append(c.handlers, step.Causes()...)
	}
	s.changes[e] = c
	return c
}

// rewrites returns the write of a whole file that an event then edits, or nil. Both change it in every run.
func (s *State) rewrites(edit *Event) *Event {
	if edit.Kind != effect.Write || !edit.Edit {
		return nil
	}
	isWhole := func(other *Event) bool { return !other.Edit && !other.IfAbsent && other.Meets(edit) }
	return simulate.Last(simulate.Before(s.WritesTo(edit.Path), edit), isWhole)
}

func (c *change) notifies(handler *simulate.Step) bool { return slices.Contains(c.handlers, handler) }

// leadsTo is a condition in that run, and whether it depends on the change.
func (c *change) leadsTo(when *logic.Cond) (result *logic.Cond, caused bool) {
	result = logic.Substitute(when, func(atom *logic.Atom) *logic.Cond {
		if origin, ok := atom.Origin.(simulate.DidChange); ok {
			changes := slices.Contains(c.steps, origin.Step) || origin.Step.Handler != nil && c.notifies(origin.Step)
			caused = caused || changes
			return logic.Bool(changes)
		}
		long := simulate.SpeltOut(atom)
		if long == nil {
			answer, known := c.answers[atom]
			if !known {
				answer = ordinaryAnswer(atom)
				c.answers[atom] = answer
			}
			return answer
		}
		// A handler that many tasks notify has such a condition.
		short, known := c.long[long]
		if !known {
			short.when, short.caused = c.leadsTo(long)
			if c.long == nil {
				c.long = map[*logic.Cond]sequel{}
			}
			c.long[long] = short
		}
		caused = caused || short.caused
		if short.when != long && short.when.Size() <= maxSpeltOut {
			return short.when
		}
		return nil
	})
	return result, caused
}

// reactions returns the steps that act on a change: its handlers, and the tasks that ask whether it happened.
func (s *State) reactions(c *change) []*simulate.Step {
	if s.readers == nil {
		s.readers = map[*simulate.Step][]*simulate.Step{}
		for _, step := range s.Steps {
			for _, read := range step.Reads {
				if AsksIfChanged(read) {
					s.readers[read.Result.Step] = append(s.readers[read.Result.Step], step)
				}
			}
		}
	}
	steps := slices.Clone(c.handlers)
	for _, step := range c.steps {
		steps = append(steps, s.readers[step]...)
	}
	return steps
}

// AsksIfChanged reports whether a read of a task's result can tell whether that changed something.
func AsksIfChanged(read simulate.Read) bool {
	return read.Result != nil && (read.Field == "changed" || read.Field == "results")
}
