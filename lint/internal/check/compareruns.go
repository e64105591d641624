package check

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/lint/internal/diff"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/source"
	"github.com/interlock/interlock/lint/internal/state"
)

// walkBoth walks a file in each version, and compares the runs while they are at hand.
func (c *comparer) walkBoth(file project.File, want *targets) *outcome {
	is := c.now.walk(file, want)
	c.compareForAnyHosts(file, want, is)
	runs := is.runs
	is.runs = nil
	if runs == nil {
		return is
	}
	if !c.old.files.Exists(file.Path) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.added = append(c.added, runs...)
		return is
	}
	was := c.old.walk(file, &targets{whole: true, needsContext: true})
	for i, run := range runs {
		j := slices.IndexFunc(was.walks, func(walk Walk) bool { return slices.Equal(walk.Inventory, is.walks[i].Inventory) })
		if len(was.runs) > 0 {
			c.compareRuns(was.runs[max(j, 0)], run)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	was.runs, c.earlier[file.Path], c.before[file.Path] = nil, was, append(c.before[file.Path], was.findings...)
	return is
}

// walkOld walks a file of the old version, unless that has been done.
func (c *comparer) walkOld(file project.File, want *targets) *outcome {
	c.mu.Lock()
	was := c.earlier[file.Path]
	c.mu.Unlock()
	if was != nil {
		return was
	}
	was = c.old.walk(file, want)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.now.files.Exists(file.Path) {
		c.removed, c.before[file.Path] = append(c.removed, was.runs...), append(c.before[file.Path], was.findings...)
	}
	was.runs = nil
	if was.walks != nil {
		c.earlier[file.Path] = was
	}
	return was
}

// pairRenamed compares each run whose playbook is new with the one that is gone and most like it.
func (c *comparer) pairRenamed() {
	byPath := func(a, b *state.State) int { return cmp.Compare(a.Path, b.Path) }
	slices.SortStableFunc(c.removed, byPath)
	slices.SortStableFunc(c.added, byPath)
	for _, run := range c.added {
		var best *state.State
		most := 0.5
		for _, old := range c.removed {
			if likeness := diff.Likeness(old.Timeline, run.Timeline); likeness > most {
				best, most = old, likeness
			}
		}
		if best != nil {
			c.compareRuns(best, run)
		}
	}
}

// comparison is what is kept of a pair of runs until all walks have ended.
type comparison struct {
	diff.Outcome
	path string
	// reached are the files and roles of the new run.
	reached map[string]bool
}

func (c *comparer) compareRuns(before, after *state.State) {
	defer c.now.survive(after.Path)
	c.keep(after, diff.Compare(c.old.asRun(before), c.now.asRun(after), c.edits))
}

func (c *comparer) keep(run *state.State, outcome diff.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.comparisons = append(c.comparisons, comparison{outcome, run.Path, run.Files})
}

// gather joins the comparisons. Walks run side by side, and each may meet a problem of
// either version, so only now is it known which are new. Sorting undoes their race too.
func (c *comparer) gather() {
	problems := c.newProblems(c.now.files.Problems())
	slices.SortStableFunc(c.comparisons, func(a, b comparison) int { return cmp.Compare(a.path, b.path) })
	for _, pair := range c.comparisons {
		// The steps of a file that no longer loads are not gone, and its problem is reported.
		if slices.ContainsFunc(problems, pair.meets) {
			continue
		}
		c.changes = append(c.changes, pair.Changes...)
		maps.Copy(c.origins, pair.Origins)
		for _, pos := range pair.Rewritten {
			c.rewritten[pos] = true
		}
		for _, pos := range pair.Redirected {
			c.redirected[pos] = true
		}
	}
}

// meets reports whether the new run reads a faulty file: as tasks, or as the variables of one of its roles.
func (c comparison) meets(problem *source.Problem) bool {
	folder := filepath.Dir(problem.Pos.Path)
	isOfRole := slices.Contains([]string{"defaults", "vars"}, filepath.Base(folder))
	return c.reached[problem.Pos.Path] || isOfRole && c.reached[filepath.Dir(folder)]
}

func (s *session) asRun(run *state.State) diff.Run {
	return diff.Run{State: run, Handlers: s.facts.Handlers, Text: func(path string) string {
		text, _ := s.files.Aside().Text(path) // a folder, or what is not text, has none
		return text
	}}
}
