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
	required []ScaleUpGroup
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
		s.required = those(s.groups, func(g ScaleUpGroup) bool { return s.abortsWithout(func(name string) bool { return name == g.New }) })
		// Shared plays mention every kind of new host; the path tells which this is for.
		name := filepath.Base(filepath.Dir(p.Path)) + "/" + filepath.Base(p.Path)
		isNamed := func(g ScaleUpGroup) bool { return strings.Contains(name, strings.TrimSuffix(g.Existing, "s")) }
		if named := those(s.groups, isNamed); len(named) > 0 {
			s.groups = named
		}
		worksOnThem := func(play *simulate.Play) bool { return anyOf(simulate.Groups(play.Hosts), s.isFor) }
		s.play = s.symbolic.Plays[max(0, slices.IndexFunc(s.symbolic.Plays, worksOnThem))]
		return s
	})
}

func (s *scaleUp) isFor(group string) bool {
	return anyOf(s.groups, func(g ScaleUpGroup) bool { return g.New == group })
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
	others, every := func(group string) bool { return !isEmpty(group) }, func(string) bool { return true }
	return anyOf(s.symbolic.Steps, func(step *Step) bool {
		return step.Aborts != logic.False && abortsIf(step, others) && !abortsIf(step, every)
	})
}

func (s *scaleUp) names() string {
	return strings.Join(namesOf(s.groups, func(g ScaleUpGroup) string { return g.New }), " or ")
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
		if !isNew {
			joining = joining.Complement()
		}
		return logic.And(c, logic.In(joining))
	}
	return logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
		switch about := atom.Origin.(type) {
		case simulate.HasHosts:
			if p.Project.isNewGroup(about.Group) {
				return logic.Bool(s.isFor(about.Group) || slices.Contains(s.required, p.Project.scaleUpGroup(about.Group)))
			}
		case simulate.InGroup:
			isJoined := anyOf(s.groups, func(g ScaleUpGroup) bool { return g.Existing == about.Group })
			if isNew && isJoined || !isNew && p.Project.isNewGroup(about.Group) {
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
	if isKind(e, effect.Write, effect.Remove) {
		return !effect.IsScratch(e.Path)
	}
	return isKind(e, effect.Stop, effect.Restart, effect.Reboot, effect.Install, effect.Uninstall, effect.Drain)
}
