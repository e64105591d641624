package diff

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/source"
)

// fewestInRewrite is how many tasks that are new or do something else make a change a rewrite.
const fewestInRewrite = 3

// doubtRewrites marks the losses of a run that is rewritten. A keyword that is gone is plain to see, and no task stands in for it.
func (c *comparison) doubtRewrites() {
	if len(c.changes) == 0 || !c.isRewritten() {
		return
	}
	for i, change := range c.changes {
		c.changes[i].Unsure = change.Loses() && !slices.Contains([]Kind{Serial, Throttle, RunOnce, AnyErrorsFatal}, change.Kind)
	}
}

func (c *comparison) isRewritten() bool {
	var places []source.Pos
	for _, s := range c.now.Steps {
		old := c.now.twin(s)
		if len(s.Events) > 0 && (old == nil || !c.sameDefinition(old, s) && !c.isOnlyRespelt(old, s)) {
			if places = appendNew(places, s.Pos); len(places) == fewestInRewrite {
				return true
			}
		}
	}
	return false
}

func (c *comparison) isOnlyRespelt(old, now *step) bool {
	return c.now.traitsOf(now).effects != "" && c.sameEffects(old, now)
}
