package diff

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// fewestInRewrite is how many tasks with new work make the change to a play a rewrite.
const fewestInRewrite = 3

// doubtRewrites marks the losses in plays that are rewritten. A keyword that is gone is plain to see, and no task stands in for it.
func (c *comparison) doubtRewrites() {
	if len(c.changes) == 0 {
		return
	}
	done := map[string]bool{}
	for _, e := range c.old.Events {
		done[simulate.Unmarked(e.String())] = true
	}
	rewritten := slices.DeleteFunc(slices.Clone(c.now.Plays), func(play *simulate.Play) bool { return !c.isRewritten(play, done) })
	for i, change := range c.changes {
		isKeyword := slices.Contains([]Kind{Serial, Throttle, RunOnce, AnyErrorsFatal}, change.Kind)
		if change.Risky() && !isKeyword && slices.ContainsFunc(rewritten, func(play *simulate.Play) bool {
			return slices.ContainsFunc(play.Steps, func(s *step) bool { return s.Pos == change.Pos || slices.Contains(change.Also, s.Pos) })
		}) {
			c.changes[i].Unsure = inRewrite
		}
	}
}

// isRewritten counts the tasks of a play that do what the old run did not, so that splitting or respelling tasks is no rewrite.
func (c *comparison) isRewritten(play *simulate.Play, done map[string]bool) bool {
	var places []source.Pos
	for _, s := range play.Steps {
		isUnknownWork := c.now.twin(s) == nil && len(s.Events) > 0 && c.now.traitsOf(s).effects == ""
		if isUnknownWork || has(s, func(e *event) bool { return !done[simulate.Unmarked(e.String())] }) {
			places = appendNew(places, s.Pos)
		}
	}
	return len(places) >= fewestInRewrite
}

// fewestInProcedure is how many tasks must go with a step, for it to seem a part of a procedure that is given up.
const fewestInProcedure = 2

// workGoneAround counts the tasks that changed something, among those that went with a step and were written next to it.
func (s *side) workGoneAround(lost *step) (n int) {
	if s.twin(lost) != nil {
		return 0
	}
	isWork := func(e *event) bool { return e.Changes() && !waits(e) }
	for _, direction := range []int{-1, 1} {
		for i := lost.Index + direction; i >= 0 && i < len(s.Steps) && s.twins[i] == nil && near(s.Steps[i], lost); i += direction {
			if has(s.Steps[i], isWork) {
				n++
			}
		}
	}
	return n
}
