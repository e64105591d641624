package check

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/rules"
)

// withDoubtOfUse marks the findings of a walk that nobody seems to run.
func (s *session) withDoubtOfUse(file project.File, findings []rules.Finding, want *targets) []rules.Finding {
	if len(findings) == 0 || want.byName[file.Path] || s.config.Names(file.Path) {
		return findings
	}
	isSample := file.Kind == project.Playbook && s.isSample(file.Path)
	retired := s.isRetired(file.Path)
	unused := file.Kind != project.Playbook && s.runsMostRoles() && !s.mayBeNamed(file)
	// A file that another names, and that no walk got to, is included under some condition.
	isPart := file.Kind == project.Tasks && len(s.project.Mentioning(filepath.Base(file.Path))) > 0
	askedFor := !want.whole && !s.options.Changed
	for i := range findings {
		// A sample says nothing of the batches and hosts that its users choose.
		aboutPlay := s.isSample(findings[i].Pos.Path) || slices.ContainsFunc(findings[i].Trace, func(note rules.Note) bool { return note.Pos.Path == file.Path })
		// A misspelt notify, or a restart that only starts, is wrong whoever comes to run its role.
		fix := findings[i].Fix.Kind
		asWritten := (fix == rules.CorrectNotify || fix == rules.SetRestarted && findings[i].Doubts == doubt.None) && (file.Kind != project.Tasks || want.bypassed[file.Path])
		findings[i].Doubts |= doubt.If((unused && !asWritten || retired || s.isRetired(findings[i].Pos.Path)) && !askedFor, doubt.Unused) |
			doubt.If(isSample && aboutPlay || isPart && !askedFor && !asWritten, doubt.UnknownPlay) | doubt.If(want.bypassed[file.Path] && !asWritten, doubt.MayNotRun)
	}
	return findings
}

func (s *session) isSample(path string) bool {
	return effect.HasAnyWord(strings.TrimSuffix(s.asSeen(path), filepath.Ext(path)), "example examples sample samples molecule test tests vagrant")
}

func (s *session) isRetired(path string) bool {
	return effect.HasAnyWord(filepath.Dir(s.asSeen(path))+" "+filepath.Ext(path), "old legacy archive archived attic deprecated obsolete retired unused")
}

// runsMostRoles tells a project that runs its roles from a library of roles for others.
func (s *session) runsMostRoles() bool {
	used := s.usedByPlaybooks()
	count := 0
	for _, role := range s.project.Roles {
		if used[role] {
			count++
		}
	}
	return 2*count > len(s.project.Roles) && count > 2
}

// mayBeNamed reports whether a playbook may reach a role or task file, as with other variables or hosts.
func (s *session) mayBeNamed(file project.File) bool { return s.usedByPlaybooks()[file.Path] }

func (s *session) findUsedByPlaybooks() map[string]bool {
	used := map[string]bool{}
	for _, file := range s.project.Files {
		if file.Kind == project.Playbook && !s.isSample(file.Path) && !s.isRetired(file.Path) {
			maps.Copy(used, s.project.UsesAll(file))
		}
	}
	return used
}

// asSeen leaves out the folders above the one that the user works in, whatever they are called.
func (s *session) asSeen(path string) string {
	return s.relative(strings.TrimPrefix(path, s.files.Real(s.options.WorkDir)+"/"))
}
