package rules

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/interlock/interlock/lint/internal/effect"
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

// isReadinessWait reports whether an event holds the run until something is ready.
func isReadinessWait(e *Event) bool {
	if e.Step.OnFailure() {
		return false
	}
	switch e.Kind {
	case effect.Wait:
		return !e.Gone
	case effect.Probe, effect.Use, effect.Opaque, effect.Uncordon, effect.Join:
		return e.Step.Retries
	case effect.Attach:
		return e.Awaited
	}
	return e.Kind == effect.Prompt
}

// readinessWaits returns the timeline's waits, in run order.
func readinessWaits(p *Pass) []*Event {
	return shared(p, "readiness waits", func(p *Pass) []*Event {
		return slices.DeleteFunc(slices.Clone(p.Events), func(e *Event) bool { return !isReadinessWait(e) })
	})
}

// playStory begins a trace with the play and the includes that lead to a step,
// since the cure often belongs there.
func playStory(p *Pass, step *Step, format string, args ...any) []Note {
	var notes []Note
	if !p.Standalone {
		note := at(step, format, args...)
		note.Pos = step.Play.Pos
		notes = append(notes, note)
	}
	if cause, notified := origin(step); cause != step {
		notes = append(notes, at(cause, "notifies %q", notified))
	}
	return notes
}

// groupWords returns the words in the names of the groups that an event lands on.
func groupWords(e *Event) []string {
	names := simulate.Groups(e.On)
	if e.Delegate == "" {
		for term := range strings.FieldsFuncSeq(e.Step.Play.Pattern, func(r rune) bool { return r == ':' || r == ',' }) {
			if !strings.HasPrefix(term, "!") {
				names = append(names, term)
			}
		}
	}
	return lowerWords(strings.Join(names, " "))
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
