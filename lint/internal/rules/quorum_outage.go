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
		Check: func(p *Pass) {
			var reported []*Event
			withNewVersion := p.SideRestarts()
			for _, e := range slices.Concat(p.Interruptions(), withNewVersion) {
				c, votes := p.QuorumAt(e)
				if !votes {
					continue
				}
				o := p.OutageAt(e, c)
				if !o.LosesMajority() || anyOf(reported, func(other *Event) bool { return isVariantOf(e, other) }) {
					continue
				}
				if needed, doubts := isPlannedOutage(p, e); !needed {
					o.Doubts |= doubts | doubt.If(!showsMembers(p, e, c, o), doubt.NotACluster)
					needsNewVersion := slices.Contains(withNewVersion, e)
					o.Doubts |= doubt.If(needsNewVersion, doubt.FixedContent)
					if o.Doubts == doubt.None {
						reported = append(reported, e)
					}
					f := tellOutage(p, e, c, o, "the cluster")
					if c.AnyOne && !o.LosesAll() {
						f.Message = strings.Replace(f.Message, "the cluster is out of service", "no replica is left to take over", 1)
					}
					if needsNewVersion {
						f.Message = "with a new version, " + f.Message
					}
					p.Report(f)
				}
			}
		},
	})
}

// isVariantOf recognises one change that is written twice, as for two init systems.
func isVariantOf(e, other *Event) bool {
	a, b := e.Step, other.Step
	return a.Play == b.Play && a.Pos.Path == b.Pos.Path && a.Pos != b.Pos && e.Kind == other.Kind && e.Service == other.Service && !inOneRun(e, other)
}

// showsMembers reports whether anything but its product says that a service has several members on an event's hosts.
func showsMembers(p *Pass, e *Event, c entity.Cluster, o state.Outage) bool {
	known, play := e.Product(), e.Step.Play
	switch {
	case c.Group != "", known == nil, entity.CallsItselfRolling(play), o.Counted && p.Project.trustsGroups(), p.ListsPeers(e):
		return true
	case known.Clustered != "" && !p.Standalone:
		// It is as often run alone, also in a group that is named after it.
		isCalledCluster := effect.HasAnyWord(strings.Join(entity.GroupsOf(e), " "), "cluster galera replicaset")
		return isCalledCluster || known.Quorum && mostHostsOf(p, play) > 2 || entity.SparesOneHost(e.On)
	case mostHostsOf(p, play) == 1 && e.Delegate == "":
		return false
	}
	return p.Standalone || anyOf(entity.GroupsOf(e), known.IsGroup) || (known.Quorum || entity.SparesOneHost(e.On)) && !p.SetsUpHosts(play)
}
