package rules

import (
	"fmt"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
)

// at is a note about a step.
func at(step *Step, format string, args ...any) Note {
	return Note{Pos: step.Pos, Text: fmt.Sprintf(format, args...)}
}

// atAny is a note about an event, or none if that is nil.
func atAny(e *Event, text string) []Note {
	if e == nil {
		return nil
	}
	return []Note{{e.Step.Pos, text}}
}

func playsOn(step *Step) Note { return Note{step.Play.Pos, "the play runs on " + step.Play.Pattern} }

// notifierOf names the task that sets a handler off, and is empty for any other step.
func notifierOf(step *Step) []Note {
	if cause, notified := step.Origin(); cause != step {
		return []Note{at(cause, "notifies %q", notified)}
	}
	return nil
}

// playStory begins a trace with the play and the task that lead to a step, since the cure often belongs there.
func playStory(p *Pass, step *Step, aboutPlay string) []Note {
	if p.Standalone {
		return notifierOf(step)
	}
	return append([]Note{{step.Play.Pos, aboutPlay}}, notifierOf(step)...)
}

// startedAgain tells who is behind a start: for a handler, the task that notified it.
func startedAgain(start *Event) Note {
	switch cause, notified := start.Step.Origin(); {
	case notified != "":
		return at(cause, "notifies %q, which starts it again", notified)
	case start.Kind == effect.Reboot:
		return at(start.Step, "the reboot starts it again")
	case start.Kind == effect.Install:
		return at(start.Step, "the package starts it, unless `policy_rc_d: 101` is given")
	}
	return at(start.Step, "started again here")
}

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

// listed joins words as a sentence does.
func listed(words []string) string {
	if len(words) <= 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
