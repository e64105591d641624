package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "upgrade-skipped",
		Summary:  "A source that has a version sits behind a guard that has none, so a new version never arrives.",
		Protects: Order,
		Severity: Warning,
		Check:    checkSkippedUpgrades,
	})
}

func checkSkippedUpgrades(p *Pass) {
	for _, write := range those(p.Of(effect.Write, effect.Install, effect.Opaque), (*Event).MayInstall) {
		guard, probe := state.GuardOf(write)
		if guard == "" || p.IsErrand(write) {
			continue
		}
		version, settable := write.Version()
		origin := cmp.Or(write.From, write.Source)
		if download := last(before(p.WritesTo(origin), write), write.Meets); version == "" && origin != "" && download != nil {
			version, settable = download.Version()
		}
		// What an earlier task removes is not there to be found.
		removed := anyOf(before(p.Of(effect.Remove), write), func(e *Event) bool { return effect.Under(guard, e.Path) && e.Meets(write) })
		replaced := anyOf(after(p.WritesTo(write.Path), write), func(e *Event) bool {
			other, _ := state.GuardOf(e)
			return other == "" && e.Source == write.Source && simulate.Together(simulate.HostsOf(e.On), simulate.HostsOf(write.On)) &&
				(e.Meets(write) || simulate.AsksTheHost(e.Step.Guard))
		})
		if !settable || removed || replaced || mayHoldVersion(guard, version) {
			continue
		}
		f := Finding{
			Pos: write.Step.Pos, Hosts: p.Describe(write), Doubts: guardDoubts(write, guard),
			Message: "a new version never arrives: this takes version " + version + " only while " + guard + " is absent, and that is there after any version",
			Trace:   []Note{at(write.Step, "skipped once any version is installed")},
			Help:    "put the version into the guarded path, or compare the installed version with the wanted one",
		}
		var cause any = write.Step.Pos
		if probe != nil {
			f.Trace, cause = slices.Insert(f.Trace, 0, at(probe, "looks only for %s", guard)), probe.Pos
		}
		p.ReportOnce(cause, f)
	}
}

// mayHoldVersion reports whether a path may change with a version: it has that or another one in it, or ends in a name that is not known.
func mayHoldVersion(file, version string) bool {
	return strings.Contains(strings.NewReplacer("_", ".", "-", ".").Replace(file), version) || simulate.NamesVersion(file) || effect.Unknown(path.Base(file))
}

func guardDoubts(write *Event, guard string) doubt.Set {
	// A task that notifies a restart is meant to run again. Any other may be for the first install alone.
	notifiesRestart := len(entity.Refreshed(write.Step)) > 0
	isOptionOff := simulate.IsOff(write.When) && !simulate.IsOff(write.Step.When)
	return doubt.If(effect.Unknown(guard), doubt.MayNotMatter) | doubt.If(isOptionOff, doubt.MayNotRun) | doubt.If(!notifiesRestart, doubt.FirstRunOnly)
}
