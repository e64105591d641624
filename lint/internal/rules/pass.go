package rules

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/policy"
	"github.com/interlock/interlock/lint/internal/results"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
	"github.com/interlock/interlock/lint/internal/state"
)

// Event and Step are what nearly every rule talks about.
type (
	// Event is one effect on the timeline.
	Event = simulate.Event
	// Step is a task or handler on the timeline.
	Step = simulate.Step
)

// Pass is one timeline or inventory, as the rules see it.
type Pass struct {
	// State is nil for an inventory, and for the project as a whole.
	*state.State
	// Inventory is nil for a timeline that had none.
	Inventory *inventory.Inventory
	Project   *Project
	Intent    *intent.Intent

	rule     *Rule
	findings []Finding
	reported map[reportKey]int
	leaders  map[reportKey]int
	shared   map[any]any
}

// CheckTimeline runs the rules on one playbook.
func CheckTimeline(t *simulate.Timeline, project *Project) []Finding {
	return CheckState(project.StateOf(t), project)
}

// CheckState is CheckTimeline for a caller that reads the state too.
func CheckState(s *state.State, project *Project) []Finding {
	t := s.Timeline
	p := &Pass{State: s, Inventory: t.Inventory, Project: project, Intent: project.IntentOf(t)}
	findings := p.run(func(r *Rule) func(*Pass) { return r.Check })
	for i := range findings {
		findings[i].redact(t)
	}
	return findings
}

func (f *Finding) redact(t *simulate.Timeline) {
	f.Message, f.Help, f.Hosts, f.Cause = t.Redact(f.Message), t.Redact(f.Help), t.Redact(f.Hosts), simulate.Unmarked(f.Cause)
	for i := range f.Trace {
		f.Trace[i].Text = t.Redact(f.Trace[i].Text)
	}
	for i := range f.Folded {
		f.Folded[i].redact(t)
	}
}

// CheckInventory runs the rules on one inventory.
func CheckInventory(inv *inventory.Inventory, project *Project) []Finding {
	return (&Pass{Inventory: inv, Project: project}).run(func(r *Rule) func(*Pass) { return r.CheckInventory })
}

// CheckProject runs the rules that span playbooks. Call it once, after every [CheckTimeline].
func CheckProject(project *Project) []Finding {
	return (&Pass{Project: project}).run(func(r *Rule) func(*Pass) { return r.CheckProject })
}

func (p *Pass) run(checkOf func(*Rule) func(*Pass)) []Finding {
	p.reported, p.leaders, p.shared = map[reportKey]int{}, map[reportKey]int{}, map[any]any{}
	for _, rule := range registry {
		if check := checkOf(rule); check != nil {
			p.rule = rule
			check(p)
		}
	}
	return p.findings
}

// shared computes something that several rules need once for a pass.
func shared[T any](p *Pass, key any, compute func(*Pass) T) T {
	value, ok := p.shared[key]
	if !ok {
		value = compute(p)
		p.shared[key] = value
	}
	return value.(T)
}

func flowOf(p *Pass) *results.Flow {
	return shared(p, "results", func(p *Pass) *results.Flow { return results.Of(p.Timeline) })
}

// reportKey finds an earlier finding again: by its place and cause, or by what it shares with others.
type reportKey struct {
	rule   *Rule
	pos    source.Pos
	cause  any
	doubts doubt.Set
}

// Report adds a finding of the running rule. Of several with one place and
// cause the first is kept, unless a later one is surer.
func (p *Pass) Report(f Finding) {
	f.Rule, f.Severity = p.rule.Name, cmp.Or(f.Severity, p.rule.Severity)
	key := reportKey{rule: p.rule, pos: f.Pos, cause: f.Cause}
	if i, seen := p.reported[key]; !seen {
		p.reported[key], p.findings = len(p.findings), append(p.findings, f)
	} else if policy.IsSurer(f.Rule, f.Doubts, p.findings[i].Doubts) {
		for _, other := range p.findings[i].Folded {
			f.fold(other)
		}
		p.findings[i] = f
	}
}

// ReportOnce is Report for places that share a cause, which key stands for. The
// first is the finding, and those that are as sure as it join its trace.
func (p *Pass) ReportOnce(key any, f Finding) {
	group := reportKey{rule: p.rule, cause: key, doubts: f.Doubts}
	if !policy.NeedsStrict(p.rule.Name, f.Doubts) {
		group.doubts = doubt.None
	}
	i, seen := p.leaders[group]
	if !seen || p.findings[i].Pos == f.Pos {
		p.Report(f)
		p.leaders[group] = p.reported[reportKey{rule: p.rule, pos: f.Pos, cause: f.Cause}]
		return
	}
	if leader := &p.findings[i]; !anyOf(leader.Folded, func(other Finding) bool { return other.Pos == f.Pos }) {
		f.Rule, f.Severity = p.rule.Name, cmp.Or(f.Severity, p.rule.Severity)
		leader.fold(f)
	}
}

func (f *Finding) fold(other Finding) {
	f.Trace, f.Folded = append(f.Trace, sameReason(other)), append(f.Folded, other)
}

func sameReason(f Finding) Note { return Note{f.Pos, "for the same reason, " + f.Message} }

// Mention has the trace name a finding of the same cause, unless it does already.
func (f *Finding) Mention(other Finding) {
	if !slices.Contains(f.Trace, sameReason(other)) {
		f.Trace = append(slices.Clip(f.Trace), sameReason(other))
	}
}
