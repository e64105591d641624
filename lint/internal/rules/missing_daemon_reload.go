package rules

import (
	"path"
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "missing-daemon-reload",
	Summary:  "A unit or drop-in changes, and the service is started or restarted before systemd has read it.",
	Severity: Error,
	Check:    checkDaemonReloads,
})

func checkDaemonReloads(p *Pass) {
	for _, write := range p.Of(effect.Write) {
		if write.Unit == nil || write.IfAbsent || write.Local || write.Step.OnFailure() || isFirstInstall(write) {
			continue
		}
		start := first(after(p.About(write.Service), write), func(e *Event) bool {
			_, when := onlyChanging(write, e.On)
			return (e.Kind == effect.Restart || e.Kind == effect.Start) && simulate.Together(write.On, when)
		})
		if start == nil || reloadedBetween(p, write, start) {
			continue
		}
		pending := first(after(p.Of(effect.DaemonReload), start), func(e *Event) bool { return slices.Contains(caused(write.Step), e.Step) })
		// A start that finds the service running leaves it to a later restart.
		if start.Kind == effect.Start && pending == nil {
			restart := first(after(p.About(write.Service), start), func(e *Event) bool { return e.Kind == effect.Restart && together(e, write) })
			if restart != nil && reloadedBetween(p, write, restart) {
				continue
			} else if restart != nil {
				start = restart
			}
		}
		finding := Finding{
			Pos: start.Step.Pos, Hosts: p.Describe(start),
			Weak: write.Conditional || start.Kind == effect.Start && restartedLater(p, write, start) ||
				first(between(p.Of(effect.Opaque), write, start), func(e *Event) bool { return e.Names("systemctl") || e.Names(write.Service) }) != nil ||
				slices.ContainsFunc(p.Steps[write.Step.Index:start.Step.Index], func(s *Step) bool { return s.Unresolved }),
			Message: write.Service + " is " + start.Kind.String() + "ed with its old unit: systemd has not read " + path.Base(write.Path) + " again",
			Trace:   []Note{at(write.Step, "%s changes", write.Path), at(start.Step, "%sed here, with no daemon-reload before", start.Kind)},
			Help:    "add `daemon_reload: true` to this task",
		}
		if pending != nil {
			finding.Trace = append(finding.Trace, at(pending.Step, "the reload comes only now"))
		}
		p.Report(finding)
	}
}

// reloadedBetween reports whether systemd reads its units between a write and
// a start. Enabling a unit reloads too, but only if it was not yet enabled.
func reloadedBetween(p *Pass, write, start *Event) bool {
	return first(between(p.Of(effect.DaemonReload, effect.Reboot), write, start), func(e *Event) bool {
		_, when := onlyChanging(write, e.On)
		_, started := onlyChanging(write, start.On)
		return logic.Possible(write.On, when, started)
	}) != nil
}

func restartedLater(p *Pass, write, start *Event) bool {
	return first(after(p.About(write.Service), start), func(e *Event) bool { return e.Kind == effect.Restart && together(e, write) }) != nil
}
