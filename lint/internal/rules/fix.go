package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// Fix describes the edit that mends a finding. A rule sets one only where
// exactly one edit suggests itself:
//
//	Fix: Fix{Kind: AddNotify, At: write.Step.Pos, Text: handler.Name}
//
// The rule need not know how the YAML is written. Package fix leaves alone what
// it cannot edit in place, and keeps an edit only if linting the result shows
// that the finding is gone and no other has come.
type Fix struct {
	Kind FixKind
	At   source.Pos
	Text string
	// Before is set for MoveBefore.
	Before source.Pos
	// Harm completes "the edit would ..." for one that is left to the user, and is else "".
	Harm string
}

// harmOfRestart is the Harm of an edit by which the task of an event comes to restart a service.
func harmOfRestart(p *Pass, at *Event, service string) string {
	if p.isOfQuorum(restartBy(at, service)) {
		return "add a restart of a quorum"
	}
	return ""
}

// harmOfCorrection is the Harm of sending a notification to the handlers of another name.
func harmOfCorrection(p *Pass, n *simulate.Notification, name string) string {
	if initials(n.Name) != initials(name) && squeezed(n.Name) != squeezed(name) {
		return "notify a handler that may do something else" // as umount does for mount
	}
	task := &Event{Step: n.Step, When: n.Step.When, On: n.Step.When}
	for _, handler := range n.Step.Play.HandlersFor(name) {
		for _, would := range handler.WouldCause() {
			isAnotherService := func(word string) bool {
				isOfTask := anyOf(n.Step.Events, func(e *Event) bool { return effect.IsNamedAfter(path.Dir(e.Path), word) })
				return !effect.IsNamedAfter(name, word) && !effect.SameService(word, would.Service) && (isOfTask || product.OfService(word) != nil)
			}
			if would.Service != "" && anyOf(strings.Fields(strings.ToLower(n.Name)), isAnotherService) {
				return "notify the handler of another service"
			}
			if harm := harmOfRestart(p, task, would.Service); harm != "" && (would.Kind == effect.Restart || would.Stops()) {
				return harm
			}
		}
	}
	return ""
}

func initials(name string) (letters string) {
	for _, word := range effect.WordsOf(name) {
		letters += word[:1]
	}
	return letters
}

// flushBefore is the edit that has a pending handler's event come before a step. A flush runs all other pending handlers too.
func flushBefore(p *Pass, use *Step, wanted *Event) Fix {
	// The waits that lead up to the step have to see the restarted service.
	wait := portWaitBefore(p, use)
	for ; wait != nil && isWaitFor(wait, wanted) && slices.Equal(wait.Step.Tags(), use.Tags()); wait = portWaitBefore(p, use) {
		use = wait.Step
	}
	fix := Fix{Kind: AddFlush, At: use.Pos}
	if wait != nil && (wait.Product() == nil || isWaitFor(wait, wanted)) {
		fix.Harm = "come after a wait that may be for this service"
	}
	for _, e := range inPlay(p.Of(effect.Reboot, effect.Restart, effect.Stop), use.Play) {
		cause, _ := e.Step.Origin()
		if e.Step.Handler == nil || e.Step.Index < use.Index || cause.Index >= use.Index {
			continue
		}
		isSentAgain := anyOf(e.Step.Triggers, func(n *simulate.Notification) bool { return n.Step.Handler == nil && n.Step.Index >= use.Index })
		switch {
		case e == wanted && !isSentAgain:
		case e.Kind == effect.Reboot:
			fix.Harm = "reboot the host here"
		case p.isOfQuorum(e) && (isSentAgain || e.Service != wanted.Service):
			fix.Harm = "restart the quorum of " + e.Service + " here"
		}
	}
	return fix
}

// portWaitBefore returns the wait for a server that is written straight above a step, or nil.
func portWaitBefore(p *Pass, next *Step) *Event {
	if next.Index == 0 {
		return nil
	}
	step := p.Steps[next.Index-1]
	if step.Pos.Path != next.Pos.Path || step.Play != next.Play || step.Block != next.Block || step.Handler != nil {
		return nil
	}
	return first(step.Events, func(e *Event) bool { return e.Kind == effect.Wait && e.Remote && !e.Gone })
}

func isWaitFor(wait, restart *Event) bool {
	known := restart.Product()
	return known != nil && (wait.Product() == known || slices.Contains(known.Ports, wait.Port))
}

// FixKind is a kind of edit. Each kind's comment names the fields that it reads.
type FixKind uint8

// The kinds of edit. The position of a task or a handler is its Step.Pos.
const (
	NoFix           FixKind = iota
	AddNotify               // the task At also notifies the handler Text
	CorrectNotify           // the name At, a Notification.Pos, becomes Text
	SetRestarted            // the handler At says `state: restarted` for `started`
	AddDaemonReload         // the task At, which starts or restarts a service, gets `daemon_reload: true`
	MoveBefore              // the handler At goes before the handler Before, in the same list
	AddFlush                // `meta: flush_handlers` goes before the task At
	AddBool                 // in the condition At, the variable Text gets `| bool`
)
