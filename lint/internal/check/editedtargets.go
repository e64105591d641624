package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/project"
)

// editedTargets stands for some edited files, and for those that name one which lies in no role, such as a playbook's template.
func (s *session) editedTargets(edited []string) *targets {
	t := newTargets(edited)
	if s.facts.Handlers == nil && len(edited) > 0 {
		s.discover(nil)
		s.facts.Whole = true
	}
	for _, path := range edited {
		var paths []string
		switch file := s.project.Identify(path); {
		case s.config.Excludes(path):
		case filepath.Base(path) == "ansible.cfg":
			for _, below := range s.project.Below(filepath.Dir(path)) {
				paths = append(paths, below.Path)
			}
		case s.files.IsDir(path): // a link, as to a role
			t.owners[s.files.Real(path)], t.paths[filepath.Base(path)], t.needsContext = true, true, true
		case file.Role == "" && (file.Kind == project.Other || file.Kind == project.Data) && !s.project.PassesOver(path):
			paths = append(s.usersOf(path), path)
		case file.Kind == project.Asset:
			// Another role can reach it only by a path.
			paths = slices.DeleteFunc(s.project.Mentioning(strings.TrimPrefix(path, file.Role+"/")), func(user string) bool {
				text, _ := s.files.Text(user) // it has been read
				return !strings.Contains(text, "../") && !strings.Contains(text, filepath.Base(file.Role)+"/")
			})
			paths = append(paths, path)
		default:
			paths = []string{path}
		}
		for _, path := range paths {
			s.addNamed(t, path)
		}
	}
	s.load(t)
	return t
}

// usersOf returns the playbooks and task files that may use a file which lies in no role.
func (s *session) usersOf(path string) (users []string) {
	for _, name := range append(s.templatesNaming(path), filepath.Base(path)) {
		users = append(users, s.project.Mentioning(name)...)
	}
	// Its name may be worked out, or a task may take its whole folder.
	for dir := filepath.Dir(path); users == nil && len(dir) > len(s.project.Root); dir = filepath.Dir(dir) {
		if name := filepath.Base(dir); name == "templates" || name == "files" {
			users = slices.DeleteFunc(s.project.Paths(project.Playbook), func(book string) bool { return !project.Within(book, filepath.Dir(dir)) })
		}
	}
	return users
}

// templatesNaming returns the names of the templates that may take in a file: those that name it, beside it or above it.
func (s *session) templatesNaming(part string) (names []string) {
	for dir := filepath.Dir(part); len(dir) > len(s.project.Root) && strings.Contains(s.relative(dir), "templates"); dir = filepath.Dir(dir) {
		for _, name := range s.files.List(dir) {
			if text, _ := s.files.Aside().Text(filepath.Join(dir, name)); strings.Contains(text, filepath.Base(part)) {
				names = append(names, name)
			}
		}
	}
	return names
}
