package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// Definition is equal for steps whose module, options and loop are written
// alike, whatever their names, keywords and layout. It may hold secrets.
func (s *Step) Definition() string {
	if s.task == nil {
		return ""
	}
	var text strings.Builder
	text.WriteString(s.task.Module)
	args := s.task.Args
	if cmd := args["cmd"]; cmd != nil && s.IsCommand() {
		args = maps.Clone(args)
		args[playbook.FreeForm] = cmd
		delete(args, "cmd")
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		text.WriteString(" " + name + "=")
		spell(&text, args[name])
	}
	spell(&text, s.task.ArgsTemplate)
	if s.task.Loop != nil {
		spell(&text, s.task.Loop.Over)
	}
	return text.String()
}

// Spelling is equal for values that are written alike, whatever their layout.
func Spelling(node *source.Node) string {
	var text strings.Builder
	spell(&text, node)
	return text.String()
}

func spell(text *strings.Builder, node *source.Node) {
	if node == nil {
		return
	}
	text.WriteString("(" + strings.Join(strings.Fields(node.Text()), ""))
	if node.Kind == source.Vault {
		fmt.Fprint(text, node.Value)
	}
	for _, item := range node.Items {
		spell(text, item)
	}
	for _, field := range node.Fields {
		text.WriteString(field.Name)
		spell(text, field.Value)
	}
	text.WriteByte(')')
}

// Conditions returns, as written, the `when` of a step and of the blocks, imports and roles around it.
// Those of an include that leads to it are the include's own.
func (s *Step) Conditions() (texts []string) {
	if s.run == nil {
		return nil
	}
	for _, node := range s.run.scope.keywords.When {
		if text := strings.Join(strings.Fields(node.Text()), " "); text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// Inputs are what a step's result is made from.
type Inputs struct {
	// Files are the templates, files and folders of the project that it sends to the host.
	Files []string
	// Variables are those that its options and templates name, with their assumed values.
	Variables map[string][]Value
}

// Value is the text of a variable where a condition holds. It may be a secret.
type Value struct {
	When *logic.Cond
	Text string
}

// Inputs evaluates only the variables that are wanted, since that is costly.
func (s *Step) Inputs(wanted func(variable string) bool) (in Inputs) {
	in.Variables = map[string][]Value{}
	for _, e := range s.items() {
		nodes, _ := partsOf(s.task)
		for pending := []string{e.sourceOf(s)}; len(pending) > 0; pending = pending[1:] {
			file := pending[0]
			if file == "" || slices.Contains(in.Files, file) {
				continue
			}
			if in.Files = append(in.Files, file); e.scope.wants == "templates" {
				text, _ := e.w.loader.Files.Text(file) // one that cannot be read names nothing
				nodes, pending = append(nodes, source.NewScalar(text, source.Start(file))), append(pending, e.partsOfTemplate(text, file)...)
			}
		}
		for _, node := range nodes {
			for _, use := range jinja.Uses(node, false) {
				if _, ofLoop := e.values.find(use.Name); ofLoop || !wanted(use.Name) {
					continue
				}
				if name, value := e.partUsed(use); in.Variables[name] == nil {
					in.Variables[name] = e.valuesOf(value)
				}
			}
		}
	}
	return in
}

var templatePart = regexp.MustCompile(`(?:\{%-?\s*(?:include|import|from|extends)\s+|lookup\(\s*['"](?:ansible\.builtin\.)?template['"]\s*,\s*)['"]([^'"]+)['"]`)

// partsOfTemplate finds the templates that one takes in by a name that is written out.
func (e *env) partsOfTemplate(text, file string) (parts []string) {
	files := e.w.loader.Files
	for _, match := range templatePart.FindAllStringSubmatch(text, -1) {
		if part := cmp.Or(e.w.loader.FindFile("templates", match[1], e.scope.search), filepath.Join(filepath.Dir(file), match[1])); files.IsFile(part) {
			parts = append(parts, files.Real(part))
		}
	}
	return parts
}

// Rendered returns what a step's templates give, or "" unless that is known in full.
func (s *Step) Rendered() (all string) {
	for _, e := range s.items() {
		text, err := e.w.loader.Files.Text(e.sourceOf(s))
		if err != nil || e.scope.wants != "templates" {
			return ""
		}
		rendered := e.settled(jinja.Render(text, e.with("ansible_managed", "managed")))
		if !jinja.Known(rendered) {
			return ""
		}
		all += jinja.Show(rendered)
	}
	return all
}

// items returns the environment of each item of a step's loop that has an effect.
func (s *Step) items() (all []*env) {
	for _, event := range s.Events {
		if event.item != nil {
			all = append(all, event.item.env)
		}
	}
	return slices.Compact(all)
}

// sourceOf finds the file or folder that a step's `src` names.
func (e *env) sourceOf(s *Step) string {
	src := e.arg(s.task, "src")
	if src == nil || e.flag(s.task.Args["remote_src"]) {
		return ""
	}
	name := e.show(src)
	if found := cmp.Or(e.w.loader.FindFile(e.scope.wants, name, e.scope.search), e.w.loader.FindFolder(name, e.scope.search)); found != "" {
		return e.w.loader.Files.Real(found)
	}
	return ""
}

// partUsed follows a use into a dictionary, as far as its keys are written out and exist.
func (e *env) partUsed(use jinja.Use) (name string, value jinja.Value) {
	name, value = use.Name, jinja.Assume(e.Lookup(use.Name))
	for _, key := range use.Fields {
		dict, isDict := value.(*jinja.Dict)
		if !isDict {
			break
		}
		entry, exists := dict.Get(key)
		if !exists {
			break
		}
		name, value = name+"."+key, jinja.Assume(entry)
	}
	return name, value
}

func (e *env) valuesOf(value jinja.Value) (values []Value) {
	for _, c := range possibleCases(jinja.Assume(e.byHost(value)), e.context) {
		// Placeholders are numbered as the walk goes, so their names say nothing of a change.
		values = append(values, Value{c.When, placeholder.ReplaceAllString(fmt.Sprint(jinja.Plain(c.Value)), "{{}}")})
	}
	return values
}

// Arguments is equal for the uses of a role that are given the same, by those that lead to it too.
func (r *RoleUse) Arguments() string {
	var text strings.Builder
	for ; r != nil; r = r.Parent {
		for _, vars := range []source.Vars{r.params, r.callVars} {
			for _, name := range slices.Sorted(maps.Keys(vars)) {
				text.WriteString(" " + name + "=")
				spell(&text, vars[name])
			}
		}
	}
	return text.String()
}
