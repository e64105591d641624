package openshift

import (
	"maps"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/source"
)

// The variables that describe a node.
const (
	NodeGroupVariable   = "openshift_node_group_name"
	SchedulableVariable = "openshift_schedulable"
	nodeGroupsVariable  = "openshift_node_groups"
	labelsVariable      = "openshift_node_labels"
)

const rolePrefix = "node-role.kubernetes.io/"

// builtInGroups gives the roles of each. Each has a twin that ends in "-crio".
var builtInGroups = []struct{ name, roles string }{
	{"node-config-master", "master"},
	{"node-config-infra", "infra"},
	{"node-config-compute", "compute"},
	{"node-config-master-infra", "master infra"},
	{"node-config-all-in-one", "master infra compute"},
}

// Labels are a node's. They are nil if they are unknown.
type Labels map[string]string

// NodeGroup is a named set of labels, from release 3.10 on.
type NodeGroup struct {
	Name   string
	Labels Labels
	// Pos is empty for a built-in group.
	Pos source.Pos
}

// UsesNodeGroups reports whether the release labels nodes through node groups.
func (c *Cluster) UsesNodeGroups() bool { return c.Release >= nodeGroupsSince }

// NodeGroups returns the groups that nodes may name. The inventory's own list
// replaces the built-in one.
func (c *Cluster) NodeGroups() (groups []NodeGroup, known bool) {
	list := structured(c.variable(nodeGroupsVariable))
	if list == nil {
		for _, builtIn := range builtInGroups {
			labels := Labels{}
			for role := range strings.FieldsSeq(builtIn.roles) {
				labels[rolePrefix+role] = "true"
			}
			crio := maps.Clone(labels)
			crio["runtime"] = "cri-o"
			groups = append(groups, NodeGroup{Name: builtIn.name, Labels: labels}, NodeGroup{Name: builtIn.name + "-crio", Labels: crio})
		}
		return groups, true
	}
	known = list.Kind == source.List
	for _, entry := range list.Items {
		name, nameKnown := plainText(entry.Get("name"))
		known = known && nameKnown
		groups = append(groups, NodeGroup{name, ReadLabels(entry.Get("labels")), entry.Pos})
	}
	return groups, known
}

// ReadLabels reads a map of labels, or a list of "key=value", each of which may
// join several with commas.
func ReadLabels(value *source.Node) Labels {
	labels := Labels{}
	if value = structured(value); value != nil && value.Kind == source.Map {
		for _, field := range value.Fields {
			text, known := plainText(field.Value)
			if !known || inventory.HasPlaceholder(field.Name) {
				return nil
			}
			labels[field.Name] = text
		}
		return labels
	}
	for _, item := range value.AsList() {
		text, known := plainText(item)
		if !known {
			return nil
		}
		for pair := range strings.SplitSeq(text, ",") {
			key, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
			labels[key] = value
		}
	}
	return labels
}

// Node is a host that runs pods.
type Node struct {
	*inventory.Host
	Master bool
	// Group is the name of its node group, which is written at GroupPos. If it
	// has none, LacksGroup is set; if it is unknown, neither is.
	Group      string
	GroupPos   source.Pos
	LacksGroup bool
	Labels     Labels
	// Cordoned says that it is certain not to be schedulable.
	Cordoned bool
}

// Nodes returns the cluster's nodes, those about to be added included.
func (c *Cluster) Nodes() []Node {
	groups, _ := c.NodeGroups()
	masters := c.inv.MemberSet(Masters).Union(c.inv.MemberSet("new_masters"))
	var nodes []Node
	for _, h := range c.members(Nodes, "new_nodes") {
		node := Node{Host: h, Master: masters.Has(h.Index)}
		byDefault := !node.Master || c.Release >= schedulableMastersSince
		schedulable, known := flag(c.inv.HostVariable(h, SchedulableVariable), byDefault)
		node.Cordoned = known && !schedulable
		if c.UsesNodeGroups() {
			c.joinGroup(&node, groups)
		} else {
			c.label(&node)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (c *Cluster) joinGroup(node *Node, groups []NodeGroup) {
	value := c.inv.HostVariable(node.Host, NodeGroupVariable)
	name, known := plainText(value)
	if !known || name == "" {
		node.LacksGroup = known || value == nil && !node.Many
		return
	}
	node.Group, node.GroupPos = name, value.Pos
	for _, group := range groups {
		if group.Name == name {
			node.Labels = group.Labels
		}
	}
}

func (c *Cluster) label(node *Node) {
	value := c.inv.HostVariable(node.Host, labelsVariable)
	if value == nil && (node.Many || c.Release == 0) {
		return
	}
	if node.Labels = ReadLabels(value); node.Labels != nil && node.Master && c.Release >= schedulableMastersSince {
		node.Labels[rolePrefix+"master"] = "true"
	}
}
