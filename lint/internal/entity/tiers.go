package entity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/parallel"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// TierAt returns the tier of which an event takes a host out of work.
func (w *World) TierAt(e *Event) (c Cluster, ok bool) {
	play, known := e.Step.Play, product.OfService(e.Service)
	c = Cluster{Name: e.Service, Tier: true}
	if TakesHostOut(e) || e.Kind == effect.Detach {
		c.Name = play.Pattern
	}
	isServer := known == nil || !known.HostAgent && !effect.ComesWithTheSystem(e.Service)
	drained, balancer := w.laterDrain(e), w.balancerFor(e)
	switch {
	case e.Kind == effect.Drain || e.Kind == effect.Detach:
		c.Why = "taking a host out of work is of use only while others serve"
	case drained != nil && (e.Kind == effect.Reboot || known != nil && known.RunsWorkloads):
		c.Why = "a later play drains these hosts one by one"
	case w.rebootsLiveHosts(e):
		c.Why, c.Doubts = "this also happens to hosts that are in service", doubt.If(balancer == nil, doubt.NotACluster)
	case !isServer:
		return c, false
	case balancer != nil && e.Service != "":
		isBackend := effect.IsNamedAfter(balancer.Content().Text+" "+play.Pattern, e.Service) || known != nil && (known.Balances || known.Slow)
		c.Why, c.Doubts = "a load balancer lists these hosts", doubt.If(!isBackend, doubt.GuessedLink)
		c.Doubts |= doubt.If(e.Step.Handler != nil && w.Inventory == nil, doubt.MayNotMatter) // a short gap, and a rare one
	case known != nil && known.Tier:
		c.Why, c.ByProduct = "its hosts are replicas of one another", true
	case e.Service != "" && w.ListsPeers(e):
		mayBeTargets := known == nil || known.Clustered == ""
		c.Why, c.Doubts = "its configuration lists these hosts as peers", doubt.If(mayBeTargets, doubt.GuessedLink)
	case e.Service != "" && e.Step.Handler == nil && w.isWaitedFor(e):
		c.Why, c.Doubts = "the play waits for it to be back, as one that goes host by host does", doubt.NotACluster
	default:
		return c, false
	}
	if CallsItselfRolling(play) && (e.Service == "" || w.HasUsers(e)) {
		c.Why, c.ByProduct, c.Doubts = "the play is named as one that takes its hosts in turn", false, doubt.None
	}
	return c, true
}

var (
	// backendList finds a loop over a group that gives a line to each of its hosts as a backend.
	backendList  = regexp.MustCompile(`(?m)\{%-?\s*for\b[^%]*groups(?:\[['"]|\.)([\w-]+)[^%]*%\}(?:[^%]*\n)?\s*(?:server|BalancerMember|real_server)\s`)
	backendLists parallel.Memo[string, [][]string]
)

// balancerFor returns the write of a load balancer's settings that lists the hosts of an event, or nil.
func (w *World) balancerFor(e *Event) *Event {
	if w.balancers == nil {
		w.balancers = map[string]*Event{}
		for _, write := range w.Of(effect.Write) {
			if known := write.Product(); !write.Templated || known == nil || !known.Balances {
				continue
			}
			text := write.Content().Text
			for _, list := range backendLists.Get(text, func() [][]string { return backendList.FindAllStringSubmatch(text, -1) }) {
				w.balancers[list[1]] = write
			}
		}
	}
	for _, group := range PlayGroups(e.Step.Play) {
		if write := w.balancers[group]; write != nil && write.Product() != e.Product() {
			return write
		}
	}
	return nil
}

// laterDrain returns the first drain of an event's hosts in a later play, or nil.
func (w *World) laterDrain(e *Event) *Event {
	return simulate.First(simulate.After(w.Of(effect.Drain), e), func(drain *Event) bool {
		return drain.Step.Play != e.Step.Play && simulate.Together(simulate.HostsOf(e.On), simulate.HostsOf(drain.When))
	})
}

// rebootsLiveHosts tells a reboot for maintenance from one that is a part of setting a host up.
func (w *World) rebootsLiveHosts(e *Event) bool {
	isRebootTask := e.Kind == effect.Reboot && !e.PowersOff && e.Step.Handler == nil
	return isRebootTask && (!w.SetsUpHosts(e.Step.Play) || simulate.AsksTheHost(e.Step.Guard))
}

// isWaitedFor reports whether a play waits for a server to answer after an event.
func (w *World) isWaitedFor(e *Event) bool {
	return slices.ContainsFunc([]effect.Kind{effect.Wait, effect.Probe}, func(kind effect.Kind) bool {
		return slices.ContainsFunc(first(simulate.After(simulate.InPlay(w.Of(kind), e.Step.Play), e)), func(check *Event) bool {
			awaitsAnswer := kind == effect.Wait && !check.Gone || check.Step.Retries && check.Remote
			return awaitsAnswer && (check.Step.WrittenWith(e.Step) || check.Step.Role == nil)
		})
	})
}

// HasUsers reports whether others seem to depend on the service of an event, as against a helper of its host.
func (w *World) HasUsers(e *Event) bool {
	if known := e.Product(); known != nil {
		return known.Slow || known.Quorum || known.Data != "" || known.Tier
	}
	// A service such as nginx-admin is an instance of a helper.
	family, _, _ := strings.Cut(e.Service, "-")
	known := product.OfService(family)
	return (known == nil || known.Slow || known.Quorum) && !strings.HasSuffix(strings.ToLower(e.Service), "forwarder") &&
		!effect.HasAnyWord(e.Service, "client exporter collector shipper agent sidecar")
}
