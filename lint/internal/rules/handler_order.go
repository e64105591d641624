package rules

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "handler-order",
		Summary:  "Handlers run in an order, or with a winner among equal names, that their author did not mean.",
		Protects: Handlers,
		Severity: Error,
		Check: func(p *Pass) {
			checkRestartBeforeReload(p)
			checkRestartBeforeValidation(p)
			for _, step := range p.Steps {
				for _, n := range step.Notifies {
					checkShadowed(p, n)
					checkLost(p, n)
				}
			}
			checkIdleTwins(p)
		},
	})
}

// checkRestartBeforeReload finds one change that notifies both, where the restart is defined first.
func checkRestartBeforeReload(p *Pass) {
	reloads := p.Of(effect.DaemonReload)
	for _, restart := range p.Of(effect.Restart) {
		if len(after(reloads, restart)) == 0 {
			return
		}
		for _, trigger := range restart.Step.Triggers {
			siblings := trigger.Step.Causes()
			isSibling := func(e *Event) bool { return slices.Contains(siblings, e.Step) && logic.Possible(e.When, restart.When) }
			restartsAgain := func(e *Event) bool { return e.Kind == effect.Restart && isSibling(e) }
			reload := first(after(reloads, restart), isSibling)
			if reload == nil || reload.Step == restart.Step || anyOf(before(reloads, restart), isSibling) ||
				anyOf(after(p.About(restart.Service), reload), restartsAgain) {
				continue
			}
			unit := first(notifyingWrites(restart.Step), func(e *Event) bool { return e.Unit != nil })
			if unit != nil && p.At(state.Unread, unit.Service, restart) == nil {
				continue
			}
			p.Report(Finding{
				Pos: restart.Step.Pos, Hosts: p.Describe(restart), Doubts: doubt.If(unit == nil, doubt.MayNotMatter),
				Fix:     Fix{Kind: MoveBefore, At: reload.Step.Pos, Before: restart.Step.Pos},
				Message: restart.Service + " is restarted before systemd is reloaded: handlers run in the order in which they are defined",
				Trace: []Note{
					at(trigger.Step, "notifies both"), at(restart.Step, "the restart is defined first"), at(reload.Step, "the reload runs after it"),
				},
				Help: "define the reload first, under a name that no other role uses, or add `daemon_reload: true` to the restart",
			})
		}
	}
}

// checkRestartBeforeValidation finds one change that notifies a check of the settings, and a restart that is defined first.
func checkRestartBeforeValidation(p *Pass) {
	for _, check := range p.Of(effect.Probe) {
		if check.Validates == "" || !canStop(check.Step) || len(check.Step.Notifies) > 0 {
			continue
		}
		for _, trigger := range check.Step.Triggers {
			siblings := trigger.Step.Causes()
			restart := first(before(inPlay(p.Of(effect.Restart, effect.Reload), check.Step.Play), check), func(e *Event) bool {
				return e.Product() == product.OfService(check.Validates) && e.Step != check.Step && slices.Contains(siblings, e.Step)
			})
			if restart != nil {
				p.Report(Finding{
					Pos: restart.Step.Pos, Hosts: p.Describe(restart), Cause: "validation", Severity: Warning,
					Message: restart.Service + " is " + restart.Kind.String() + "ed before its settings are checked: handlers run in the order in which they are defined",
					Trace:   []Note{at(trigger.Step, "notifies both"), at(restart.Step, "is defined first"), at(check.Step, "the check runs after it")},
					Help:    "define the check first",
				})
			}
		}
	}
}

// checkShadowed finds a notification that reaches another handler than the one written for it.
func checkShadowed(p *Pass, n *simulate.Notification) {
	i := slices.IndexFunc(n.Handlers, func(h *simulate.Handler) bool { return h.Name == n.Name })
	if i < 0 {
		return
	}
	winner := n.Handlers[i]
	for _, loser := range n.Step.Play.Handlers {
		if loser.Name != n.Name || loser.Pos == winner.Pos || loser.DoesTheSameAs(winner) {
			continue
		}
		sameFile := loser.Pos.Path == winner.Pos.Path
		if sameFile || isSameRole(loser.Role, n.Step.Role) && !isSameRole(loser.Role, winner.Role) {
			// A play may replace a role's handler on purpose, and two roles may do one thing in two ways.
			reportShadowed(p, n.Step.Play, winner, loser, doubt.If(!sameFile && !areForTwoServices(winner, loser), doubt.Deliberate), at(n.Step, "notifies %q", n.Name))
		}
	}
}

// areForTwoServices reports whether the handlers of two roles each restart or reload a service of their own.
func areForTwoServices(a, b *simulate.Handler) bool {
	refreshed := func(h *simulate.Handler) string {
		if refreshes := those(h.WouldCause(), effect.Effect.Refreshes); len(refreshes) == 1 && h.Role != nil && !effect.Unknown(refreshes[0].Service) {
			return refreshes[0].Service
		}
		return ""
	}
	first, second := refreshed(a), refreshed(b)
	isOneProduct := product.OfService(first) != nil && product.OfService(first) == product.OfService(second)
	return first != "" && second != "" && !effect.SameService(first, second) && !isOneProduct
}

func isSameRole(a, b *simulate.RoleUse) bool { return a != nil && b != nil && a.Role == b.Role }

func reportShadowed(p *Pass, play *simulate.Play, winner, loser *simulate.Handler, doubts doubt.Set, story ...Note) {
	p.Report(Finding{
		Pos: loser.Pos, Hosts: play.Pattern, Doubts: doubts,
		Message: fmt.Sprintf("this handler never runs: another one named %q wins", loser.Name),
		Trace:   append(story, Note{winner.Pos, "this one runs"}, Note{loser.Pos, "this one does not"}),
		Help:    "give each a name of its own, and use `listen` if both should run",
	})
}

func checkLost(p *Pass, n *simulate.Notification) {
	if !n.Lost || n.Step.Handler == nil || len(n.Runs) > 0 || len(n.Handlers) == 0 || n.Handlers[0].Pos == n.Step.Handler.Pos {
		return
	}
	p.Report(Finding{
		Pos: n.Pos, Hosts: n.Step.Play.Pattern,
		Message: fmt.Sprintf("the notification of %q is lost: that handler is defined earlier, and no flush follows", n.Name),
		Trace:   []Note{{n.Handlers[0].Pos, "has had its turn"}, at(n.Step, "notifies it in the play's last flush")},
		Help:    "define the notified handler after this one",
		Fix:     Fix{Kind: MoveBefore, At: n.Step.Pos, Before: n.Handlers[0].Pos},
	})
}

// checkIdleTwins finds two handlers of one name in one file, also where this run notifies neither.
func checkIdleTwins(p *Pass) {
	for _, play := range p.Plays {
		firsts := map[[2]string]*simulate.Handler{}
		for _, h := range play.Handlers {
			key := [2]string{h.Pos.Path, h.Name}
			if winner := firsts[key]; winner == nil {
				firsts[key] = h
			} else if h.Name != "" && h.Pos.Line > winner.Pos.Line && !effect.Unknown(h.Name) && !h.DoesTheSameAs(winner) {
				reportShadowed(p, play, winner, h, doubt.MayNotRun)
			}
		}
	}
}
