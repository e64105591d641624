package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// impact is one restart or reload that the edits will cause in one play.
type impact struct {
	reaction
	cause   *step
	hosts   *logic.Cond
	reasons []string
}

// impacts notes what the first run after the merge will restart, because something that feeds it has changed.
func (c *comparison) impacts() {
	var all []*impact
	for _, s := range c.now.Steps {
		reactions := c.now.setOffBy(s)
		if reactions == nil {
			continue
		}
		reasons, hosts := c.whyChanged(s)
		if reasons == nil || c.rendersAlike(s) {
			continue
		}
		if c.editReplacesContainer(s) {
			isLeftAlone := func(r reaction) bool { return r.by.Step == s && definesContainer(r.by) && !c.isReplaced(r.by) }
			reactions = slices.DeleteFunc(reactions, isLeftAlone) // the other items of its loop
		}
		for _, r := range reactions {
			if r.kind != Restart && r.kind != Reload || !c.happensByDefault(s.Play, logic.And(hosts, s.When, r.by.When)) {
				continue
			}
			i := slices.IndexFunc(all, func(m *impact) bool { return m.kind == r.kind && m.name == r.name && m.cause.Play == s.Play })
			if i < 0 {
				i, all = len(all), append(all, &impact{reaction: r, cause: s, hosts: logic.False})
			}
			all[i].hosts = logic.Or(all[i].hosts, simulate.HostsOf(logic.And(hosts, s.When, r.by.When)))
			for _, reason := range reasons {
				all[i].reasons = appendNew(all[i].reasons, reason)
			}
		}
	}
	for _, m := range all {
		subject := m.does(1) + c.where(m)
		c.refreshed = append(c.refreshed, m.name)
		c.changes = append(c.changes, Change{Kind: Impact, Pos: m.cause.Pos, Subject: subject,
			Message: fmt.Sprintf("merging this %s: %s changed", subject, listed(m.reasons))})
	}
}

// setOffBy returns what follows when a task has something new to do. One that defines a container replaces it by itself.
func (s *side) setOffBy(task *step) []reaction {
	switch {
	case task.Handler != nil:
		return nil
	case has(task, definesContainer) && s.twin(task) != nil:
		return slices.Concat(refreshes([]*step{task}, nil), s.reactionsTo(task))
	case has(task, func(e *event) bool { return isCause(e) && !e.IfAbsent }):
		return slices.Concat(s.reactionsTo(task), s.restartsByPackage(task))
	}
	return nil
}

// restartsByPackage returns those of a quorum's members that a package makes by itself, as it gets another version.
func (s *side) restartsByPackage(task *step) (found []reaction) {
	old := s.twin(task)
	if old == nil || !has(task, func(e *event) bool { return e.Pinned }) {
		return nil
	}
	for _, restart := range s.SideRestarts() {
		install := s.Events[restart.Index]
		if restart.Step != task || !install.Pinned || has(old, func(was *event) bool { return was.Name == install.Name }) {
			continue
		}
		if _, votes := s.QuorumAt(restart); votes {
			found = append(found, reaction{kind: Restart, name: restart.Service, by: restart})
		}
	}
	return found
}

func definesContainer(e *event) bool { return e.Kind == effect.Start && e.Converges && !e.Composed }

// isReplaced reports whether an event defines a container otherwise than each item of its task did before.
func (c *comparison) isReplaced(e *event) bool {
	old := c.now.twin(e.Step)
	if old == nil || !definesContainer(e) {
		return false
	}
	isNamesake := func(was *event) bool { return was.Service == e.Service }
	return has(old, isNamesake) && !has(old, func(was *event) bool { return isNamesake(was) && !hasOtherImageOrMounts(e, was) })
}

// editReplacesContainer reports whether a task is written anew, so that it replaces one of its containers.
func (c *comparison) editReplacesContainer(s *step) bool {
	old := c.now.twin(s)
	return old != nil && !c.sameDefinition(old, s) && has(s, c.isReplaced)
}

func hasOtherImageOrMounts(e, was *event) bool {
	isUnknown := func(m effect.Mount) bool { return effect.Unknown(m.Path + m.Inside) }
	isNew := func(m effect.Mount) bool { return !slices.Contains(was.Mounts, m) }
	hasOtherMounts := slices.ContainsFunc(e.Mounts, isNew) && !slices.ContainsFunc(slices.Concat(was.Mounts, e.Mounts), isUnknown)
	return was.Image != e.Image && !effect.Unknown(was.Image+e.Image) || hasOtherMounts
}

// happensByDefault reports whether a condition can hold with no switch turned on. Where no inventory tells, a play is taken to have hosts.
func (c *comparison) happensByDefault(play *simulate.Play, when *logic.Cond) bool {
	if c.now.Inventory == nil {
		when = logic.Given(when, play.Hosts)
	}
	return logic.Possible(simulate.ByDefault(when))
}

func (c *comparison) where(m *impact) string {
	s := m.by.Step
	if c.now.Standalone {
		return ""
	}
	if m.by.Delegate != "" {
		return " on " + m.by.Delegate
	}
	names, together := c.now.HostNames(m.hosts), atOnce(s, m.hosts)
	switch p := paceOf(s); {
	case len(names) == 1:
		return " on " + names[0]
	case len(names) > 1 && p.limit == unknownLimit && (p.kind == Throttle || together >= len(names)):
		return fmt.Sprintf(" on %s (%d hosts, a batch at a time)", s.Play.Pattern, len(names))
	case len(names) > 1 && together >= len(names):
		return fmt.Sprintf(" on %s (%d hosts, all at once)", s.Play.Pattern, len(names))
	case len(names) > 1:
		return fmt.Sprintf(" on %s (%d hosts, %d at a time)", s.Play.Pattern, len(names), together)
	case s.RunOnce:
		return " on one host of " + s.Play.Pattern
	case p.limit == unlimited:
		return " on " + s.Play.Pattern + " (all at once)"
	case p.limit == unknownLimit:
		return " on " + s.Play.Pattern + " (a batch at a time)"
	default:
		return " on " + s.Play.Pattern + " (" + p.setting + " at a time)"
	}
}

// whyChanged names the edited files and variables that feed a step, and the hosts for which they do.
func (c *comparison) whyChanged(s *step) (reasons []string, hosts *logic.Cond) {
	old := c.now.twin(s)
	if old == nil {
		isMoved := has(s, func(e *event) bool {
			return e.Path != "" && slices.ContainsFunc(c.old.Events, func(was *event) bool { return was.Path == e.Path && !c.keeps(was) })
		})
		if isMoved || !has(s, writesOrInstalls) {
			return nil, nil
		}
		return []string{"the task " + quoted(s)}, logic.True
	}
	is, was := s.Inputs(c.edits.MayDiffer), old.Inputs(c.edits.MayDiffer)
	for _, file := range is.Files {
		isEdited := slices.ContainsFunc(c.edits.Files, func(edited string) bool { return edited == file || strings.HasPrefix(edited, file+"/") })
		if isEdited && !c.saysWhatItSaid(s, file, was.Files) {
			reasons = append(reasons, file)
		}
	}
	if reasons != nil {
		return reasons, logic.True
	}
	isRedefined := !c.sameDefinition(old, s) && has(s, writesOrInstalls) && old.Request() != s.Request()
	if c.editReplacesContainer(s) || isRedefined && (is.Files == nil || !c.sameEffects(old, s)) && len(s.Events) >= len(old.Events) {
		return []string{"the task " + quoted(s)}, logic.True
	}
	hosts = logic.False
	for _, name := range slices.Sorted(maps.Keys(is.Variables)) {
		differs := c.differsFor(was.Variables[name], is.Variables[name])
		if c.edits.IsRotated(name) {
			differs = logic.True // a secret's value is never worked out
		}
		if differs != logic.False {
			reasons, hosts = append(reasons, "`"+name+"`"), logic.Or(hosts, differs)
		}
	}
	return reasons, hosts
}

// saysWhatItSaid reports whether a step's file has the text of one of its old files, a template's spelling aside.
func (c *comparison) saysWhatItSaid(s *step, file string, oldFiles []string) bool {
	text := c.now.Text(file)
	if text == "" {
		return false
	}
	spelt := func(text string) string { return text }
	if has(s, func(e *event) bool { return e.Templated }) {
		spelt = simulate.InUsualSpelling
	}
	text = spelt(text)
	return slices.ContainsFunc(oldFiles, func(old string) bool { return spelt(c.old.Text(old)) == text })
}

func (c *comparison) rendersAlike(s *step) bool {
	old := c.now.twin(s)
	if old == nil || !c.sameEffects(old, s) {
		return false
	}
	text := s.Rendered()
	return text != "" && text == old.Rendered()
}

// keeps reports whether an old event is still its step's.
func (c *comparison) keeps(old *event) bool {
	twin := c.old.twin(old.Step)
	return twin != nil && has(twin, func(e *event) bool { return e.Path == old.Path })
}

// differsFor returns the hosts on which a variable has another value.
func (c *comparison) differsFor(was, is []simulate.Value) *logic.Cond {
	differs := logic.False
	for _, value := range is {
		var same []*logic.Cond
		for _, old := range was {
			if old.Text == value.Text {
				same = append(same, old.When)
			}
		}
		if c.now.Inventory == nil || c.old.Inventory == nil {
			if same == nil && was != nil {
				differs = logic.Or(differs, simulate.HostsOf(value.When))
			}
			continue
		}
		// Hosts are numbered anew in each inventory. A new one has nothing to restart.
		var hosts []int
		unchanged, possible := logic.Or(same...).PossibleHosts(), value.When.PossibleHosts()
		for _, host := range c.now.Inventory.Hosts {
			if old := c.old.Inventory.Host(host.Name); was != nil && old != nil && possible.Has(host.Index) && !unchanged.Has(old.Index) {
				hosts = append(hosts, host.Index)
			}
		}
		differs = logic.Or(differs, logic.In(logic.HostsOf(hosts...)))
	}
	return differs
}
