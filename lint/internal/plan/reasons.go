package plan

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/display"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// reasons say why a step runs, and at what pace.
type reasons struct {
	// When holds its conditions as they are written, those of the blocks and includes around it first.
	When       []string   `json:"when"`
	Throttle   string     `json:"throttle"`
	NotifiedBy []notifier `json:"notified_by"`
}

type notifier struct {
	Task string `json:"task"`
	Path string `json:"path"`
	Line int    `json:"line"`
}

// reasonsFor leaves out the conditions of the includes around a step where those stand right above it.
func (p Plan) reasonsFor(step *simulate.Step, showsIncludes bool) reasons {
	r := reasons{When: []string{}, Throttle: p.Redact(step.Throttle), NotifiedBy: []notifier{}}
	conditions := step.Conditions()
	for via := step.Via; via != nil; via = via.Parent {
		if via.Choice != "" {
			conditions = append([]string{via.Choice}, conditions...)
		}
		if via.Step != nil && !showsIncludes {
			conditions = append(via.Step.Conditions(), conditions...)
		}
	}
	if step.NoLog && conditions != nil {
		conditions = []string{"(hidden by no_log)"}
	}
	for _, text := range conditions {
		if text = p.Redact(text); !slices.Contains(r.When, text) {
			r.When = append(r.When, text)
		}
	}
	for _, trigger := range step.Triggers {
		by := notifier{trigger.Step.Name, p.Style.Path(trigger.Step.Pos.Path), trigger.Step.Pos.Line}
		if !slices.Contains(r.NotifiedBy, by) {
			r.NotifiedBy = append(r.NotifiedBy, by)
		}
	}
	return r
}

func (r reasons) lines() (lines []string) {
	var tasks, conditions []string
	for _, by := range r.NotifiedBy {
		tasks = append(tasks, `"`+by.Task+`"`)
	}
	for _, text := range r.When {
		if len(r.When) > 1 && strings.Contains(text, " or ") {
			text = "(" + text + ")"
		}
		conditions = append(conditions, text)
	}
	if tasks != nil {
		lines = append(lines, "notified by "+display.Some(tasks, 5))
	}
	if conditions != nil {
		lines = append(lines, "when "+strings.Join(conditions, " and "))
	}
	if r.Throttle != "" {
		lines = append(lines, "throttle "+r.Throttle)
	}
	return lines
}

// isConditional reports whether a host that gets to a step may skip it. An earlier check that may stop the host does not count.
func (p Plan) isConditional(run simulate.Run) bool {
	step := run.Step
	switch {
	case run.Certain:
		return false
	case step.Handler != nil || step.OnFailure():
		return true
	case p.Inventory == nil:
		return !logic.Implies(step.Play.Hosts, step.Guard)
	}
	possible, certain := step.When.PossibleHosts(), step.Guard.CertainHosts()
	return slices.ContainsFunc(run.Hosts, func(name string) bool {
		host := p.Inventory.Host(name)
		return host == nil || possible.Has(host.Index) && !certain.Has(host.Index)
	})
}
