package entity

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// The methods in this file find the services that run where an event lands.

// runsAt reports whether some task keeps a service running on the hosts of an event.
func (w *World) runsAt(e *Event, service string) bool {
	return slices.ContainsFunc(w.About(service), func(other *Event) bool {
		keepsRunning := other.Starts() || other.Kind == effect.Reload || other.Kind == effect.Enable || other.AsksSupervisor()
		return keepsRunning && other.Runtime != effect.StaticPod && !w.IsErrand(other) && other.Meets(e)
	})
}

// IsRefreshed reports whether anything in the run restarts or reloads a service.
func (w *World) IsRefreshed(service string) bool {
	return slices.ContainsFunc(w.About(service), (*Event).Refreshes)
}

// handledAt returns the services that no task starts, but that a handler beside an event is for.
func (w *World) handledAt(e *Event) (services []string) {
	for _, h := range w.handlersBeside(e) {
		if h.Idle && !slices.ContainsFunc(w.About(h.Service), (*Event).Starts) {
			services = appendNew(services, h.Service)
		}
	}
	return services
}

// ifItRuns keeps a link whose service runs where the event lands.
func (w *World) ifItRuns(e *Event, link Link) []Link {
	if w.HasTimer(link.Service) {
		link.Doubts |= doubt.ReadPerUse
	}
	runs := func(service string) bool { return w.runsAt(e, service) }
	if runs(link.Service) || slices.ContainsFunc(w.handledAt(e), link.Is) || runs(effect.Family(link.Service)) {
		return []Link{link}
	}
	return nil
}

// among links an event to those services that fit and run where it lands. It
// prefers the ones that its path names, and those of its own use of a role.
func (w *World) among(e *Event, link Link, candidates []string, fits func(service string) bool) []Link {
	keep := func(services []string, wanted func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(services), func(service string) bool { return !wanted(service) })
	}
	services := keep(candidates, func(service string) bool { return fits(service) && w.runsAt(e, service) })
	if len(services) == 0 {
		services = keep(w.handledAt(e), fits)
	}
	for _, preferred := range []func(string) bool{
		func(service string) bool {
			return strings.HasSuffix(service, "@"+strings.TrimSuffix(path.Base(e.Path), ".conf"))
		},
		func(service string) bool { return strings.Contains(e.Path, effect.Family(service)) },
		func(service string) bool { return w.isInstanceOfOwnRole(e, service) },
	} {
		if len(services) > 1 && slices.ContainsFunc(services, preferred) {
			services = keep(services, preferred)
		}
	}
	if len(services) > 0 && w.RunsAndExits(services[0]) {
		link.Doubts |= doubt.ReadPerUse
	}
	return oneOf(services, link)
}

// isInstanceOfOwnRole reports whether a role is used for several services, and an event's use of it is for this one.
func (w *World) isInstanceOfOwnRole(e *Event, service string) bool {
	own := simulate.First(w.About(service), func(start *Event) bool {
		return start.Step.Role == e.Step.Role && start.Step.Handler == nil && start.Starts()
	})
	return own != nil && e.Step.Role != nil && slices.ContainsFunc(w.Of(own.Kind), func(other *Event) bool {
		return other.Step.Pos == own.Step.Pos && other.Step.Role != own.Step.Role && other.Service != own.Service
	})
}

// ownInstance returns what an event's use of a role starts, where another use of the role starts the given service in its place.
func (w *World) ownInstance(e *Event, service string) string {
	role := e.Step.Role
	if role == nil {
		return ""
	}
	other := simulate.First(w.About(service), func(start *Event) bool {
		return start.Kind == effect.Start && start.Step.Handler == nil && start.Step.Play == e.Step.Play && start.Step.Unit() == role.Dir
	})
	isOwnTask := func(task *Event) bool { return task.Step.Role == role && task.Step.Handler == nil }
	if other == nil || slices.ContainsFunc(w.About(service), isOwnTask) {
		return ""
	}
	isOwnStart := func(start *Event) bool { return start.Step.Pos == other.Step.Pos && start.Step.Role == role }
	if own := simulate.First(w.Of(effect.Start), isOwnStart); own != nil {
		return own.Service
	}
	return ""
}

// HasTimer recognises a job, which runs only for a moment.
func (w *World) HasTimer(service string) bool {
	return effect.IsPackagedJob(service) ||
		slices.ContainsFunc(w.Spellings(service+".timer"), func(name string) bool { return strings.HasSuffix(name, ".timer") })
}

// runsAnotherProgram reports whether an event links a program's name to it, while the service's unit runs it by another path.
func (w *World) runsAnotherProgram(service string, link *Event) bool {
	return link.From != "" && strings.HasSuffix(path.Dir(link.Path), "bin") && slices.ContainsFunc(w.About(service), func(e *Event) bool {
		return e.Unit != nil && len(e.Unit.Programs) > 0 && !slices.Contains(e.Unit.Programs, link.Path)
	})
}

// RunsAndExits reports whether a service is a job, which each start runs afresh.
func (w *World) RunsAndExits(service string) bool {
	return w.HasTimer(service) || slices.ContainsFunc(w.About(service), func(e *Event) bool { return definesOneShot(e) && !e.Unit.Remains })
}

func definesOneShot(e *Event) bool { return e.Unit != nil && e.Unit.Type == "oneshot" }

// DoubtsOfCare weighs whether the role of a change looks after the service that reads it. One
// that has a handler for it does, and so does one that starts it wherever it makes the change.
func (w *World) DoubtsOfCare(e *Event, link Link) doubt.Set {
	notifiesIt := func(write *Event) bool { return slices.ContainsFunc(Refreshed(write.Step), link.Is) }
	if _, exists := w.HandlerFor(e, link); exists || slices.ContainsFunc(w.roleOf(e).notifying, notifiesIt) {
		isSurelySettings := e.Templated && link.Evidence <= ProductTable
		return doubt.If(!isSurelySettings && simulate.IsOff(e.When) && !w.IsOddOneOut(e, link), doubt.MayNotRun)
	}
	// A site's file for a server that another role of the play has a handler for.
	isSiteFile := e.Templated && link.Evidence == ProductTable && !simulate.IsOff(e.When)
	if isSiteFile && slices.ContainsFunc(w.handledInPlay(e), link.Is) {
		return doubt.None
	}
	isBeside := func(step *simulate.Step) bool {
		return step.WrittenWith(e.Step) || step.Role == nil && step.Play == e.Step.Play
	}
	doubts := doubt.LeftToOperator
	for _, service := range append([]string{link.Service}, link.Others...) {
		for _, start := range w.About(service) {
			if !start.Refreshes() && start.Kind != effect.Start || !isBeside(start.Step) {
				continue
			}
			// A start for some of the groups leaves no doubt about their hosts.
			isAlwaysStarted := logic.Implies(simulate.NoFailure(e.Step.Guard), simulate.WhateverHost(start.Step.Guard)) && start.Meets(e)
			if isAlwaysStarted || simulate.AsksTheHost(start.Step.Guard) {
				return doubt.If(simulate.IsOff(e.When), doubt.MayNotRun)
			}
			doubts = doubt.MayBeDown
		}
	}
	return doubts
}
