package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// scaleUp is what the scale-up rules know about a playbook that adds hosts.
type scaleUp struct {
	// symbolic is the playbook walked with no inventory, where groups keep their names.
	symbolic *simulate.Timeline
	// groups are those of new hosts that it is for; one with hosts is enough.
	groups []ScaleUpGroup
	// required are other groups of new hosts, which it refuses to run without.
	required []string
	// play is the first that works on them.
	play *simulate.Play
}

// scaleUpOf returns nil for any other playbook.
func scaleUpOf(p *Pass) *scaleUp {
	return shared(p, "scale-up", func(p *Pass) *scaleUp {
		if p.Standalone || len(p.Plays) == 0 || !p.Intent.Has(intent.ScaleUp) {
			return nil
		}
		s := &scaleUp{symbolic: symbolicWalk(p)}
		for _, play := range s.symbolic.Plays {
			for _, name := range simulate.Groups(play.Hosts) {
				if group := p.Project.scaleUpGroup(name); group.New != "" && s.symbolic.Created[name] == nil && !slices.Contains(s.groups, group) {
					s.groups = append(s.groups, group)
				}
			}
		}
		// Shared plays mention every kind of new host; the path tells which this is for.
		all := s.groups
		name := filepath.Base(filepath.Dir(p.Path)) + "/" + filepath.Base(p.Path)
		if named := slices.DeleteFunc(slices.Clone(s.groups), func(g ScaleUpGroup) bool {
			return !strings.Contains(name, strings.TrimSuffix(g.Existing, "s"))
		}); len(named) > 0 {
			s.groups = named
		}
		for _, group := range all {
			if s.abortsWithout(func(name string) bool { return name == group.New }) {
				s.required = append(s.required, group.New)
			}
		}
		s.play = s.symbolic.Plays[0]
		for _, play := range s.symbolic.Plays {
			if slices.ContainsFunc(simulate.Groups(play.Hosts), s.isFor) {
				s.play = play
				break
			}
		}
		return s
	})
}

func (s *scaleUp) isFor(group string) bool {
	return slices.ContainsFunc(s.groups, func(g ScaleUpGroup) bool { return g.New == group })
}

// abortsWithout reports whether the playbook stops when some groups are empty or missing.
func (s *scaleUp) abortsWithout(isEmpty func(group string) bool) bool {
	abortsIf := func(step *Step, populated func(string) bool) bool {
		return logic.True == logic.Substitute(simulate.WhateverHost(step.Aborts), func(atom *logic.Atom) *logic.Cond {
			switch about := atom.Origin.(type) {
			case simulate.HasHosts:
				return logic.Bool(populated(about.Group))
			case simulate.GroupExists:
				return logic.Bool(populated(about.Group))
			}
			return nil
		})
	}
	return slices.ContainsFunc(s.symbolic.Steps, func(step *Step) bool {
		return step.Aborts != logic.False && abortsIf(step, func(group string) bool { return !isEmpty(group) }) && !abortsIf(step, func(string) bool { return true })
	})
}

func (s *scaleUp) names() string {
	var names []string
	for _, group := range s.groups {
		names = append(names, group.New)
	}
	return strings.Join(names, " or ")
}

// entry is the line of the playbook itself that leads to a play.
func entry(play *simulate.Play) source.Pos {
	if len(play.Imports) > 0 {
		return play.Imports[0]
	}
	return play.Pos
}

// onHosts is a condition for the new hosts, or for those already in the
// cluster, in a run in which there are new ones.
func (s *scaleUp) onHosts(p *Pass, c *logic.Cond, isNew bool) *logic.Cond {
	if p.Inventory != nil {
		var joining logic.HostSet
		for _, group := range p.Inventory.GroupNames() {
			if p.Project.isNewGroup(group) {
				joining = joining.Union(p.Inventory.MemberSet(group))
			}
		}
		if isNew {
			return logic.And(c, logic.In(joining))
		}
		return logic.And(c, logic.In(joining.Complement()))
	}
	return logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
		switch about := atom.Origin.(type) {
		case simulate.HasHosts:
			if p.Project.isNewGroup(about.Group) {
				return logic.Bool(s.isFor(about.Group) || slices.Contains(s.required, about.Group))
			}
		case simulate.InGroup:
			if p.Project.isNewGroup(about.Group) && !isNew {
				return logic.False
			}
			if isNew && slices.ContainsFunc(s.groups, func(g ScaleUpGroup) bool { return g.Existing == about.Group }) {
				return logic.False
			}
		}
		return nil
	})
}

// altersHost reports whether an event is known to change the host that runs it.
func altersHost(e *Event) bool {
	if e.Local || e.Delegate != "" || e.IfAbsent || e.Step.DryRun || e.Step.Changed == logic.False {
		return false
	}
	switch e.Kind {
	case effect.Write, effect.Remove:
		return !effect.IsScratch(e.Path)
	case effect.Stop, effect.Restart, effect.Reboot, effect.Install, effect.Uninstall, effect.Drain:
		return true
	}
	return false
}
