package rules

import (
	"fmt"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "start-while-held",
		Summary:  "A task or handler starts, restarts or enables a unit that service_masked holds, so the run fails.",
		Protects: Order,
		Severity: Error,
		Check:    checkStartsWhileHeld,
	})
}

func checkStartsWhileHeld(p *Pass) {
	for _, held := range p.Facts(state.Held) {
		hold := held.Since
		if hold.Kind != effect.Hold || hold.Runtime != effect.System {
			continue
		}
		for _, e := range after(p.About(held.Subject), hold) {
			// Interlock's own modules know of holds, and say so themselves.
			isOwn := e.Current || anyOf(e.Step.Events, func(other *Event) bool { return other.Kind == effect.Release })
			if !e.Starts() && e.Kind != effect.Enable || isOwn || !isFatal(e) || !held.HoldsAt(e) {
				continue
			}
			mayBeAnother := e.Service != hold.Service && effect.Unknown(e.Service+hold.Service)
			f := Finding{
				Pos: e.Step.Pos, Hosts: p.Describe(e), Cause: held.Subject,
				Doubts:  held.DoubtsAt(e) | doubt.If(e.Conditional, doubt.MayNotRun) | doubt.If(mayBeAnother, doubt.GuessedLink),
				Message: fmt.Sprintf("this task fails: it %ss %s, which the hold %s keeps down", e.Kind, held.Subject, hold.Name),
				Trace:   append([]Note{at(hold.Step, "held here")}, notifierOf(e.Step)...),
				Help:    "release the hold before this task, or skip the task while the service is held",
			}
			if vain := held.First(state.InVain); vain != nil && vain.Index < e.Index {
				f.Trace, f.Help = append(f.Trace, Note{vain.Step.Pos, vain.Why}), "release the hold by the name that it was placed with, "+hold.Name
			}
			f.Trace = append(f.Trace, at(e.Step, "systemd refuses"))
			p.Report(f)
		}
	}
}
