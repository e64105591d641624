package diff

import (
	"slices"
	"sort"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// moved returns the fewest tasks of the new run without which the rest keep their old order.
func (c *comparison) moved() map[*step]bool {
	if c.movedSteps != nil {
		return c.movedSteps
	}
	c.movedSteps = map[*step]bool{}
	// ends holds the last step of the best run in the old order, for each length.
	var ends []*step
	previous := map[*step]*step{}
	for _, s := range c.now.Steps {
		old := c.now.twin(s)
		if old == nil || s.Handler != nil {
			continue
		}
		at := sort.Search(len(ends), func(i int) bool { return c.now.twin(ends[i]).Index > old.Index })
		if at > 0 {
			previous[s] = ends[at-1]
		}
		if c.movedSteps[s] = true; at == len(ends) {
			ends = append(ends, s)
		}
		ends[at] = s
	}
	if len(ends) > 0 {
		for s := ends[len(ends)-1]; s != nil; s = previous[s] {
			delete(c.movedSteps, s)
		}
	}
	return c.movedSteps
}

// reorderings reports the steps that now come before what they need.
func (c *comparison) reorderings() {
	reported := map[*step]bool{}
	for _, s := range c.now.Steps {
		if !c.moved()[s] {
			continue
		}
		for _, other := range c.now.Steps {
			user, needed := s, other
			if other.Index < s.Index {
				user, needed = other, s
			}
			if other.Handler != nil || c.now.twin(other) == nil || c.now.twin(user).Index <= c.now.twin(needed).Index || reported[needed] {
				continue
			}
			if why := c.unmetNeed(user, needed); why != "" {
				reported[needed] = true
				c.report(Order, user, "%s now comes before %s, which %s", quoted(user), quoted(needed), why)
				c.changes[len(c.changes)-1].Also = append(c.changes[len(c.changes)-1].Also, needed.Pos)
			}
		}
	}
}

// unmetNeed says what a step needs of one that now comes later, unless an earlier one provides it too.
func (c *comparison) unmetNeed(user, needed *step) string {
	if needed.Register != "" && slices.Contains(user.Mentions(), needed.Register) &&
		!slices.ContainsFunc(c.now.Steps[:user.Index+1], func(s *step) bool { return s.Register == needed.Register }) {
		return "registers " + needed.Register
	}
	for _, use := range user.Events {
		for _, provider := range needed.Events {
			why := c.need(use, provider)
			if why == "" || !simulate.Together(use.On, provider.On) {
				continue
			}
			alike := func(e *event) bool { return e.Kind == provider.Kind && e.String() == provider.String() }
			again := func(e *event) bool { return e.Kind == use.Kind && e.String() == use.String() }
			switch {
			case provider.Kind == effect.Write && use.Service != "":
				if c.now.reactionsTo(needed) == nil && firstWith(c.now.Steps[needed.Index:], again) == nil {
					return why
				}
			case use.Kind == effect.Configure && firstWith(c.now.Steps[needed.Index:], again) != nil:
			case firstWith(c.now.Steps[:user.Index], alike) == nil || use.Kind == effect.Wait && firstWith(after(needed), waits) == nil:
				return why
			}
		}
	}
	return ""
}

// need completes "which ..." if one event needs another to have happened.
func (c *comparison) need(use, provider *event) string {
	switch {
	case provider.Kind == effect.Write && provider.Path != "" && (use.From == provider.Path || use.Path == provider.Path && (use.Edit && !provider.Edit || use.Kind == effect.Opaque || use.Kind == effect.Configure)),
		provider.Kind == effect.Write && use.Submits(provider.Path):
		return "writes " + provider.Path
	case provider.Kind == effect.Write && (use.Starts() || use.Kind == effect.Reload) &&
		slices.ContainsFunc(c.now.Readers(provider), func(link entity.Link) bool { return link.Is(use.Service) }):
		return "writes " + provider.Path + " for " + use.Service
	case provider.Kind == effect.Write && provider.Unit != nil && use.Kind == effect.DaemonReload && c.now.reactionsTo(provider.Step) == nil && firstWith(after(provider.Step), ofKind(effect.DaemonReload)) == nil:
		return "writes " + provider.Path
	case provider.Kind == effect.DaemonReload && use.Starts() && near(use.Step, provider.Step) && !has(use.Step, ofKind(effect.DaemonReload)):
		return "reloads systemd"
	case provider.Kind == effect.Install && (use.Starts() && (use.Service == provider.Name || serves(use, provider)) || use.Kind == effect.Opaque && use.Tool == provider.Name):
		return "installs " + provider.Name
	case provider.Starts() && use.Kind != effect.Opaque && mayNeedService(use) && !use.Gone && (serves(provider, use) || use.Kind == effect.Wait && c.wasNext(provider.Step, use.Step)):
		return "starts " + provider.Service
	case waits(provider) && !waits(use) && mayNeedService(use) && !ignoresFailure(use.Step) && (serves(provider, use) || c.wasNext(provider.Step, use.Step)):
		return "waits until it can"
	}
	return ""
}

// wasNext reports whether one step of the new run came right after another in the old one.
func (c *comparison) wasNext(first, second *step) bool {
	return c.now.twin(second).Index == c.now.twin(first).Index+1 && near(first, second)
}
