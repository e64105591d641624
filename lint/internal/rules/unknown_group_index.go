package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// groupHabits is how a playbook treats the chance that a group is missing.
type groupHabits struct {
	// careful are the places that allow for it, and bare those that fail.
	careful []source.Pos
	bare    []bareRead
	// mayBeEmpty says that a task asks whether it has hosts, though not whether it exists.
	mayBeEmpty bool
	// demanded says that a task stops the run if it is.
	demanded bool
}

type bareRead struct {
	pos   source.Pos
	step  *Step
	fails *logic.Cond
}

// maxOversights is how many bare reads of a group can be oversights. More show that it is required.
const maxOversights = 3

// checkIndexedGroups reports tasks that fail for want of a group, where there is evidence that it can be missing.
func checkIndexedGroups(p *Pass, misspelt map[source.Pos]bool) {
	groups, habits := habitsOf(p.Timeline)
	for _, group := range groups {
		if h := habits[group]; !h.demanded && (p.Inventory != nil && !createsAnyGroup(p) || h.isOptional(p, group)) {
			reportBareReads(p, group, h, func(read bareRead) bool { return misspelt[read.pos] })
		}
	}
	// A play that only a switch keeps from the inventory's hosts will run on them one day.
	isSwitchedOff := func(play *simulate.Play) bool {
		return p.Inventory != nil && len(play.Steps) == 0 && strings.Contains(play.Pattern, "&") &&
			allOf(entity.PlayGroups(play), func(group string) bool { return len(p.Inventory.Members(group)) > 0 })
	}
	if !anyOf(p.Plays, isSwitchedOff) {
		return
	}
	groups, habits = habitsOf(symbolicWalk(p))
	for _, group := range groups {
		if h := habits[group]; !h.demanded && len(h.careful) > 0 && p.Inventory.Group(group) == nil {
			reportBareReads(p, group, h, func(read bareRead) bool {
				return !anyOf(p.Plays, func(play *simulate.Play) bool { return play.Pos == read.step.Play.Pos && isSwitchedOff(play) })
			})
		}
	}
}

// checkTemplateGroups reports the template files that need a group which the inventory lacks.
func checkTemplateGroups(p *Pass, misspelt map[source.Pos]bool) {
	if p.Inventory == nil || createsAnyGroup(p) {
		return
	}
	for use := range flowOf(p).Uses() {
		if use.Part != simulate.InTemplate || misspelt[use.Step.Pos] {
			continue
		}
		if group := use.MissingGroup(); group != "" && !isCreated(p.Timeline, group) && use.Needed() && logic.Possible(use.When()) {
			reportBareRead(p, group, bareRead{pos: use.Step.Pos, step: use.Step}, nil, doubt.If(simulate.IsOff(use.When()), doubt.MayNotRun))
		}
	}
}

func (h *groupHabits) isOptional(p *Pass, group string) bool {
	// A cluster cannot do without its voters, however carefully some tasks ask for them.
	if len(h.bare) > maxOversights || product.OfVoters(group) != nil {
		return false
	}
	// A small cluster does without such a group, if the bare reads only ask whether a host is in it.
	isOnlyTested := allOf(h.bare, func(read bareRead) bool { return slices.Contains(simulate.Groups(read.step.Guard), group) })
	if isOnlyTested && effect.HasAnyWord(group[strings.LastIndexAny(group, "_-")+1:], "agents workers clients replicas") {
		return true
	}
	// Some projects have their users list every group, if only as an empty one.
	return len(h.careful) >= len(h.bare) || !mayBeDefined(p, group) && (h.mayBeEmpty || len(h.careful) > 0 && len(projectGroups(p.Project)) > 0)
}

// reportBareReads reports the first in each file.
func reportBareReads(p *Pass, group string, h *groupHabits, skip func(bareRead) bool) {
	undefined := len(projectGroups(p.Project)) > 0 && !mayBeDefined(p, group)
	doubtful := len(h.careful) == 0 || len(h.careful) == 1 && (!undefined || p.Standalone)
	type inFile struct {
		path   string
		doubts doubt.Set
	}
	reported := map[inFile]bool{}
	for _, read := range h.bare {
		// Under a switch that is off by default, the group is needed only by those who turn it on.
		optIn := simulate.IsOff(read.fails) && (p.Inventory == nil || len(h.careful) == 0)
		doubts := doubt.If(optIn, doubt.MayNotRun) |
			doubt.If(p.Inventory == nil && doubtful || p.Project.Whole, doubt.UnseenCure)
		if key := (inFile{read.pos.Path, doubts}); !skip(read) && !reported[key] && !reported[inFile{read.pos.Path, doubt.None}] {
			reported[key] = true
			reportBareRead(p, group, read, h.careful, doubts)
		}
	}
}

func reportBareRead(p *Pass, group string, read bareRead, careful []source.Pos, doubts doubt.Set) {
	f := Finding{
		Pos: read.pos, Hosts: read.step.Play.Pattern, Cause: group, Doubts: doubts,
		Message: fmt.Sprintf("this fails where the inventory has no hosts in %q", group),
		Help:    "use `groups['" + group + "'] | default([])`, and test that it has hosts before taking one",
	}
	if len(careful) > 0 {
		nearby := max(0, slices.IndexFunc(careful, func(pos source.Pos) bool { return pos.Path == read.pos.Path }))
		f.Trace = []Note{{careful[nearby], "here the group is treated as optional"}}
	}
	f.Trace = append(f.Trace, at(read.step, "this task takes it for granted"))
	p.Report(f)
}

// habitsOf returns the groups that tasks read, in run order, and how they read them.
func habitsOf(t *simulate.Timeline) (groups []string, habits map[string]*groupHabits) {
	habits = map[string]*groupHabits{}
	for _, step := range slices.Concat(t.Steps, t.Broken) {
		for _, read := range step.Reads {
			if read.Group == "" || effect.Unknown(read.Group) || habits[read.Group] == nil && isCreated(t, read.Group) {
				continue
			}
			if habits[read.Group] == nil {
				groups, habits[read.Group] = append(groups, read.Group), &groupHabits{}
			}
			habits[read.Group].note(step, read)
		}
	}
	return groups, habits
}

func (h *groupHabits) note(step *Step, read simulate.Read) {
	if slices.Contains(h.careful, read.Pos) || anyOf(h.bare, func(b bareRead) bool { return b.pos == read.Pos }) {
		return
	}
	missing := simulate.GroupMissing(read.Group)
	isMember := func(in simulate.InGroup) bool { return in.Group == read.Group }
	if read.Fails == logic.False {
		if step.Aborts != nil && step.Aborts != logic.False && len(h.bare) == 0 && logic.Given(step.Aborts, missing) != logic.False {
			h.demanded = true
		}
		if logic.Possible(assume(read.When, false, isMember), missing) {
			h.careful = append(h.careful, read.Pos)
		}
		return
	}
	// All other groups are taken to have hosts, so that one which is only another's fallback is not needed.
	isOther := func(has simulate.HasHosts) bool { return has.Group != read.Group }
	fails := assume(assume(simulate.NoFailure(read.Fails), false, isMember), true, isOther)
	if !step.IgnoresErrors && logic.Possible(fails) && simulate.Understood(fails) {
		h.bare = append(h.bare, bareRead{read.Pos, step, fails})
		for atom := range step.Guard.Literals() {
			if atom.Origin == (simulate.HasHosts{Group: read.Group}) && logic.Implies(step.Guard, logic.Is(atom)) {
				h.mayBeEmpty = true
			}
		}
	}
}

// assume gives one answer to those questions of a condition that are of some type and fit.
func assume[Question any](c *logic.Cond, answer bool, fits func(Question) bool) *logic.Cond {
	return logic.Answer(c, func(atom *logic.Atom) bool {
		question, ok := atom.Origin.(Question)
		return ok && fits(question)
	}, answer)
}
