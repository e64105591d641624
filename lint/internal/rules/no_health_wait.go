package rules

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "no-health-wait",
	Summary:  "A rolling play moves on, or a service is used, without waiting for it to be ready.",
	Severity: Warning,
	Check:    checkHealthWaits,
})

const healthWaitHelp = "wait for it with `wait_for`, or with a health check under `until`"

func checkHealthWaits(p *Pass) {
	for _, play := range p.Plays {
		if !checkReturnToBalancer(p, play) && isRolling(play) && !p.OneHost(play.Hosts) {
			checkNextBatch(p, play)
		}
	}
	for _, start := range p.Of(effect.Start, effect.Restart) {
		if known := start.Product(); known != nil && known.Slow && happensNormally(start) && !returnsReady(p, start) {
			checkEarlyUse(p, start)
		}
	}
}

// returnsReady reports whether a start returns only once its service answers.
func returnsReady(p *Pass, start *Event) bool {
	if start.Awaited || start.Runtime != effect.System || start.Kind == effect.Reboot {
		return start.Awaited
	}
	if unit := last(p.About(start.Service), func(e *Event) bool { return e.Unit != nil && e.Unit.Type != "" }); unit != nil {
		return unit.Unit.Type == "notify" || unit.Unit.Type == "notify-reload" || unit.Unit.Type == "oneshot"
	}
	known := start.Product()
	return known != nil && known.Notify
}

// checksHealth reports whether an event waits for a service, or fails unless it answers.
func checksHealth(e *Event) bool {
	return isReadinessWait(e) || e.Kind == effect.Probe && e.Remote && !e.Step.OnFailure()
}

// mayCheckUnseen reports whether a task that is not understood may be a health check.
func mayCheckUnseen(e *Event) bool {
	return e.Kind == effect.Opaque && anyWordOf(lowerWords(e.Step.Name), "wait waiting health healthy ready readiness check verify test")
}

// checkReturnToBalancer reports a host that is changed and put back with no check.
func checkReturnToBalancer(p *Pass, play *simulate.Play) (reported bool) {
	for _, attach := range inPlay(p.Of(effect.Attach), play) {
		detach := last(before(inPlay(p.Of(effect.Detach), play), attach), func(e *Event) bool { return inOneRun(e, attach) })
		if detach == nil || attach.Awaited || attach.Step.OnFailure() {
			continue
		}
		away := between(p.Events, detach, attach)
		change := cmp.Or(last(away, func(e *Event) bool { return e.Kind == effect.Restart || e.Kind == effect.Reboot }),
			last(away, func(e *Event) bool { return e.Starts() || e.Kind == effect.Install }))
		if change == nil || slices.ContainsFunc(after(away, change), func(e *Event) bool { return checksHealth(e) || e.Kind == effect.Sleep }) {
			continue
		}
		// A server that is ready may still be unable to serve what else was changed.
		if returnsReady(p, change) && change.Kind != effect.Reboot && !slices.ContainsFunc(away, func(e *Event) bool { return e.Tree }) {
			continue
		}
		p.Report(Finding{
			Pos: attach.Step.Pos, Hosts: play.Pattern, Weak: play.Incomplete || slices.ContainsFunc(after(away, change), mayCheckUnseen),
			Message: "the host goes back into the load balancer with no check that it answers",
			Trace:   []Note{at(detach.Step, "taken out here"), at(change.Step, "%s", change.String()), at(attach.Step, "put back here")},
			Help:    "before this task, " + healthWaitHelp,
		})
		reported = true
	}
	return reported
}

// checkNextBatch reports the last restart of a batch, if nothing waits after it.
func checkNextBatch(p *Pass, play *simulate.Play) {
	events := inPlay(p.Events, play)
	restart := last(events, func(e *Event) bool { return interruptsService(p, e) && !returnsReady(p, e) })
	if restart == nil || p.Intent.At(restart.Step).Has(intent.Reset|intent.Bootstrap) {
		return
	}
	rest := after(events, restart)
	// A sleep is left to fixed-sleep.
	if slices.ContainsFunc(rest, func(e *Event) bool { return (checksHealth(e) || e.Kind == effect.Sleep) && inOneRun(e, restart) }) {
		return
	}
	what := cmp.Or(restart.Service, "the host")
	// With waits elsewhere in the play, this may be a helper beside the real service.
	minor := restart.Product() == nil && len(inPlay(readinessWaits(p), play)) > 0 && restart.Step.Handler == nil
	p.Report(Finding{
		Pos: restart.Step.Pos, Hosts: p.Describe(restart),
		Weak: minor || restart.Conditional || slices.ContainsFunc(rest, mayCheckUnseen) ||
			slices.ContainsFunc(play.Steps, func(s *Step) bool { return s.Unresolved && s.Index > restart.Step.Index }),
		Message: "the rolling play moves on to the next hosts without waiting for " + what + " to be ready",
		Trace:   append(playStory(p, restart.Step, "this play goes batch by batch"), at(restart.Step, "%s comes back up, and nothing checks it", what)),
		Help:    "after this task, " + healthWaitHelp,
	})
}

// interruptsService reports whether an event ends an outage of something that has users.
func interruptsService(p *Pass, e *Event) bool {
	if !happensNormally(e) || !e.Starts() && e.Kind != effect.Reboot {
		return false
	}
	if known := e.Product(); known != nil && !known.Slow && !known.Quorum && known.Data == "" {
		return false
	}
	return e.Kind != effect.Start || slices.ContainsFunc(before(inPlay(p.About(e.Service), e.Step.Play), e), func(stop *Event) bool {
		return stop.Stops() && together(stop, e)
	})
}

// checkEarlyUse reports the first request that follows a start with no wait between them.
func checkEarlyUse(p *Pass, start *Event) {
	server, doubt := start.Product(), false
	for _, e := range after(inPlay(p.Events, start.Step.Play), start) {
		asks := e.Remote && server.Answers(e.Product()) && e.Kind != effect.Wait
		if client := e.Product(); e.Starts() && client.Uses(server) && client.MigratesOnStart {
			asks = true
		}
		switch {
		case e.Step.OnFailure():
		case isReadinessWait(e) || e.Kind == effect.Sleep || e.Kind == effect.Probe && e.Port != 0:
			if inOneRun(e, start) {
				return
			}
		case e.Starts() && e.Product() == server && e.Step != start.Step && together(e, start):
			return // the later start is judged on its own
		case mayCheckUnseen(e):
			doubt = true
		case asks && !e.Step.IgnoresErrors && !e.Step.NeverFails && inOneRun(e, start):
			p.Report(Finding{
				Pos: e.Step.Pos, Hosts: p.Describe(start), Cause: server.Name, Weak: doubt,
				Message: server.Name + " is used straight after it is started, when it may not answer yet",
				Trace:   []Note{at(start.Step, "%s returns before it is ready", start.String()), at(e.Step, "needs it here")},
				Help:    "before this task, " + healthWaitHelp,
			})
			return
		}
	}
}
