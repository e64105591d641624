package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/intent"
)

// checkUpgradedPackages finds an upgrade that replaces a server's package and
// then only starts it. Many packages restart their service themselves.
func checkUpgradedPackages(p *Pass) {
	for _, install := range p.Of(effect.Install) {
		if !install.Upgrade || install.Step.OnFailure() || isErrand(p, install) || isFirstInstall(install) || !p.Intent.At(install.Step).Has(intent.Upgrade) {
			continue
		}
		server := install.Product()
		start := first(after(p.Of(effect.Start), install), func(e *Event) bool {
			return (server != nil && e.Product() == server || e.Service == install.Name) && e.Runtime == effect.System && together(e, install)
		})
		if start == nil {
			continue
		}
		c, o := changeBy(p, install), owner{service: start.Service}
		if isProvidedFor(p, c) || takenUp(p, c, o) != no || mayBeDown(p, o.service, install) ||
			slices.ContainsFunc(p.Steps[:install.Step.Index], func(s *Step) bool { return s.Unresolved }) {
			continue
		}
		p.ReportOnce(start.Step.Pos, Finding{
			Pos: install.Step.Pos, Hosts: p.Describe(install), Cause: o.service,
			Weak:    server == nil || !server.Quorum && server != product.OfService("kubelet") || install.Conditional,
			Message: o.service + " keeps running its old version, unless its package restarts it",
			Trace:   []Note{at(install.Step, "the package is replaced while it runs"), at(start.Step, "`state: started` does nothing to a running service")},
			Help:    "notify a handler that restarts " + o.service,
		})
	}
}
