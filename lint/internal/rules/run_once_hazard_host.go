package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// firstHostRisk is how likely a step's conditions are to fail for the first host of its play.
type firstHostRisk uint8

const (
	noRisk firstHostRisk = iota
	// unlessLimited: they hold for it, unless --limit leaves the leading group out.
	unlessLimited
	byInventoryOrder
)

// checkFirstHostConditions reports run_once with a condition on the host, once for each file.
func checkFirstHostConditions(p *Pass) {
	// surely maps a task to the first play that is sure to run it.
	surely := map[source.Pos]int{}
	for _, step := range slices.Backward(p.Steps) {
		if step.RunOnce && riskOf(p, step) != byInventoryOrder {
			surely[step.Pos] = step.Play.Index
		}
	}
	report := func(step *Step, doubts doubt.Set, message string) {
		// A condition from another file was written for a whole role, and is seldom about this task.
		isInherited := step.HostCheck.Path != step.RunOncePos.Path
		// A later play may be too late, unless the condition is what shares a role out among plays.
		play, isSure := surely[step.Pos]
		isDoneElsewhere := isSure && (play < step.Play.Index || isInherited)
		doubts |= doubt.If(isInherited, doubt.MayNotMatter) | doubt.If(isDoneElsewhere, doubt.PartialCure)
		cause := step.Pos.Path
		if doubts != doubt.None && step.Role != nil {
			cause = step.Role.Dir
		}
		p.ReportOnce(cause, Finding{
			Pos: step.RunOncePos, Hosts: step.Play.Pattern, Doubts: doubts, Message: message,
			Trace: []Note{playsOn(step), {step.HostCheck, "holds for only some of its hosts"}},
			Help:  "drop `run_once` where the condition picks one host, or replace the condition with `delegate_to`",
		})
	}
	for _, step := range p.PassedOver {
		report(step, doubt.None, "this never runs: `run_once` evaluates the condition on the first host only, for which it is false")
	}
	for _, step := range p.Steps {
		if risk := riskOf(p, step); risk != noRisk && changeRunOnce(p, step) != nil {
			holdsToday := risk == unlessLimited || comesFirstInProject(p, step)
			report(step, doubt.If(holdsToday, doubt.MayNotRun)|p.playDoubt(),
				"`run_once` evaluates this condition on the first host only, so the change is skipped when another host comes first")
		}
	}
}

// comesFirstInProject reports whether the project's inventories all put a host of the wanted group first in the play.
func comesFirstInProject(p *Pass, step *Step) (holds bool) {
	groups, wanted := entity.PlayGroups(step.Play), simulate.Groups(step.Guard)
	for _, inv := range p.Project.Inventories {
		if len(groups) == 0 || len(inv.Members(groups[0])) == 0 {
			continue
		}
		leader := inv.Members(groups[0])[0]
		if holds = anyOf(wanted, func(group string) bool { return inv.MemberSet(group).Has(leader.Index) }); !holds {
			break
		}
	}
	return holds
}

// riskOf judges a step with no inventory. With one, a step at risk is known never to run.
func riskOf(p *Pass, step *Step) firstHostRisk {
	if step.HostCheck.Path == "" || p.Inventory != nil || !step.Play.Lockstep() {
		return noRisk
	}
	hosts, own := simulate.HostsOf(step.Guard), step.HostCheck.Path == step.RunOncePos.Path
	// Where a whole role is given to one host, that is taken to be the first.
	if logic.Implies(step.Play.Hosts, entity.ForChosenHost(hosts)) || !own && p.OneHost(hosts) {
		return noRisk
	}
	// A play takes its hosts in the order of its pattern.
	groups, wanted := entity.PlayGroups(step.Play), simulate.Groups(hosts)
	switch {
	case anyOf(wanted, effect.Unknown):
		return noRisk
	case len(groups) == 0 || !slices.Contains(wanted, groups[0]) || entity.SparesOneHost(hosts):
		return byInventoryOrder
	case own && !p.OneHost(hosts):
		return unlessLimited
	}
	return noRisk
}
