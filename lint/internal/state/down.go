package state

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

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

func aboutSubject(s *State, f *Fact) [][]*Event { return [][]*Event{s.About(f.Subject)} }

func heldLaw() law {
	return law{
		begin: func(s *State) []*Fact { return beginAt(s.Of(effect.Mask, effect.Hold), nil) },
		concerns: func(s *State, f *Fact) [][]*Event {
			return [][]*Event{s.About(f.Subject), s.Of(effect.Unmask), s.Of(effect.Release)}
		},
		judge: func(_ *State, f *Fact, e *Event) Turn {
			hold := f.Since
			switch {
			case !effect.SameService(e.Service, f.Subject) && !effect.IsAnyService(e.Service) && !effect.IsAnyService(f.Subject):
			case hold.Kind == effect.Mask:
				return ends(e.Kind == effect.Unmask || e.ShadowsMask() || e.Kind == effect.Remove && e.Unit != nil && path.Dir(e.Path) == "/etc/systemd/system")
			case e.Kind == effect.Release && e.Name != hold.Name && !effect.Unknown(e.Name+hold.Name):
				return inVain("this releases the hold " + e.Name + ", but the one that was placed is " + hold.Name)
			case e.Kind == effect.Release:
				return ends(true)
			}
			return Turn{}
		},
		unseen: unseenUndo,
	}
}

func disabledLaw() law {
	return law{
		begin:    func(s *State) []*Fact { return beginAt(s.Of(effect.Disable), nil) },
		concerns: aboutSubject,
		judge:    func(_ *State, _ *Fact, e *Event) Turn { return ends(e.Kind == effect.Enable) },
	}
}

func downLaw() law {
	return law{
		begin: func(s *State) []*Fact {
			return beginAt(s.Of(effect.Stop, effect.Hold, effect.Remove, effect.Reset, effect.Write), func(e *Event) bool {
				// A manifest whose image is edited is, by an old trick, a stop.
				return e.Service != "" && (e.Stops() || e.Kind == effect.Reset || e.Runtime == effect.StaticPod && (e.Kind != effect.Write || e.Image != ""))
			})
		},
		concerns: func(s *State, f *Fact) [][]*Event {
			return [][]*Event{s.About(f.Subject), s.Of(effect.Reboot), s.Of(effect.Install)}
		},
		judge: func(s *State, f *Fact, e *Event) Turn {
			switch {
			case e.Kind == effect.Reboot && s.At(Disabled, f.Subject, e) != nil, e.Kind == effect.Install && (!e.Activates || !isPackageOf(e, f.Subject)):
			case e.Kind == effect.Write && e.Runtime == effect.StaticPod:
				return ends(true)
			case !e.Starts() && e.Kind != effect.Reboot && e.Kind != effect.Install:
			case s.Is(Held, f.Subject, e):
				return inVain("it is held, so this cannot start it")
			case e.Kind == effect.Install:
				return mayEnd(doubt.If(!e.Upgrade, doubt.FirstRunOnly))
			default:
				return ends(true)
			}
			return Turn{}
		},
	}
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

// mayBeStoppedUnseen looks for a stop of a service under another name, by a script, or with its package.
func (s *State) mayBeStoppedUnseen(service string, e *Event) bool {
	stops := simulate.Before(s.blindSpots().stops, e)
	if start := simulate.Last(simulate.Before(s.About(service), e), (*Event).Starts); start != nil && logic.Implies(simulate.NoFailure(e.On), start.On) {
		stops = simulate.After(stops, start)
	}
	known, stem := product.OfService(service), strings.TrimRight(effect.Family(service), "-_0123456789")
	return slices.ContainsFunc(stops[max(0, len(stops)-maxTurns):], func(other *Event) bool {
		var may bool
		switch samePlay := other.Step.Play == e.Step.Play; other.Kind {
		case effect.Uninstall:
			may = strings.Contains(other.Name, effect.Family(service)) || isPackageOf(other, service)
		case effect.Opaque:
			may = other.Names(stem) || other.Step.WrittenWith(e.Step) && samePlay && other.Names("kill")
		case effect.Wait:
			may = samePlay && other.Product() == nil
		default:
			isKin := other.Service == stem || known != nil && other.Product() == known || other.Kind == effect.Reset && other.Product().Uses(known)
			may = !effect.SameService(other.Service, service) && (isKin || effect.IsAnyService(other.Service) && samePlay)
		}
		return may && logic.Possible(other.On, e.On) && !simulate.IsOff(logic.Given(other.On, e.On))
	})
}

func outOfServiceLaw() law {
	return law{
		begin: func(s *State) (facts []*Fact) {
			for _, e := range s.Of(effect.Cordon, effect.Drain, effect.Detach) {
				// A node is drained from another host, so what counts is who asks.
				f := &Fact{Since: e, When: ordinarily(e.When), Doubts: doubt.If(e.Conditional, doubt.MayNotRun)}
				if f.anywhere = e.Step.Looped || e.Local && e.Delegate == ""; f.anywhere {
					f.When = simulate.WhateverHost(f.When)
				}
				if !e.Step.OnFailure() {
					facts = append(facts, f)
				}
			}
			return facts
		},
		concerns: func(s *State, f *Fact) [][]*Event { return [][]*Event{s.Of(UndoneBy(f.Since.Kind))} },
		judge: func(_ *State, f *Fact, e *Event) Turn {
			if e.Step.Looped || e.Local && e.Delegate == "" {
				f.anywhere = true
			}
			if out := f.Since; out.Kind == effect.Detach && out.Name != e.Name && out.Name != "" && e.Name != "" && !effect.Unknown(out.Name+e.Name) {
				return mayEnd(doubt.GuessedLink) // a balancer may know one host by two names
			}
			return ends(true)
		},
		unseen: unseenUndo,
	}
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
		return (effect.SameService(f.Subject, service) || effect.Unknown(f.Subject) || known != nil && f.Since.Product() == known) && f.HoldsDuring(e)
	})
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
