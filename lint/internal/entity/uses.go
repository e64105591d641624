package entity

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Use is an event that counts on a service.
type Use struct {
	*Event
	How    Way
	Doubts doubt.Set
}

// Way is how an event counts on a service.
type Way uint8

// The ways.
const (
	ByClient Way = iota // the product's own program or module
	ByPort              // a request to its port
	ByNeed              // another service that needs it is started
	ByHost              // it provides something to the whole host: the network, trusted certificates
)

// requests indexes the events that may count on some service.
type requests struct {
	// ofProduct has them by the product that they ask or need, and ofUnit the others by their role or file.
	ofProduct map[string][]*Event
	ofUnit    map[string][]*Event
	onPort    map[int][]*Event
}

func isRequest(e *Event) bool {
	switch e.Kind {
	case effect.Use, effect.Reload, effect.Join, effect.Backup, effect.Restore, effect.Migrate, effect.Cordon, effect.Drain, effect.Uncordon:
		return e.Remote || e.Kind == effect.Use
	case effect.Probe, effect.Wait:
		return e.Remote && !e.Gone
	}
	return false
}

func (w *World) indexRequests() *requests {
	if w.requests != nil {
		return w.requests
	}
	r := &requests{ofProduct: map[string][]*Event{}, ofUnit: map[string][]*Event{}, onPort: map[int][]*Event{}}
	add := func(name string, e *Event) { r.ofProduct[name] = append(r.ofProduct[name], e) }
	for _, e := range w.Events {
		for _, runtime := range e.Runtimes() {
			add(runtime, e)
		}
		switch known := e.Product(); {
		case e.Step.OnFailure() || e.Step.DryRun:
		case e.TLS && !e.Loopback && !e.Local:
			add(product.TrustStore, e)
			if e.Port == 0 && isRequest(e) {
				r.ofUnit[e.Step.Unit()] = append(r.ofUnit[e.Step.Unit()], e)
			}
		case e.NetworkFS, e.Kind == effect.Probe && (effect.Under(e.Path, "/proc/net") || effect.Under(e.Path, "/sys/class/net")):
			add("networking", e)
		case isRequest(e) && e.Service != "" && known != nil:
			add(known.Name, e)
		case isRequest(e) || e.Kind == effect.Opaque:
			r.ofUnit[e.Step.Unit()] = append(r.ofUnit[e.Step.Unit()], e)
			r.onPort[e.Port] = append(r.onPort[e.Port], e)
		case e.Starts() && known != nil:
			for needed := range product.All() {
				if known.Uses(needed) {
					add(needed.Name, e)
				}
			}
		}
	}
	w.requests = r
	return r
}

// Uses returns the events between two that count on the service of the first, in run order.
// The second may be nil. What names no product is taken from the role of the first.
func (w *World) Uses(service string, from, to *Event) (uses []Use) {
	r, known := w.indexRequests(), product.OfService(service)
	within := func(events []*Event) []*Event { return simulate.Between(events, from, to) }
	add := func(e *Event, how Way, doubts doubt.Set) {
		if e.Step != from.Step && !slices.ContainsFunc(uses[max(0, len(uses)-maxUses):], func(u Use) bool { return u.Event == e }) {
			uses = append(uses, Use{e, how, doubts})
		}
	}
	if known != nil {
		for _, e := range first(slices.Concat(within(r.ofProduct[known.Name]), within(r.ofProduct[known.Provides]))) {
			add(e, wayOf(e, known), doubt.None)
		}
		for _, port := range known.Ports {
			for _, e := range first(within(r.onPort[port])) {
				if isToOwnHost(e) {
					add(e, ByPort, doubt.None)
				}
			}
		}
	}
	cause, _ := from.Step.Origin()
	if effect.AppliesHostSettings(service) {
		for _, e := range first(within(w.Of(effect.Start))) {
			if e.Step.WrittenWith(cause) && e.Service != service {
				add(e, ByNeed, doubt.None)
			}
		}
	}
	for _, e := range first(within(r.ofUnit[cause.Unit()])) {
		switch {
		case e.CalledLike(service):
			add(e, ByClient, doubt.If(known != nil, doubt.GuessedLink))
		case e.Kind == effect.Opaque && e.Step.IsCommand() && (effect.IsNamedAfter(e.Path, service) || isNamedClient(e, service, known)):
			add(e, ByClient, doubt.GuessedLink)
		case e.Kind != effect.Opaque && (e.Service == "" && isToOwnHost(e) || effect.SameService(e.Service, service)):
			isOtherPort := e.Port != 0 && known != nil && known.Ports != nil && !slices.Contains(known.Ports, e.Port)
			mayBeAnothers := !w.isOnlyServer(cause, service) && (isOtherPort || !effect.IsNamedAfter(e.Step.Name, service))
			add(e, ByPort, doubt.If(mayBeAnothers, doubt.GuessedLink))
		}
	}
	// What a role waits for after it has had another role set a service up, that service is to make.
	for _, e := range first(within(w.Of(effect.Wait))) {
		if e.Path != "" && !e.Gone && e.Step.InTreeOf(cause) && e.Step.Play == cause.Play {
			add(e, ByClient, doubt.GuessedLink)
		}
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return a.Index - b.Index })
	return uses
}

// isNamedClient recognises a command that has a service's product in its own name, or that its task calls a test of the service.
func isNamedClient(e *Event, service string, known *product.Product) bool {
	isTest := effect.HasAnyWord(e.Step.Name, "test connect connection query") && effect.IsNamedAfter(e.Step.Name, service)
	return isTest || known != nil && effect.HasAnyWord(e.Tool, known.Name+" "+known.Services)
}

// maxUses is how many uses of one kind are looked at: it is the first that goes wrong.
const maxUses = 40

func first(events []*Event) []*Event { return events[:min(len(events), maxUses)] }

func wayOf(e *Event, server *product.Product) Way {
	switch {
	case e.Starts():
		return ByNeed
	case server.Name == product.TrustStore || e.NetworkFS || server.RunsWorkloads && e.Tool == "kubeadm":
		return ByHost
	case e.Port != 0:
		return ByPort
	}
	return ByClient
}

// isToOwnHost leaves out downloads, and requests to other people's web servers.
func isToOwnHost(e *Event) bool {
	switch e.Kind {
	case effect.Wait:
		return e.Port != 22 && e.Tool != "wait_for_connection"
	case effect.Use, effect.Probe:
		downloads := slices.ContainsFunc(e.Step.Events, func(other *Event) bool { return other.Kind == effect.Write })
		return e.Loopback || !downloads && !MayGoToAnySite(e)
	}
	return false
}

// MayGoToAnySite reports whether an event is a request by URL to a port of the web, on a host that may be anybody's.
func MayGoToAnySite(e *Event) bool {
	return (e.Kind == effect.Use || e.Kind == effect.Probe) && !e.Loopback && (e.Port == 80 || e.Port == 443)
}

// isOnlyServer reports whether a step's role runs no other service that may listen on a port.
func (w *World) isOnlyServer(step *simulate.Step, service string) bool {
	return !slices.ContainsFunc(w.roleNamed(step.Unit()).managed, func(other string) bool {
		known := product.OfService(other)
		return !effect.SameService(other, service) && (known == nil || known.Ports != nil)
	})
}
