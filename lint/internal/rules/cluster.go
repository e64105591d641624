package rules

import (
	"path"
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// inPlay returns the part of a list in run order that belongs to one play.
func inPlay(events []*Event, play *simulate.Play) []*Event {
	from := func(index int) int {
		return sort.Search(len(events), func(i int) bool { return events[i].Step.Play.Index >= index })
	}
	return events[from(play.Index):from(play.Index+1)]
}

// isRolling reports whether a play takes its hosts in batches, as far as is known.
func isRolling(play *simulate.Play) bool {
	return len(play.Serial.Sizes) > 0 || play.Serial.Unknown
}

// inOneRun reports whether two events can both happen, on whatever hosts.
func inOneRun(a, b *Event) bool {
	return logic.Possible(simulate.WhateverHost(a.When), simulate.WhateverHost(b.When))
}

// happensNormally reports whether an event changes a cluster's host in a run with no failure.
func happensNormally(e *Event) bool { return !e.Local && !e.Step.OnFailure() && !e.Step.DryRun }

// playStory begins a trace with the play and the includes that lead to a step,
// since the cure often belongs there.
func playStory(p *Pass, step *Step, aboutPlay string) []Note {
	var notes []Note
	if !p.Standalone {
		notes = append(notes, Note{step.Play.Pos, aboutPlay})
	}
	if cause, notified := origin(step); cause != step {
		notes = append(notes, at(cause, "notifies %q", notified))
	}
	return notes
}

// playGroups returns the names that a play's pattern adds hosts from, in order.
func playGroups(play *simulate.Play) (names []string) {
	terms, _ := inventory.ParsePattern(play.Pattern)
	for _, term := range terms {
		if term.Op != inventory.Exclude && term.Op != inventory.Intersect {
			names = append(names, term.Name)
		}
	}
	return names
}

// groupsOf returns the names of the groups that an event lands on.
func groupsOf(e *Event) []string {
	if e.Delegate != "" {
		return simulate.Groups(e.On)
	}
	return append(simulate.Groups(e.On), playGroups(e.Step.Play)...)
}

// allOf reports whether there are names, and all of them fit.
func allOf(names []string, fits func(string) bool) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !fits(name) })
}

// isOnNewHosts reports whether an event lands only on hosts that have yet to join.
func isOnNewHosts(p *Pass, e *Event) bool {
	return e.Delegate == "" && allOf(playGroups(e.Step.Play), p.Project.isNewGroup)
}

// isOptIn reports whether a step runs only for users who switch it on.
func isOptIn(step *Step) bool { return simulate.ByDefault(step.Guard) == logic.False }

// serviceOf names an event's service for a message.
func serviceOf(e *Event) string {
	switch known := e.Product(); {
	case e.Service == "":
		return "the host"
	case !effect.Unknown(e.Service):
		return e.Service
	case known != nil:
		return known.Name
	}
	return "the service"
}

func lowerWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

// anyWordOf reports whether one of the space-separated wanted words is among words.
func anyWordOf(words []string, wanted string) bool {
	for word := range strings.FieldsSeq(wanted) {
		if slices.Contains(words, word) {
			return true
		}
	}
	return false
}

// isGuessedHandler reports whether a step runs only if a notification whose name is not known means it.
func isGuessedHandler(step *Step) bool {
	return len(step.Triggers) > 0 && !slices.ContainsFunc(step.Triggers, func(n *simulate.Notification) bool { return len(n.Handlers) > 0 })
}

// isSingleMachine reports whether a play says that it is for one host: by a
// blank to fill in, by a host's address, or by its playbook's name.
func isSingleMachine(p *Pass, play *simulate.Play) bool {
	isAddress := strings.Contains(play.Pattern, ".") && !strings.ContainsAny(play.Pattern, "*?,:~[{ ")
	return isAddress && p.Inventory == nil || strings.HasPrefix(play.Pattern, "<") ||
		!p.Standalone && anyWordOf(lowerWords(path.Base(p.Path)), "single standalone aio allinone")
}

// isLooseFile reports whether the timeline is that of a task file which nothing includes.
func isLooseFile(p *Pass) bool {
	return p.Standalone && path.Ext(p.Path) != "" && !slices.Contains(p.Project.Roles, p.Path)
}

// isErrand reports whether an event is a side trip to the machine that runs
// Ansible, as against the work of a play that manages that machine.
func isErrand(p *Pass, e *Event) bool {
	return e.Local && (e.Delegate != "" || remotePlays(p)[e.Step.Play])
}

// remotePlays are those with some event on another machine.
func remotePlays(p *Pass) map[*simulate.Play]bool {
	return shared(p, "remote plays", func(p *Pass) map[*simulate.Play]bool {
		remote := map[*simulate.Play]bool{}
		for _, e := range p.Events {
			if !e.Local {
				remote[e.Step.Play] = true
			}
		}
		return remote
	})
}
