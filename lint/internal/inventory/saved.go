package inventory

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/source"
)

// isSaved recognises the output of `ansible-inventory --list` or of a script.
func isSaved(root *source.Node) bool {
	children := root.Get(All).Get("children")
	return root.Get("_meta").Get("hostvars") != nil ||
		children != nil && slices.ContainsFunc(children.Items, func(n *source.Node) bool { return n.Text() == Ungrouped })
}

func (b *builder) readSaved(root *source.Node) {
	for _, field := range root.Fields {
		if field.Name != "_meta" {
			b.group(field.Name, field.Key.Pos)
		}
	}
	hostVars := root.Get("_meta").Get("hostvars").AsVars()
	for _, field := range root.Fields {
		if field.Name == "_meta" {
			continue
		}
		g, hosts := b.groups[field.Name], field.Value.Get("hosts")
		if field.Value.Kind == source.List {
			hosts = field.Value
		}
		for _, name := range b.names(hosts) {
			b.join(b.host(name.Text(), 0, name.Pos), g)
		}
		for _, name := range b.names(field.Value.Get("children")) {
			b.addChild(g, b.group(name.Text(), name.Pos), name.Pos)
		}
		for name, value := range field.Value.Get("vars").AsVars() {
			b.setGroupVariable(g, name, value)
		}
	}
	for _, h := range b.Hosts {
		b.setHostVariables(h, hostVars[h.Name].AsVars())
	}
}

func (b *builder) names(list *source.Node) []*source.Node {
	var names []*source.Node
	for _, item := range list.AsList() {
		if item.Text() == "" {
			b.fail(item.Pos, `in a saved inventory "hosts" and "children" must be lists of names`)
		} else {
			names = append(names, item)
		}
	}
	return names
}
