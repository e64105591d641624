package rules

import (
	"path"
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/source"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "stale-service",
		Summary:  "A service's configuration, unit or program changes, and the running service never takes it up.",
		Protects: Services,
		Severity: Error,
		Check:    checkStaleServices,
	})
}

func checkStaleServices(p *Pass) {
	blamed := map[source.Pos]bool{}
	for stale := range p.AtEnd(state.Stale) {
		change := stale.Since
		declared, doubts := p.isFor(change.Step, intent.Reset|intent.Bootstrap|intent.Restore|intent.ScaleUp)
		if declared && p.Intent.Has(intent.Reset|intent.Bootstrap) {
			continue
		}
		finding, cause := tellStale(p, stale)
		// An author who notifies a restart has said that the service runs, reads the file and has no other cure.
		finding.Doubts = doubts
		if promise := stale.BrokenPromise(); promise != nil {
			blamed[promise.Step.Pos] = true
		} else {
			finding.Doubts |= stale.DoubtsAt(nil) | stale.DoubtsOfChange(p.Intent.At(change.Step).Has(intent.Upgrade)) |
				doubt.If(stale.Link.Evidence == entity.Notified && stale.First(state.InVain) == nil, doubt.PartialCure) |
				doubt.If(len(entity.Refreshed(change.Step)) == 0 && hasRestartPlaybook(p, stale), doubt.LeftToOperator)
		}
		p.ReportOnce(cause, finding)
	}
	checkRestartsInNameOnly(p, blamed)
}

// hasRestartPlaybook reports whether this run never restarts a service, and a playbook that is named as a restart does.
func hasRestartPlaybook(p *Pass, stale *state.Fact) bool {
	if p.Project.Mentioning == nil || first(p.About(stale.Subject), (*Event).Refreshes) != nil {
		return false
	}
	restarts := once(p.Project, "restart playbooks", func() []string {
		return slices.DeleteFunc(p.Project.Mentioning(""), func(file string) bool {
			return path.Base(path.Dir(file)) == "handlers" || !effect.HasAnyWord(path.Base(file), "restart rolling")
		})
	})
	service := effect.Family(stale.Subject)
	return len(restarts) > 0 && slices.ContainsFunc(once(p.Project, "mentions "+service, func() []string { return p.Project.Mentioning(service) }),
		func(file string) bool { return !p.Files[file] && slices.Contains(restarts, file) })
}
