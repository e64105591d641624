package rules

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "never-restored",
		Summary:  "A drain, cordon, mask, hold or closed gate is never undone on those hosts.",
		Protects: Services,
		Severity: Error,
		Check:    checkRestored,
	})
}

func checkRestored(p *Pass) {
	for _, f := range takenOut(p) {
		out, undo := f.Since, state.UndoneBy(f.Since.Kind)
		if f.End != nil || isRetired(p, out) {
			continue
		}
		// That the playbook puts other hosts back, or these after a failure, shows that it means to.
		elsewhere := first(after(p.Of(undo), out), func(e *Event) bool { return (f.Subject == "" || e.Service == out.Service) && inOneRun(out, e) })
		goesOn := first(after(p.Of(effect.Restart, effect.Reboot, effect.Install, effect.Start, effect.Migrate), out), func(e *Event) bool {
			// Most masks retire a unit. One that is started afterwards is meant to come back.
			return out.Kind == effect.Mask && e.Starts() && effect.SameService(e.Service, out.Service) && e.Meets(out) ||
				out.Kind != effect.Mask && (logic.Possible(e.When, out.When) || e.Kind == effect.Migrate)
		})
		if elsewhere == nil && goesOn == nil {
			continue
		}
		_, planned := p.isFor(out.Step, intent.Reset)
		finding := Finding{
			Pos: out.Step.Pos, Hosts: out.Step.Play.Pattern, Doubts: f.DoubtsAt(nil) | planned | doubt.If(p.Standalone, doubt.UnknownPlay) |
				doubt.If(out.Kind == effect.Mask && elsewhere == nil && !logic.Implies(out.When, goesOn.When), doubt.Deliberate) |
				doubt.If(out.Kind == effect.Cordon && elsewhere == nil && !goesOn.Step.WrittenWith(out.Step) && !p.Intent.At(out.Step).Has(intent.Upgrade), doubt.Deliberate),
			Message: subjectOf(out) + " is still " + outOfServiceState[out.Kind] + " when the playbook ends",
			Trace:   []Note{at(out.Step, "%s, on %s", out.Effect, out.Step.Play.Pattern)},
			Help:    undo.String() + " it on these hosts once the work is done",
		}
		switch vain := f.First(state.InVain); {
		case vain != nil:
			finding.Message, finding.Trace = finding.Message+": "+strings.Replace(vain.Why, "this ", "a later task ", 1), append(finding.Trace, Note{vain.Step.Pos, vain.Why})
		case elsewhere != nil && elsewhere.Step.OnFailure():
			finding.Trace = append(finding.Trace, at(elsewhere.Step, "undone here, but only after a failure"))
		case f.First(state.Ends) != nil:
			finding.Trace = append(finding.Trace, at(f.First(state.Ends).Step, "undone here, but not in every case"))
		case elsewhere != nil:
			finding.Trace = append(finding.Trace, at(elsewhere.Step, "undone here, but only on %s", elsewhere.Step.Play.Pattern))
		}
		p.Report(finding)
	}
}

// isRetired reports whether what was taken out is removed for good afterwards.
func isRetired(p *Pass, out *Event) bool {
	if out.Kind == effect.Mask || out.Kind == effect.Hold {
		if first(after(p.About(out.Service), out), func(e *Event) bool { return e.Kind == effect.Start && e.Step.Handler == nil && e.Meets(out) }) != nil {
			return false
		}
		return first(p.About(out.Service), func(e *Event) bool {
			return e.Index > out.Index && e.Kind == effect.Remove || e.Kind == effect.Disable && out.Kind == effect.Mask
		}) != nil || first(after(p.Of(effect.Uninstall), out), func(e *Event) bool { return strings.Contains(e.Name, out.Service) }) != nil
	}
	return first(after(p.Of(effect.Leave, effect.Reset), out), func(e *Event) bool {
		return logic.Possible(simulate.WhateverHost(e.When), out.When)
	}) != nil
}
