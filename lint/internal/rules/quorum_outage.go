package rules

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "quorum-outage",
		Summary:  "A majority of a quorum service, such as etcd or ZooKeeper, goes down at once.",
		Protects: Clusters,
		Severity: Error,
		Check:    checkQuorumOutages,
	})
}

// rollHelp is safe on a first run too, when one member waits for the others.
const rollHelp = "use service_current with `quorum` and `throttle: 1`, which starts a new cluster and rolls a running one; " +
	"`serial: 1` would hang a first install"

func checkQuorumOutages(p *Pass) {
	var reported []*Event
	for _, e := range p.Interruptions() {
		c, votes := p.QuorumAt(e)
		if !votes {
			continue
		}
		o := p.OutageAt(e, c)
		if !o.LosesMajority() || first(reported, func(other *Event) bool { return isVariantOf(e, other) }) != nil {
			continue
		}
		if needed, doubts := isPlannedOutage(p, e); !needed {
			o.Doubts |= doubts | doubt.If(!showsMembers(p, e, c, o), doubt.NotACluster)
			if o.Doubts == doubt.None {
				reported = append(reported, e)
			}
			f := tellOutage(p, e, c, o, "the cluster")
			if c.AnyOne && !o.LosesAll() {
				f.Message = strings.Replace(f.Message, "the cluster is out of service", "no replica is left to take over", 1)
			}
			p.Report(f)
		}
	}
}

// showsMembers reports whether anything but its product says that a service has several members on an event's hosts.
func showsMembers(p *Pass, e *Event, c entity.Cluster, o state.Outage) bool {
	switch {
	case c.Group != "", e.Product() == nil, entity.CallsItselfRolling(e.Step.Play), o.Counted && !p.Project.Whole:
		return true
	case e.Product().Clustered != "" && !p.Standalone:
		// It is as often run alone, also in a group that is named after it.
		return p.ListsPeers(e) || effect.HasAnyWord(strings.Join(entity.GroupsOf(e), " "), "cluster galera replicaset") || e.Product().Quorum && mostHostsOf(p, e.Step.Play) > 2 ||
			entity.SparesOneHost(e.On)
	case mostHostsOf(p, e.Step.Play) == 1 && e.Delegate == "" && !p.ListsPeers(e):
		return false
	}
	return p.Standalone || entity.SparesOneHost(e.On) && !p.SetsUpHosts(e.Step.Play) || p.ListsPeers(e) || slices.ContainsFunc(entity.GroupsOf(e), e.Product().IsGroup) ||
		e.Product().Quorum && !p.SetsUpHosts(e.Step.Play)
}
