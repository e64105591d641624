package rules

import (
	"path"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
)

// checkInstallsBeforeFlush finds a package that is installed while the handler that reads a new source's list is pending.
func checkInstallsBeforeFlush(p *Pass) {
	for _, update := range those(p.Of(effect.Configure), (*Event).UpdatesPackageLists) {
		for _, source := range those(notifyingWrites(update.Step), func(e *Event) bool { return effect.IsPackageSource(e.Path) }) {
			maker := effect.Stems(strings.TrimSuffix(path.Base(source.Path), path.Ext(source.Path)))[0]
			for _, e := range between(p.Events, source, update) {
				if e.UpdatesPackageLists() && e.Meets(source) {
					break
				}
				if e.Kind == effect.Install && e.Tool != "pip" && e.Step.WrittenWith(source.Step) && e.Meets(source) {
					p.Report(Finding{
						Pos: e.Step.Pos, Hosts: p.Describe(source), Doubts: doubt.If(!effect.IsNamedAfter(e.Name, maker), doubt.GuessedLink),
						Message: e.Name + " is installed while the update of the package lists is still pending, so its new source is not known yet",
						Trace:   []Note{at(source.Step, "changes %s, and notifies a handler", source.Path), at(update.Step, "the update comes only now")},
						Help:    "put `meta: flush_handlers` before this task",
						Fix:     flushBefore(p, e.Step, update),
					})
				}
			}
		}
	}
}
