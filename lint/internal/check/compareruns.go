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
	was.runs, c.earlier[file.Path], c.before = nil, was, append(c.before, was.findings...)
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
		c.removed, c.before = append(c.removed, was.runs...), append(c.before, was.findings...)
	}
	was.runs = nil
	if was.walks != nil {
		c.earlier[file.Path] = was
	}
	return was
}

// pairRenamed compares each run whose playbook is new with the one that is gone and most like it.
func (c *comparer) pairRenamed() {
	slices.SortStableFunc(c.removed, func(a, b *state.State) int { return cmp.Compare(a.Path, b.Path) })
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

func (c *comparer) compareRuns(before, after *state.State) {
	defer c.now.survive(after.Path)
	outcome := c.differences(before, after)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes = append(c.changes, outcome.Changes...)
	maps.Copy(c.origins, outcome.Origins)
	for _, pos := range outcome.Rewritten {
		c.rewritten[pos] = true
	}
	for _, pos := range outcome.Redirected {
		c.redirected[pos] = true
	}
}

// differences compares two runs, unless the new one could not be loaded.
func (c *comparer) differences(before, after *state.State) diff.Outcome {
	// The steps of a file that no longer loads are not gone, and its problem is reported.
	if slices.ContainsFunc(c.newProblems(c.now.files.Problems()), func(p *source.Problem) bool { return reaches(after, p.Pos.Path) }) {
		return diff.Outcome{}
	}
	return diff.Compare(c.old.asRun(before), c.now.asRun(after), c.edits)
}

// reaches reports whether a run reads a file: as tasks, or as the variables of one of its roles.
func reaches(run *state.State, path string) bool {
	folder := filepath.Dir(path)
	isOfRole := slices.Contains([]string{"defaults", "vars"}, filepath.Base(folder))
	return run.Files[path] || isOfRole && run.Files[filepath.Dir(folder)]
}

func (s *session) asRun(run *state.State) diff.Run {
	return diff.Run{State: run, Handlers: s.facts.Handlers, Text: func(path string) string {
		text, _ := s.files.Aside().Text(path) // a folder, or what is not text, has none
		return text
	}}
}
