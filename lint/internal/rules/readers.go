package rules

import (
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Readers returns a function that names the services which surely read what an
// event writes, so that a picture of the run calls stale what the rules do.
func Readers(t *simulate.Timeline, project *Project) func(*Event) []string {
	p := &Pass{Timeline: t, Inventory: t.Inventory, Project: project, Intent: project.IntentOf(t)}
	p.index()
	return func(e *Event) []string {
		services := refreshedBy(e.Step)
		if services != nil || e.Kind != effect.Write {
			return services
		}
		for _, owner := range ownersOf(p, e) {
			if owner.firm {
				services = append(services, owner.service)
			}
		}
		return services
	}
}
