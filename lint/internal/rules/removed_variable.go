package rules

import (
	"fmt"

	"github.com/interlock/interlock/lint/internal/doubt"
)

func init() {
	register(&Rule{
		Name:     "removed-variable",
		Summary:  "The inventory sets a variable or key that its OpenShift release has removed.",
		Protects: Inventories,
		Severity: Error,
		CheckInventory: func(p *Pass) {
			cluster := openshiftOf(p)
			if cluster == nil {
				return
			}
			for _, removed := range cluster.Removed() {
				f := Finding{
					Pos: removed.Places[0], Cause: removed.What, Doubts: doubt.If(cluster.Stated == nil, doubt.MayNotMatter),
					Message: fmt.Sprintf("%s is removed in OpenShift %s", removed.What, cluster.Release),
					Help:    "delete it everywhere: the installer checks for it before it starts",
				}
				if removed.Instead != "" {
					f.Help = "delete it, and use " + removed.Instead
				}
				if cluster.Stated != nil {
					f.Trace = []Note{{cluster.Stated.Pos, "the release is " + cluster.Release.String()}}
				}
				for _, place := range removed.Places[:min(len(removed.Places), maxInventoryNames)] {
					f.Trace = append(f.Trace, Note{place, "set here"})
				}
				if more := len(removed.Places) - maxInventoryNames; more > 0 {
					f.Trace[len(f.Trace)-1].Text += fmt.Sprintf(", and in %d more places", more)
				}
				p.Report(f)
			}
		},
	})
}
