package check

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

// outcome is what is kept of the timelines, which are too large to keep.
type outcome struct {
	findings   []rules.Finding
	unresolved []simulate.Unresolved
	walks      []Walk
	reached    map[string]bool
	// passed holds what a playbook names but the given hosts, variables or tags may leave out.
	passed      map[string]bool
	inventories int
	// runs has one entry for each of walks, if the session compares them.
	runs []*state.State
}

func (o *outcome) add(other *outcome) {
	o.findings = append(o.findings, other.findings...)
	o.unresolved = append(o.unresolved, other.unresolved...)
	o.walks = append(o.walks, other.walks...)
	maps.Copy(o.reached, other.reached)
}

// walk simulates one file with each of its inventories and runs the rules. The
// outcome has no walks if the file turned out not to concern the targets.
func (s *session) walk(file project.File, want *targets) (o *outcome) {
	o = &outcome{reached: map[string]bool{}}
	defer s.survive(file.Path)
	for _, sources := range s.inventoriesOf(file) {
		options := s.runOptions(file.Path, sources)
		options.PastSafetyCatches = true
		timeline := s.simulate(file, options)
		mayLeaveOut := options.Inventory != nil || len(options.Extra) > 0 || s.isNarrowed() || len(timeline.Tags)+len(timeline.SkipTags) > 0
		if want.needsContext && mayLeaveOut {
			o.passed = s.project.UsesAll(file)
		}
		maps.Copy(o.reached, timeline.Files)
		if !s.concerns(want, file, timeline) {
			continue
		}
		run := s.facts.StateOf(timeline)
		if s.compare != nil {
			o.runs = append(o.runs, run)
		}
		o.findings = append(o.findings, s.withDoubtOfUse(file, rules.CheckState(run, &s.facts), want)...)
		o.unresolved = append(o.unresolved, timeline.Unresolved...)
		o.walks = append(o.walks, Walk{Path: file.Path, Inventory: sources, Intent: s.intentOf(timeline)})
	}
	return o
}

func (s *session) inventoriesOf(file project.File) [][]string {
	if file.Kind != project.Playbook {
		return [][]string{nil}
	}
	return s.inventoriesFor(file.Path)
}

func (s *session) simulate(file project.File, options simulate.Options) *simulate.Timeline {
	switch {
	case file.IsRole():
		return simulate.Role(s.loader, file.Path, options)
	case file.Kind == project.Tasks:
		return simulate.TaskFile(s.loader, file.Path, file.Role, options)
	}
	return simulate.Playbook(s.loader, file.Path, options)
}

// concerns reports whether a walk met a target. Variables and deleted files
// leave no mark in a timeline, so with those the earlier guess stands.
func (s *session) concerns(want *targets, file project.File, timeline *simulate.Timeline) bool {
	return want.whole || want.wants(s.files.Real(file.Path)) || slices.ContainsFunc(want.files, func(target project.File) bool {
		switch {
		case target.Role != "":
			return timeline.Files[target.Role] || timeline.Files[target.Path]
		case target.VarsDir != "", target.Kind == project.Inventory, target.Kind == project.Asset:
			return true
		}
		return timeline.Files[target.Path]
	})
}

func (s *session) intentOf(timeline *simulate.Timeline) string {
	inferred := s.facts.IntentOf(timeline)
	if inferred.Why == "" {
		return inferred.String()
	}
	return inferred.String() + ", " + inferred.Why
}

func (s *session) checkProject() []rules.Finding {
	defer s.survive(s.project.Root)
	return rules.CheckProject(&s.facts)
}
