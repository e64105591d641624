package check

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/diff"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
	"github.com/interlock/interlock/lint/internal/state"
)

// leftOut returns the edited parts of a playbook to which no host of its runs gets: plays by their place, and files and roles with no line.
func leftOut(want *targets, walked *outcome) (parts []source.Pos) {
	runs := walked.runs
	for _, target := range want.files {
		isNamed := walked.passed[target.Path] || target.Kind == project.Tasks && walked.passed[target.Role]
		if isNamed && (runs == nil || target.Kind == project.Tasks && !walked.reached[target.Path]) {
			parts = append(parts, source.Pos{Path: target.Path})
		}
		if target.Kind == project.Asset && walked.passed[target.Role] && !runsByDefault(runs, target.Role) {
			parts = append(parts, source.Pos{Path: target.Role})
		}
	}
	hasHosts := map[source.Pos]bool{}
	for _, run := range runs {
		for _, play := range run.Plays {
			hasHosts[play.Pos] = hasHosts[play.Pos] || run.Inventory == nil || len(play.Steps) > 0
		}
	}
	for pos, has := range hasHosts {
		if !has && want.paths[pos.Path] {
			parts = append(parts, pos)
		}
	}
	return parts
}

// runsByDefault reports whether some host gets to a role with no switch turned on, or a run is for any hosts already.
func runsByDefault(runs []*state.State, role string) bool {
	return slices.ContainsFunc(runs, func(run *state.State) bool {
		return run.Inventory == nil || slices.ContainsFunc(run.Steps, func(step *simulate.Step) bool {
			return step.Role != nil && step.Role.Dir == role && !simulate.IsOff(step.When)
		})
	})
}

// compareForAnyHosts compares the parts of a playbook that the project's own inventory, which may be a sample, leaves out.
// It keeps their changes, and adds to an outcome the findings that are wrong on any host.
func (c *comparer) compareForAnyHosts(file project.File, want *targets, walked *outcome) {
	parts := leftOut(want, walked)
	if parts == nil || file.Kind != project.Playbook || c.now.options.Inventory != nil || c.now.isNarrowed() || !c.old.files.Exists(file.Path) {
		return
	}
	defer c.now.survive(file.Path)
	run := func(s *session) (*state.State, []rules.Finding) {
		options := s.runOptions(file.Path, nil)
		options.PastSafetyCatches = true
		run := s.facts.StateOf(s.simulate(file, options))
		findings := slices.DeleteFunc(rules.CheckState(run, &s.facts), func(f rules.Finding) bool { return !isWrongAsWritten(&f) })
		return run, s.withDoubtOfUse(file, findings, want)
	}
	before, was := run(c.old)
	after, is := run(c.now)
	walked.findings = append(walked.findings, is...)
	walked.walks = append(walked.walks, Walk{Path: file.Path, Intent: c.now.intentOf(after.Timeline)})
	for _, play := range after.Plays {
		if slices.Contains(parts, play.Pos) {
			for _, step := range play.Steps {
				parts = append(parts, step.Pos)
			}
		}
	}
	isLeftOut := func(pos source.Pos) bool {
		return slices.Contains(parts, pos) || slices.ContainsFunc(parts, func(part source.Pos) bool { return part.Line == 0 && project.Within(pos.Path, part.Path) })
	}
	outcome := diff.Compare(c.old.asRun(before), c.now.asRun(after), c.edits)
	changes := slices.DeleteFunc(outcome.Changes, func(change diff.Change) bool {
		return !isLeftOut(change.Pos) && !slices.ContainsFunc(change.Also, isLeftOut)
	})
	c.keep(after, diff.Outcome{Changes: changes, Origins: outcome.Origins})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.before[file.Path] = append(c.before[file.Path], was...)
}
