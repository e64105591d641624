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

func checkNotifications(p *Pass) {
	for _, step := range p.Steps {
		for _, n := range step.Notifies {
			if len(n.Handlers) > 0 || step.Play.Incomplete || effect.Unknown(n.Name) || len(step.Play.HandlersFor(n.Name)) > 0 {
				continue
			}
			names, templated := handlerNames(step.Play)
			suggestion := nearest.Name(n.Name, names)
			// On its own, a role cannot show the handlers of the plays that use it.
			if templated && suggestion == "" || p.Standalone && suggestion == "" {
				continue
			}
			finding := Finding{
				Pos: n.Pos, Hosts: step.Play.Pattern, Cause: n.Name,
				Weak:    templated || n.Templated || p.Standalone && !strings.EqualFold(suggestion, n.Name),
				Message: fmt.Sprintf("no handler of this play answers to %q, so the task fails when it changes something", n.Name),
				Trace:   []Note{{step.Play.Pos, "the play"}, at(step, "notifies %q", n.Name)},
				Help:    "define the handler in this play, or add the role that has it",
			}
			if suggestion != "" {
				finding.Help = fmt.Sprintf("did you mean %q?", suggestion)
			}
			p.Report(finding)
		}
	}
}

// handlerNames returns what can be notified in a play, and whether a name is not fully known.
func handlerNames(play *simulate.Play) (names []string, templated bool) {
	for _, handler := range play.Handlers {
		names = append(append(names, handler.Name), handler.Listen...)
	}
	return names, slices.ContainsFunc(names, effect.Unknown)
}
