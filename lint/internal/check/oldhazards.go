package check

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/diff"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// onlyCameToLight recognises a hazard that the change shows and did not make, as when it mends a file's
// syntax or turns a default: it alters no file of the finding's story, and takes no safety step away.
func (c *comparer) onlyCameToLight(f Finding) bool {
	if c.mendsSyntax(f.Pos.Path) && !c.alters(f.Pos) {
		return true
	}
	return restsOnItsTasks(f.Rule) && !slices.ContainsFunc(c.changes, diff.Change.Risky) && !c.alters(f.Pos) &&
		!slices.ContainsFunc(f.Trace, func(note rules.Note) bool { return c.alters(note.Pos) })
}

// mendsSyntax reports whether a file was no YAML, and now is.
func (c *comparer) mendsSyntax(path string) bool {
	if !slices.Contains(c.edits.Files, path) || !c.old.files.IsFile(path) {
		return false
	}
	_, was := c.old.files.Peek(path)
	_, is := c.now.files.Peek(path)
	return was != nil && is == nil
}

// restsOnItsTasks tells the rules whose story names all that makes the hazard from
// those that also read variables, inventories or what a play lacks.
func restsOnItsTasks(name string) bool {
	return slices.ContainsFunc(rules.All(), func(rule *rules.Rule) bool { return rule.Name == name && rule.Protects == rules.Services })
}

// alters reports whether the change is more to the tasks at a place than new names and layout.
func (c *comparer) alters(pos source.Pos) bool {
	if c.rewritten[pos] || !slices.Contains(c.edits.Files, pos.Path) {
		return c.rewritten[pos]
	}
	was, err := c.old.files.Peek(pos.Path)
	if err != nil {
		text, _ := c.old.files.Aside().Text(pos.Path) // one that is new has none
		return !strings.Contains(text, c.now.line(pos))
	}
	is, _ := c.now.files.Peek(pos.Path) // it has a finding, so it parses
	return unnamed(was) != unnamed(is)
}

// unnamed spells a list of plays or tasks without their names.
func unnamed(list *source.Node) string {
	var text strings.Builder
	for _, entry := range list.AsList() {
		for _, field := range entry.Fields {
			switch field.Name {
			case "name":
			case "tasks", "pre_tasks", "post_tasks", "handlers", "block", "rescue", "always":
				text.WriteString(field.Name + "(" + unnamed(field.Value) + ")")
			default:
				text.WriteString(strings.TrimPrefix(field.Name, "ansible.builtin.") + simulate.Spelling(field.Value))
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}
