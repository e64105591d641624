package rules

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "tier-outage",
		Summary:  "Every host of a replicated or load-balanced tier restarts, stops or reboots at once.",
		Protects: Clusters,
		Severity: Warning,
		Check: func(p *Pass) {
			for _, e := range p.Interruptions() {
				tier, isTier := p.TierAt(e)
				if !isTier || p.isOfQuorum(e) { // quorum-outage reports the members of a quorum
					continue
				}
				o := p.OutageAt(e, tier)
				if !o.LosesAll() || e.Stops() && p.MeantStart(e) == nil { // a stop for good is meant
					continue
				}
				if needed, doubts := isPlannedOutage(p, e); !needed {
					o.Doubts |= doubts | tierDoubts(p, e, tier, o)
					f := tellOutage(p, e, tier, o, "the tier")
					f.Trace[len(f.Trace)-1].Text += "; " + tier.Why
					p.ReportOnce(e.Step.Play.Pos, f) // one `serial` mends a play
				}
			}
		},
	})
}

func tierDoubts(p *Pass, e *Event, tier entity.Cluster, o state.Outage) doubt.Set {
	play := e.Step.Play
	isKnownTier := o.Counted && (!tier.ByProduct || p.Project.trustsGroups() || strings.Contains(play.Pattern, e.Product().Name))
	mayBeFewer := !isKnownTier && (tier.ByProduct && !p.ListsPeers(e) || play.Rolls())
	isBackAtOnce := e.Kind == effect.Restart && (tier.ByProduct || e.Product() != nil && e.Product().Balances) && !e.Product().IsSlow()
	return doubt.If(mostHostsOf(p, play) == 1 || mayBeFewer, doubt.NotACluster) |
		doubt.If(isBackAtOnce, doubt.MayNotMatter) |
		doubt.If(e.Stops() && !entity.CallsItselfRolling(play), doubt.Deliberate)
}
