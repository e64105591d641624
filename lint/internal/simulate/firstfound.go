package simulate

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// firstFound is the lookup first_found. It gives a list of one path.
func (e *env) firstFound(terms []jinja.Value, options *jinja.Dict) (jinja.Value, bool) {
	var names []jinja.Value
	if options != nil {
		names = e.searchedNames(options)
	}
	for _, term := range terms {
		names = append(names, e.searchedNames(term)...)
	}
	found := e.w.firstFound(e.scope.wants, names, e, source.Pos{Path: e.w.Path})
	if len(found) == 0 {
		return nil, false
	}
	var cases []jinja.Case
	none := logic.True
	for _, file := range found {
		cases = append(cases, jinja.Case{When: file.when, Value: jinja.List{file.path}})
		none = logic.And(none, logic.Not(file.when))
	}
	return jinja.Choose(append(cases, jinja.Case{When: none, Value: jinja.List{}})...), true
}

// searchedNames lists, in order, the names in a term of first_found: a name, a
// list of terms, or a mapping with files and paths.
func (e *env) searchedNames(term jinja.Value) (names []jinja.Value) {
	if symbol, ok := term.(*jinja.Symbol); ok && symbol.Op == "var" {
		term = jinja.Assume(term)
	}
	if items, ok := jinja.Items(term); ok {
		for _, item := range items {
			names = append(names, e.searchedNames(item)...)
		}
		return names
	}
	mapping, ok := term.(*jinja.Dict)
	if !ok {
		return []jinja.Value{term}
	}
	entries := func(key string) []jinja.Value {
		if value, ok := mapping.Get(key); ok {
			return e.searchedNames(value)
		}
		return nil
	}
	paths := entries("paths")
	if paths == nil {
		return entries("files")
	}
	for _, path := range paths {
		folder := strings.TrimSuffix(e.show(path), "/") + "/"
		for _, file := range entries("files") {
			names = append(names, jinja.Expression("folder ~ file", e.with(map[string]jinja.Value{"folder": folder, "file": file})))
		}
	}
	return names
}

// searchKind is the folder in which a module's lookups search first.
func searchKind(module string) string {
	switch {
	case strings.Contains(module, "template"):
		return "templates"
	case strings.Contains(module, "var"):
		return "vars"
	case strings.HasPrefix(module, "include") || strings.HasPrefix(module, "import"):
		return "tasks"
	}
	return "files"
}
