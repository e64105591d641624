package rules

import (
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "used-before-created",
		Summary:  "A user, group, folder, unit or program is used before the later task that creates it.",
		Protects: Order,
		Severity: Error,
		Check: func(p *Pass) {
			for _, absent := range p.Absent() {
				use, maker := absent.Use, absent.Maker
				declared, planned := p.isFor(use.Step, intent.Upgrade|intent.Reset|intent.Restore)
				if declared || !canFail(use) || isRescued(use.Step) {
					continue
				}
				notifiedByDefault := anyOf(notifyingWrites(use.Step), func(write *Event) bool { return !simulate.IsOff(write.When) })
				mayNotBeNotified := use.Step.Handler != nil && (!use.Step.WrittenWith(maker.Step) || !notifiedByDefault)
				f := Finding{
					Pos: use.Step.Pos, Hosts: p.Describe(use), Cause: absent.String(),
					Doubts:  absent.Doubts | planned | p.playDoubt() | doubt.If(mayNotBeNotified, doubt.MayNotRun),
					Message: "on a new host this task fails: it needs " + absent.String() + ", which only a later task creates",
					Trace:   []Note{at(use.Step, "needs it here"), at(maker.Step, "creates it only now")},
					Help:    "move the task that creates it before this one",
				}
				if notifier := notifierOf(use.Step); notifier != nil {
					f.Trace, f.Help = append(notifier, f.Trace...), "create it before the handlers are flushed"
				}
				if use.Stops() {
					f.Help = "stop it only if it is there, as `service_facts` tells"
				}
				p.ReportOnce([2]any{maker.Step.Pos, absent.Thing}, f)
			}
		},
	})
}
