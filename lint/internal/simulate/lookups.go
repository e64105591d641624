package simulate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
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
	found := e.w.firstFound(e.scope.wants, names, e)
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
			names = append(names, jinja.Expression("folder ~ file", e.with("folder", folder).with("file", file)))
		}
	}
	return names
}

// fileGlob is the lookup fileglob. Users add files, so what it finds is only assumed.
func (e *env) fileGlob(terms []jinja.Value) (jinja.Value, bool) {
	var paths jinja.List
	var patterns []string
	for _, term := range terms {
		for _, pattern := range e.searchedNames(term) {
			patterns = append(patterns, e.show(pattern))
			for _, path := range e.w.loader.GlobFiles("files", e.show(pattern), e.scope.search) {
				paths = append(paths, path)
			}
		}
	}
	name := "fileglob(" + strings.Join(patterns, ", ") + ")"
	if e.scope.role != nil {
		name += " of " + e.scope.role.Name
	}
	return jinja.NewVariable(jinja.Variable{Name: name, Defined: true, Guess: func() jinja.Value { return paths }}), paths != nil
}

// environmentVariable is the lookup env.
func (e *env) environmentVariable(name jinja.Value) (jinja.Value, bool) {
	if folder, ok := e.moleculeFolder(name); ok {
		return folder, true
	}
	text, _ := name.(string)
	if text == "" || slices.Contains([]string{"HOME", "USER", "PWD", "PATH", "LOGNAME"}, text) {
		return nil, false
	}
	// Any other is an option that users may export, and is empty until they do.
	return jinja.List{jinja.NewVariable(jinja.Variable{Name: "env." + text, Defined: true, Guess: func() jinja.Value { return "" }})}, true
}

// moleculeFolder knows the two folders that Molecule tells its playbooks.
func (e *env) moleculeFolder(variable jinja.Value) (jinja.Value, bool) {
	scenario := e.w.topDir
	switch scenarios := filepath.Dir(scenario); {
	case filepath.Base(scenarios) != "molecule":
	case variable == "MOLECULE_SCENARIO_DIRECTORY":
		return jinja.List{scenario}, true
	case variable == "MOLECULE_PROJECT_DIRECTORY":
		return jinja.List{filepath.Dir(scenarios)}, true
	}
	return nil, false
}

// RealPath implements [jinja.Disk] for what the project holds. A relative path starts
// where Ansible is run: here, beside the playbook or in the project's root.
func (e *env) RealPath(name string) string {
	loader := e.w.loader
	for _, dir := range []string{loader.WorkDir, e.w.topDir, loader.Root} {
		path := name
		if !filepath.IsAbs(name) {
			path = dir + "/" + name
		}
		if path = loader.Files.Real(path); loader.Files.Exists(path) && strings.HasPrefix(path, loader.Root+"/") {
			return path
		}
	}
	return ""
}

// IsFolder implements [jinja.Disk]. A run may make any folder, but hardly a role.
func (e *env) IsFolder(name string) (is, known bool) {
	is = e.w.loader.Files.IsDir(e.RealPath(name))
	return is, is || strings.HasPrefix(name, "roles/")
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
