package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "missing-new-nodes",
		Summary:  "A scale-up's group of new hosts is missing, empty or misplaced, or nothing checks it.",
		Protects: Inventories,
		Severity: Error,
		Check: func(p *Pass) {
			switch s := scaleUpOf(p); {
			case s == nil || len(s.groups) == 0:
			case p.Inventory == nil:
				checkNewHostsGuard(p, s)
			default:
				checkNewHostsGroups(p, s)
			}
		},
	})
}

func checkNewHostsGroups(p *Pass, s *scaleUp) {
	inv, populated := p.Inventory, false
	var empty *inventory.Group
	for _, g := range s.groups {
		if group := inv.Group(g.New); group != nil && len(inv.Members(g.New)) > 0 {
			populated = true
			checkNewHostsPlace(p, g, group)
		} else {
			empty = cmp.Or(empty, group)
		}
	}
	switch {
	case populated || empty != nil && p.Project.Whole: // between scale-ups it is meant to be empty
	case empty != nil:
		p.Report(Finding{
			Pos: entry(s.play), Message: empty.Name + " has no hosts, so the scale-up adds nothing",
			Trace: []Note{{empty.Pos, "the group is empty"}, {s.play.Pos, "the play that would add its hosts"}},
			Help:  "list the hosts to add under " + empty.Name,
		})
	default:
		p.Report(Finding{
			Pos: entry(s.play), Message: "the inventory has no group " + s.names() + ", so the scale-up adds nothing",
			Trace: []Note{{s.play.Pos, "the play that would add its hosts"}},
			Help:  "add the group to the inventory, as a child of the cluster's group, with the hosts to add",
		})
	}
}

func checkNewHostsPlace(p *Pass, g ScaleUpGroup, group *inventory.Group) {
	inv := p.Inventory
	joining, existing, cluster := inv.MemberSet(g.New), inv.Group(g.Existing), inv.Group(g.Cluster)
	// A group of new hosts that is a child of the existing one overlaps it by design.
	if both := p.HostNames(logic.In(joining.Intersect(inv.MemberSet(g.Existing)))); len(both) > 0 && !slices.Contains(group.Parents, existing) {
		p.Report(Finding{
			Pos: group.Pos, Cause: "overlap",
			Message: fmt.Sprintf("%s is in both %s and %s, so a host of the cluster is joined again", both[0], g.New, g.Existing),
			Trace:   []Note{{existing.Pos, "the hosts that are in the cluster"}, {group.Pos, "the hosts to add"}},
			Help:    "list a host under " + g.Existing + " only once it has been added",
		})
	}
	if cluster == nil && existing != nil {
		if parents := those(existing.Parents, func(parent *inventory.Group) bool { return parent.Name != "all" }); len(parents) == 1 {
			cluster = parents[0]
		}
	}
	if cluster != nil && !inv.MemberSet(cluster.Name).Covers(joining) {
		p.Report(Finding{
			Pos: group.Pos, Cause: "parent",
			Message: fmt.Sprintf("%s is not a child of %s, so the new hosts get none of the cluster's variables", g.New, cluster.Name),
			Trace:   []Note{{cluster.Pos, "the cluster's group, which holds " + g.Existing}, {group.Pos, "the hosts to add"}},
			Help:    "add " + g.New + " to the children of " + cluster.Name,
		})
	}
}

func checkNewHostsGuard(p *Pass, s *scaleUp) {
	if s.abortsWithout(p.Project.isNewGroup) {
		return
	}
	finding := Finding{
		Pos: entry(s.play), Doubts: doubt.MayNotMatter, Severity: Warning,
		Message: "nothing checks that " + s.names() + " has hosts; without any, the scale-up succeeds and adds nothing",
		Help:    "start with a play on localhost that asserts `groups['" + s.groups[0].New + "'] | default([]) | length > 0`",
	}
	for _, play := range p.Plays {
		if fallsBack(s, play) && anyOf(play.Steps, func(step *Step) bool { return anyOf(step.Events, altersHost) }) {
			finding.Pos, finding.Doubts, finding.Severity = entry(play), doubt.None, Error
			finding.Message = "nothing checks that " + s.names() + " has hosts; without any, the scale-up changes the existing ones"
			finding.Trace = []Note{{play.Pos, "this play then falls back to the hosts that are in the cluster"}}
			break
		}
	}
	p.Report(finding)
}

// fallsBack reports whether a play has other hosts where there are no new ones.
func fallsBack(s *scaleUp, play *simulate.Play) bool {
	for atom, holds := range play.Hosts.Literals() {
		if about, ok := atom.Origin.(simulate.HasHosts); ok && !holds && s.isFor(about.Group) {
			return true
		}
	}
	return false
}
