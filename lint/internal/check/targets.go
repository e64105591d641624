package check

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/parallel"
	"github.com/interlock/interlock/lint/internal/project"
)

// targets are what a run was asked about.
type targets struct {
	given []string
	// whole says that it is all of the project.
	whole bool
	files []project.File
	// byName holds the playbooks and inventories that are to be taken as they
	// are, not as a part of something else.
	byName map[string]bool
	// paths holds the files, with links resolved, and the base names of deleted ones.
	paths map[string]bool
	// owners holds the roles and the folders of variables that they lie in.
	owners map[string]bool
	// bypassed holds what playbooks name, whether or not their hosts get there.
	bypassed map[string]bool
	// needsContext says that other playbooks than the named ones may be concerned.
	needsContext bool
}

func newTargets(given []string) *targets {
	return &targets{given: given, byName: map[string]bool{}, paths: map[string]bool{}, owners: map[string]bool{}}
}

func (t *targets) isEmpty() bool { return len(t.paths) == 0 }

func (t *targets) wants(path string) bool { return t.paths[path] || t.owners[path] }

// targets works out the files that paths stand for, and loads them.
func (s *session) targets(paths []string) (*targets, error) {
	t := newTargets(paths)
	var folders []string
	for _, path := range paths {
		switch name := filepath.Base(path); {
		case s.files.IsDir(path):
			folders = append(folders, path)
		case s.options.Changed && (name == project.ConfigName || name == "ansible.cfg" || path == s.baselinePath):
			folders = append(folders, filepath.Dir(path))
		case s.config.Excludes(path):
		case s.files.Exists(path) && (!s.files.IsFile(path) || isForbidden(path)):
			_, _ = s.files.YAML(path) // records why it cannot be read
			t.paths[s.files.Real(path)] = true
		default:
			s.addNamed(t, path)
		}
	}
	if t.isEmpty() && folders == nil {
		return t, nil
	}
	s.discover(folders)
	for _, dir := range folders {
		files := s.project.Below(dir)
		if !s.options.Changed && !holdsAnsible(files) {
			return nil, s.nothingIn(dir)
		}
		for _, file := range files {
			t.add(file, file.Path)
		}
		t.whole = t.whole || dir == s.project.Root
		t.needsContext = true
	}
	s.load(t)
	return t, nil
}

func (s *session) load(t *targets) {
	parallel.Each(t.files, func(file project.File) {
		defer s.survive(file.Path)
		s.project.Load(file)
	})
}

// holdsAnsible reports whether some files are more than data.
func holdsAnsible(files []project.File) bool {
	return slices.ContainsFunc(files, func(file project.File) bool { return file.Kind != project.Data })
}

// isForbidden reports whether a regular file may not be read, so that its content cannot tell what it is.
func isForbidden(path string) bool {
	file, err := os.Open(path)
	if err == nil {
		_ = file.Close()
	}
	return os.IsPermission(err)
}

func (s *session) nothingIn(dir string) error {
	shown, err := filepath.Rel(s.options.WorkDir, dir)
	if err != nil {
		shown = dir
	}
	if s.config.Excludes(dir) {
		return fmt.Errorf("nothing to check in %s: %s excludes it", shown, project.ConfigName)
	}
	return fmt.Errorf("nothing to check in %s: it holds no playbook, role, task file or inventory", shown)
}

func (s *session) addNamed(t *targets, path string) {
	target := s.files.Real(path)
	file := s.project.Identify(target)
	hidden := strings.Contains(strings.TrimPrefix(path, s.project.Root), "/.")
	if !s.options.Changed && !hidden {
		file = s.project.IdentifyNamed(target)
	}
	switch {
	case file.Kind == project.Other, file.Kind == project.Data && hidden:
		return
	case !s.files.Exists(path):
		t.paths[filepath.Base(path)] = true
		file.Kind = project.Asset // nothing is left to load, but its users are concerned
	case !s.options.Changed && (file.Kind == project.Playbook || file.Kind == project.Inventory):
		t.byName[path], file.Path = true, path
	}
	// A run on the whole project, and so the baseline, knows it only through its users.
	if s.options.Changed && s.project.PassesOver(cmp.Or(file.Role, target)) {
		if file.Role != "" {
			t.owners[file.Role] = true
		}
		file.Kind, file.Role = project.Asset, ""
	}
	t.needsContext = t.needsContext || file.Kind != project.Playbook || !t.byName[path]
	t.add(file, target)
}

func (t *targets) add(file project.File, target string) {
	if t.paths[target] {
		return
	}
	t.files, t.paths[target] = append(t.files, file), true
	for _, owner := range []string{file.Role, file.VarsDir} {
		if owner != "" {
			t.owners[owner] = true
		}
	}
}

// touchInventory reports whether a target is a part of an inventory.
func (t *targets) touchInventory(s *session, sources []string) bool {
	return slices.ContainsFunc(t.files, func(file project.File) bool {
		isSource := file.Kind == project.Inventory && s.includes(sources, s.files.Real(file.Path))
		return isSource || file.VarsDir != "" && s.includes(sources, file.VarsDir)
	})
}

// judged returns the files for which the run has seen every finding there is,
// so that an unused suppression in them is stale.
func (s *session) judged(t *targets) []string {
	if s.isChosenRun() {
		return nil
	}
	var paths []string
	for _, file := range t.files {
		if file.Kind == project.Asset || file.Kind == project.Data || t.byName[file.Path] && s.isImported(file.Path) {
			continue
		}
		paths = append(paths, s.files.Real(file.Path))
	}
	return paths
}

func (s *session) isImported(path string) bool {
	if text, _ := s.files.Text(path); !strings.Contains(text, "interlock:") && !s.options.UpdateBaseline {
		return false // nothing hangs on the answer, which costs reading every playbook
	}
	return slices.ContainsFunc(s.facts.Playbooks, func(other string) bool {
		return slices.ContainsFunc(s.project.Uses(project.File{Path: other, Kind: project.Playbook}), func(used project.File) bool {
			return used.Path == s.files.Real(path)
		})
	})
}
