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
		Name:     "remove-before-stop",
		Summary:  "A unit, program or data folder is removed while its service runs.",
		Protects: Services,
		Severity: Error,
		Check:    checkRemovals,
	})
}

func checkRemovals(p *Pass) {
	for _, removal := range p.Of(effect.Remove, effect.Uninstall) {
		services, what := servicesNeeding(p, removal)
		if len(services) == 0 || p.IsErrand(removal) || removal.Step.OnFailure() {
			continue
		}
		service, runs, doubts := services[0], true, doubt.If(what == "folder", doubt.GuessedLink)|doubt.If(what == "package", doubt.UnseenCure) // most packages stop what they take away
		for _, name := range services {
			also, why := p.Runs(name, removal)
			runs, doubts = runs && also, doubts|why
		}
		if !runs || isReplaced(p, removal, service) || isStoppedJob(p, removal) {
			continue
		}
		stop := first(after(p.About(service), removal), func(e *Event) bool {
			return e.Stops() && e.Step.Handler == nil && e.Meets(removal)
		})
		running := last(before(p.About(service), removal), func(e *Event) bool { return e.Starts() && e.Meets(removal) })
		finding := Finding{
			Pos: removal.Step.Pos, Hosts: p.Describe(removal), Cause: service, Doubts: doubts,
			Message: "the " + what + " of " + service + " is removed while it runs",
			Trace:   []Note{at(removal.Step, "%s is removed, and nothing has stopped %s", cmp.Or(removal.Path, removal.Name), service)},
			Help:    "stop " + service + " first",
		}
		switch {
		case stop != nil:
			finding.Doubts |= doubt.If(stop.Step.Play != removal.Step.Play, doubt.MayNotMatter)
			finding.Trace = append(finding.Trace, at(stop.Step, "stopped only here"))
		case running != nil:
			finding.Trace = slices.Insert(finding.Trace, 0, at(running.Step, "started here"))
		case !othersAreStopped(p, removal) || path.Ext(service) == ".timer" || p.RunsAndExits(service):
			finding.Doubts |= doubt.MayBeDown // nothing shows that it runs
		}
		p.Report(finding)
	}
}

// isStoppedJob reports whether only a timer starts a service, and the run has stopped that.
func isStoppedJob(p *Pass, removal *Event) bool {
	return removal.Service != "" && p.Is(state.Down, removal.Service+".timer", removal) && first(p.About(removal.Service), (*Event).Starts) == nil
}

// isReplaced reports whether a removed file is written again, or a service
// that starts afterwards shows that it has another unit or program.
func isReplaced(p *Pass, removal *Event, service string) bool {
	if removal.Kind == effect.Uninstall {
		return false // the old process runs on beside the new package
	}
	rewritten := first(after(p.Of(effect.Write), removal), func(e *Event) bool { return e.Path == removal.Path || e.Service == service })
	return rewritten != nil || !removal.ChangesData() && first(after(p.About(service), removal), (*Event).Starts) != nil
}

// servicesNeeding returns the services that cannot do without a removed path.
func servicesNeeding(p *Pass, removal *Event) (services []string, what string) {
	if removal.Kind == effect.Uninstall {
		isOfPackage := func(service string) bool { return strings.HasPrefix(service+"-", removal.Name+"-") }
		return slices.DeleteFunc(slices.Clone(p.Services()), func(service string) bool { return !isOfPackage(service) || !removal.Step.Play.Rolls() }), "package"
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
	for _, service := range p.Services() {
		if owning != nil && product.OfService(service) == owning {
			services = append(services, service)
		}
	}
	if owning == nil && (path.Dir(removal.Path) == "/var/lib" || path.Dir(removal.Path) == "/opt") {
		if stop := first(after(p.Of(effect.Stop), removal), func(e *Event) bool {
			return effect.IsNamedAfter(e.Service, path.Base(removal.Path)) && e.Meets(removal)
		}); stop != nil {
			return []string{stop.Service}, "folder"
		}
	}
	return services, what
}

// othersAreStopped recognises a list of units of which only some were stopped first.
func othersAreStopped(p *Pass, removal *Event) bool {
	return slices.ContainsFunc(removal.Step.Events, func(other *Event) bool {
		return other.Unit != nil && other != removal && last(before(p.About(other.Service), other), (*Event).Stops) != nil
	})
}
