package inventory

import (
	"bufio"
	"io"
	"slices"
	"strings"
)

// internalVariables are Ansible's own, which it leaves out of a listing even
// when an inventory sets them.
var internalVariables = []string{
	"ansible_facts", "ansible_version", "group_names", "groups", "hostvars", "inventory_dir", "inventory_file",
	"inventory_hostname", "inventory_hostname_short", "omit", "play_hosts", "playbook_dir", "role_name", "role_names", "role_path",
}

// WriteJSON writes what `ansible-inventory --list` prints.
func (inv *Inventory) WriteJSON(w io.Writer) error {
	out := &jsonWriter{Writer: bufio.NewWriterSize(w, 64<<10)}
	out.open('{')
	out.key("_meta")
	out.open('{')
	out.key("hostvars")
	inv.writeHostVariables(out)
	out.key("profile")
	out.text("inventory_legacy")
	out.close('}')
	for _, name := range inv.GroupNames() {
		if lists := listsOf(inv.groups[name]); len(lists) > 0 {
			out.key(name)
			writeObject(out, lists, func(names []string) { writeList(out, names, out.text) })
		}
	}
	out.close('}')
	out.raw("\n")
	return out.Flush()
}

func listsOf(g *Group) map[string][]string {
	lists := map[string][]string{}
	for _, child := range g.Children {
		lists["children"] = append(lists["children"], child.Name)
	}
	if g.Name != All {
		for _, h := range g.Hosts {
			lists["hosts"] = append(lists["hosts"], h.Name)
		}
	}
	return lists
}

func (inv *Inventory) writeHostVariables(out *jsonWriter) {
	byName := func(a, b *Host) int { return strings.Compare(a.Name, b.Name) }
	out.open('{')
	for _, h := range slices.SortedFunc(slices.Values(inv.Members(All)), byName) {
		vars := inv.HostVariables(h)
		for _, name := range internalVariables {
			delete(vars, name)
		}
		if len(vars) > 0 {
			out.key(h.Name)
			writeObject(out, vars, out.node)
		}
	}
	out.close('}')
}
