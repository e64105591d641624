package rules

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "lost-handler",
		Summary:  "A failure or an early end between a change and its handler loses the restart, and no rerun brings it back.",
		Protects: Order,
		Severity: Warning,
		Check: func(p *Pass) {
			checkLostRestarts(p)
			checkEarlyEnds(p)
			checkOnlyHandlerStarts(p)
		},
	})
}

func checkLostRestarts(p *Pass) {
	risks := those(p.Events, isLikelyToFail)
	for _, stale := range p.Facts(state.Stale) {
		change, restart := stale.Since, stale.End
		if !stale.EndsByOwnHandler() || change.Step.Handler != nil || change.Step.Play.ForceHandlers ||
			!isKind(change, effect.Write, effect.Remove, effect.Install) {
			continue
		}
		risk := first(between(risks, change, restart), func(e *Event) bool {
			return e.Step != change.Step && e.Step.Handler == nil && e.Step.WrittenWith(change.Step) && stale.HoldsAt(e) && !isFlushedAfterFailure(p, e.Step, restart)
		})
		if risk != nil && !isMendedByRerun(p, stale) {
			help := "put `meta: flush_handlers` before the task that can fail"
			if risk.Kind == effect.Write || risk.Kind == effect.Install {
				help = "move the task that can fail before this one" // a flush could start the service without what that brings
			}
			p.ReportOnce(risk.Step.Pos, Finding{
				Pos: change.Step.Pos, Hosts: p.Describe(change), Cause: stale.Subject, Doubts: stale.Doubts,
				Message: "if a later task fails, " + stale.Subject + " never takes this change up: " +
					"the handler is dropped, and a rerun finds nothing changed",
				Trace: []Note{
					at(change.Step, "notifies a handler"), at(risk.Step, "%s, which can fail", risk.Effect), at(restart.Step, "the handler comes only now"),
				},
				Help: help + ", or use service_current, which needs no notification",
			})
		}
	}
}

// checkEarlyEnds finds a play that can end for a host which has a handler pending. Where it always does, the service is stale.
func checkEarlyEnds(p *Pass) {
	for _, stale := range those(p.Facts(state.Stale), (*state.Fact).EndsByOwnHandler) {
		change, restart := stale.Since, stale.End
		ends := those(stale.EarlyEnds(), func(s *Step) bool { return !s.MindsCheckMode })
		if len(ends) > 0 && !isMendedByRerun(p, stale) {
			end := ends[0]
			p.ReportOnce(end.Pos, Finding{
				Pos: end.Pos, Hosts: p.Describe(change), Cause: stale.Subject, Doubts: stale.Doubts | doubt.If(isOptIn(end), doubt.MayNotRun),
				Message: "where this ends the play, " + stale.Subject + " never takes its change up: the handler is dropped, and a rerun finds nothing changed",
				Trace:   []Note{at(change.Step, "notifies a handler"), at(restart.Step, "the handler comes only now")},
				Help:    "put `meta: flush_handlers` before this task",
			})
		}
	}
}

// isFlushedAfterFailure reports whether the `rescue` or `always` of a block around a step flushes, ahead of a handler.
func isFlushedAfterFailure(p *Pass, step *Step, handler *Event) bool {
	for block := step.Block; block != nil; block = block.Parent {
		isItsFlush := func(other *Step) bool { return other.Flushes && other.Block == block && other.Section != simulate.Body }
		if anyOf(p.Steps[step.Index:handler.Step.Index], isItsFlush) {
			return true
		}
	}
	return false
}

// isMendedByRerun reports whether the next run has a service take a change up, though it finds that change made.
func isMendedByRerun(p *Pass, stale *state.Fact) bool {
	return anyOf(after(p.About(stale.Subject), stale.Since), func(e *Event) bool {
		if e.Current || !e.Refreshes() {
			return e.Current
		}
		isEveryRun := !looksFirst(e) || e.Step.Handler != nil && alwaysNotifies(e.Step) != nil
		return isEveryRun && stale.IsFollowedBy(e) && !isOptIn(e.Step)
	})
}

// isLikelyToFail recognises what depends on another machine, or on a service that is coming up.
func isLikelyToFail(e *Event) bool {
	downloads := e.Kind == effect.Write && strings.Contains(e.Source, "://")
	return canFail(e) && (e.Remote || downloads || e.Kind == effect.Wait || e.Kind == effect.Migrate)
}

// checkOnlyHandlerStarts finds a service that a rerun leaves stopped.
func checkOnlyHandlerStarts(p *Pass) {
	for _, service := range p.Services() {
		events := p.About(service)
		start := first(events, func(e *Event) bool { return e.Starts() && e.Step.Handler != nil && e.Service == service })
		if start == nil || anyOf(events, func(e *Event) bool { return e.Starts() && e.Step.Handler == nil }) {
			continue
		}
		// A role that only enables the service, or gives it its unit, means it to run.
		cause, _ := start.Step.Origin()
		setUp := first(events, func(e *Event) bool {
			givesUnit := e.Kind == effect.Write && isUnitFile(e) && e.Unit.Type != "oneshot"
			return (e.Kind == effect.Enable || givesUnit) && e.Step.Handler == nil && e.Step.WrittenWith(cause)
		})
		if setUp != nil {
			p.Report(Finding{
				Pos: setUp.Step.Pos, Hosts: p.Describe(start), Cause: service, Doubts: doubt.If(start.Step.Play.Incomplete, doubt.UnseenCure),
				Message: "only a handler ever starts " + service + ", so a rerun after a failure leaves it stopped",
				Trace: []Note{
					at(setUp.Step, "sets it up"), at(cause, "notifies the handler, but only when it changes something"), at(start.Step, "the only start"),
				},
				Help: "add a task with `state: started`",
			})
		}
	}
}
