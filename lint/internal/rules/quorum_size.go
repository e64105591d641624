package rules

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/inventory"
)

func init() {
	register(&Rule{
		Name:           "quorum-size",
		Summary:        "A service that needs a majority has an even number of members.",
		Protects:       Inventories,
		Severity:       Warning,
		CheckInventory: checkQuorumSizes,
	})
}

// arbiterName suggests an extra vote, or members with none.
var arbiterName = regexp.MustCompile("arbit|garb|witness|observer|learner")

func checkQuorumSizes(p *Pass) {
	if p.Inventory.Dynamic {
		return
	}
	groups := p.Inventory.GroupNames()
	holdsArbiters := func(group string) bool { return arbiterName.MatchString(group) && len(p.Inventory.Members(group)) > 0 }
	reported := map[string]bool{}
	for _, group := range groups {
		service := votingService(p.Project, group)
		members := p.Inventory.Members(group)
		if service == "" || len(members) == 0 {
			continue
		}
		// A scale-up is judged by the size that it ends with.
		set := p.Inventory.MemberSet(group)
		for _, other := range groups {
			if p.Project.scaleUpGroup(other).Existing == group {
				members = slices.Concat(members, p.Inventory.Members(other))
				set = set.Union(p.Inventory.MemberSet(other))
			}
		}
		size, same := set.Len(), service+set.String()
		if size%2 == 1 || reported[same] || anyOf(members, standsForMany) || votersBelongElsewhere(p, group, service) {
			continue
		}
		reported[same] = true
		p.Report(Finding{
			Pos: groupDeclaration(p.Inventory, group), Hosts: group, Cause: group,
			Doubts:  sampleDoubt(p) | fixtureDoubt(p) | doubt.If(anyOf(groups, holdsArbiters), doubt.UnseenCure),
			Message: fmt.Sprintf("%s has %d members: it survives no more failures than with %d, and an even split stops it", service, size, size-1),
			Help:    fmt.Sprintf("put %d or %d hosts in %s", size-1, size+1, group),
		})
	}
}

// votingService returns the service whose voters a group holds, or "".
func votingService(project *Project, group string) string {
	for _, quorum := range project.Declared.Quorums {
		if quorum.Group == group {
			return quorum.Service
		}
	}
	if known := product.OfVoters(group); known != nil {
		return known.Name
	}
	return ""
}

// votersBelongElsewhere reports whether a group's parent holds the voters of the same service,
// or its children are several clusters of their own.
func votersBelongElsewhere(p *Pass, group, service string) bool {
	g := p.Inventory.Group(group)
	ownCluster := func(child *inventory.Group) bool {
		size := len(p.Inventory.Members(child.Name))
		return size >= 3 && size%2 == 1
	}
	return anyOf(g.Parents, func(parent *inventory.Group) bool { return votingService(p.Project, parent.Name) == service }) ||
		len(g.Hosts) == 0 && len(g.Children) > 1 && allOf(g.Children, ownCluster)
}
