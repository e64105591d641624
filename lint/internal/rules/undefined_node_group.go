package rules

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/internal/nearest"
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/openshift"
)

func init() {
	register(&Rule{
		Name:           "undefined-node-group",
		Summary:        "An OpenShift node has no node group, or one that is not defined.",
		Protects:       Inventories,
		Severity:       Error,
		CheckInventory: checkNodeGroups,
	})
}

func checkNodeGroups(p *Pass) {
	cluster := openshiftOf(p)
	if cluster == nil || !cluster.UsesNodeGroups() {
		return
	}
	groups, known := cluster.NodeGroups()
	defined := namesOf(groups, func(g openshift.NodeGroup) string { return g.Name })
	var lacking []*inventory.Host
	var firstUsers []openshift.Node
	users := map[string][]*inventory.Host{}
	for _, node := range cluster.Nodes() {
		if node.LacksGroup {
			lacking = append(lacking, node.Host)
		} else if known && node.Group != "" && !slices.Contains(defined, node.Group) {
			if users[node.Group] = append(users[node.Group], node.Host); len(users[node.Group]) == 1 {
				firstUsers = append(firstUsers, node)
			}
		}
	}
	if len(lacking) > 0 {
		p.Report(Finding{
			Pos: lacking[0].Pos, Hosts: inventoryHostNames(lacking),
			// What no node sets in the clear may be set where it cannot be seen.
			Doubts:  doubt.If(mayBeFilledIn(p.Inventory) || p.Inventory.Opaque() && p.Inventory.Spread(openshift.NodeGroupVariable) == 0, doubt.UnseenCure),
			Message: fmt.Sprintf("%s is not set for %s, so the installer stops", openshift.NodeGroupVariable, inventoryHostNames(lacking)),
			Help:    "set " + openshift.NodeGroupVariable + " for every node, on its own line or for its group",
		})
	}
	for _, node := range firstUsers {
		p.Report(unknownNodeGroup(p, node, users[node.Group], groups, nearest.Name(node.Group, defined)))
	}
}

func unknownNodeGroup(p *Pass, node openshift.Node, hosts []*inventory.Host, groups []openshift.NodeGroup, suggestion string) Finding {
	f := Finding{
		Pos: node.GroupPos, Hosts: inventoryHostNames(hosts), Cause: node.Group,
		Message: fmt.Sprintf("the node group %s is not defined, so the installer stops", node.Group),
		Help:    "add it to openshift_node_groups, which must then list every node group in use",
	}
	if suggestion != "" {
		f.Help = fmt.Sprintf("did you mean %s? If not, %s", suggestion, f.Help)
	}
	if len(groups) > 0 && groups[0].Pos.Path != "" {
		f.Trace = []Note{{groups[0].Pos, "this list replaces the built-in node groups"}}
	} else {
		f.Doubts = doubt.If(p.Inventory.Opaque() && suggestion == "", doubt.UnseenCure)
	}
	return f
}
