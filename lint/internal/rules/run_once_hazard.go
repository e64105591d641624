package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "run-once-hazard",
	Summary:  "A change under run_once runs more often, less often or on fewer hosts than meant.",
	Severity: Error,
	Check:    checkRunOnce,
})

const firstHostHelp = "drop `run_once` where the condition picks one host, or replace the condition with `delegate_to`"

func checkRunOnce(p *Pass) {
	for _, step := range p.PassedOver {
		p.Report(Finding{
			Pos: step.RunOncePos, Hosts: step.Play.Pattern, Weak: step.HostCheck.Path != step.RunOncePos.Path,
			Message: "this never runs: `run_once` evaluates the condition on the first host only, for which it is false",
			Trace:   []Note{{step.Play.Pos, "the play runs on " + step.Play.Pattern}, {step.HostCheck, "holds only for other hosts"}},
			Help:    firstHostHelp,
		})
	}
	for _, step := range p.Steps {
		if !step.RunOnce || step.DryRun || step.Changed == logic.False {
			continue
		}
		change := first(step.Events, func(e *Event) bool { return e.Changes() })
		if change == nil || p.OneHost(step.Play.Hosts) {
			continue
		}
		finding := Finding{Pos: step.RunOncePos, Hosts: step.Play.Pattern}
		switch play := step.Play; {
		case dependsOnHost(p, step):
			finding.Message = "`run_once` evaluates this condition on the first host only, so the change is skipped when another host comes first"
			finding.Help = firstHostHelp
			finding.Weak = p.Standalone || step.HostCheck.Path != step.RunOncePos.Path
		case (!play.Lockstep() || repeatsPerBatch(play)) && repeats(step, change):
			finding.Message = "this change runs once for each batch, not once in all"
			if !play.Lockstep() {
				finding.Message = "`run_once` has no effect under strategy " + play.Strategy + ", so every host makes this change"
			}
			finding.Help = "use `when: inventory_hostname == ansible_play_hosts_all[0]`, or move it to a play of its own"
			finding.Weak = play.Serial.Variable
		case change.Delegate == "" && !change.Local && isNeededEverywhere(p, change):
			finding.Message = "only the first host gets this change, although every host runs " + ownersOf(p, change)[0].service
			finding.Help = "drop `run_once`"
		default:
			continue
		}
		finding.Trace = []Note{{step.Play.Pos, "the play runs on " + step.Play.Pattern}, at(step, "%s", change.Effect)}
		p.Report(finding)
	}
}

// dependsOnHost reports whether a step's conditions may not hold for the first
// host of its play. With an inventory that is known, and such a step never runs.
func dependsOnHost(p *Pass, step *Step) bool {
	if step.HostCheck.Path == "" || p.Inventory != nil || !step.Play.Lockstep() {
		return false
	}
	hosts, leading := simulate.HostsOf(step.Guard), ""
	if groups := playGroups(step.Play); len(groups) > 0 {
		leading = groups[0]
	}
	// A play takes its hosts in the order of its pattern.
	ofLeading := func(group string) bool { return group == leading || effect.Unknown(group) }
	if !slices.ContainsFunc(simulate.Groups(hosts), func(group string) bool { return !ofLeading(group) }) && !sparesOneHost(hosts) {
		return false
	}
	// Where a whole role is given to one host, that is taken to be the first.
	if step.HostCheck.Path != step.RunOncePos.Path && p.OneHost(hosts) {
		return false
	}
	return !logic.Implies(step.Play.Hosts, hosts) && !(p.OneHost(hosts) && logic.Implies(step.Play.Hosts, anyPosition(hosts)))
}

// anyPosition drops from a condition which of its hosts it picks.
func anyPosition(c *logic.Cond) *logic.Cond {
	return logic.Project(c, func(atom *logic.Atom) bool { return !singlesOut(atom) })
}

func repeatsPerBatch(play *simulate.Play) bool {
	return len(play.Batches) > 1 || play.Batches == nil && len(play.Serial.Sizes) > 0
}

// repeats reports whether a change does its work again each time, whatever the batch.
func repeats(step *Step, change *Event) bool {
	return step.Changed == logic.True && step.SameForAllHosts && !change.IfAbsent && !change.Guarded && len(simulate.FieldsIn(step.Guard)) == 0 &&
		simulate.HostsOf(step.Guard) == logic.True && step.Handler == nil &&
		(change.Kind == effect.Opaque || change.ChangesData() || change.Kind == effect.Bootstrap || change.Kind == effect.Backup || change.Kind == effect.Use)
}

// isNeededEverywhere recognises the configuration of a service that all hosts of the play run.
func isNeededEverywhere(p *Pass, change *Event) bool {
	if change.Kind != effect.Write {
		return false
	}
	owners := ownersOf(p, change)
	return len(owners) > 0 && owners[0].firm && first(p.About(owners[0].service), func(e *Event) bool {
		return e.Kind == effect.Start && !e.Step.RunOnce && e.Step.Play == change.Step.Play && !p.OneHost(e.On)
	}) != nil && first(p.Of(effect.Write), func(e *Event) bool { return e.Path == change.Path && !e.Step.RunOnce }) == nil
}
