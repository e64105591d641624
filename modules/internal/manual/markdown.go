package manual

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/pkg/module"
)

// ReferenceDir is where the pages belong, from the root of the source tree.
const ReferenceDir = "docs/reference"

const notice = "<!-- Written by `make docs` from modules/spec. Edit it there. -->\n\n"

// Reference returns the Markdown pages by file name: one a module, and an index.
func Reference() map[string]string {
	pages := map[string]string{}
	index := notice + "# Module reference\n\n| Module | What it does |\n|---|---|\n"
	for _, m := range spec.All() {
		pages[m.Name+".md"] = page(m)
		index += row(fmt.Sprintf("[`%[1]s`](%[1]s.md)", m.Name), markdown(m.Summary))
	}
	pages["README.md"] = index + fmt.Sprintf("\nOnce the collection is [installed](../install.md), `ansible-doc %s.<module>` shows the same text.\n", spec.Collection)
	return pages
}

func page(m spec.Module) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s# %s\n\n%s.\n\n", notice, m.Name, markdown(m.Summary))
	for _, paragraph := range m.Description {
		fmt.Fprintf(&text, "%s\n\n", markdown(paragraph))
	}
	for _, note := range m.Notes {
		fmt.Fprintf(&text, "- %s\n", markdown(note))
	}
	fmt.Fprintf(&text, "- Its name in the collection is `%s.%s`.\n", spec.Collection, m.Name)
	fmt.Fprintf(&text, "\n## Options\n\n| Option | Type | Default | Meaning |\n|---|---|---|---|\n%s", optionRows(m.DeclaredOptions(), ""))
	fmt.Fprintf(&text, "\n## Examples\n\n```yaml\n%s\n```\n", strings.TrimSpace(m.Examples))
	fmt.Fprintf(&text, "\n## Result\n\n| Key | Type | Meaning |\n|---|---|---|\n%s", returnRows(module.Returns(m.Result), ""))
	return text.String()
}

func optionRows(options []module.Option, prefix string) (rows string) {
	for _, option := range options {
		kind := typeName(option.Type, option.Elements)
		if len(option.Choices) > 0 {
			kind = codeList(option.Choices, ", ")
		}
		fallback := ""
		if option.Required {
			fallback = "required"
		} else if option.Default != "" {
			fallback = "`" + option.Default + "`"
		}
		meaning := optionProse(option)
		if option.Secret {
			meaning += " It is masked in all output."
		}
		if len(option.Aliases) > 0 {
			meaning += " Also called " + codeList(option.Aliases, " or ") + "."
		}
		rows += row("`"+prefix+option.Name+"`", kind, fallback, markdown(meaning))
		rows += optionRows(option.Options, below(prefix+option.Name, option.Type))
	}
	return rows
}

func returnRows(returns []module.Return, prefix string) (rows string) {
	for _, key := range returns {
		meaning := tagProse(key.Doc)
		if key.Returned != "" {
			meaning += " Present " + tagProse(key.Returned) + "."
		}
		rows += row("`"+prefix+key.Name+"`", typeName(key.Type, key.Elements), markdown(meaning))
		rows += returnRows(key.Contains, below(prefix+key.Name, key.Type))
	}
	return rows
}

// below is the prefix of what an option or a key contains.
func below(name, kind string) string {
	if kind == "list" {
		return name + "[]."
	}
	return name + "."
}

func typeName(kind, elements string) string {
	if elements != "" {
		return kind + " of " + elements
	}
	return cmp.Or(kind, "raw")
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// markdown escapes what would be markup outside `code`.
func markdown(prose string) string {
	parts := strings.Split(prose, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`, `\`, `\\`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
