package state

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func startingLaw() law {
	return law{
		begin: func(s *State) (facts []*Fact) {
			for _, e := range s.Of(effect.Start, effect.Restart, effect.Reboot, effect.Write) {
				// The kubelet starts a pod some time after its manifest is written.
				if e.Kind == effect.Write && e.Runtime != effect.StaticPod || e.Step.OnFailure() || e.PowersOff {
					continue
				}
				if ready, doubts := s.returnsReady(e); !ready {
					doubts |= doubt.If(e.Conditional, doubt.MayNotRun)
					when := simulate.WhateverHost(simulate.NoFailure(e.When))
					facts = append(facts, &Fact{Subject: e.Service, Since: e, When: when, Doubts: doubts, anywhere: true})
				}
			}
			return facts
		},
		concerns: func(s *State, f *Fact) [][]*Event {
			// Whatever it is, it is ready by the play after the next.
			var lists [][]*Event
			for _, play := range s.Plays[f.Since.Step.Play.Index:min(f.Since.Step.Play.Index+2, len(s.Plays))] {
				lists = append(lists, simulate.InPlay(s.About(f.Subject), play), simulate.InPlay(s.Checks(), play))
			}
			return lists
		},
		judge: judgeStarting,
		unseen: func(s *State, f *Fact, until *Event) bool {
			return slices.ContainsFunc(s.blindSpots().unresolved, func(step *simulate.Step) bool {
				return step.Play == f.Since.Step.Play && isBetween(step, f.Since, until)
			})
		},
	}
}

// returnsReady reports whether a start returns only once its service answers.
// What the project's own unit says is proof, and what the product's usually does is a doubt.
func (s *State) returnsReady(start *Event) (proven bool, doubts doubt.Set) {
	switch {
	case start.Hasty:
		return false, doubt.None
	case start.Kind == effect.Reboot:
		return false, doubt.If(start.Awaited, doubt.MayBeReady) // a host that answers ssh may not serve yet
	case strings.HasSuffix(start.Service, ".socket"): // systemd itself listens
		return true, doubt.None
	case start.Awaited || start.Runtime != effect.System:
		return start.Awaited, doubt.None
	}
	units := s.About(start.Service)
	if simulate.Last(units, func(e *Event) bool { return e.Unit != nil && e.Unit.Polls }) != nil {
		return true, doubt.None
	}
	if unit := simulate.Last(units, func(e *Event) bool { return e.Unit != nil && e.Unit.Type != "" }); unit != nil {
		waits := slices.Contains([]string{"notify", "notify-reload", "oneshot"}, unit.Unit.Type)
		return waits && s.isWrittenFor(start, unit), doubt.If(waits || unit.Unit.Type == "forking", doubt.MayBeReady)
	}
	return false, doubt.If(start.Product() != nil && start.Product().Notify, doubt.MayBeReady)
}

// isWrittenFor reports whether some unit of one type is written wherever a start happens.
func (s *State) isWrittenFor(start, like *Event) bool {
	written := logic.False
	for _, e := range s.About(start.Service) {
		if e.Unit != nil && e.Unit.Type == like.Unit.Type {
			written = logic.Or(written, simulate.NoFailure(e.On))
		}
	}
	return usuallyFollows(simulate.NoFailure(start.On), written)
}

func judgeStarting(_ *State, f *Fact, e *Event) Turn {
	switch {
	case e.Step == f.Since.Step && !IsWait(e) && e.Kind != effect.Sleep:
	case (IsWait(e) || isTest(e)) && asksAnotherServer(f, e), awaitsAnotherFile(f, e), e.Tool == "wait_for_connection" && f.Since.Product().IsSlow():
		return mayEnd(doubt.MayBeReady)
	case IsWait(e), isTest(e):
		return ends(true)
	case e.Kind == effect.Sleep:
		return inVain("goes on after the pause, whatever has happened")
	case e.Kind == effect.Opaque && IsCalledCheck(e):
		return mayEnd(doubt.UnseenCure)
	case e.Stops() || e.Kind == effect.Restart:
		return ends(e.Meets(f.Since)) // what follows is another start's story
	}
	return Turn{}
}

// asksAnotherServer reports whether a check goes to a product that has nothing to do with the one that is starting.
func asksAnotherServer(f *Fact, check *Event) bool {
	server, asked := f.Since.Product(), check.Product()
	if server == nil || asked == nil || check.Service == "" {
		return false
	}
	return !server.Answers(asked) && !asked.Uses(server) && !server.Uses(asked)
}

// awaitsAnotherFile reports whether an event waits for a file that nothing ties to the service that is starting.
func awaitsAnotherFile(f *Fact, e *Event) bool {
	awaitsFile := e.Kind == effect.Wait && e.Path != "" && e.Service == "" && !effect.Unknown(e.Path)
	if !awaitsFile || f.Subject == "" || effect.IsNamedAfter(e.Path, f.Subject) {
		return false
	}
	return e.Product() == nil || e.Product() != f.Since.Product()
}

// Checks returns the events that wait, sleep or may check something, in run order.
func (s *State) Checks() []*Event {
	if s.checks == nil {
		s.checks = []*Event{}
		for _, e := range s.Events {
			if IsWait(e) || isTest(e) || e.Kind == effect.Sleep || e.Kind == effect.Opaque && IsCalledCheck(e) {
				s.checks = append(s.checks, e)
			}
		}
	}
	return s.checks
}

// IsWait reports whether an event holds the run until something is ready.
func IsWait(e *Event) bool {
	switch e.Kind {
	case effect.Wait:
		return !e.Gone && e.Name != "may_stop"
	case effect.Probe, effect.Use, effect.Opaque, effect.Uncordon, effect.Join:
		return e.Step.Retries
	case effect.Attach:
		return e.Awaited
	}
	return e.Kind == effect.Prompt
}

// IsCalledCheck reports whether a task or its file is named as a check.
func IsCalledCheck(e *Event) bool {
	return effect.HasAnyWord(e.Step.Name, "wait waiting health healthy ready readiness check verify test") || e.Names("wait") ||
		effect.HasAnyWord(path.Base(e.Step.Pos.Path), "health healthcheck readiness")
}

// Interrupts reports whether a Starting fact follows an outage, as against a start that may find the service running.
func (f *Fact) Interrupts() bool {
	return f.Since.Kind != effect.Start || f.state.At(Down, f.Subject, f.Since) != nil
}

// isTest reports whether an event asks a server once, and stops the host unless it answers.
func isTest(e *Event) bool {
	return e.Kind == effect.Probe && e.Remote && !e.Step.IgnoresErrors && !e.Step.NeverFails
}

// IsSleptOn reports whether a pause follows the start of a Starting fact before an event, or at all if that is nil.
func (f *Fact) IsSleptOn(until *Event) bool {
	sleep := f.First(InVain)
	return sleep != nil && (until == nil || sleep.Index < until.Index)
}

// EndsIn reports whether a fact has ended by the end of a play.
func (f *Fact) EndsIn(play *simulate.Play) bool {
	return f.End != nil && f.End.Step.Play.Index <= play.Index
}
