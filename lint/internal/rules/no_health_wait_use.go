package rules

import (
	"cmp"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

// checkEarlyUse reports the first request that follows a start with no wait between them.
func checkEarlyUse(p *Pass, starting *state.Fact) {
	start := starting.Since
	if start.Kind == effect.Reboot {
		checkUseAfterReboot(p, starting)
		return
	}
	var doubts doubt.Set
	for _, use := range p.Uses(starting.Subject, start, nil) {
		switch {
		case use.Step.Play.Index > start.Step.Play.Index+1 || !starting.Spans(use.Event) || starting.IsSleptOn(use.Event):
			return
		case state.IsWait(use.Event) || !starting.HoldsDuring(use.Event) || use.How == entity.ByHost:
		case use.How == entity.ByNeed && (use.Product() == nil || !use.Product().MigratesOnStart):
		case !canStop(use.Step):
			doubts |= doubt.If(use.Step.Register != "", doubt.UnseenCure) // what follows may depend on its having answered
		case anyOf(between(p.About(starting.Subject), start, use.Event), (*Event).Starts) && !starting.Interrupts():
			return // the later start is judged on its own
		default:
			p.Report(Finding{
				Pos: use.Step.Pos, Hosts: p.Describe(start), Cause: serviceOf(start),
				Doubts:  doubts | starting.DoubtsAt(use.Event) | use.Doubts | doubt.If(mayBeReadyFor(p, start, use.Event), doubt.MayBeReady),
				Message: serviceOf(start) + " is used straight after it is started, when it may not answer yet",
				Trace:   append(flushOf(p, start.Step), at(start.Step, "this returns before %s is ready", serviceOf(start)), at(use.Step, "needs it here")),
				Help:    "before this task, " + healthWaitHelp,
			})
			return
		}
	}
}

// flushOf names the flush_handlers that runs a step, if one does.
func flushOf(p *Pass, step *Step) []Note {
	for i := step.Index; i > 0 && p.Steps[i].Handler != nil; i-- {
		if flush := p.Steps[i-1]; flush.Flushes {
			return []Note{at(flush, "the handlers run here")}
		}
	}
	return nil
}

// mayBeReadyFor reports whether a server may be up in time for a use, or the use may itself be the wait.
func mayBeReadyFor(p *Pass, start, use *Event) bool {
	const many = 12 // tasks
	server, meanwhile := start.Product(), between(p.Events, start, use)
	isSlow := start.Hasty || server.IsSlow() && !server.Patient || start.Runtime == effect.Container && server != nil && use.Kind != effect.Probe
	takesAWhile := len(meanwhile) > 0 && meanwhile[len(meanwhile)-1].Step.Index-meanwhile[0].Step.Index >= many
	isCheck := use.Kind == effect.Probe && use.Port == 0 && state.IsCalledCheck(use)
	return !isSlow || takesAWhile || isCheck || use.Step.Play.Index > start.Step.Play.Index
}

// checkUseAfterReboot reports a task that needs a host which is still going down.
func checkUseAfterReboot(p *Pass, starting *state.Fact) {
	reboot := starting.Since
	next := first(after(inPlay(p.Events, reboot.Step.Play), reboot), func(e *Event) bool {
		return e.Step != reboot.Step && e.Kind != effect.Reboot && e.Kind != effect.Assert && !e.Step.OnFailure() && inOneRun(e, reboot)
	})
	if reboot.Awaited || reboot.Local || next == nil || !next.Changes() || next.Local || next.Delegate != reboot.Delegate || next.Step.Retries {
		return
	}
	p.Report(Finding{
		Pos: reboot.Step.Pos, Hosts: p.Describe(reboot),
		Doubts:  starting.Doubts | doubt.If(isOptIn(reboot.Step), doubt.MayNotRun),
		Message: "the play goes on while the host reboots",
		Trace:   []Note{at(reboot.Step, "this returns at once"), at(next.Step, "needs the host here")},
		Help:    "use the `reboot` module, or `wait_for_connection` after this task",
	})
}

// checkReturnToBalancer reports a host that is changed and put back with no check.
func checkReturnToBalancer(p *Pass, play *simulate.Play) (reported bool) {
	for _, attach := range inPlay(p.Of(effect.Attach), play) {
		detach := last(before(inPlay(p.Of(effect.Detach), play), attach), inRunOf(attach))
		if detach == nil || attach.Awaited || attach.Step.OnFailure() {
			continue
		}
		away := between(p.Events, detach, attach)
		change := cmp.Or(last(away, func(e *Event) bool { return e.Kind == effect.Restart || e.Kind == effect.Reboot }),
			last(away, func(e *Event) bool { return e.Starts() || e.Kind == effect.Install }))
		if change == nil {
			continue
		}
		checks := between(p.Checks(), change, attach)
		if anyOf(checks, func(e *Event) bool { return e.Kind != effect.Opaque || e.Step.Retries }) {
			continue
		}
		// A server that is ready may still be unable to serve what else was changed.
		starting, deploys := p.Begun(state.Starting, change), change.Kind == effect.Reboot || anyOf(away, func(e *Event) bool { return e.Tree })
		if starting == nil && change.Kind != effect.Install && !deploys {
			continue
		}
		doubts := doubt.If(play.Incomplete || len(checks) > 0, doubt.UnseenCure)
		if starting != nil && !deploys {
			doubts |= starting.Doubts
		}
		p.Report(Finding{
			Pos: attach.Step.Pos, Hosts: play.Pattern, Doubts: doubts,
			Message: "the host goes back into the load balancer with no check that it answers",
			Trace:   []Note{at(detach.Step, "taken out here"), at(change.Step, "%s", change.String()), at(attach.Step, "put back here")},
			Help:    "before this task, " + healthWaitHelp,
		})
		reported = true
	}
	return reported
}
