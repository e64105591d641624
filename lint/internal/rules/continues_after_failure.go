package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "continues-after-failure",
		Summary:  "Hosts that fail a check or a batch drop out, and the upgrade goes on without them.",
		Protects: Clusters,
		Severity: Warning,
		Check:    checkDroppedHosts,
	})
}

func checkDroppedHosts(p *Pass) {
	checkIgnoredFailures(p)
	checkTurnsInLoop(p)
	// What makes a missing host dangerous is a change that counts on all of them.
	clusterChanges := slices.DeleteFunc(p.Of(effect.Stop, effect.Restart, effect.Reboot, effect.Migrate, effect.Hold), func(e *Event) bool {
		if !happensNormally(e) || e.Kind == effect.Migrate {
			return !happensNormally(e)
		}
		_, votes := p.QuorumAt(e)
		return !votes
	})
	imported := false
	for _, play := range p.Plays {
		switch {
		case len(play.Steps) == 0 || play.MaxFailPercentage != "" || p.OneHost(play.Hosts) || isOneByOne(play):
		case play.Rolls():
			checkFailedBatch(p, play)
		case len(inPlay(clusterChanges, play)) > 0:
			checkVersionGate(p, inPlay(clusterChanges, play))
		case play.Pos.Path == p.Path:
			checkFailedGate(p, play, clusterChanges)
		case !imported:
			// Of the plays that are shared with other playbooks, the first stands for all.
			imported = checkFailedGate(p, play, clusterChanges)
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

// isCanaryThenRest recognises single hosts followed by all the others, after whom there is no next batch.
func isCanaryThenRest(play *simulate.Play) bool {
	sizes := play.Serial.Sizes
	i := slices.IndexFunc(sizes, func(size string) bool { return size != "1" })
	return i >= 0 && sizes[i] == "100%"
}

func checkFailedBatch(p *Pass, play *simulate.Play) {
	change := first(inPlay(p.Events, play), func(e *Event) bool {
		isBack := e.Kind == effect.Restart || e.Kind == effect.Reboot || e.Kind == effect.Start && p.At(state.Down, e.Service, e) != nil
		return happensNormally(e) && (isBack && p.HasUsers(e) || e.Kind == effect.Hold) || e.Kind == effect.Drain || e.Kind == effect.Detach
	})
	if change == nil {
		return
	}
	step := change.Step
	if step.AnyErrorsFatal || len(play.Batches) == 1 || isCanaryThenRest(play) {
		return
	}
	check := first(after(inPlay(p.Events, play), change), func(e *Event) bool { return checksHealth(e) || e.Kind == effect.Assert })
	if check != nil && (check.Step.AnyErrorsFatal || check.Step.RunOnce) {
		return
	}
	f := Finding{
		Pos: play.Pos, Hosts: play.Pattern,
		Doubts: doubt.If(play.Serial.Variable, doubt.LeftToOperator) | doubt.If(p.Intent.At(step).Has(intent.Reset), doubt.Planned) |
			doubt.If(!isOfCluster(p, change) && (check == nil || !state.IsWait(check)), doubt.NotACluster) | doubt.If(check == nil && !p.Intent.At(step).Has(intent.Upgrade), doubt.MayNotMatter),
		Message: "hosts that fail only drop out of their batch, and the roll goes on to break the next ones",
		Trace:   []Note{at(step, "%s", change.String())},
		Help:    "add `max_fail_percentage: 0` or `any_errors_fatal: true` to the play",
	}
	if check != nil {
		f.Trace = append(f.Trace, at(check.Step, "a host that fails here stops the run only if its whole batch does"))
	}
	p.Report(f)
}

// isOfCluster reports whether the hosts of a change stand in for one another, so that those which it breaks add up.
func isOfCluster(p *Pass, change *Event) bool {
	quorum, votes := p.QuorumAt(change)
	tier, isTier := p.TierAt(change)
	return votes && quorum.Doubts == doubt.None || isTier && tier.Doubts == doubt.None && !tier.ByProduct || p.Intent.At(change.Step).Has(intent.Upgrade)
}

// checkFailedGate looks at a play that checks hosts ahead of an upgrade.
func checkFailedGate(p *Pass, play *simulate.Play, clusterChanges []*Event) (reported bool) {
	events := inPlay(p.Events, play)
	onlyChecks := !slices.ContainsFunc(events, func(e *Event) bool { return e.Changes() && e.Step.Changed != logic.False && !e.Step.Retries })
	gate := first(events, func(e *Event) bool {
		// What a play that all playbooks share asserts is about the inventory, and fails on every host or none.
		return (simulate.VariesByHost(e.Step.Aborts) && play.Pos.Path == p.Path || onlyChecks && checksHealth(e)) && failsHostAlone(p, e)
	})
	if gate == nil {
		return false
	}
	change := first(after(clusterChanges, gate), func(e *Event) bool { return inOneRun(e, gate) })
	if change == nil {
		return false
	}
	upgrades := p.Intent.Has(intent.Upgrade) || change.Kind == effect.Migrate
	p.Report(Finding{
		Pos: play.Pos, Hosts: play.Pattern,
		Doubts:  doubt.If(play.Pos.Path != p.Path || !upgrades, doubt.MayNotMatter) | doubt.If(!holdsMembers(p, play, change) || !isQuorumMember(p, change), doubt.NotACluster),
		Message: "a host that fails this play's checks only drops out, and the upgrade goes on with the others",
		Trace:   []Note{at(gate.Step, "a host can fail here"), at(change.Step, "%s, on a cluster that is now incomplete", change.String())},
		Help:    "add `any_errors_fatal: true` to the play",
	})
	return true
}

// isQuorumMember tells the migration of a cluster's data from that of each host's own.
func isQuorumMember(p *Pass, change *Event) bool {
	_, votes := p.QuorumAt(change)
	return votes || change.Product() == nil
}

// holdsMembers reports whether a play is on hosts of the cluster that a change is about.
func holdsMembers(p *Pass, play *simulate.Play, change *Event) bool {
	return change.Kind == effect.Migrate || simulate.Together(simulate.HostsOf(play.Hosts), simulate.HostsOf(change.On)) ||
		p.Inventory == nil && slices.ContainsFunc(entity.PlayGroups(play), func(group string) bool { return product.OfHosts(group) != nil })
}

// failsHostAlone reports whether an event's failure drops its host, and no more.
func failsHostAlone(p *Pass, e *Event) bool {
	step := e.Step
	if step.AnyErrorsFatal || step.RunOnce || step.OnFailure() || !canStop(step) || e.Kind == effect.Prompt || p.OneHost(e.When) {
		return false
	}
	for block := step.Block; block != nil; block = block.Parent {
		if block.HasRescue {
			return false
		}
	}
	return true
}

// checkVersionGate finds a check that only some members may fail, ahead of a change to all of them in the same play.
func checkVersionGate(p *Pass, clusterChanges []*Event) {
	change := clusterChanges[len(clusterChanges)-1]
	for _, gate := range before(inPlay(p.Of(effect.Assert), change.Step.Play), change) {
		if gate.Step.WrittenWith(change.Step) && (simulate.VariesByHost(gate.Step.Aborts) || !simulate.Understood(gate.Step.Aborts)) && failsHostAlone(p, gate) && p.Intent.At(gate.Step).Has(intent.Upgrade) {
			p.ReportOnce(gate.Step.Pos.Path, Finding{
				Pos: gate.Step.Pos, Hosts: gate.Step.Play.Pattern, Doubts: doubt.MayNotMatter | doubt.If(p.Standalone, doubt.UnknownPlay),
				Message: "a member that fails this check only drops out, and the upgrade goes on with the others",
				Trace:   []Note{at(gate.Step, "a host can fail here"), at(change.Step, "%s, on a cluster that is now incomplete", change.String())},
				Help:    "add `any_errors_fatal: true` to the task or the play",
			})
		}
	}
}

// checksHealth reports whether an event waits for a service, or fails unless it answers.
func checksHealth(e *Event) bool {
	return (state.IsWait(e) || e.Kind == effect.Probe && e.Remote) && !e.Step.OnFailure()
}
