package rules

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/openshift"
)

func init() {
	register(&Rule{
		Name:     "missing-infra-nodes",
		Summary:  "No schedulable OpenShift node matches the selector of the router or the registry.",
		Protects: Inventories,
		Severity: Error,
		CheckInventory: func(p *Pass) {
			cluster := openshiftOf(p)
			if cluster == nil || p.Inventory.Dynamic {
				return
			}
			nodes := cluster.Nodes()
			if len(nodes) == 0 {
				return // unmet-requirement says so
			}
			homeless := those(cluster.Workloads(), func(w openshift.Workload) bool {
				return !anyOf(nodes, func(n openshift.Node) bool { return !n.Cordoned && (n.Labels == nil || w.Selector.Matches(n.Labels)) })
			})
			for _, w := range homeless {
				if workloads := those(homeless, func(other openshift.Workload) bool { return other.Selector == w.Selector }); workloads[0] == w {
					p.Report(homelessWorkloads(p, cluster, nodes, workloads))
				}
			}
		},
	})
}

// homelessWorkloads describes workloads that share a selector.
func homelessWorkloads(p *Pass, cluster *openshift.Cluster, nodes []openshift.Node, workloads []openshift.Workload) Finding {
	names := namesOf(workloads, func(w openshift.Workload) string { return "the " + w.Name })
	w := workloads[0]
	f := Finding{
		Pos: w.Pos, Hosts: openshift.Nodes, Cause: string(w.Selector),
		Doubts:  fixtureDoubt(p) | doubt.If(mayBeFilledIn(p.Inventory), doubt.UnseenCure),
		Message: fmt.Sprintf("no schedulable node matches %s, so %s will stay Pending", w.Selector, listed(slices.Compact(names))),
		Help:    fmt.Sprintf("give a schedulable node those labels, or set %s to labels that one has", w.Variable),
	}
	if f.Pos.Path == "" {
		f.Pos = groupDeclaration(p.Inventory, openshift.Nodes)
	}
	if i := slices.IndexFunc(nodes, func(n openshift.Node) bool { return n.Labels != nil && w.Selector.Matches(n.Labels) }); i >= 0 {
		f.Trace = []Note{{nodes[i].Pos, nodes[i].Name + " has the labels, but is not schedulable"}}
		f.Help = fmt.Sprintf("set %s=true on %s, or give another node those labels", openshift.SchedulableVariable, nodes[i].Name)
		// An all-in-one host is seldom installed from the inventory alone.
		f.Doubts |= doubt.If(len(nodes) == 1 && p.Inventory.Spread(openshift.SchedulableVariable) == 0, doubt.UnseenCure)
		return f
	}
	groups, _ := cluster.NodeGroups()
	hasLabels := func(g openshift.NodeGroup) bool { return g.Labels != nil && w.Selector.Matches(g.Labels) }
	if i := slices.IndexFunc(groups, hasLabels); i >= 0 && cluster.UsesNodeGroups() {
		f.Help = fmt.Sprintf("set %s=%s on a node, or set %s to labels that one has", openshift.NodeGroupVariable, groups[i].Name, w.Variable)
		if groups[i].Pos.Path != "" {
			f.Trace = []Note{{groups[i].Pos, "the node group " + groups[i].Name + " has the labels, but no node is in it"}}
		}
	}
	return f
}
