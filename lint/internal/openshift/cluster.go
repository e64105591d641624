// Package openshift knows how the installer of OpenShift 3 and OKD 3 reads an
// inventory: its releases, node groups, labels, selectors and removed variables.
//
// Whatever depends on a template or on a placeholder is reported as unknown.
package openshift

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/source"
)

// Release is the minor version of OpenShift 3. Origin 1.5 counts as 3.5.
type Release int

// The releases that changed what an inventory must say.
const (
	separateEtcdSince       Release = 7
	schedulableMastersSince Release = 9
	nodeGroupsSince         Release = 10
	lastRelease             Release = 11
)

func (r Release) String() string { return "3." + strconv.Itoa(int(r)) }

// The installer's own groups.
const (
	Masters = "masters"
	Nodes   = "nodes"
	etcd    = "etcd"
)

var clusterGroups = []string{Masters, Nodes, etcd, "lb", "nfs", "new_masters", "new_nodes", "new_etcd"}

// Cluster is an inventory that is meant for the installer.
type Cluster struct {
	// Release is the one that the inventory states. If it states none, Release is
	// the oldest or the newest that fits its way of labelling nodes, or 0.
	Release Release
	// Stated is where the release is stated, or nil.
	Stated *source.Node

	inv *inventory.Inventory
	// hosts start with the first master, whose variables count for the cluster.
	hosts []*inventory.Host
}

// Of returns the cluster that an inventory describes, or nil if the inventory is
// for something else.
func Of(inv *inventory.Inventory) *Cluster {
	marks := []string{"openshift_deployment_type", "openshift_release", NodeGroupVariable}
	if inv.Group("OSEv3") == nil && !slices.ContainsFunc(marks, func(name string) bool { return inv.Spread(name) > 0 }) {
		return nil
	}
	c := &Cluster{inv: inv}
	if c.hosts = c.members(clusterGroups...); len(c.hosts) == 0 {
		return nil
	}
	usesNodeGroups := inv.Spread(NodeGroupVariable)+inv.Spread(nodeGroupsVariable) > 0
	for _, name := range []string{"openshift_release", "openshift_image_tag", "openshift_pkg_version"} {
		value := c.variable(name)
		major, minor, ok := version(value.Text())
		if !ok {
			continue
		}
		if major > 3 || Release(minor) > lastRelease {
			return nil
		}
		// Without quotes, 3.10 is read as the number 3.1.
		if value.Value == 3.1 && (usesNodeGroups || inv.Spread(labelsVariable) == 0) {
			minor = 10
		}
		c.Release, c.Stated = Release(minor), value
		return c
	}
	if usesNodeGroups {
		c.Release = nodeGroupsSince
	} else if inv.Spread(labelsVariable) > 0 {
		c.Release = nodeGroupsSince - 1
	}
	return c
}

// version reads the start of "v3.10.0" or "-3.11*".
func version(text string) (major, minor int, ok bool) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "v-"), ".")
	second := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
	major, majorErr := strconv.Atoi(first)
	minor, minorErr := strconv.Atoi(second)
	return major, minor, majorErr == nil && minorErr == nil
}

// members returns the hosts of some groups, each once.
func (c *Cluster) members(groups ...string) []*inventory.Host {
	var hosts []*inventory.Host
	for _, group := range groups {
		seen := inventory.SetOf(hosts)
		for _, h := range c.inv.Members(group) {
			if !seen.Has(h.Index) {
				hosts = append(hosts, h)
			}
		}
	}
	return hosts
}

// variable returns a setting of the whole cluster, or nil.
func (c *Cluster) variable(name string) *source.Node { return c.inv.HostVariable(c.hosts[0], name) }

// NeededGroups returns the groups in which the installer needs a host.
func (c *Cluster) NeededGroups() []string {
	if c.Release >= nodeGroupsSince || c.Stated != nil && c.Release >= separateEtcdSince {
		return []string{Masters, Nodes, etcd}
	}
	return []string{Masters, Nodes}
}

// plainText returns a scalar that is neither a template nor encrypted.
func plainText(value *source.Node) (text string, known bool) {
	return value.Text(), value != nil && value.Kind == source.Scalar && !inventory.HasPlaceholder(value.Text())
}

// flag reads a variable as the filter "bool" does.
func flag(value *source.Node, absent bool) (set, known bool) {
	if value == nil {
		return absent, true
	}
	text, known := plainText(value)
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(text)), known
}

// structured also reads a list or a map that an INI file left as text, because
// it is JSON and not Python.
func structured(value *source.Node) *source.Node {
	if text, known := plainText(value); known {
		if parsed, err := source.Parse(text, value.Pos); err == nil && parsed != nil {
			return parsed
		}
	}
	return value
}
