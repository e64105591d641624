package rules

import (
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
)

// checkIgnoredFailures finds a drain or a bootstrap whose failure is thrown away, and a step that counts on it.
func checkIgnoredFailures(p *Pass) {
	for _, e := range p.Of(effect.Drain, effect.Bootstrap) {
		if canStop(e.Step) || isReadBy(p, e.Step, func(reader *Step) bool { return !reader.OnlyPrints() }) {
			continue
		}
		next := first(after(p.Events, e), func(later *Event) bool {
			if e.Kind == effect.Bootstrap {
				return later.Kind == effect.Join && later.Service == e.Service && inOneRun(e, later)
			}
			return isKind(later, effect.Leave, effect.Reboot, effect.Reset) && inOneRun(e, later)
		})
		if next == nil {
			continue
		}
		f := Finding{
			Pos: e.Step.Pos, Hosts: e.Step.Play.Pattern, Cause: "ignored",
			Message: "a failure of this drain is ignored, so the node is taken away with its workloads still on it",
			Trace:   []Note{at(e.Step, "%s, whatever comes of it", e.Effect), at(next.Step, "%s", next.Effect)},
			Help:    "let it fail, after some `retries`; if the node may be dead, skip the drain only then",
			Doubts:  doubt.If(e.Step.Retries || e.Kind == effect.Drain && next.Kind == effect.Reset, doubt.Deliberate),
		}
		if e.Kind == effect.Bootstrap {
			f.Message = "a failure to make the cluster is ignored, so the others go on to join one that is not there"
			f.Help = "let it fail, and skip it on later runs with `creates`"
		}
		p.Report(f)
	}
}

// checkTurnsInLoop finds members that take turns in a loop, where one that fails does not stop the next.
func checkTurnsInLoop(p *Pass) {
	for _, e := range p.Of(effect.Stop, effect.Restart, effect.Reboot) {
		step, via := e.Step, e.Step.Via
		for via != nil && (via.Step == nil || !via.Step.Looped) {
			via = via.Parent
		}
		stopsAll := step.AnyErrorsFatal || step.Play.MaxFailPercentage != ""
		if via == nil || stopsAll || step.Play.Rolls() || !happensNormally(e) {
			continue
		}
		takesTurns := p.OneHost(e.When) && (p.Inventory != nil && !p.OneHost(via.Step.When) || p.Inventory == nil && entity.IsEachInTurn(e.When))
		if takesTurns && p.isOfQuorum(e) {
			p.Report(Finding{
				Pos: via.Pos, Hosts: step.Play.Pattern, Doubts: p.playDoubt(),
				Message: "a member that fails in its turn only drops out, and the loop goes on to take down the next",
				Trace:   []Note{playsOn(step), at(step, "%s", e.Effect)},
				Help:    "add `any_errors_fatal: true` to the play",
			})
		}
	}
}
