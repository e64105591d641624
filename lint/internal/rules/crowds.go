package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// byManyHosts reports whether several hosts may run a step, and what speaks against it.
func byManyHosts(p *Pass, step *Step) (doubt.Set, bool) {
	if step.RunOnce || step.DryRun || step.Changed == logic.False || step.OnFailure() || p.OneHost(step.When) {
		return doubt.None, false
	}
	single := p.IsSingleMachine(step.Play) || mostHostsOf(p, step.Play) == 1 || entity.IsForLeader(step.Play)
	chosen := entity.SeemsForOneHost(step.When) || entity.PicksSomeHosts(step.Guard)
	return doubt.If(single || chosen, doubt.NotACluster), true
}

// isOneByOne reports whether each batch has one host, whose failure ends the playbook.
func isOneByOne(play *simulate.Play) bool {
	if play.Batches != nil {
		return !anyOf(play.Batches, func(batch []*inventory.Host) bool { return len(batch) > 1 })
	}
	return play.Serial.Unknown || allOf(play.Serial.Sizes, func(size string) bool { return size == "1" })
}

// goesHostByHost reports whether the hosts run a step one after the other.
func goesHostByHost(step *Step) bool {
	return step.Throttle != "" || isOneByOne(step.Play) && step.Play.Rolls()
}

// mostHostsOf counts a play's hosts in the inventory that gives it most; 0 is for not known.
func mostHostsOf(p *Pass, play *simulate.Play) int {
	type key struct{ *simulate.Play }
	return shared(p, key{play}, func(p *Pass) (most int) {
		if p.Inventory != nil {
			return len(slices.Concat(play.Batches...))
		}
		for _, inv := range p.Project.Inventories {
			var hosts logic.HostSet
			for _, group := range entity.PlayGroups(play) {
				if hosts = hosts.Union(inv.MemberSet(group)); inv.Host(group) != nil {
					hosts = hosts.Union(logic.HostsOf(inv.Host(group).Index))
				}
			}
			if !p.Standalone && !inv.Dynamic {
				most = max(most, hosts.Len())
			}
		}
		return most
	})
}

// mindsOtherHosts reports whether the role or play of a step shows that it is
// written for several hosts: it leaves some other step to one of them.
func mindsOtherHosts(p *Pass, step *Step) bool {
	return anyOf(step.Play.Steps, func(other *Step) bool {
		return step.WrittenWith(other) && anyOf(other.Events, func(e *Event) bool {
			return !e.Local && e.Delegate == "" && (other.RunOnce || p.OneHost(e.When) || entity.SeemsForOneHost(e.When))
		})

	})
}
