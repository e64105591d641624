package rules

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/simulate"
)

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
