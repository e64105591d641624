// Package check drives the linter: it decides what to walk for the paths that
// it is given, runs the rules, and returns each finding once.
package check

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/nearest"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// Options say what to check, and as which run of ansible-playbook.
type Options struct {
	// WorkDir is where relative paths start.
	WorkDir string
	Paths   []string
	// Changed says that Paths are the files of a commit: they may be deleted
	// ones, and a playbook among them is run only through those that import it.
	Changed bool

	Inventory      []string
	Extra          source.Vars
	Limit          string
	Tags, SkipTags []string
	Check          bool

	Strict bool
	// Rules, if any, are the only ones to report: with their strict findings,
	// and even if the configuration turns them off.
	Rules []string
	// Baseline names a file other than the project's own.
	Baseline                   string
	NoBaseline, UpdateBaseline bool
}

// Finding is a rule's finding, ready to be shown.
type Finding struct {
	rules.Finding
	// Fingerprint stays the same while lines move.
	Fingerprint string
	// Excerpt is the line at Pos, cut short of any value that might be a secret.
	Excerpt string
	// folded each need a baseline entry too, or a new one would hide behind this.
	folded []Finding
}

// Walk tells of one playbook, role or task file that was walked.
type Walk struct {
	Path      string
	Inventory []string
	// Intent is what the playbook seems to be for, and why.
	Intent string
}

// Counts are what a run checked, and what it kept quiet about.
type Counts struct {
	Playbooks, Roles, TaskFiles, VarsFiles, Inventories int
	// Weak findings need --strict. Mended baseline entries no longer occur.
	Weak, Suppressed, Baselined, Mended int
}

// Result is the outcome of a run. Everything in it is sorted.
type Result struct {
	Findings   []Finding
	Problems   []*source.Problem
	Unresolved []simulate.Unresolved
	Walks      []Walk
	Counts     Counts
	// Updated is the baseline that was written, or "".
	Updated string
}

// Run checks the paths, which may belong to several projects. An error is a
// wrong call or a faulty configuration; a faulty playbook is a problem in the result.
func Run(files *source.Files, options Options) (*Result, error) {
	var roots []string
	paths := map[string][]string{}
	for _, given := range options.Paths {
		path := locate(files, options.WorkDir, given)
		if given == "" || !options.Changed && !files.Exists(path) {
			return nil, missing(files, given, path)
		}
		root := project.Root(files, path, options.WorkDir)
		if paths[root] == nil {
			roots = append(roots, root)
		}
		paths[root] = append(paths[root], path)
	}
	if len(roots) > 1 && options.UpdateBaseline && options.Baseline != "" {
		return nil, errors.New("the paths belong to several projects, and a baseline serves one")
	}
	result := &Result{}
	for _, root := range roots {
		s, err := open(files, root, options)
		if err != nil {
			return nil, err
		}
		if err := s.lint(paths[root], result); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(result.Findings, func(a, b Finding) int { return compareFindings(a.Finding, b.Finding) })
	return result, nil
}

// locate resolves the links in a path's folder. A link to a playbook stays one,
// since Ansible looks for roles beside the link.
func locate(files *source.Files, workDir, path string) string {
	if !filepath.IsAbs(path) {
		path = workDir + "/" + path
	}
	if files.IsDir(path) {
		return files.Real(path)
	}
	dir, name := filepath.Split(path)
	return filepath.Join(files.Real(dir), name)
}

func missing(files *source.Files, given, path string) error {
	if given == "" {
		return errors.New("a path is empty")
	}
	if near := nearest.Name(filepath.Base(path), files.List(filepath.Dir(path))); near != "" && near != filepath.Base(path) {
		return fmt.Errorf("%s: no such file or folder; did you mean %s?", given, filepath.Join(filepath.Dir(given), near))
	}
	return fmt.Errorf("%s: no such file or folder", given)
}

func (s *session) lint(paths []string, result *Result) error {
	if err := s.readBaseline(); err != nil {
		return err
	}
	want, err := s.targets(paths)
	if err != nil || want.isEmpty() {
		return err
	}
	s.facts.Whole = len(want.byName) == 0
	outcome := s.walkAll(want)
	if err := s.checkLimit(outcome.walks); err != nil {
		return err
	}
	s.checkInventories(want, outcome)
	outcome.findings = append(outcome.findings, s.checkProject()...)

	findings := s.finish(outcome.findings, want.files, s.judged(want), &result.Counts)
	if err := s.applyBaseline(findings, s.problems(want, outcome), want, result); err != nil {
		return err
	}
	result.Unresolved = append(result.Unresolved, s.unresolved(outcome)...)
	result.Walks = append(result.Walks, outcome.walks...)
	s.count(want, outcome, &result.Counts)
	return nil
}

func (s *session) count(want *targets, o *outcome, counts *Counts) {
	counts.Inventories += o.inventories
	for _, dir := range s.project.Roles {
		if o.reached[dir] {
			counts.Roles++
		}
	}
	seen := map[string]bool{}
	for _, file := range slices.Concat(want.files, s.project.Files) {
		path := s.files.Real(file.Path)
		if seen[path] || !o.reached[path] && !want.paths[path] {
			continue
		}
		seen[path] = true
		switch file.Kind {
		case project.Playbook:
			counts.Playbooks++
		case project.Tasks:
			counts.TaskFiles++
		case project.Vars:
			counts.VarsFiles++
		}
	}
}

// problems leaves out the faults of files that were only read in search of context.
func (s *session) problems(want *targets, o *outcome) []*source.Problem {
	return slices.DeleteFunc(s.files.Problems(), func(problem *source.Problem) bool {
		path := problem.Pos.Path
		coversOtherProjects := len(s.options.Paths) > len(want.given)
		if s.config.Excludes(path) || coversOtherProjects && !o.reached[path] && !s.owns(path) {
			return true
		}
		if _, crashed := s.crashed.Load(path); crashed || want.paths[path] || o.reached[path] || want.whole {
			return false
		}
		if s.files.IsDir(path) {
			isRead := strings.Contains(path+"/", "_vars/") || withinAny(path, s.options.Inventory)
			return !isRead && !withinAny(path, want.given)
		}
		file := s.project.Identify(path)
		return file.Kind == project.Playbook || file.Kind == project.Tasks || file.Role != "" && !o.reached[file.Role]
	})
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return project.Within(path, dir) })
}

// owns reports whether a file is this project's, where a run covers several.
func (s *session) owns(path string) bool {
	return project.Root(s.files, path, s.options.WorkDir) == s.project.Root
}

func (s *session) unresolved(o *outcome) []simulate.Unresolved {
	all := slices.DeleteFunc(o.unresolved, func(u simulate.Unresolved) bool { return s.config.Excludes(u.Pos.Path) })
	slices.SortFunc(all, compareUnresolved)
	return slices.Compact(all)
}

// MissingRoles names the roles that playbooks use and that are not installed.
func (r *Result) MissingRoles() []string {
	var names []string
	for _, u := range r.Unresolved {
		if name, isRole := strings.CutPrefix(u.What, "role "); isRole && !strings.Contains(name, "{{") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
