package inventory

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// yamlReader reads groups with "hosts", "vars" and "children".
type yamlReader struct {
	*builder
	// many holds the lines of a template that may stand for several.
	many map[int]bool
}

func (r yamlReader) readGroup(field source.Field) *Group {
	if _, ok := field.Key.Value.(string); !ok || field.Name == "" {
		r.fail(field.Key.Pos, "a group's name must be text; quote it")
		return nil
	}
	if !field.Value.IsNull() && field.Value.Kind != source.Map {
		return r.groups[field.Name] // Ansible skips it with a warning.
	}
	if HasPlaceholder(field.Name) {
		r.Template, r.Dynamic = true, true
	}
	g := r.group(field.Name, field.Key.Pos)
	for _, section := range field.Value.Fields {
		switch section.Name {
		case "vars":
			for _, variable := range r.entries(section) {
				r.opaque = r.opaque || HasPlaceholder(variable.Name)
				r.setGroupVariable(g, variable.Name, variable.Value)
			}
		case "children":
			for _, entry := range r.entries(section) {
				if child := r.readGroup(entry); child != nil {
					r.addChild(g, child, entry.Key.Pos)
				} else {
					r.fail(entry.Key.Pos, `a child group must be empty, or a map of "hosts", "vars" and "children"`)
				}
			}
		case "hosts":
			if hosts := section.Value.Fields; len(hosts) > MaxHosts { // before they take memory beside the parsed file
				r.refuse(hosts[MaxHosts].Key.Pos, errHostLimit)
				continue
			}
			for _, entry := range r.entries(section) {
				r.readHost(g, entry)
			}
		}
	}
	return g
}

// entries returns the fields of a section. A lone name counts as a map of it.
func (r yamlReader) entries(section source.Field) []source.Field {
	value := section.Value
	if value.IsNull() || value.Kind == source.Map {
		return value.Fields
	}
	if _, ok := value.Value.(string); !ok || value.Kind != source.Scalar {
		r.fail(section.Key.Pos, `%q must be a map, with a ":" after each name and no "-" before it`, section.Name)
	}
	var fields []source.Field
	for _, item := range value.AsList() {
		if fields = append(fields, item.Fields...); item.Text() != "" {
			fields = append(fields, source.Field{Name: item.Text(), Key: item, Value: source.NewScalar(nil, item.Pos)})
			r.many[item.Pos.Line] = r.many[item.Pos.Line] || isOnlyPlaceholders(item.Text())
		}
	}
	return fields
}

func (r yamlReader) readHost(g *Group, entry source.Field) {
	if _, ok := entry.Key.Value.(string); !ok {
		r.fail(entry.Key.Pos, "a host's name must be text; quote it")
	}
	switch vars := entry.Value; {
	case isOnlyPlaceholders(vars.Text()):
		r.Template, r.opaque = true, true
	case vars.Kind != source.Map && (vars.Text() != "" || len(vars.Items) > 0):
		r.fail(entry.Key.Pos, "a host must be followed by nothing, or by a map of its variables")
	}
	r.addHosts(g, entry.Name, entry.Value.AsVars(), entry.Key.Pos, r.many[entry.Key.Pos.Line])
}

// yamlTemplate reads YAML that only parses once its placeholders are filled in.
// It returns nil for text that is merely broken.
func yamlTemplate(path, text string) (root *source.Node, many map[int]bool) {
	isTemplate := hasStatements(text) || namedAsTemplate(path)
	many = map[int]bool{}
	var masked strings.Builder
	var originals []string
	written := 1
	for l := range templateLines(text) {
		body := strings.TrimSpace(l.text)
		key, _, _ := strings.Cut(body, ": ")
		isTemplate = isTemplate || !isComment(body) && (opensPlaceholder(body) || HasPlaceholder(key) && !strings.HasPrefix(key, "-"))
		masked.WriteString(strings.Repeat("\n", l.number-written))
		masked.WriteString(replacePlaceholders(l.text, func(placeholder string) string {
			originals = append(originals, placeholder)
			return fmt.Sprint(maskMark, len(originals)-1, maskMark)
		}))
		if many[l.number], written = l.repeated, l.number; isOnlyPlaceholders(body) {
			many[l.number] = true
			masked.WriteString(":")
		}
	}
	if !isTemplate {
		return nil, nil
	}
	root, _ = source.Parse(masked.String(), source.Start(path)) // The caller reports the original's error.
	unmask(root, originals)
	return root, many
}

// maskMark is a noncharacter that stands around the number of a placeholder.
const maskMark = "\ufde0"

func unmask(n *source.Node, originals []string) {
	if n == nil {
		return
	}
	if text, ok := n.Value.(string); ok {
		parts := strings.Split(text, maskMark)
		for i := 1; i < len(parts); i += 2 {
			if number, err := strconv.ParseUint(parts[i], 10, 31); err == nil && int(number) < len(originals) {
				parts[i] = originals[number]
			}
		}
		n.Value = strings.Join(parts, "")
	}
	for _, item := range n.Items {
		unmask(item, originals)
	}
	for i, field := range n.Fields {
		unmask(field.Key, originals)
		unmask(field.Value, originals)
		n.Fields[i].Name = field.Key.Text()
	}
}
