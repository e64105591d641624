package check

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/parallel"
	"github.com/interlock/interlock/lint/internal/project"
)

// walkAll walks the playbooks that the targets concern, then the roles among
// the targets that no playbook reached, then the task files that are left.
func (s *session) walkAll(want *targets) *outcome {
	total := &outcome{reached: map[string]bool{}}
	var playbooks, roles, taskFiles []project.File
	for _, file := range want.files {
		switch file.Kind {
		case project.Playbook:
			playbooks = append(playbooks, file)
		case project.Tasks:
			taskFiles = append(taskFiles, file)
		}
	}
	if want.needsContext && !want.whole {
		others := slices.DeleteFunc(slices.Clone(s.project.Files), func(file project.File) bool {
			return file.Kind != project.Playbook || want.paths[file.Path]
		})
		for i, concerned := range parallel.Map(others, func(file project.File) bool { return s.mayConcern(want, file) }) {
			if concerned {
				playbooks = append(playbooks, others[i])
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(want.owners)) {
		if s.loader.IsRole(dir) && slices.ContainsFunc(want.files, func(file project.File) bool { return file.Role == dir }) {
			roles = append(roles, project.RoleFile(dir))
		}
	}
	playbooks = slices.DeleteFunc(playbooks, func(file project.File) bool {
		return s.testsRole(file.Path) && !want.byName[file.Path]
	})
	covered := map[string]bool{}
	s.walkOutermost(playbooks, want, covered, total)
	// Where nobody has said which hosts and variables to take, what the project's own leave out is still checked, on its own.
	if !s.isChosenRun() && s.compare == nil {
		want.bypassed, covered = covered, maps.Clone(total.reached)
	}
	s.walkOutermost(s.withDependents(roles, want, covered), want, covered, total)
	taskFiles = slices.DeleteFunc(taskFiles, func(file project.File) bool {
		return covered[file.Path] || len(s.project.Tasks(file)) == 0
	})
	s.walkOutermost(taskFiles, want, covered, total)
	return total
}

// withDependents adds the roles that only run on their own and use a role that
// no playbook reaches, so that a part of a project is judged as the whole would be.
func (s *session) withDependents(roles []project.File, want *targets, covered map[string]bool) []project.File {
	left := map[string]bool{}
	for _, role := range roles {
		left[role.Path] = !covered[role.Path]
	}
	if want.whole || !slices.Contains(slices.Collect(maps.Values(left)), true) {
		return roles
	}
	for _, dir := range s.project.Roles {
		if role := project.RoleFile(dir); !want.owners[dir] && s.project.MayReach(role, func(path string) bool { return left[path] }) {
			roles = append(roles, role)
		}
	}
	return roles
}

func (s *session) mayConcern(want *targets, file project.File) bool {
	defer s.survive(file.Path)
	return s.usesTargetVars(want, file.Path) || s.project.MayReach(file, want.wants)
}

// usesTargetVars reports whether a target is among the inventories or group
// variables that a playbook is run with.
func (s *session) usesTargetVars(want *targets, path string) bool {
	return slices.ContainsFunc(s.inventoriesFor(path), func(sources []string) bool {
		return want.touchInventory(s, sources) ||
			sources == nil && slices.ContainsFunc(s.project.VarsHomes(path), func(home string) bool { return want.owners[home+"/group_vars"] })
	})
}

// walkOutermost walks first the files that no other among them uses, then
// those that the walks did not reach after all, until none is left.
func (s *session) walkOutermost(pending []project.File, want *targets, covered map[string]bool, total *outcome) {
	slices.SortFunc(pending, func(a, b project.File) int { return strings.Compare(a.Path, b.Path) })
	// By convention site.yml is run as it is, even if another playbook imports it with variables of its own.
	isEntry := func(file project.File) bool {
		isSite := file.Kind == project.Playbook && strings.HasPrefix(filepath.Base(file.Path), "site.")
		return isSite || want.byName[file.Path] || s.config.Names(file.Path)
	}
	s.coverTwins(pending, isEntry, covered, total)
	walk := s.walk
	if s.compare != nil {
		walk = s.compare
	}
	for {
		pending = slices.DeleteFunc(pending, func(file project.File) bool { return covered[file.Path] })
		if len(pending) == 0 {
			return
		}
		wave := pending
		if len(pending) > 1 {
			used := s.usedBy(pending)
			wave = slices.DeleteFunc(slices.Clone(pending), func(file project.File) bool { return used[file.Path] && !isEntry(file) })
		}
		if len(wave) == 0 { // they use each other in a circle
			wave = pending[:1]
		}
		for i, walked := range parallel.MapLargestFirst(wave, s.sizeOf, func(file project.File) *outcome { return walk(file, want) }) {
			covered[wave[i].Path] = true
			maps.Copy(covered, walked.reached)
			maps.Copy(covered, walked.passed)
			if walked.walks != nil {
				total.add(walked)
			}
		}
	}
}

// sizeOf guesses how long a playbook takes to walk. Other walks are all short.
func (s *session) sizeOf(file project.File) int {
	defer s.survive(file.Path)
	if file.Kind != project.Playbook {
		return 0
	}
	return len(s.project.UsesAll(file))
}

// testsRole recognises a playbook in a role's tests folder. It runs on
// localhost or on hosts that are thrown away, which says nothing of how users run the role.
func (s *session) testsRole(path string) bool {
	for dir := filepath.Dir(path); len(dir) > len(s.project.Root); dir = filepath.Dir(dir) {
		if name := filepath.Base(dir); (name == "tests" || name == "test") && s.loader.IsRole(filepath.Dir(dir)) {
			return !s.config.Names(path)
		}
	}
	return false
}

// coverTwins passes over a playbook that only imports what one beside it does,
// as an old name that is kept for its users.
func (s *session) coverTwins(files []project.File, isEntry func(project.File) bool, covered map[string]bool, total *outcome) {
	seen := map[[2]string]bool{}
	for _, file := range files {
		if file.Kind != project.Playbook || isEntry(file) {
			continue
		}
		book, _ := s.loader.Playbook(file.Path)
		if book == nil || len(book.Plays) != 1 || book.Plays[0].Import == nil {
			continue
		}
		text, _ := s.files.Text(file.Path)
		if key := [2]string{filepath.Dir(file.Path), text}; seen[key] {
			covered[file.Path], total.reached[file.Path] = true, true
		} else {
			seen[key] = true
		}
	}
}

// usedBy returns the files and roles that any of some files names. A role
// names what its task files do.
func (s *session) usedBy(files []project.File) map[string]bool {
	used := map[string]bool{}
	for i, uses := range parallel.Map(files, func(file project.File) []project.File {
		defer s.survive(file.Path)
		uses := slices.Clone(s.project.Uses(file))
		for _, part := range uses {
			if file.IsRole() && part.Role == file.Role {
				uses = append(uses, s.project.Uses(part)...)
			}
		}
		return uses
	}) {
		for _, file := range uses {
			used[file.Path] = used[file.Path] || file.Path != files[i].Path
		}
	}
	return used
}
