package rules

import (
	"github.com/interlock/interlock/lint/internal/effect"
)

// checkEarlyUse reports the first request that follows a start with no wait between them.
func checkEarlyUse(p *Pass, start *Event) {
	server, doubt := start.Product(), false
	if server != nil && (!hasUsers(server) || server.Patient) {
		return
	}
	for _, e := range after(p.Events, start) {
		plays := e.Step.Play.Index - start.Step.Play.Index
		switch {
		case plays > 1 || plays > 0 && !server.IsSlow():
			return
		case e.Step.OnFailure():
		case isReadinessWait(e) || e.Kind == effect.Sleep || standsForWait(e, start):
			if inOneRun(e, start) {
				return
			}
		case e.Starts() && e.Product() == server && e.Step != start.Step && together(e, start):
			return // the later start is judged on its own
		case mayCheckUnseen(e):
			doubt = true
		case needsAnswerOf(e, start) && e.Step.Register != "" && !canStop(e.Step):
			doubt = true // what follows may depend on its having answered
		case needsAnswerOf(e, start) && canStop(e.Step) && inOneRun(e, start):
			slow := server.IsSlow() || server != nil && start.Runtime == effect.Container && e.Kind != effect.Probe
			p.Report(Finding{
				Pos: e.Step.Pos, Hosts: p.Describe(start), Cause: serviceOf(start),
				Weak:    doubt || !slow || plays > 0 || start.Conditional || start.Edit,
				Message: serviceOf(start) + " is used straight after it is started, when it may not answer yet",
				Trace:   []Note{at(start.Step, "this returns before %s is ready", serviceOf(start)), at(e.Step, "needs it here")},
				Help:    "before this task, " + healthWaitHelp,
			})
			return
		}
	}
}

// standsForWait reports whether a single read is taken as the check that a
// service is ready. A slow server refuses the first connection, but its own
// client may keep trying.
func standsForWait(e, start *Event) bool {
	if e.Kind != effect.Probe || !e.Remote {
		return false
	}
	if e.Port != 0 || e.Loopback {
		return !start.Product().IsSlow() || !needsAnswerOf(e, start) || !canStop(e.Step)
	}
	return isCalledCheck(e.Step)
}

// needsAnswerOf reports whether an event fails unless the service that was started answers.
func needsAnswerOf(e, start *Event) bool {
	server, client := start.Product(), e.Product()
	if server == nil {
		return e.Loopback && client == nil && e.Delegate == "" && e.Step.Role == start.Step.Role
	}
	return e.Remote && server.Answers(client) && e.Kind != effect.Wait || e.Starts() && client.Uses(server) && client.MigratesOnStart
}

// checkUseAfterReboot reports a task that needs a host which is still going down.
func checkUseAfterReboot(p *Pass, reboot *Event) {
	next := first(after(inPlay(p.Events, reboot.Step.Play), reboot), func(e *Event) bool {
		return e.Step != reboot.Step && e.Kind != effect.Reboot && e.Kind != effect.Assert && !e.Step.OnFailure() && inOneRun(e, reboot)
	})
	if next == nil || !next.Changes() || next.Local || next.Delegate != reboot.Delegate || next.Step.Retries {
		return
	}
	p.Report(Finding{
		Pos: reboot.Step.Pos, Hosts: p.Describe(reboot), Weak: reboot.Conditional || next.Kind == effect.Opaque,
		Message: "the play goes on while the host reboots",
		Trace:   []Note{at(reboot.Step, "this returns at once"), at(next.Step, "needs the host here")},
		Help:    "use the `reboot` module, or `wait_for_connection` after this task",
	})
}
