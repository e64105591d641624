package rules

import (
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "repeated-delegation",
	Summary:  "Every host delegates the same change to the same target.",
	Severity: Warning,
	Check:    checkDelegations,
})

func checkDelegations(p *Pass) {
	for _, e := range p.Of(effect.Restart, effect.Reboot, effect.Drain, effect.Migrate, effect.Restore, effect.Wipe, effect.Bootstrap, effect.Join, effect.Leave, effect.Stop) {
		step := e.Step
		if e.Delegate == "" || step.RunOnce || !step.SameForAllHosts || e.IfAbsent || e.Guarded || p.OneHost(e.When) || step.Play.Serial.Sizes != nil && step.Handler != nil {
			continue
		}
		p.Report(Finding{
			Pos: step.Pos, Hosts: step.Play.Pattern,
			// Stopping twice does no harm, and a result may have told the hosts apart.
			Weak:    p.Standalone || e.Kind == effect.Stop || e.Kind != effect.Migrate && len(simulate.FieldsIn(step.Guard)) > 0,
			Message: "every host of the play asks for the same " + e.Kind.String() + " on the same target",
			Trace:   []Note{{step.Play.Pos, "the play runs on " + step.Play.Pattern}, at(step, "%s, on %s, once for each of them", e.Effect, e.Delegate)},
			Help:    "add `run_once: true`",
		})
	}
}
