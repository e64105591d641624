package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/nearest"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "unknown-handler",
	Summary:  "A notify names no handler of its play.",
	Severity: Error,
	Check:    checkNotifications,
})

// manyMissing is how many unknown names show that a play lacks a whole role, which is one mistake.
const manyMissing = 3

func checkNotifications(p *Pass) {
	for _, play := range p.Plays {
		var findings []Finding
		var missing []string
		var notes []Note
		for _, step := range play.Steps {
			for _, n := range step.Notifies {
				finding, misspelt, unknown := unknownHandler(p, n)
				switch {
				case unknown && misspelt:
					p.Report(finding)
				case unknown && !slices.Contains(missing, n.Name):
					findings, missing = append(findings, finding), append(missing, n.Name)
					notes = append(notes, at(step, "notifies %q", n.Name))
				}
			}
		}
		if len(findings) >= manyMissing {
			whole := findings[0]
			whole.Pos, whole.Cause, whole.Trace = play.Pos, "", notes
			whole.Message = fmt.Sprintf("this play lacks %d handlers that its tasks notify, so they fail when they change something", len(missing))
			findings = []Finding{whole}
		}
		for _, finding := range findings {
			p.Report(finding)
		}
	}
}

func unknownHandler(p *Pass, n *simulate.Notification) (finding Finding, misspelt, unknown bool) {
	play := n.Step.Play
	if len(n.Handlers) > 0 || play.Incomplete || effect.Unknown(n.Name) || len(play.HandlersFor(n.Name)) > 0 {
		return finding, false, false
	}
	names, templated := handlerNames(play)
	suggestion := nearest.Name(n.Name, names)
	finding = Finding{
		Pos: n.Pos, Hosts: play.Pattern, Cause: n.Name,
		Weak:    templated || n.Templated || p.Standalone && !strings.EqualFold(suggestion, n.Name),
		Message: fmt.Sprintf("no handler of this play answers to %q, so the task fails when it changes something", n.Name),
		Trace:   []Note{{play.Pos, "the play"}, at(n.Step, "notifies %q", n.Name)},
		Help:    "define the handler in this play, or add the role that has it",
	}
	if suggestion != "" {
		finding.Help = fmt.Sprintf("did you mean %q?", suggestion)
	}
	// On its own, a role cannot show the handlers of the plays that use it.
	return finding, suggestion != "", suggestion != "" || !templated && !p.Standalone
}

// handlerNames returns what can be notified in a play, and whether a name is not fully known.
func handlerNames(play *simulate.Play) (names []string, templated bool) {
	for _, handler := range play.Handlers {
		names = append(append(names, handler.Name), handler.Listen...)
	}
	return names, slices.ContainsFunc(names, effect.Unknown)
}
