package rules

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// checkRestartsInNameOnly reports the handlers that are called a restart and only start. Whatever
// comes to notify one is not taken up, so it is wrong even where no change can be shown to.
func checkRestartsInNameOnly(p *Pass, seen map[source.Pos]bool) {
	for _, play := range p.Plays {
		for _, h := range play.Handlers {
			if seen[h.Pos] {
				continue
			}
			if seen[h.Pos] = true; !entity.PromisesRestart(h.Name+" "+strings.Join(h.Listen, " ")) || h.NotifiesOthers() {
				continue
			}
			start, only := onlyStart(h.WouldCause())
			mayStopIt := func(e effect.Effect) bool {
				return e.Stops() && effect.SameService(e.Service, start.Service) || e.MayStop()
			}
			stopsIt := func(other *simulate.Handler) bool {
				return other.Role == h.Role && anyOf(other.WouldCause(), mayStopIt)
			}
			if !only || anyOf(play.Handlers, stopsIt) {
				continue
			}
			f := Finding{
				Pos: h.Pos, Hosts: play.Pattern,
				Doubts: doubt.If(p.RunsAndExits(start.Service), doubt.ReadPerUse) |
					doubt.If(followsOnlyInstalls(play, h), doubt.FirstRunOnly) |
					doubt.If(followsOnlyStops(p, play, h, start.Service), doubt.MayBeDown) |
					doubt.If(hasRestartingPartner(play, h, start.Service), doubt.UnseenCure),
				Message: "this handler is called a restart, and only starts " + start.Service + ": if that runs already, it keeps its old files",
				Trace:   []Note{{h.Pos, "`state: started` does nothing to a running service"}},
				Help:    "let the handler say `state: restarted`",
			}
			if name, votes := p.QuorumOf(start.Service); votes {
				f.Help = "restart one member of " + name + " at a time: " + rollHelp(start.Service)
			} else if f.Doubts == doubt.None {
				f.Fix = Fix{Kind: SetRestarted, At: h.Pos}
			}
			p.Report(f)
		}
	}
}

// followsOnlyStops reports whether a handler is notified, and only where its service has been stopped: it is the other half of that.
func followsOnlyStops(p *Pass, play *simulate.Play, h *simulate.Handler, service string) bool {
	return isNotifiedOnly(play, h, func(notifier, run *Step) bool {
		return anyOf(p.About(service), func(stop *Event) bool {
			return stop.Stops() && stop.Step.Index < run.Index && logic.Implies(notifier.When, stop.When)
		})
	})
}

// isNotifiedOnly reports whether a handler runs, and all tasks that notify it fit.
func isNotifiedOnly(play *simulate.Play, h *simulate.Handler, fits func(notifier, run *Step) bool) bool {
	runs := those(play.Steps, func(step *Step) bool { return step.Handler == h })
	return len(runs) > 0 && allOf(runs[0].Triggers, func(n *simulate.Notification) bool { return fits(n.Step, runs[0]) })
}

// onlyStart returns the start among some effects, if nothing else of them can make a service take a change up.
func onlyStart(effects []effect.Effect) (start effect.Effect, only bool) {
	reloads := anyOf(effects, func(e effect.Effect) bool { return e.Kind == effect.DaemonReload })
	for _, e := range effects {
		switch {
		case reloads && entity.HasNoProcess(e.Service):
			return start, false
		case e.Kind == effect.Start && e.Service != "" && !e.Converges:
			start, only = e, true
		case e.Kind != effect.Enable && e.Kind != effect.Disable && e.Kind != effect.DaemonReload && e.Kind != effect.Unmask:
			return start, false
		}
	}
	return start, only
}

// followsOnlyInstalls reports whether a handler is notified, and only of packages that are new, for which a start is enough.
func followsOnlyInstalls(play *simulate.Play, h *simulate.Handler) bool {
	return isNotifiedOnly(play, h, func(notifier, _ *Step) bool {
		return anyOf(notifier.Events, func(e *Event) bool { return e.Kind == effect.Install && !e.Upgrade })
	})
}

// hasRestartingPartner reports whether another handler answers the same topic with the restart that is promised.
// Unless the handler's own name says a restart and no start, that may be of any service.
func hasRestartingPartner(play *simulate.Play, h *simulate.Handler, service string) bool {
	isItsOwn := entity.PromisesRestart(h.Name) && !effect.HasAnyWord(h.Name, "start started")
	mayBeMeant := func(e effect.Effect) bool {
		return e.Kind == effect.Opaque || effect.SameService(e.Service, service) || !isItsOwn
	}
	return anyOf(append([]string{h.Name}, h.Listen...), func(topic string) bool {
		return anyOf(play.HandlersFor(topic), func(other *simulate.Handler) bool {
			isPartner := other != h && (h.Name == "" || other.Name != h.Name)
			return isPartner && anyOf(other.WouldCause(), func(e effect.Effect) bool { return entity.MayRefresh(e, other.Name) && mayBeMeant(e) })
		})
	})
}
