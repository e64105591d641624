// Package entity finds the things that a run is about, and what ties them together:
// which services there are, whose file a task writes, and what a handler is for.
//
// A tie is a [Link], and carries its evidence. Where that is a guess, such as a
// file's name, the link carries a doubt too. Nothing here depends on the order
// of events; that is for package state.
package entity

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Event is one effect on the timeline.
type Event = simulate.Event

// World is one timeline, indexed by what its events are about. Tasks that only check are left out.
type World struct {
	*simulate.Timeline
	declared Declared

	byKind    map[effect.Kind][]*Event
	byService map[string][]*Event
	services  []string
	// kin holds the services by [effect.Kin], and vague those whose name may mean any.
	kin map[string][]string
	// reading holds them by the products whose settings they read, and stems by [effect.Stems].
	reading   map[string][]string
	stems     map[string][]string
	vague     []string
	about     map[string][]*Event
	spellings map[string][]string
	remote    map[*simulate.Play]bool

	files    *files
	roles    map[string]*role
	links    map[*Event][]Link
	requests *requests
	spoken   map[[3]string]bool
	handled  map[*simulate.Play][]string
	// balancers are the writes of load balancers' settings, by the groups that they list.
	balancers map[string]*Event
	// fileLines are the rendered lines of each configuration that may name a file.
	fileLines map[*Event]string
}

// New indexes a timeline.
func New(t *simulate.Timeline, declared Declared) *World {
	w := &World{
		Timeline: t, declared: declared, byKind: map[effect.Kind][]*Event{}, byService: map[string][]*Event{},
		kin: map[string][]string{}, reading: map[string][]string{}, stems: map[string][]string{},
		about: map[string][]*Event{}, spellings: map[string][]string{}, remote: map[*simulate.Play]bool{},
		links: map[*Event][]Link{}, spoken: map[[3]string]bool{}, handled: map[*simulate.Play][]string{},
		fileLines: map[*Event]string{},
	}
	for _, e := range t.Events {
		if !e.Local {
			w.remote[e.Step.Play] = true
		}
		if e.Step.DryRun {
			continue
		}
		w.byKind[e.Kind] = append(w.byKind[e.Kind], e)
		if e.Service == "" {
			continue
		}
		if w.byService[e.Service] == nil {
			w.addService(e.Service)
		}
		w.byService[e.Service] = append(w.byService[e.Service], e)
	}
	w.indexFiles()
	w.indexRoles()
	return w
}

func (w *World) addService(service string) {
	w.services = append(w.services, service)
	if isVague(service) {
		w.vague = append(w.vague, service)
	} else {
		w.kin[effect.Kin(service)] = append(w.kin[effect.Kin(service)], service)
	}
	if known := product.OfService(service); known != nil {
		w.reading[known.Name] = append(w.reading[known.Name], service)
		w.reading[known.Shares] = append(w.reading[known.Shares], service)
	}
	for _, stem := range effect.Stems(service) {
		w.stems[stem] = append(w.stems[stem], service)
	}
}

// OfProduct returns the services that are a product's, or that read its settings.
func (w *World) OfProduct(known *product.Product) []string {
	if known == nil {
		return nil
	}
	return w.reading[known.Name]
}

// namedIn returns the services that a path or a package may be named after.
func (w *World) namedIn(text string) (services []string) {
	for _, word := range effect.WordsOf(text) {
		for _, service := range w.stems[word] {
			// Unknown names that begin alike, as those of one loop do, can be many.
			if !strings.HasPrefix(service, "{{") || strings.Contains(text, effect.Family(service)) || strings.Contains(service, "@") {
				services = appendNew(services, service)
			}
		}
	}
	return services
}

func isVague(service string) bool {
	return strings.HasPrefix(service, "{{") || strings.Contains(service, "*")
}

// Of returns the events of some kinds, in run order.
func (w *World) Of(kinds ...effect.Kind) []*Event {
	if len(kinds) == 1 {
		return w.byKind[kinds[0]]
	}
	var events []*Event
	for _, kind := range kinds {
		events = append(events, w.byKind[kind]...)
	}
	return simulate.InRunOrder(events)
}

// Services returns the names that events give to services, in the order of their first use.
func (w *World) Services() []string { return w.services }

// Spellings returns those of them that can mean a service.
func (w *World) Spellings(service string) []string {
	names, known := w.spellings[service]
	if known {
		return names
	}
	candidates := w.services
	if !isVague(service) {
		candidates = slices.Concat(w.kin[effect.Kin(service)], w.vague)
	}
	for _, other := range candidates {
		if effect.SameService(service, other) {
			names = append(names, other)
		}
	}
	w.spellings[service] = slices.Clip(names)
	return names
}

// About returns the events that name a service, under any of its spellings, in run order.
func (w *World) About(service string) []*Event {
	events, ok := w.about[service]
	if !ok {
		for _, name := range w.Spellings(service) {
			events = append(events, w.byService[name]...)
		}
		w.about[service] = simulate.InRunOrder(events)
	}
	return events
}

// IsErrand reports whether an event is a side trip to the machine that runs
// Ansible, as against the work of a play that manages that machine.
func (w *World) IsErrand(e *Event) bool {
	return e.Local && (e.Delegate != "" || w.remote[e.Step.Play])
}

// Leaders returns the units whose stop or restart takes a service along: those
// that its unit requires or is part of, and the namesake of a template.
func (w *World) Leaders(service string) (leaders []string) {
	for _, e := range w.About(service) {
		if e.Unit != nil {
			leaders = append(leaders, e.Unit.Requires...)
		}
	}
	if family := effect.Family(service); family != service {
		leaders = append(leaders, family, family+".target")
	}
	return leaders
}
