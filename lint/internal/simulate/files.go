package simulate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
)

// foundFile is a file that a templated name means under some condition.
type foundFile struct {
	when *logic.Cond
	path string
}

// finder returns the files that a name, possibly with * in it, stands for.
type finder func(name string) []string

// maxFittingFiles bounds the files that may be the first to be found.
const maxFittingFiles = 32

var placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}`)

func (w *walker) filesNamed(name string, s *scope, kinds ...string) []string {
	for _, kind := range kinds {
		if strings.Contains(name, "*") {
			if paths := w.loader.GlobFiles(kind, name, s.search); len(paths) > 0 {
				return w.entryPoints(kind, name, paths, s)
			}
		} else if path := w.loader.FindFile(kind, name, s.search); path != "" {
			return []string{path}
		}
	}
	return nil
}

// findFiles resolves a name that may depend on unknown or assumed values. Such
// a name, as in "install_{{ method }}.yml", stands for every file that fits,
// each under the condition that the value is what the file's name has there.
func (w *walker) findFiles(name jinja.Value, e *env, find finder) (found []foundFile) {
	for _, c := range possibleCases(e.byHost(name), e.context) {
		switch value := c.Value.(type) {
		case string:
			for _, path := range find(strings.ReplaceAll(strings.TrimSpace(value), "*", "\x00")) {
				found = append(found, foundFile{c.When, path})
			}
		case *jinja.Symbol:
			for _, file := range w.filesFitting(value, e, find) {
				if file.when = logic.And(c.When, file.when); logic.Given(file.when, e.context) != logic.False {
					found = append(found, file)
				}
			}
		}
	}
	return found
}

func (w *walker) filesFitting(name *jinja.Symbol, e *env, find finder) (found []foundFile) {
	add := func(path string, when *logic.Cond) {
		if !slices.ContainsFunc(found, func(f foundFile) bool { return f.path == path }) {
			found = append(found, foundFile{when, path})
		}
	}
	variable, prefix, suffix := onlyVariablePart(name)
	named := func(rendered string) *logic.Cond {
		if value, ok := between(rendered, prefix, suffix); ok && variable != nil {
			return e.equals(variable, value)
		}
		return e.equals(name, rendered)
	}
	var patterns []string
	for _, c := range jinja.Cases(jinja.Assume(name)) {
		if assumed, ok := c.Value.(string); ok {
			for _, path := range find(strings.TrimSpace(assumed)) {
				add(path, named(assumed))
			}
		} else if !failsToEvaluate(c.Value) {
			patterns = append(patterns, jinja.Show(c.Value))
		}
	}
	if len(patterns) == 0 && variable != nil && !strings.Contains(suffix, "/") {
		patterns = []string{jinja.Show(name)}
	}
	for _, pattern := range patterns {
		glob := placeholder.ReplaceAllString(pattern, "*")
		// A name with nothing fixed, or below an unknown path, could be any file.
		if strings.Trim(glob, "*/") == "" || strings.HasPrefix(glob, "*/") && startsWithPath(name) {
			continue
		}
		for _, path := range find(glob) {
			add(path, named(lastElements(path, glob)))
		}
	}
	return found
}

var pathWord = regexp.MustCompile(`(?i)dir|path|root|home|folder|base|location`)

// startsWithPath tells "{{ hooks_dir }}/x.yml" from "{{ os_family }}/x.yml", whose first part is one folder's name.
func startsWithPath(name *jinja.Symbol) bool {
	return name.Op != "~" || jinja.Mentions(name.Args[0], func(s *jinja.Symbol) bool {
		return s.Op == "call" || s.Op == "var" && pathWord.MatchString(s.Name) || s.Op == "item" && pathWord.MatchString(jinja.Show(s.Args[1]))
	})
}

// onlyVariablePart splits a text with one unknown part. It returns nil for any other.
func onlyVariablePart(name *jinja.Symbol) (variable jinja.Value, prefix, suffix string) {
	if name.Op != "~" {
		return nil, "", ""
	}
	for _, part := range name.Args {
		switch text, known := part.(string); {
		case known && variable == nil:
			prefix += text
		case known:
			suffix += text
		case variable == nil:
			variable = part
		default:
			return nil, "", ""
		}
	}
	return variable, prefix, suffix
}

func between(text, prefix, suffix string) (string, bool) {
	text, hasPrefix := strings.CutPrefix(text, prefix)
	text, hasSuffix := strings.CutSuffix(text, suffix)
	return text, hasPrefix && hasSuffix
}

// lastElements writes a file that a glob found the way the glob would name it.
func lastElements(path, glob string) string {
	wanted, have := strings.Split(glob, "/"), strings.Split(path, "/")
	for i := 1; i <= min(len(wanted), len(have)); i++ {
		if strings.Contains(wanted[len(wanted)-i], "*") {
			wanted[len(wanted)-i] = have[len(have)-i]
		}
	}
	return strings.Join(wanted, "/")
}

// entryPoints drops, from the files that fit a name, those that are not meant
// by it: main.yml, the files that lead here, and, where the name is no more
// than "*.yml", the parts that other files of the folder include by name.
func (w *walker) entryPoints(kind, glob string, paths []string, s *scope) []string {
	if !strings.Contains(filepath.Base(glob), "*") {
		return paths
	}
	parts := map[string]bool{}
	if holdsTasks := kind == "tasks" || kind == "handlers"; holdsTasks && strings.HasPrefix(filepath.Base(glob), "*.") {
		for _, path := range paths {
			// A file with one task only is another name for what it includes.
			if tasks, _ := w.loader.Tasks(path); len(tasks) > 1 || len(tasks) == 1 && tasks[0].IsBlock {
				includedByName(tasks, parts)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		base := filepath.Base(path)
		return parts[base] || strings.TrimSuffix(base, filepath.Ext(base)) == "main" && kind != "vars" ||
			strings.HasPrefix(base, "main.") && s.role != nil && filepath.Dir(filepath.Dir(path)) == s.role.Dir || s.timesInside(path) > 0
	})
}

// withoutOwnParts drops, from several files that fit an include, those that its own file includes by name elsewhere.
func (w *walker) withoutOwnParts(include *playbook.Task, glob string, paths []string, s *scope) []string {
	if isInPlaybook := s.role == nil && s.timesInside(include.Pos.Path) == 0; isInPlaybook || !strings.Contains(glob, "*") {
		return paths
	}
	parts := map[string]bool{}
	tasks, _ := w.loader.Tasks(include.Pos.Path)
	includedByName(tasks, parts)
	if rest := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return parts[filepath.Base(path)] }); len(rest) > 0 {
		return rest
	}
	return paths
}

func includedByName(tasks []*playbook.Task, names map[string]bool) {
	for _, task := range tasks {
		includedByName(slices.Concat(task.Block, task.Rescue, task.Always), names)
		if isStatic(task) || isInclude(task) {
			names[filepath.Clean(task.Args[playbook.FreeForm].Text())] = true
		}
	}
}

// firstFound returns the files that may be the first of some names to exist.
// Their conditions exclude each other, and one of them holds.
func (w *walker) firstFound(kind string, names []jinja.Value, e *env) (found []foundFile) {
	remaining := logic.True
	for _, name := range names {
		files := w.findFiles(name, e, func(name string) []string { return w.filesNamed(name, e.scope, kind) })
		for _, file := range files {
			// Names that differ only in their unknown parts fit the same files.
			if file.when.HasAtoms() && slices.ContainsFunc(found, func(f foundFile) bool { return f.path == file.path }) {
				continue
			}
			if when := logic.And(remaining, file.when); when != logic.False {
				found = append(found, foundFile{when, file.path})
				remaining = logic.And(remaining, logic.Not(file.when))
			}
		}
	}
	if len(found) > maxFittingFiles {
		return nil
	}
	// Where none is found the task fails, so the last can stand for that case too.
	if last := len(found) - 1; last > 0 && !onlyHosts(remaining) {
		found[last].when = logic.Or(found[last].when, remaining)
	}
	return found
}
