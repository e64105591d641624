package rules

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/openshift"
	"github.com/interlock/interlock/lint/internal/source"
)

// maxInventoryNames is how many hosts or places one finding about an inventory names.
const maxInventoryNames = 5

// openshiftOf returns the OpenShift cluster that the inventory describes, or nil.
func openshiftOf(p *Pass) *openshift.Cluster {
	return shared(p, "openshift", func(p *Pass) *openshift.Cluster { return openshift.Of(p.Inventory) })
}

// groupDeclaration returns where a group is declared, or else the start of the inventory.
func groupDeclaration(inv *inventory.Inventory, group string) source.Pos {
	if g := inv.Group(group); g != nil && g.Pos.Path != "" {
		return g.Pos
	}
	if len(inv.Paths) > 0 {
		return source.Start(inv.Paths[0])
	}
	return source.Pos{}
}

// inventoryHostNames names the first few hosts and counts the rest.
func inventoryHostNames(hosts []*inventory.Host) string {
	names := namesOf(hosts[:min(len(hosts), maxInventoryNames)], func(h *inventory.Host) string { return h.Name })
	if len(hosts) > maxInventoryNames {
		names = append(names, fmt.Sprint(len(hosts)-maxInventoryNames, " more"))
	}
	return listed(names)
}

// countedHosts words a number of hosts.
func countedHosts(count int) string {
	switch count {
	case 0:
		return "no host"
	case 1:
		return "1 host"
	}
	return fmt.Sprint(count, " hosts")
}

// standsForMany reports whether a host is a placeholder for any number of them.
func standsForMany(h *inventory.Host) bool { return h.Many }

// mayBeFilledIn reports whether a template's placeholders may add variables.
func mayBeFilledIn(inv *inventory.Inventory) bool { return inv.Template && inv.Opaque() }

// fixtureDoubt is the doubt about an inventory that only tests use.
func fixtureDoubt(p *Pass) doubt.Set { return doubt.If(isTestFixture(p), doubt.Deliberate) }

// isTestFixture reports whether a run on a folder came across the inventory among
// the tests beside the project's code, where a cluster is only as large as a test needs.
func isTestFixture(p *Pass) bool {
	if !p.Project.Whole || len(p.Inventory.Paths) == 0 {
		return false
	}
	for dir := filepath.Dir(p.Inventory.Paths[0]); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		parent := filepath.Dir(dir) + "/"
		isCode := func(path string) bool { return strings.HasPrefix(path, parent) && !strings.HasPrefix(path, dir+"/") }
		isTests := slices.Contains([]string{"test", "tests", "molecule"}, filepath.Base(dir))
		// In inventories/test, the word names a stage.
		if isTests && (anyOf(p.Project.Playbooks, isCode) || anyOf(p.Project.Roles, isCode)) {
			return true
		}
	}
	return false
}

// sampleDoubt is the doubt about an example that a run on a folder came across, which may be only an excerpt.
func sampleDoubt(p *Pass) doubt.Set {
	paths := p.Inventory.Paths
	return doubt.If(p.Project.Whole && len(paths) > 0 && effect.HasAnyWord(filepath.Base(paths[0]), "example sample"), doubt.Deliberate)
}
