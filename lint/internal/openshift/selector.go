package openshift

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// Selector chooses nodes by their labels: "key=value", "key!=value" or "key",
// joined by commas.
type Selector string

// Matches reports whether known labels satisfy every part of the selector.
func (s Selector) Matches(labels Labels) bool {
	for part := range strings.SplitSeq(string(s), ",") {
		key, want, compares := strings.Cut(strings.TrimSpace(part), "=")
		key, negated := strings.CutSuffix(key, "!")
		value, present := labels[key]
		if key != "" && (present && (!compares || value == strings.TrimPrefix(want, "="))) == negated {
			return false
		}
	}
	return true
}

// decidable reports whether an inventory can tell which nodes match. The kubelet,
// the cloud and the 3.9 installer add labels of their own.
func (s Selector) decidable(release Release) bool {
	text := string(s)
	return !strings.ContainsAny(text, "({") && !strings.Contains(strings.ReplaceAll(text, rolePrefix, ""), "kubernetes.io/") &&
		(release >= nodeGroupsSince || !strings.Contains(text, rolePrefix+"compute"))
}

// Workload is a part of the cluster that the installer puts on chosen nodes.
type Workload struct {
	Name     string
	Selector Selector
	// Variable is how the selector is best set. Pos is where it is set, and is
	// empty for the default.
	Variable string
	Pos      source.Pos
}

// workloads gives, for each, the variables that set its selector, strongest first.
var workloads = []struct {
	name, managed, list string
	selectors           []string
}{
	{"router", "openshift_hosted_manage_router", "openshift_hosted_routers",
		[]string{"openshift_hosted_router_selector", "openshift_router_selector", "openshift_hosted_infra_selector"}},
	{"registry", "openshift_hosted_manage_registry", "",
		[]string{"openshift_hosted_registry_selector", "openshift_registry_selector", "openshift_hosted_infra_selector"}},
}

// Workloads returns those that the installer deploys and whose selector is known.
func (c *Cluster) Workloads() []Workload {
	var found []Workload
	for _, kind := range workloads {
		if managed, known := flag(c.variable(kind.managed), true); !managed || !known {
			continue
		}
		for _, value := range c.selectors(kind.list, kind.selectors) {
			w := Workload{Name: kind.name, Selector: c.defaultSelector(), Variable: kind.selectors[0]}
			text, known := plainText(value)
			if value != nil {
				w.Selector, w.Pos = Selector(text), value.Pos
			}
			if (known || value == nil) && w.Selector.decidable(c.Release) {
				found = append(found, w)
			}
		}
	}
	return found
}

// selectors returns that of each entry of a list, if the list is set, and else
// the first of some variables. nil stands for the default.
func (c *Cluster) selectors(list string, variables []string) []*source.Node {
	if entries := structured(c.variable(list)); entries != nil {
		var values []*source.Node
		for _, entry := range entries.Items {
			if value := entry.Get("selector"); value != nil {
				values = append(values, value)
			}
		}
		return values
	}
	for _, name := range variables {
		if value := c.variable(name); value != nil {
			return []*source.Node{value}
		}
	}
	return []*source.Node{nil}
}

func (c *Cluster) defaultSelector() Selector {
	if c.UsesNodeGroups() {
		return rolePrefix + "infra=true"
	}
	return "region=infra"
}
