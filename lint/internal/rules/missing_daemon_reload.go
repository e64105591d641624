package rules

import (
	"cmp"
	"path"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:            "missing-daemon-reload",
		Summary:         "A unit or drop-in changes, and the service is started or restarted before systemd has read it.",
		Protects:        Services,
		Severity:        Error,
		RestsOnItsTasks: true,
		Check:           checkDaemonReloads,
	})
}

func checkDaemonReloads(p *Pass) {
	for _, unread := range p.Facts(state.Unread) {
		write := unread.Since
		starts := after(p.About(unread.Subject), write)
		start := cmp.Or(
			first(starts, func(e *Event) bool { return e.Kind == effect.Restart && unread.HoldsAt(e) }),
			first(starts, func(e *Event) bool { return e.Starts() && unread.HoldsAt(e) }))
		if start == nil {
			continue
		}
		pending := unread.EndsByOwnHandler()
		if pending && start.Kind == effect.Restart && start.Step.Handler != nil && unread.Causes(start) {
			continue // the order of the two handlers is the cause, which handler-order reports
		}
		// A member of a quorum does harm even in a short run with old settings.
		isMember := start.Product() != nil && start.Product().Quorum && pending && !write.Unit.DropIn
		mended := isRestartedAfterReload(p, unread)
		if mended && !isMember {
			continue
		}
		// A start finds a new unit fresh and an old one running. It goes wrong only if the service is down.
		idle := start.Kind == effect.Start && !p.Is(state.Down, start.Service, start) && (!isMember || !mended || write.Unit.OnlySupervises)
		verb := "changes"
		if write.Kind == effect.Remove {
			verb = "is removed"
		}
		story := []Note{at(write.Step, "%s %s", write.Path, verb), at(start.Step, "%sed here, with no daemon-reload before", start.Kind)}
		p.ReportOnce(write.Step.Pos.Path+" "+write.Path, Finding{
			Pos: write.Step.Pos, Hosts: p.Describe(start),
			Doubts: unread.DoubtsAt(start) | doubt.If(idle || write.Unit.DropIn && write.Unit.OnlySupervises || mended && !start.Product().Notify, doubt.MayNotMatter) |
				doubt.If(len(write.Step.Notifies) == 0 && entity.IsFixed(write), doubt.FixedContent),
			Message: write.Service + " is " + start.Kind.String() + "ed with its old unit: systemd has not read " + path.Base(write.Path) + " again",
			Trace:   append(story, atAny(unread.End, "the reload comes only now")...),
			Help:    "add `daemon_reload: true` to the task that " + start.Kind.String() + "s it",
			Fix:     Fix{Kind: AddDaemonReload, At: start.Step.Pos},
		})
	}
}

// isRestartedAfterReload reports whether the run does bring the new unit into force in the end.
func isRestartedAfterReload(p *Pass, unread *state.Fact) bool {
	if unread.End == nil || path.Ext(unread.Subject) == ".timer" {
		return unread.End != nil // the reload sets a timer anew
	}
	return anyOf(after(p.About(unread.Subject), unread.End), func(e *Event) bool { return e.Kind == effect.Restart && unread.IsFollowedBy(e) })
}
