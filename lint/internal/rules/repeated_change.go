package rules

import (
	"path"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "repeated-change",
		Summary:  "Every host makes the same change to one shared thing at the same moment.",
		Protects: Order,
		Severity: Warning,
		Check: func(p *Pass) {
			for _, step := range p.Steps {
				e := first(step.Events, func(e *Event) bool { return e.Changes() && e.Delegate == "" })
				if e != nil && !goesHostByHost(step) && !step.RunOnce && step.Changed != logic.False {
					checkRepeatedChange(p, e)
				}
			}
		},
	})
}

func checkRepeatedChange(p *Pass, e *Event) {
	step := e.Step
	thing, help := step.Shares(), "leave it to one host with `when: inventory_hostname == ansible_play_hosts_all[0]`, or let them take turns with `throttle: 1`"
	if thing.What == "" && joinsOneByOne(p, e) {
		thing = effect.Shared{What: "the members of " + serviceOf(e), Scope: effect.OfCluster, Settles: true}
		help = "let them join in turn, with `throttle: 1`"
	}
	if thing.What == "" || thing.Scope == effect.OfServer && !isReplicated(p, step, thing.Store) {
		return
	}
	same := step.SameOptions()
	if !same && anyOf(step.Mentions(), entity.NamesHost) && !picksHosts(step) {
		return // each host makes a change of its own
	}
	doubts, many := byManyHosts(p, step)
	showsSeveral := !p.Standalone && (mostHostsOf(p, step.Play) > 1 || mindsOtherHosts(p, step))
	if !many || thing.FromAfar && !showsSeveral {
		return
	}
	trace := []Note{playsOn(step)}
	if step.Via != nil && step.Via.Pos.Line > 0 {
		trace = append(trace, Note{step.Via.Pos, "every host gets here"}) // the cure may belong on the include
	}
	p.ReportOnce(step.Pos.Path, Finding{
		Pos: step.Pos, Hosts: step.Play.Pattern, Doubts: doubts | doubt.If(!same, doubt.PartialCure) | raceDoubts(p, step, thing),
		Message: "every host of the play changes " + thing.What + " at the same moment, so they race and some may fail",
		Trace:   append(trace, at(step, "each makes the same change")),
		Help:    help,
	})
}

func raceDoubts(p *Pass, step *Step, thing effect.Shared) doubt.Set {
	several := step.Play.Pattern != "all" && (p.Project.trustsGroups() && mostHostsOf(p, step.Play) > 1 || !p.Standalone && mindsOtherHosts(p, step))
	mayBeEachHostsOwn := thing.Scope == effect.OfApplication && hasOwnDatabase(p, step) || thing.Scope == effect.OfServer && p.Inventory == nil
	hasSwitch := simulate.ByDefault(simulate.WhateverHost(step.Guard)) != logic.True && !simulate.AsksTheHost(step.Guard)
	hasCanary := len(step.Play.Serial.Sizes) > 0 && step.Play.Serial.Sizes[0] == "1" // the others find it done
	return doubt.If(!several || mayBeEachHostsOwn, doubt.NotACluster) |
		doubt.If(thing.Settles || hasCanary, doubt.MayNotMatter) |
		doubt.If(picksHosts(step), doubt.PartialCure) |
		doubt.If(hasSwitch, doubt.MayNotRun)
}

// joinsOneByOne reports whether an event adds its host to a cluster that takes in one member at a time.
func joinsOneByOne(p *Pass, e *Event) bool {
	known := e.Product()
	if known == nil || !known.JoinsInTurn {
		return false
	}
	return e.Kind == effect.Join || e.Kind == effect.Start && entity.SparesOneHost(e.On) && isReplicated(p, e.Step, known)
}

// isReplicated reports whether the hosts of a step are set up as one cluster of a product.
func isReplicated(p *Pass, step *Step, store *product.Product) bool {
	isCalledSo := effect.HasAnyWord(step.Play.Pattern+" "+path.Base(step.Unit())+" "+step.Name, store.Clustered)
	return isCalledSo || anyOf(inPlay(p.Events, step.Play), func(e *Event) bool {
		return step.WrittenWith(e.Step) && (e.Product() == store && e.Kind == effect.Join ||
			e.Kind != effect.Configure && effect.HasAnyWord(path.Base(e.Path)+" "+e.Name+" "+e.Tool, store.Clustered))
	})
}

// hasOwnDatabase reports whether the play also sets up a database server on its hosts.
func hasOwnDatabase(p *Pass, step *Step) bool {
	return anyOf(inPlay(p.Events, step.Play), func(e *Event) bool {
		known := e.Product()
		return known != nil && (known.Name == "mysql" || known.Name == "postgresql") && e.Delegate == "" && (e.Starts() || e.Kind == effect.Install)
	})
}
