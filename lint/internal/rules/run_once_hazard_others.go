package rules

import (
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/state"
)

// The checks in this file find what the first host does for itself, and every host needs.

// isOnEachHost reports whether all hosts of a play cause an event, each on itself.
func isOnEachHost(p *Pass, e *Event) bool {
	return !e.Step.RunOnce && e.Delegate == "" && !e.Local && !p.OneHost(e.On)
}

func checkOthersNeedIt(p *Pass, change *Event) {
	if change.Step.Delegates() || change.Local {
		return
	}
	if why := whyOthersNeed(p, change); why != "" {
		p.Report(onceFinding(change, doubt.None, why, "drop `run_once`"))
	}
}

func whyOthersNeed(p *Pass, change *Event) string {
	play := change.Step.Play
	if change.Refreshes() && change.Starts() && anyOf(notifyingWrites(change.Step), func(e *Event) bool { return isOnEachHost(p, e) }) {
		return "only the first host " + change.Kind.String() + "s " + serviceOf(change) + ", although the files change on every host"
	}
	if change.Kind != effect.Write || anyOf(p.WritesTo(change.Path), func(e *Event) bool { return !e.Step.RunOnce }) {
		return ""
	}
	if anyOf(after(inPlay(p.Of(effect.Write), play), change), func(e *Event) bool { return e.From == change.Path && e.Tool != "file" && isOnEachHost(p, e) }) {
		return "only the first host gets this change, although every host needs " + change.Path
	}
	known, role := product.OfPath(change.Path)
	start := first(inPlay(p.Of(effect.Start), play), func(e *Event) bool {
		isItsService := effect.SameService(e.Service, change.Service) || role == product.Config && e.Product() == known
		return isItsService && !e.Step.RunOnce && !p.OneHost(e.On)
	})
	if start == nil {
		return ""
	}
	return "only the first host gets this change, although every host runs " + start.Service
}

// checkOneLooksForAll finds a look at the first host's file, by which every host decides whether to write its own.
func checkOneLooksForAll(p *Pass) {
	for _, look := range p.Of(effect.Probe) {
		if !look.Step.RunOnce || look.Path == "" || look.Step.Delegates() || look.Local {
			continue
		}
		write := first(after(inPlay(p.Of(effect.Write), look.Step.Play), look), func(e *Event) bool {
			_, probe := state.GuardOf(e)
			return probe == look.Step && effect.Under(look.Path, e.Path) && isOnEachHost(p, e)
		})
		if write != nil {
			f := onceFinding(look, doubt.None, "only the first host is asked for "+look.Path+", so another that lacks it never gets it", "drop `run_once`")
			f.Trace = append(f.Trace, at(write.Step, "every host goes by that answer"))
			p.Report(f)
		}
	}
}
