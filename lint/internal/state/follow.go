package state

import (
	"iter"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// maxLeft bounds the condition that a fact carries. A cure that does not fit in leaves only its doubt.
const maxLeft = 120

// maxTurns bounds the story of a fact that many events bear on and none ends. What comes later leaves only a doubt.
const maxTurns = 32

func (s *State) follow(f *Fact, law law) {
	left, weighed := f.When, 0
	for e := range later(f.Since, law.concerns(s, f)) {
		turn := law.judge(s, f, e)
		if turn.Outcome == unrelated || turn.Outcome == InVain && len(f.Turns) >= maxTurns {
			continue
		}
		turn.Event, turn.left = e, left
		if weighed++; weighed > 4*maxTurns {
			f.Turns = append(f.Turns, Turn{Event: e, Outcome: MayEnd, Doubts: doubt.UnseenCure, left: left})
			return
		}
		if turn = f.weigh(turn); turn.Outcome == unrelated {
			continue
		}
		f.Turns, left = append(f.Turns, turn), turn.left
		if left == logic.False {
			f.End = e
			return
		}
	}
}

// weigh takes into account when and where a turn's event happens.
func (f *Fact) weigh(t Turn) Turn {
	anywhere := f.ignoresHostOf(t.Event)
	if t.Step.OnFailure() && !f.Since.Step.OnFailure() {
		where := t.On
		if f.Property == OutOfService {
			where = t.When // a node is put back from any host
		}
		if t.Outcome != Ends || !anywhere && !simulate.Together(t.left, where) {
			return Turn{}
		}
		t.Outcome = OnFailure
		return t
	}
	when, caused := f.where(t.Event)
	switch {
	case caused && t.Outcome == Ends:
		return f.weighSequel(t, when)
	case caused:
		return t
	case !logic.Possible(t.left, when):
		return Turn{}
	case !anywhere && !simulate.Together(t.left, when):
		// Without an inventory, two groups may or may not share hosts.
		if f.change == nil || t.Outcome == InVain {
			return Turn{}
		}
		t.Outcome, t.Doubts = MayEnd, doubt.PartialCure
	case t.Outcome != Ends:
	case usuallyFollows(t.left, when) && !t.Conditional:
		t.left = logic.And(t.left, logic.Not(logic.In(when.PossibleHosts())))
		if anywhere || !logic.Possible(t.left) {
			t.left = logic.False
		}
	case simulate.IsOff(logic.Given(when, t.left)) && f.change != nil:
		t.Outcome, t.Why = InVain, "this runs only with a switch that is off by default"
		t.Doubts |= doubt.If(t.Step.WrittenWith(f.Since.Step) && t.Step.Handler == nil && t.Refreshes(), doubt.LeftToOperator)
		// A start that needs the same switch finds its unit read.
		if rest, ok := t.leftUnless(when); ok && f.Property == Unread && logic.Possible(rest) {
			t.left = rest
		}
	default:
		t.Doubts |= doubt.PartialCure
		if rest, ok := t.leftUnless(when); ok {
			t.left = rest
			if !logic.Possible(rest) || simulate.IsOff(rest) && !simulate.IsOff(f.When) {
				t.left = logic.False
			}
		}
	}
	return t
}

// ignoresHostOf reports whether an event bears on a fact on whichever host it runs.
func (f *Fact) ignoresHostOf(e *Event) bool {
	return f.anywhere || f.Property == OutOfService && mayBeForAnyNode(e)
}

// leftUnless returns what is left of a fact where a cure does not happen, if that is known and small enough to keep.
func (t Turn) leftUnless(when *logic.Cond) (rest *logic.Cond, ok bool) {
	rest = logic.And(t.left, logic.Not(when))
	return rest, rest.Size() <= maxLeft && !t.Conditional
}

// weighSequel weighs a cure that the change itself sets off. Its author has tied the two
// together, so a condition on it says where the cure is needed, unless it rules it out.
func (f *Fact) weighSequel(t Turn, when *logic.Cond) Turn {
	guard, _ := f.change.leadsTo(t.Step.Guard)
	switch {
	case skipsAfterPackageStart(t.Event):
		t.Outcome, t.Why = InVain, "this is skipped after an installation, though the package has started the service already"
	case when == logic.False && guard == logic.False:
		t.Outcome, t.Why, t.Doubts = InVain, "this is skipped unless something else changes too", doubt.PartialCure
	case simulate.IsOff(logic.Given(guard, t.left)) && !simulate.IsOff(t.left):
		t.Outcome, t.Why, t.Doubts = InVain, "this is switched off by default", doubt.LeftToOperator
	case !logic.Possible(simulate.WhateverHost(t.left), simulate.WhateverHost(when)):
		return Turn{}
	default:
		t.left = logic.False
	}
	return t
}

// where returns the condition under which an event bears on a fact, and whether the fact's own change causes it.
func (f *Fact) where(e *Event) (when *logic.Cond, caused bool) {
	switch {
	case f.change != nil:
		when, caused = f.change.leadsTo(e.On)
		return when, caused || f.change.notifies(e.Step)
	case f.Property == Starting:
		return given(f.Since.Step, simulate.WhateverHost(ordinarily(e.When))), false
	case f.ignoresHostOf(e):
		return simulate.WhateverHost(ordinarily(e.When)), false
	case f.Property == OutOfService:
		return ordinarily(e.When), false
	}
	return ordinarily(e.On), false
}

// later yields, in run order and once each, the events of some lists that come after one.
func later(since *Event, lists [][]*Event) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		for i := range lists {
			lists[i] = simulate.After(lists[i], since)
		}
		for {
			var next *Event
			for _, list := range lists {
				if len(list) > 0 && (next == nil || list[0].Index < next.Index) {
					next = list[0]
				}
			}
			if next == nil || !yield(next) {
				return
			}
			for i, list := range lists {
				if len(list) > 0 && list[0] == next {
					lists[i] = list[1:]
				}
			}
		}
	}
}
