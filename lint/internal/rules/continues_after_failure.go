package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "continues-after-failure",
	Summary:  "Hosts that fail a check or a batch drop out, and the upgrade goes on without them.",
	Severity: Warning,
	Check:    checkDroppedHosts,
})

func checkDroppedHosts(p *Pass) {
	disruptions := slices.DeleteFunc(p.Of(effect.Stop, effect.Restart, effect.Reboot, effect.Drain, effect.Migrate, effect.Hold), func(e *Event) bool {
		return !happensNormally(e)
	})
	if len(disruptions) == 0 || p.Standalone {
		return
	}
	for _, play := range p.Plays {
		if len(play.Steps) == 0 || play.MaxFailPercentage != "" || p.OneHost(play.Hosts) || isOneByOne(play) {
			continue
		}
		if own := inPlay(disruptions, play); isRolling(play) && len(own) > 0 {
			checkFailedBatch(p, own[0])
		} else if len(own) == 0 {
			checkFailedGate(p, play, disruptions)
		}
	}
}

// isOneByOne reports whether each batch has one host, whose failure ends the playbook.
func isOneByOne(play *simulate.Play) bool {
	if play.Batches != nil {
		for _, batch := range play.Batches {
			if len(batch) > 1 {
				return false
			}
		}
		return true
	}
	return play.Serial.Unknown || len(play.Serial.Sizes) > 0 && !slices.ContainsFunc(play.Serial.Sizes, func(size string) bool { return size != "1" })
}

func checkFailedBatch(p *Pass, change *Event) {
	step, play := change.Step, change.Step.Play
	if step.AnyErrorsFatal || len(play.Batches) == 1 || p.Intent.At(step).Has(intent.Reset) {
		return
	}
	check := first(after(inPlay(p.Events, play), change), func(e *Event) bool { return checksHealth(e) || e.Kind == effect.Assert })
	if check != nil && (check.Step.AnyErrorsFatal || check.Step.RunOnce) {
		return
	}
	f := Finding{
		Pos: play.Pos, Hosts: play.Pattern, Weak: play.Serial.Variable || check == nil && !p.Intent.At(step).Has(intent.Upgrade),
		Message: "hosts that fail only drop out of their batch, and the roll goes on to break the next ones",
		Trace:   []Note{at(step, "%s", change.String())},
		Help:    "add `max_fail_percentage: 0` or `any_errors_fatal: true` to the play",
	}
	if check != nil {
		f.Trace = append(f.Trace, at(check.Step, "a host that fails here stops the run only if its whole batch does"))
	}
	p.Report(f)
}

// checkFailedGate looks at a play that checks hosts ahead of an upgrade.
func checkFailedGate(p *Pass, play *simulate.Play, disruptions []*Event) {
	i := slices.IndexFunc(play.Steps, isHostGate)
	if i < 0 || len(play.Steps[i].Events) == 0 {
		return
	}
	gate := play.Steps[i]
	later := after(disruptions, gate.Events[0])
	// What makes a missing host dangerous is a change that counts on all of them.
	change := first(later, func(e *Event) bool {
		if known := e.Product(); e.Kind != effect.Migrate && !isRolling(e.Step.Play) && (known == nil || !known.Quorum) {
			return false
		}
		return e.Kind == effect.Migrate || simulate.Together(simulate.HostsOf(play.Hosts), simulate.HostsOf(e.On))
	})
	if change == nil || !p.Intent.Has(intent.Upgrade) && change.Kind != effect.Migrate {
		return
	}
	p.Report(Finding{
		Pos: play.Pos, Hosts: play.Pattern, Weak: play.Pos.Path != p.Path,
		Message: "a host that fails this play's checks only drops out, and the upgrade goes on with the others",
		Trace:   []Note{at(gate, "a host can fail here"), at(change.Step, "%s, on a cluster that is now incomplete", change.String())},
		Help:    "add `any_errors_fatal: true` to the play",
	})
}

// isHostGate reports whether a step is a check that can stop one host alone.
func isHostGate(step *Step) bool {
	if step.Aborts == logic.False || step.AnyErrorsFatal || step.RunOnce || step.OnFailure() {
		return false
	}
	for block := step.Block; block != nil; block = block.Parent {
		if block.HasRescue {
			return false
		}
	}
	return true
}
