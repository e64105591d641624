package rules

import (
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
)

func init() {
	register(&Rule{
		Name:     "tier-outage",
		Summary:  "Every host of a replicated or load-balanced tier restarts, stops or reboots at once.",
		Protects: Clusters,
		Severity: Warning,
		Check:    checkTierOutages,
	})
}

func checkTierOutages(p *Pass) {
	for _, e := range p.Interruptions() {
		if _, votes := p.QuorumAt(e); votes {
			continue // which quorum-outage reports
		}
		tier, ok := p.TierAt(e)
		if !ok {
			continue
		}
		o := p.OutageAt(e, tier)
		if !o.LosesAll() {
			continue
		}
		if needed, doubts := isPlannedOutage(p, e); !needed {
			o.Doubts |= doubts | doubt.If(mostHostsOf(p, e.Step.Play) == 1, doubt.NotACluster)
			o.Doubts |= doubt.If(e.Kind == effect.Restart && tier.ByProduct && !e.Product().IsSlow(), doubt.MayNotMatter) // it is back in a moment
			o.Doubts |= doubt.If(e.Stops() && !entity.CallsItselfRolling(e.Step.Play), doubt.Deliberate) | doubt.If(!o.Counted && (tier.ByProduct && !p.ListsPeers(e) || e.Step.Play.Rolls()), doubt.NotACluster)
			f := tellOutage(p, e, tier, o, "the tier")
			f.Trace[len(f.Trace)-1].Text += "; " + tier.Why
			p.ReportOnce(e.Step.Play.Pos, f) // one `serial` mends a play
		}
	}
}
