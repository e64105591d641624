package inventory

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// variables holds every place that sets a variable, weakest first.
type variables struct {
	groups []groupLayer
	// hosts are by host index, and beat all groups.
	hosts  [][]source.Vars
	files  []string
	opaque bool
	// setOnHosts lists, for each name, the hosts that set it themselves.
	setOnHosts  func() map[string][]int
	assignments sync.Map
}

type groupLayer struct {
	hosts logic.HostSet
	vars  source.Vars
}

// ForPlaybook returns the inventory as a playbook in dir sees it: with the
// group_vars and host_vars beside the playbook.
func (inv *Inventory) ForPlaybook(dir string) *Inventory {
	if !inv.files.IsDir(dir+"/group_vars") && !inv.files.IsDir(dir+"/host_vars") {
		return inv
	}
	dir = inv.files.Real(dir)
	if slices.Contains(inv.playbookDirs, dir) {
		return inv
	}
	seen := *inv
	seen.playbookDirs = append(slices.Clip(inv.playbookDirs), dir)
	cached, _ := inv.playbooks.LoadOrStore(dir, seen.withFreshCaches())
	return cached.(*Inventory)
}

func (inv *Inventory) readVariables() *variables {
	v := &variables{opaque: inv.opaque, hosts: make([][]source.Vars, len(inv.Hosts))}
	groups := slices.SortedFunc(slices.Values(inv.groupList), func(a, b *Group) int {
		return cmp.Or(a.depth-b.depth, cmp.Compare(a.priority, b.priority), strings.Compare(a.Name, b.Name))
	})
	add := func(g *Group, vars source.Vars) {
		switch {
		case len(vars) == 0:
		case g.Name == All: // Its variables reach the implicit localhost too.
			v.groups = append(v.groups, groupLayer{SetOf(inv.Hosts), vars})
		default:
			v.groups = append(v.groups, groupLayer{inv.MemberSet(g.Name), vars})
		}
	}
	for _, g := range groups {
		add(g, g.vars)
	}
	dirs := slices.Concat(inv.inventoryDirs, inv.playbookDirs)
	// Every folder's "all" is weaker than any folder's other groups.
	for _, tier := range [][]*Group{groups[:1], groups[1:]} {
		for _, dir := range dirs {
			read := v.reader(inv.files, dir+"/group_vars")
			for _, g := range tier {
				add(g, read(g.Name))
			}
		}
	}
	for i, entry := range inv.entries {
		v.hosts[i] = slices.Clip(entry.vars)
	}
	for _, dir := range dirs {
		read := v.reader(inv.files, dir+"/host_vars")
		for i, h := range inv.Hosts {
			if vars := read(h.Name); len(vars) > 0 {
				v.hosts[i] = append(v.hosts[i], vars)
			}
		}
	}
	v.setOnHosts = sync.OnceValue(v.indexHosts)
	return v
}

// reader returns a function that reads what a folder holds for a group or a
// host. It consults the listing first, since most hosts have no file.
func (v *variables) reader(files *source.Files, dir string) func(name string) source.Vars {
	listed := map[string]bool{}
	for _, entry := range files.List(dir) {
		listed[entry], listed[ownerOf(entry)] = true, true
	}
	return func(name string) source.Vars {
		if !listed[name] {
			return nil
		}
		vars, paths, opaque := files.VarsAt(dir + "/" + name)
		v.files = append(v.files, paths...)
		v.opaque = v.opaque || opaque
		return vars
	}
}

// ownerOf returns the group or host that an entry of group_vars or host_vars is for.
func ownerOf(entry string) string {
	if extension := filepath.Ext(entry); source.IsDataExtension(extension) {
		return strings.TrimSuffix(entry, extension)
	}
	return entry
}

func (v *variables) indexHosts() map[string][]int {
	index := map[string][]int{}
	for host, layers := range v.hosts {
		for _, vars := range layers {
			for name := range vars {
				if hosts := index[name]; len(hosts) == 0 || hosts[len(hosts)-1] != host {
					index[name] = append(hosts, host)
				}
			}
		}
	}
	return index
}

func (v *variables) onHost(host int, name string) *source.Node {
	for _, vars := range slices.Backward(v.hosts[host]) {
		if value := vars[name]; value != nil {
			return value
		}
	}
	return nil
}

// Assignment is the value that a variable has on some hosts.
type Assignment struct {
	Hosts logic.HostSet
	Value *source.Node
}

// Variable returns the values of a variable, each with the hosts on which it
// wins. Hosts that each set the same scalar share the first one's node.
func (inv *Inventory) Variable(name string) []Assignment {
	v := inv.variables()
	if cached, ok := v.assignments.Load(name); ok {
		return cached.([]Assignment)
	}
	assignments := v.hostAssignments(name)
	taken := logic.HostsOf(v.setOnHosts()[name]...)
	for _, layer := range slices.Backward(v.groups) {
		if value := layer.vars[name]; value != nil && !taken.Covers(layer.hosts) {
			assignments = append(assignments, Assignment{layer.hosts.Without(taken), value})
			taken = taken.Union(layer.hosts)
		}
	}
	v.assignments.Store(name, assignments)
	return assignments
}

func (v *variables) hostAssignments(name string) []Assignment {
	var assignments []Assignment
	var hosts [][]int
	places := map[any]int{}
	for _, host := range v.setOnHosts()[name] {
		value := v.onHost(host, name)
		var key any = value
		if value.Kind == source.Scalar && !value.Unsafe {
			key = value.Value
		}
		place, seen := places[key]
		if !seen {
			place, places[key] = len(hosts), len(hosts)
			assignments, hosts = append(assignments, Assignment{Value: value}), append(hosts, nil)
		}
		hosts[place] = append(hosts[place], host)
	}
	for i := range assignments {
		assignments[i].Hosts = logic.HostsOf(hosts[i]...)
	}
	return assignments
}

// Spread counts the hosts and the group entries that set a variable. It is an
// upper bound on the length of Variable, and much cheaper.
func (inv *Inventory) Spread(name string) int {
	v := inv.variables()
	count := len(v.setOnHosts()[name])
	for _, layer := range v.groups {
		if layer.vars[name] != nil {
			count++
		}
	}
	return count
}

// HostVariable returns the value of a variable on one host, or nil.
func (inv *Inventory) HostVariable(h *Host, name string) *source.Node {
	v := inv.variables()
	if value := v.onHost(h.Index, name); value != nil {
		return value
	}
	for _, layer := range slices.Backward(v.groups) {
		if layer.hosts.Has(h.Index) && layer.vars[name] != nil {
			return layer.vars[name]
		}
	}
	return nil
}

// Definitions returns every value that a variable is given for one host, also
// those that lose, weakest first.
func (inv *Inventory) Definitions(h *Host, name string) []*source.Node {
	v := inv.variables()
	var values []*source.Node
	for _, layer := range v.groups {
		if layer.hosts.Has(h.Index) && layer.vars[name] != nil {
			values = append(values, layer.vars[name])
		}
	}
	for _, vars := range v.hosts[h.Index] {
		if vars[name] != nil {
			values = append(values, vars[name])
		}
	}
	return values
}

// HostVariables returns all variables of one host, in a map of the caller's own.
func (inv *Inventory) HostVariables(h *Host) source.Vars {
	v, merged := inv.variables(), source.Vars{}
	for _, layer := range v.groups {
		if layer.hosts.Has(h.Index) {
			maps.Copy(merged, layer.vars)
		}
	}
	for _, vars := range v.hosts[h.Index] {
		maps.Copy(merged, vars)
	}
	return merged
}

// Opaque reports whether an encrypted or unreadable file, or a placeholder, may
// set more variables.
func (inv *Inventory) Opaque() bool { return inv.variables().opaque }

// VarsFiles returns the files of group_vars and host_vars that were read.
func (inv *Inventory) VarsFiles() []string { return inv.variables().files }

// LooseVars returns what dir/group_vars holds for each group, for a run that has
// no inventory to say which groups exist.
func LooseVars(files *source.Files, dir string) map[string]source.Vars {
	byGroup := map[string]source.Vars{}
	dir += "/group_vars"
	for _, entry := range files.List(dir) {
		group := ownerOf(entry)
		// Samples and notes are often kept beside the real files.
		stray := group == entry && strings.ContainsAny(entry, ".~") && !files.IsDir(dir+"/"+entry)
		if stray || group == "" || group[0] == '.' || strings.EqualFold(group, "README") {
			continue
		}
		if vars, _, _ := files.VarsAt(dir + "/" + group); len(vars) > 0 {
			byGroup[group] = vars
		}
	}
	return byGroup
}
