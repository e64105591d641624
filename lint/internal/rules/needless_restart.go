package rules

import (
	"path"
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "needless-restart",
		Summary:  "A service is restarted on every run, or again just after its first start.",
		Protects: Order,
		Severity: Warning,
		Check: func(p *Pass) {
			checkRestartsOnEveryRun(p)
			checkRestartsAfterStart(p)
		},
	})
}

func checkRestartsOnEveryRun(p *Pass) {
	for _, restart := range p.Interruptions() {
		if restart.Current || restart.Kind != effect.Restart && (restart.Kind != effect.Stop || p.MeantStart(restart) == nil) {
			continue
		}
		step := restart.Step
		cause, why := step, "restarts it all the same"
		if step.Handler != nil {
			cause, why = alwaysNotifies(step), "reports a change on every run, and notifies the restart"
		}
		if cause == nil || cause == step && looksFirst(restart) {
			continue
		}
		// Where no file of the service is written, restarting is what the playbook is for.
		setting := settingOf(p, restart)
		declared, doubts := p.isFor(step, intent.Upgrade|intent.Restore|intent.Reset|intent.Bootstrap)
		// A restart of sshd, cron or the like keeps its sessions and jobs.
		if setting == nil || declared || effect.ComesWithTheSystem(restart.Service) {
			continue
		}
		p.Report(Finding{
			Pos: cause.Pos, Hosts: p.Describe(restart), Cause: effect.Family(restart.Service),
			Doubts:  doubts | needlessDoubts(p, restart, setting, cause),
			Message: serviceOf(restart) + " is restarted on every run, whether or not anything has changed",
			Trace:   []Note{at(setting.Step, "%s seldom changes", setting.Path), at(cause, "%s", why)},
			Help:    adviseOnlyAfterChange(p, restart, setting),
		})
	}
}

func adviseOnlyAfterChange(p *Pass, restart, setting *Event) string {
	if restart.Step.Handler != nil {
		return "give this task `changed_when` or `creates`"
	}
	if help := adviseRoll(p, restart, restart.Service); help != "" {
		return help
	}
	if handler, exists := p.HandlerFor(setting, entity.Link{Service: restart.Service}); exists {
		return "add " + notifyLine(p.NameToNotify(setting, handler)) + " to the tasks that change its files, and say `state: started` here"
	}
	return "restart it in a handler that the tasks which change its files notify, and say `state: started` here"
}

func needlessDoubts(p *Pass, restart, setting *Event, cause *Step) doubt.Set {
	play, known := restart.Step.Play, restart.Product()
	saysSo := effect.HasAnyWord(path.Base(p.Path)+" "+path.Base(cause.Pos.Path)+" "+play.Name, "restart deploy upgrade update rolling renew rotate")
	isMissed := known != nil && (known.Ports != nil || known.RunsWorkloads)
	return doubt.If(saysSo || play.Rolls() || !p.SetsUpHosts(setting.Step.Play) || restart.Stops(), doubt.Deliberate) |
		doubt.If(isOptIn(cause) || restart.Conditional, doubt.MayNotRun) |
		doubt.If(!isMissed, doubt.MayNotMatter)
}

// settingOf returns a write of one of the files of an event's service, or nil.
func settingOf(p *Pass, e *Event) *Event {
	for _, stale := range slices.Backward(p.FactsOf(state.Stale, e.Service)) {
		if stale.Since.Kind == effect.Write && stale.Link.Doubts == doubt.None && stale.Since.Index < e.Index && stale.Since.Meets(e) {
			return stale.Since
		}
	}
	// What is written while it is stopped leaves nothing stale.
	return first(after(inPlay(p.Of(effect.Write), e.Step.Play), e), func(write *Event) bool {
		return e.Stops() && write.Step.WrittenWith(e.Step) && entity.LinksTo(p.Readers(write), e.Service)
	})
}

// alwaysNotifies returns a command that notifies a handler whatever it finds, or nil.
func alwaysNotifies(handler *Step) *Step {
	for _, n := range handler.Triggers {
		s := n.Step
		if s.IsCommand() && s.Changed == logic.True && len(s.Events) > 0 && !looksFirst(s.Events[0]) && !simulate.AsksTheHost(handler.Guard) {
			return s
		}
	}
	return nil
}

// checkRestartsAfterStart finds a handler that is left over from writing the files of a server which has since been started.
func checkRestartsAfterStart(p *Pass) {
	for _, starting := range p.Facts(state.Starting) {
		start, restart, server := starting.Since, starting.First(state.Ends), starting.Since.Product()
		if start.Kind != effect.Start || start.Step.Handler != nil || restart == nil || restart.Kind != effect.Restart || restart.Current {
			continue
		}
		changes := before(notifyingWrites(restart.Step), start)
		// A container sets its data up on its first start.
		isSlow := server.IsSlow() && !server.Agents && (server.Data != "" || server.MigratesOnStart) || anyOf(changes, func(e *Event) bool { return effect.DefinesContainers(e.Path) })
		if len(changes) > 0 && isSlow && !starting.IsSleptOn(restart.Event) && !simulate.AsksTheHost(restart.Step.Guard) {
			p.Report(Finding{
				Pos: start.Step.Pos, Hosts: p.Describe(start), Cause: start.Service,
				Doubts:  starting.DoubtsAt(restart.Event) | doubt.FirstRunOnly,
				Message: "on a new host " + start.Service + " is restarted straight after this first start, while it may still be initialising",
				Trace: []Note{
					at(changes[0].Step, "notifies the restart"), at(start.Step, "starts it with the new files"), at(restart.Step, "restarts it all the same"),
				},
				Help: "put `meta: flush_handlers` before this task",
			})
		}
	}
}
