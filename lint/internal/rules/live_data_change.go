package rules

import (
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "live-data-change",
		Summary:  "A data store is migrated, wiped or restored while its clients run, or with no backup.",
		Protects: Clusters,
		Severity: Error,
		Check:    checkLiveDataChanges,
	})
}

var dataVerbs = map[effect.Kind]string{effect.Migrate: "migrated", effect.Restore: "restored", effect.Wipe: "wiped", effect.Remove: "wiped"}

func checkLiveDataChanges(p *Pass) {
	for _, change := range p.Of(effect.Migrate, effect.Restore, effect.Wipe, effect.Remove) {
		if !change.ChangesData() || change.Step.OnFailure() || change.IfAbsent {
			continue
		}
		store, verb, wipes := change.Product(), dataVerbs[change.Kind], isKind(change, effect.Wipe, effect.Remove)
		if change.Kind == effect.Remove {
			store = product.WithData(change.Path)
		}
		declared, planned := p.isFor(change.Step, intent.Reset|intent.Bootstrap)
		if store == nil || declared {
			continue
		}
		f := Finding{
			Pos: change.Step.Pos, Hosts: p.Describe(change), Cause: store.Name, Doubts: planned | doubt.If(isOnNewHosts(p, change), doubt.Planned),
			Message: "the data of " + store.Name + " is " + verb,
			Trace:   []Note{at(change.Step, "the data is %s here", verb)},
		}
		if client, unsure := runningClient(p, change, store); client != nil && !wipes {
			f.Doubts |= unsure
			f.Message += " while " + serviceOf(client) + " may still be writing to it"
			f.Help = "first hold " + serviceOf(client) + " down with service_masked or kube_manifest_gate"
			f.Trace = append(f.Trace, at(client.Step, "%s, which was not stopped for the change", client.String()))
			p.Report(f)
		} else if change.Kind != effect.Restore && !change.Guarded && !isBackedUp(p, change, store) && (!wipes || !isReseeded(p, change, store)) {
			f.Severity, f.Doubts = Warning, f.Doubts|noBackupDoubts(p, change)
			f.Message += " with no backup to go back to"
			f.Help = "back it up first, in this play and under the same condition"
			if store.Name == "etcd" && !wipes {
				f.Help = "use etcd_migrate, which leaves the v2 data as it is and verifies the copy"
			}
			p.Report(f)
		}
	}
}

func noBackupDoubts(p *Pass, change *Event) doubt.Set {
	speaksOfBackup := anyOf(before(p.Of(effect.Opaque, effect.Use), change), func(e *Event) bool {
		return (e.Names("backup") || e.Names("snapshot") || effect.HasAnyWord(e.Step.Name, "backup snapshot dump")) && inOneRun(e, change)
	})
	doubts := p.playDoubt() | doubt.If(speaksOfBackup, doubt.UnseenCure)
	if change.Kind == effect.Migrate {
		return doubts | doubt.If(simulate.IsOff(logic.Given(change.When, change.Step.When)), doubt.MayNotRun)
	}
	// Outside an upgrade, a wipe under a condition is most often one that the user asked for.
	asked := !p.isUpgrade(change.Step) && simulate.WhateverHost(change.When) != logic.True
	_, planned := p.isFor(change.Step, intent.Restore|intent.ScaleUp)
	planned |= doubt.If(removesSettingsToo(change), doubt.Planned)
	return doubts | planned | doubt.If(change.Conditional || asked || change.Kind == effect.Wipe || entity.SparesOneHost(change.On), doubt.Deliberate)
}

// removesSettingsToo recognises a task that clears a whole installation away.
func removesSettingsToo(wipe *Event) bool {
	return anyOf(wipe.Step.Events, func(e *Event) bool {
		owner, role := product.OfPath(e.Path)
		return e.Kind == effect.Remove && role == product.Config && owner == product.WithData(wipe.Path)
	})
}

// runningClient returns an event that shows a client of the store which was not
// stopped for the change.
func runningClient(p *Pass, change *Event, store *product.Product) (*Event, doubt.Set) {
	// An offline change needs the store down, and then no client can write.
	if !change.Remote {
		return runningStore(p, change, store)
	}
	anyStop := anyOf(p.Facts(state.Down), func(down *state.Fact) bool { return down.HoldsDuring(change) })
	running := func(isClient func(*Event) bool) *Event {
		return first(p.Of(effect.Start, effect.Restart), func(e *Event) bool {
			return isClient(e) && happensNormally(e) && inOneRun(e, change) && !p.IsDownDuring(e.Service, change)
		})
	}
	if client := running(func(e *Event) bool { return e.Product() != store && e.Product().Uses(store) }); client != nil || anyStop {
		return client, doubt.None
	}
	// A service that is not known is taken for a client if it is restarted afterwards.
	stranger := running(func(e *Event) bool {
		return e.Product() == nil && !effect.Unknown(e.Service) && e.Kind == effect.Restart && e.Index > change.Index
	})
	return stranger, doubt.If(stranger != nil && !stranger.Step.WrittenWith(change.Step), doubt.GuessedLink)
}

// runningStore returns the restart of a store whose files are changed in place, if nothing stops it first.
func runningStore(p *Pass, change *Event, store *product.Product) (*Event, doubt.Set) {
	inPlace := change.Kind == effect.Migrate && !change.Guarded || change.Kind == effect.Restore && product.WithData(change.Path) == store
	restart := first(after(p.Of(effect.Restart), change), func(e *Event) bool { return e.Product().Answers(store) && e.Meets(change) })
	if !inPlace || restart == nil {
		return nil, doubt.None
	}
	if runs, doubts := p.Runs(restart.Service, change); runs {
		return restart, doubts | p.playDoubt()
	}
	return nil, doubt.None
}

// isBackedUp reports whether a backup belongs to a change. One that a handler
// of another play happens to take does not.
func isBackedUp(p *Pass, change *Event, store *product.Product) bool {
	return anyOf(before(p.Events, change), func(e *Event) bool {
		saves := e.Kind == effect.Backup &&
			(e.Product() == nil && e.Step.Play == change.Step.Play || store.Answers(e.Product()) || e.Product().Answers(store))
		copies := e.Kind == effect.Write && e.From != "" && e.From == change.Path
		return (saves || copies) && (e.Step.Handler == nil || e.Step.Play == change.Step.Play) && inOneRun(e, change)
	})
}

// isReseeded reports whether a wipe loses nothing: it is of one member, which
// gets its data back from the others, or clears the way for a restore.
func isReseeded(p *Pass, wipe *Event, store *product.Product) bool {
	if store.Quorum && (wipe.Step.Play.Rolls() && isOneByOne(wipe.Step.Play) || p.OneHost(wipe.On)) {
		return true
	}
	return anyOf(p.Of(effect.Restore, effect.Join, effect.Leave, effect.Backup, effect.Bootstrap, effect.Migrate), func(e *Event) bool {
		// A base backup that is taken afterwards comes from another member. A snapshot is of what is gone.
		return e.Product() == store && inOneRun(e, wipe) && (e.Kind != effect.Backup || e.Index < wipe.Index || !store.Quorum)
	})
}
