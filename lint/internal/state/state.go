// Package state follows services and nodes through a run.
//
// An event can begin a [Fact]: a write leaves a service Stale, a stop leaves it
// Down. Each [Property] has one law, which says what begins such a fact and what
// each later event does to it. A fact keeps the condition under which it still
// holds, so that a stop under x and a start under x cancel out.
//
// Only proof ends a fact. An event that may end it leaves a doubt, and one that
// looks like a cure and is none leaves its reason. Rules, plans and diffs all
// read these facts; none works out a state of its own.
package state

import (
	"iter"
	"slices"
	"sync"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Event is one effect on the timeline.
type Event = simulate.Event

// Property is something that can be true of a service or a node for a while.
type Property uint8

// The properties. The law of each asks only about those before it.
const (
	Held         Property = iota // masked, or held by a module: it cannot start
	Disabled                     // a reboot does not start it
	Down                         // stopped by the run
	Unread                       // systemd has not read its changed unit
	Stale                        // running with an old file
	Starting                     // started, and not yet seen to be ready
	OutOfService                 // a node that is cordoned, drained or out of its balancer
	properties
)

// law says how the facts of one property begin and end.
type law struct {
	// begin returns the facts, in run order.
	begin func(*State) []*Fact
	// concerns returns lists, each in run order, that hold every event which may bear on a fact.
	concerns func(*State, *Fact) [][]*Event
	// judge says what an event does to a fact if it happens.
	judge func(*State, *Fact, *Event) Turn
	// unseen reports whether something that is not understood may end a fact before an event, or at all if that is nil.
	unseen func(s *State, f *Fact, until *Event) bool
}

func lawOf(p Property) law {
	switch p {
	case Held:
		return heldLaw()
	case Disabled:
		return disabledLaw()
	case Down:
		return downLaw()
	case Unread:
		return unreadLaw()
	case Stale:
		return staleLaw()
	case Starting:
		return startingLaw()
	}
	return outOfServiceLaw()
}

// State holds the facts of one timeline. Those of a property are worked out when they are first asked for.
type State struct {
	*entity.World

	facts                       [properties][]*Fact
	bySubject                   [properties]map[string][]*Fact
	changes                     map[*Event]*change
	answers                     map[*logic.Atom]*logic.Cond
	checks                      []*Event
	readers                     map[*simulate.Step][]*simulate.Step
	interruptions, sideRestarts func() []*Event
	blind                       *blindSpots
}

// New follows a world's timeline.
func New(w *entity.World) *State {
	s := &State{World: w, changes: map[*Event]*change{}, answers: map[*logic.Atom]*logic.Cond{}}
	s.interruptions, s.sideRestarts = sync.OnceValue(s.findInterruptions), sync.OnceValue(s.findSideRestarts)
	return s
}

// Facts returns all facts of a property, in the order in which they begin.
func (s *State) Facts(p Property) []*Fact {
	if s.bySubject[p] == nil {
		law := lawOf(p)
		s.bySubject[p], s.facts[p] = map[string][]*Fact{}, law.begin(s)
		for _, f := range s.facts[p] {
			f.Property, f.state = p, s
			s.bySubject[p][f.Subject] = append(s.bySubject[p][f.Subject], f)
			s.follow(f, law)
		}
	}
	return s.facts[p]
}

// FactsOf returns the facts of a property about one service, under any of its spellings.
func (s *State) FactsOf(p Property, service string) (facts []*Fact) {
	s.Facts(p)
	facts = s.bySubject[p][service]
	for _, name := range s.Spellings(service) {
		if name != service {
			facts = append(facts[:len(facts):len(facts)], s.bySubject[p][name]...)
		}
	}
	return facts
}

// At returns the latest fact about a service that may hold where an event lands, or nil.
func (s *State) At(p Property, service string, e *Event) (latest *Fact) {
	for _, f := range s.FactsOf(p, service) {
		if (latest == nil || f.Since.Index > latest.Since.Index) && f.HoldsAt(e) {
			latest = f
		}
	}
	return latest
}

// Is reports whether a property is proven to hold of a service wherever an event lands.
func (s *State) Is(p Property, service string, e *Event) bool {
	holds := logic.False
	for _, f := range s.FactsOf(p, service) {
		if f.HoldsAt(e) && f.Doubts == doubt.None && !f.mayHaveEnded(e) {
			holds = logic.Or(holds, f.leftBefore(e))
		}
	}
	return holds != logic.False && usuallyFollows(simulate.NoFailure(e.On), holds)
}

// AtEnd yields the facts of a property that nothing ends.
func (s *State) AtEnd(p Property) iter.Seq[*Fact] {
	return func(yield func(*Fact) bool) {
		for _, f := range s.Facts(p) {
			if f.End == nil && !yield(f) {
				return
			}
		}
	}
}

// Begun returns the fact of a property that an event begins for its own service, or nil.
func (s *State) Begun(p Property, e *Event) *Fact {
	s.Facts(p)
	facts := s.bySubject[p][e.Service]
	if i, found := slices.BinarySearchFunc(facts, e, func(f *Fact, e *Event) int { return f.Since.Index - e.Index }); found {
		return facts[i]
	}
	return nil
}

// BegunBy returns the facts of a property that a step begins.
func (s *State) BegunBy(p Property, step *simulate.Step) []*Fact {
	facts := s.Facts(p)
	from := func(index int) int {
		i, _ := slices.BinarySearchFunc(facts, index, func(f *Fact, index int) int { return f.Since.Step.Index - index })
		return i
	}
	return facts[from(step.Index):from(step.Index+1)]
}

// beginAt makes a fact about the service of each event that fits.
func beginAt(events []*Event, fits func(*Event) bool) (facts []*Fact) {
	for _, e := range events {
		when := ordinarily(e.On)
		if e.Step.OnFailure() {
			when = e.On
		}
		if when != logic.False && (fits == nil || fits(e)) {
			facts = append(facts, &Fact{Subject: e.Service, Since: e, When: when, Doubts: doubt.If(e.Conditional, doubt.MayNotRun)})
		}
	}
	return facts
}

// UndoneBy returns the effect that puts back what another takes out.
func UndoneBy(kind effect.Kind) effect.Kind {
	switch kind {
	case effect.Detach:
		return effect.Attach
	case effect.Mask:
		return effect.Unmask
	case effect.Hold:
		return effect.Release
	}
	return effect.Uncordon
}
