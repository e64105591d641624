package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "scaleup-touches-existing",
		Summary:  "A scale-up changes hosts that are already in the cluster.",
		Protects: Inventories,
		Severity: Warning,
		Check:    checkScaleUpReach,
	})
}

func checkScaleUpReach(p *Pass) {
	s := scaleUpOf(p)
	if s == nil {
		return
	}
	if len(s.groups) == 0 {
		checkQuorumDuringScaleUp(p)
		return
	}
	for _, e := range p.Events {
		if !altersHost(e) || e.Step.OnFailure() || e.Step.RunOnce {
			continue
		}
		existing := s.onHosts(p, e.On, false)
		if !logic.Possible(existing) || p.Inventory == nil && p.OneHost(existing) {
			continue
		}
		play := e.Step.Play
		// Whoever excludes the new hosts means the existing ones, and telling other groups about the new hosts can be part of a scale-up.
		meant := allOf(entity.PlayGroups(play), holdsBalancers) || !s.reachesNew(p, e) && (strings.Contains(play.Pattern, "!") || !s.joins(p, existing))
		p.Report(Finding{
			Pos: play.Pos, Hosts: play.Pattern,
			Doubts:  doubt.If(meant, doubt.Deliberate) | doubt.If(simulate.IsOff(existing), doubt.MayNotRun),
			Message: "the scale-up changes hosts that are already in the cluster",
			Trace:   []Note{{play.Pos, "the play is not limited to " + s.names()}, at(e.Step, "%s, on existing hosts too", e.Effect)},
			Help:    "run this play on " + s.names() + " only",
		})
	}
}

// holdsBalancers recognises a group of load balancers, which must learn of new hosts.
func holdsBalancers(group string) bool {
	return effect.HasAnyWord(group, "lb lbs loadbalancer loadbalancers balancer balancers haproxy")
}

// reachesNew reports whether an event is on the new hosts by name, or on all.
func (s *scaleUp) reachesNew(p *Pass, e *Event) bool {
	onNew := s.onHosts(p, e.On, true)
	groups := simulate.Groups(onNew)
	return logic.Possible(onNew) && (len(groups) == 0 || anyOf(groups, s.isFor))
}

// joins reports whether a condition is about the very group that the new hosts join.
func (s *scaleUp) joins(p *Pass, c *logic.Cond) bool {
	return anyOf(s.groups, func(g ScaleUpGroup) bool {
		if p.Inventory != nil {
			members := p.Inventory.MemberSet(g.Existing).Without(p.Inventory.MemberSet(g.New))
			return !members.Empty() && c.PossibleHosts().Covers(members)
		}
		return slices.Contains(simulate.Groups(c), g.Existing)
	})
}

// checkQuorumDuringScaleUp is for a scale-up whose new hosts are picked with
// --limit: a play on the members of a quorum is then about existing hosts.
func checkQuorumDuringScaleUp(p *Pass) {
	for _, e := range p.Of(effect.Write) {
		owning, role := product.OfPath(e.Path)
		if !altersHost(e) || role != product.Binary || !owning.Quorum {
			continue
		}
		onMembers := strings.Contains(e.Step.Play.Pattern, owning.Name)
		addsMembers := strings.Contains(filepath.Base(p.Path), owning.Name)
		if !onMembers || addsMembers || picksHosts(e.Step) && e.Step.Via == nil {
			continue
		}
		finding := Finding{
			Pos: e.Step.Pos, Hosts: p.Describe(e), Doubts: doubt.MayNotMatter,
			Message: "the scale-up replaces the program of " + owning.Name + " on its existing members",
			Help:    "keep this task out of the scale-up",
		}
		for via := e.Step.Via; via != nil; via = via.Parent {
			finding.Trace = slices.Insert(finding.Trace, 0, Note{via.Pos, "reached through here"})
		}
		if e.Step.Via != nil {
			finding.Cause = filepath.Base(e.Step.Via.Pos.Path)
		}
		finding.Trace = append(finding.Trace, at(e.Step, "%s", e.Effect))
		p.Report(finding)
	}
}
