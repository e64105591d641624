package state

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func downLaw() law {
	return law{
		begin: func(s *State) []*Fact {
			return beginAt(s.Of(effect.Stop, effect.Hold, effect.Remove, effect.Reset, effect.Write), takesDown)
		},
		concerns: func(s *State, f *Fact) [][]*Event {
			return [][]*Event{s.About(f.Subject), s.Of(effect.Reboot), s.Of(effect.Install)}
		},
		judge: judgeDown,
	}
}

func takesDown(e *Event) bool {
	// A manifest whose image is edited is, by an old trick, a stop.
	stopsPod := e.Runtime == effect.StaticPod && (e.Kind != effect.Write || e.Image != "")
	return e.Service != "" && (e.Stops() || e.Kind == effect.Reset || stopsPod)
}

func judgeDown(s *State, f *Fact, e *Event) Turn {
	starts := e.Starts()
	switch {
	case e.Kind == effect.Write && e.Runtime == effect.StaticPod:
		return ends(true)
	case e.Kind == effect.Reboot:
		starts = s.At(Disabled, f.Subject, e) == nil
	case e.Kind == effect.Install:
		starts = e.Activates && isPackageOf(e, f.Subject)
	}
	switch {
	case !starts:
		return Turn{}
	case s.Is(Held, f.Subject, e):
		return inVain("it is held, so this cannot start it")
	case e.Kind == effect.Install:
		return mayEnd(doubt.If(!e.Upgrade, doubt.FirstRunOnly))
	}
	return ends(true)
}

// Runs says whether a service runs where an event lands. It does not if the run is
// proven to have stopped it, and may not after anything that could have.
func (s *State) Runs(service string, e *Event) (runs bool, doubts doubt.Set) {
	for _, name := range append(s.Leaders(service), service) {
		if s.Is(Down, name, e) {
			return false, doubt.None
		}
		for _, f := range s.FactsOf(Down, name) {
			// A stop that users must switch on is no part of an ordinary run.
			isUsual := !simulate.IsOff(logic.Given(f.When, e.On)) && (!f.Since.Step.OnFailure() || e.Step.OnFailure())
			doubts |= doubt.If(isUsual && f.Spans(e) && !f.mayHaveEnded(e) && logic.Possible(f.leftBefore(e), e.On), doubt.MayBeDown)
		}
	}
	return true, doubts | doubt.If(s.mayBeStoppedUnseen(service, e), doubt.MayBeDown)
}

// MeantStart returns the start with which a playbook means to end a stop, or nil.
// It is written beside the stop; one in between comes from elsewhere.
func (s *State) MeantStart(stop *Event) *Event {
	later := simulate.After(s.About(stop.Service), stop)
	isTask := func(e *Event) bool {
		return e.Starts() && e.Step.Handler == nil && !e.Step.OnFailure() && e.Meets(stop)
	}
	beside := simulate.First(later, func(e *Event) bool { return isTask(e) && e.Step.Pos.Path == stop.Step.Pos.Path })
	if beside != nil && beside.Step.Pos.Line >= stop.Step.Pos.Line {
		return beside
	}
	return simulate.First(later, isTask)
}

// IsDownDuring reports whether the run may have stopped a service, or another of its product, on some host by the time of an event.
func (s *State) IsDownDuring(service string, e *Event) bool {
	known := product.OfService(service)
	return slices.ContainsFunc(s.Facts(Down), func(f *Fact) bool {
		mayBeIt := effect.SameService(f.Subject, service) || effect.Unknown(f.Subject) || known != nil && f.Since.Product() == known
		return mayBeIt && f.HoldsDuring(e)
	})
}

// OutageBefore returns the stop before a change, and the start that has ended it too early.
func (s *State) OutageBefore(service string, change *Event) (stop, start *Event) {
	for _, down := range s.FactsOf(Down, service) {
		back := down.First(Ends)
		isStopTask := down.Since.Kind == effect.Stop && down.Since.Step.Handler == nil
		if isStopTask && back != nil && back.Index < change.Index && down.Since.Meets(change) && back.Event != s.MeantStart(down.Since) {
			stop, start = down.Since, back.Event
		}
	}
	return stop, start
}
