package entity

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// QuorumOf names the quorum that a service may be a member of, on whatever hosts.
func (w *World) QuorumOf(service string) (name string, ok bool) {
	for _, declared := range w.declared.Quorums {
		if effect.SameService(effect.ServiceName(declared.Service), service) {
			return declared.Service, true
		}
	}
	if known := product.OfService(service); known != nil && (known.Quorum || known.Clustered != "") {
		return known.Name, true
	}
	return "", false
}

// QuorumAt returns the quorum of which an event takes a member down.
func (w *World) QuorumAt(e *Event) (c Cluster, ok bool) {
	groups := GroupsOf(e)
	if c, ok = w.declaredQuorumAt(e, groups); ok {
		return c, true
	}
	if TakesHostOut(e) {
		return w.quorumOnHosts(e)
	}
	known := product.OfService(e.Service)
	if known == nil {
		return c, false
	}
	c, ok = Cluster{Name: known.Name, AnyOne: known.AnyOne}, known.Quorum
	switch {
	case known.Agents:
		c.Doubts = doubt.If(w.mayBeAgents(e, known, groups), doubt.NotACluster)
	case known.Clustered != "":
		ok, c.Doubts = w.isClustered(e, known, groups)
	case len(groups) > 0:
		// One program may be the server on some hosts and the agent on others.
		isOfServers := func(group string) bool {
			return group != "node" && !effect.HasAnyWord(group, "agent agents worker workers")
		}
		c.Doubts = doubt.If(known.Provides != "" && !slices.ContainsFunc(groups, isOfServers), doubt.NotACluster)
	}
	return c, ok
}

func (w *World) declaredQuorumAt(e *Event, groups []string) (c Cluster, ok bool) {
	for _, declared := range w.declared.Quorums {
		lands := slices.Contains(groups, declared.Group) || declared.Group == "" || slices.Contains(groups, "all")
		if w.Inventory != nil && declared.Group != "" {
			lands = w.landsOnSomeOf(e, declared.Group)
		}
		if lands && (TakesHostOut(e) || effect.Family(e.Service) == effect.Family(effect.ServiceName(declared.Service))) {
			return Cluster{Name: declared.Service, Group: declared.Group}, true
		}
	}
	return c, false
}

// mayBeAgents reports whether the hosts of an event may run a product only as its agents, which have no vote.
func (w *World) mayBeAgents(e *Event, known *product.Product, groups []string) bool {
	names := strings.Join(groups, " ")
	if effect.HasAnyWord(names, "server servers") {
		return false
	}
	isOwnGroup := effect.HasAnyWord(names, known.Name) && !effect.HasAnyWord(names, "agent agents client clients")
	if !isOwnGroup && !w.Standalone {
		return true
	}
	return !w.speaksOf(e, "server servers") && !w.ListsPeers(e)
}

// isClustered says whether a product that also runs alone is a cluster on the hosts of an event.
func (w *World) isClustered(e *Event, known *product.Product, groups []string) (clustered bool, doubts doubt.Set) {
	play := e.Step.Play
	if w.isToldToStandAlone(e, known) {
		return true, doubt.NotACluster
	}
	if effect.HasAnyWord(strings.Join(groups, " "), known.Clustered) || known.Quorum && CallsItselfRolling(play) {
		return true, doubt.None
	}
	hasPeers := SparesOneHost(e.On) || w.ListsPeers(e)
	if hasPeers && (!known.Replicates || w.speaksOf(e, known.Clustered)) {
		return true, doubt.None
	}
	// A role that can make a cluster is as often given a single host.
	canCluster := w.speaksOf(e, known.Clustered)
	isLikely := canCluster && known.Quorum && play.Pattern != "all"
	isOwnGroup := func(group string) bool { return product.OfHosts(group) == known }
	return canCluster || known.Quorum || slices.ContainsFunc(groups, isOwnGroup), doubt.If(w.Inventory == nil && !isLikely, doubt.NotACluster)
}

// isToldToStandAlone reports whether the role of an event writes settings that keep a product out of any cluster, whatever the variables.
func (w *World) isToldToStandAlone(e *Event, known *product.Product) bool {
	cause, _ := e.Step.Origin()
	return known.Alone != "" && slices.ContainsFunc(first(w.roleNamed(cause.Unit()).writes), func(write *Event) bool {
		before, _, says := strings.Cut("\n"+write.Content().Text, "\n"+known.Alone)
		return says && write.Product() == known && strings.Count(before, "{% if") == strings.Count(before, "{% endif")
	})
}

// quorumOnHosts returns a quorum that runs on an event's hosts, by the names of their groups.
func (w *World) quorumOnHosts(e *Event) (c Cluster, ok bool) {
	play, named := e.Step.Play, GroupsOf(e)
	groups := named
	if w.Inventory != nil {
		groups = slices.DeleteFunc(slices.Clone(w.Inventory.GroupNames()), func(group string) bool { return !w.landsOnSomeOf(e, group) })
	}
	for _, group := range groups {
		known := product.OfHosts(group)
		if known == nil || e.Kind == effect.Drain && !known.Answers(product.OfService("kube-apiserver")) {
			continue
		}
		isNamed := slices.Contains(named, group)
		// A play that does much else, on every kind of host, is as often for fresh machines as for a live cluster.
		isGeneral := (!isNamed || len(named) > 3) && w.SetsUpHosts(play)
		hostsUnknown := effect.Unknown(play.Pattern) || len(play.Batches) == 0
		byChance := !isNamed && (hostsUnknown || !slices.Contains(named, "all") && !w.landsOnAllOf(e, group))
		doubts := doubt.If(isGeneral, doubt.FirstRunOnly) | doubt.If(byChance, doubt.NotACluster)
		return Cluster{Name: known.Name, Group: group, AnyOne: known.AnyOne, Doubts: doubts}, true
	}
	return c, false
}

func (w *World) landsOnSomeOf(e *Event, group string) bool {
	return e.On.PossibleHosts().Overlaps(w.Inventory.MemberSet(group))
}

func (w *World) landsOnAllOf(e *Event, group string) bool {
	return e.On.PossibleHosts().Covers(w.Inventory.MemberSet(group))
}

// speaksOf reports whether the role of an event joins members, or has one of some words in the name of a task or a file.
func (w *World) speaksOf(e *Event, words string) bool {
	key := [3]string{e.Step.Unit() + e.Step.Play.Pos.String(), e.Service, words}
	speaks, known := w.spoken[key]
	if !known {
		speaks = slices.ContainsFunc(simulate.InPlay(w.Events, e.Step.Play), func(other *Event) bool {
			if other.Step.Role == nil || other.Step.Unit() != e.Step.Unit() {
				return other.Product() == e.Product() && (other.Kind == effect.Join || effect.HasAnyWord(path.Base(other.Path), words))
			}
			return effect.HasAnyWord(other.Step.Role.Name+" "+other.Step.Name+" "+path.Base(other.Path), words)
		})
		w.spoken[key] = speaks
	}
	return speaks
}
