package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:            "remove-before-stop",
		Summary:         "A unit, program or data folder is removed while its service runs.",
		Protects:        Services,
		Severity:        Error,
		RestsOnItsTasks: true,
		Check:           checkRemovals,
	})
}

func checkRemovals(p *Pass) {
	for _, removal := range p.Of(effect.Remove, effect.Uninstall) {
		services, what := servicesNeeding(p, removal)
		if len(services) == 0 || p.IsErrand(removal) || removal.Step.OnFailure() {
			continue
		}
		service, runs := services[0], true
		doubts := doubt.If(what == "folder", doubt.GuessedLink) |
			doubt.If(what == "package", doubt.UnseenCure) // most packages stop what they take away
		for _, name := range services {
			also, why := p.Runs(name, removal)
			runs, doubts = runs && also, doubts|why
		}
		timerIsStopped := removal.Service != "" && p.Is(state.Down, removal.Service+".timer", removal)
		if !runs || isReplaced(p, removal, service) || timerIsStopped && !anyOf(p.About(removal.Service), (*Event).Starts) {
			continue
		}
		stop := first(after(p.About(service), removal), func(e *Event) bool { return e.Stops() && e.Step.Handler == nil && e.Meets(removal) })
		running := last(before(p.About(service), removal), func(e *Event) bool { return e.Starts() && e.Meets(removal) })
		finding := Finding{
			Pos: removal.Step.Pos, Hosts: p.Describe(removal), Cause: service, Doubts: doubts,
			Message: "the " + what + " of " + service + " is removed while it runs",
			Trace:   []Note{at(removal.Step, "%s is removed, and nothing has stopped %s", cmp.Or(removal.Path, removal.Name), service)},
			Help:    "stop " + service + " first",
		}
		switch {
		case stop != nil:
			finding.Trace = append(finding.Trace, at(stop.Step, "stopped only here"))
		case running != nil:
			finding.Trace = slices.Insert(finding.Trace, 0, at(running.Step, "started here"))
		case !othersAreStopped(p, removal) || path.Ext(service) == ".timer" || p.RunsAndExits(service):
			finding.Doubts |= doubt.MayBeDown // nothing shows that it runs
		}
		p.Report(finding)
	}
}

// isReplaced reports whether a removed file is written again, or a service
// that starts afterwards shows that it has another unit or program.
func isReplaced(p *Pass, removal *Event, service string) bool {
	if removal.Kind == effect.Uninstall {
		return false // the old process runs on beside the new package
	}
	rewritten := anyOf(after(p.Of(effect.Write), removal), func(e *Event) bool { return e.Path == removal.Path || e.Service == service })
	return rewritten || !removal.ChangesData() && anyOf(after(p.About(service), removal), (*Event).Starts)
}

// servicesNeeding returns the services that cannot do without a removed path.
func servicesNeeding(p *Pass, removal *Event) (services []string, what string) {
	if removal.Kind == effect.Uninstall {
		isOfPackage := func(service string) bool { return strings.HasPrefix(service+"-", removal.Name+"-") }
		return those(p.Services(), func(service string) bool { return removal.Step.Play.Rolls() && isOfPackage(service) }), "package"
	}
	if removal.Unit != nil {
		if removal.Unit.DropIn || path.Ext(removal.Path) != ".service" && path.Ext(removal.Path) != ".timer" || effect.IsAnyService(removal.Service) {
			return nil, ""
		}
		return []string{removal.Service}, "unit"
	}
	owning, what := product.WithData(removal.Path), "data folder"
	if of, role := product.OfPath(removal.Path); role == product.Binary {
		owning, what = of, "program"
	}
	if owning != nil {
		return those(p.Services(), func(service string) bool { return product.OfService(service) == owning }), what
	}
	if dir := path.Dir(removal.Path); dir == "/var/lib" || dir == "/opt" {
		folder := path.Base(removal.Path)
		isItsStop := func(e *Event) bool { return effect.IsNamedAfter(e.Service, folder) && e.Meets(removal) }
		if stop := first(after(p.Of(effect.Stop), removal), isItsStop); stop != nil {
			return []string{stop.Service}, "folder"
		}
	}
	return nil, ""
}

// othersAreStopped recognises a list of units of which only some were stopped first.
func othersAreStopped(p *Pass, removal *Event) bool {
	return anyOf(removal.Step.Events, func(other *Event) bool {
		return other.Unit != nil && other != removal && anyOf(before(p.About(other.Service), other), (*Event).Stops)
	})
}
