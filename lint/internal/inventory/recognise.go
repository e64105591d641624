package inventory

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// IsInventory reports whether a file's content is that of a static inventory,
// or of a template for one, even with a mistake in it.
func IsInventory(files *source.Files, path string) bool {
	extension := filepath.Ext(path)
	if slices.Contains(otherExtensions, extension) {
		return false
	}
	// YAML is by far the commonest case, and its parse is needed anyway.
	if source.IsDataExtension(extension) {
		if root, err := files.Peek(path); err == nil && (root == nil || root.Kind != source.Scalar) {
			return holdsGroups(root)
		}
	}
	text, err := files.Text(path)
	switch {
	case err != nil || strings.HasPrefix(text, "#!") || strings.Contains(text, "\x00"):
		return false
	case !looksLikeYAML(text):
		return holdsHostLines(text, namedAsInventory(path))
	case !strings.Contains(text, "hosts") && !strings.Contains(text, "children"):
		return false
	}
	root, err := files.Peek(path)
	if err != nil {
		if root, _ = yamlTemplate(path, text); root == nil {
			return firstLine(strings.Replace(text, "---", "", 1)) == "all:" || namedAsInventory(path) && strings.Contains(text, " hosts:\n")
		}
	}
	return holdsGroups(root)
}

// otherExtensions are those of documents and programs, which may quote an inventory.
var otherExtensions = []string{".md", ".rst", ".adoc", ".html", ".py", ".sh", ".go", ".rb", ".tf", ".toml"}

func namedAsInventory(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return strings.HasPrefix(name, "hosts") || strings.Contains(name, "inventory")
}

func isScript(files *source.Files, path, text string) bool {
	return strings.HasPrefix(text, "#!") && !looksLikeINI(text) ||
		strings.Contains(text, "\x00") && files.IsExecutable(path)
}

// firstLine returns the first line that is not blank, a comment or a statement.
func firstLine(text string) string {
	for l := range strings.Lines(text) {
		if l = strings.TrimSpace(l); l != "" && !isComment(l) && !opensStatement(l) {
			return l
		}
	}
	return ""
}

func looksLikeYAML(text string) bool {
	first := firstLine(text)
	word, _, _ := strings.Cut(first, " ")
	return word == "---" || word == "%YAML" || strings.HasSuffix(word, ":") && !strings.HasSuffix(word, "::") ||
		strings.HasPrefix(first, "{") && !opensPlaceholder(first)
}

func looksLikeINI(text string) bool {
	first := firstLine(text)
	if first == "" {
		return false
	}
	_, _, isHeader := sectionHeader(first)
	return isHeader || isHostLine(first) && setsConnection(first)
}

func isHostLine(text string) bool {
	host, err := parseHostLine(text, source.Pos{})
	_, _, ok := splitAddress(replacePlaceholders(host.entry, func(string) string { return "x" }))
	// A setting such as "port = {{ x }}" reads as a host whose variable has no name.
	return err == nil && ok && host.vars[""] == nil
}

// setsConnection reports whether a host's line sets one of Ansible's own variables.
func setsConnection(text string) bool {
	return slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		return strings.HasPrefix(word, "ansible_") && strings.Contains(word, "=")
	})
}

// holdsHostLines tells an INI inventory from the many other files with sections.
func holdsHostLines(text string, named bool) bool {
	first := firstLine(text)
	if first == "" || first[0] != '[' && !isHostLine(first) && !isOnlyPlaceholders(first) {
		return false
	}
	var sections, hosts, strays int
	var typical bool
	kind := "hosts"
	for l := range templateLines(text) {
		text := strings.TrimSpace(l.text)
		if text == "" || isComment(text) {
			continue
		}
		if _, opened, ok := sectionHeader(text); ok {
			sections, kind = sections+1, opened
			typical = typical || kind == "vars" || kind == "children"
			continue
		}
		switch {
		case kind == "vars" || kind == "children":
		case kind != "hosts" || !isHostLine(text):
			strays++
		case named || !isOnlyPlaceholders(text): // Any template has such lines.
			hosts++
			typical = typical || setsConnection(text)
		}
	}
	if typical || named && sections > 0 {
		return strays <= hosts+sections && (typical || hosts > 0)
	}
	return sections > 0 && hosts > 0 && strays == 0
}

func holdsGroups(root *source.Node) bool {
	if root == nil || isSaved(root) {
		return root != nil
	}
	groups, strays := 0, 0
	for _, field := range root.Fields {
		switch {
		case isGroup(field):
			groups++
		case !field.Value.IsNull() && field.Value.Get("vars") == nil:
			strays++
		}
	}
	return groups > strays
}

// isGroup recognises a group with hosts or children.
func isGroup(field source.Field) bool {
	found := false
	for _, section := range field.Value.Fields {
		switch section.Name {
		case "hosts", "children":
			found = found || field.Name == All || strings.HasPrefix(section.Value.Text(), "${") || section.Value.Kind == source.Map &&
				!slices.ContainsFunc(section.Value.Fields, func(entry source.Field) bool {
					return !entry.Value.IsNull() && entry.Value.Kind != source.Map
				})
		case "vars":
		default:
			if field.Name != All {
				return false
			}
		}
	}
	return found
}
