package entity

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Declared is what only the team knows about its services.
type Declared struct {
	// Services maps a service to the patterns of its files.
	Services map[string][]string
	Quorums  []Quorum
}

// Quorum is a group whose Service needs a majority of its hosts.
type Quorum struct{ Group, Service string }

// Cluster is a service that several hosts provide together.
type Cluster struct {
	Name string
	// Group holds its members, if that is known.
	Group string
	// Tier says that it needs no majority: its hosts share a load. Why is the evidence for that.
	Tier bool
	Why  string
	// ByProduct says that the only evidence is that the product is usually run so.
	ByProduct bool
	// AnyOne says that a quorum serves while one member does.
	AnyOne bool
	Doubts doubt.Set
}

// TakesHostOut reports whether an event takes all of a host's services away.
func TakesHostOut(e *Event) bool { return e.Kind == effect.Reboot || e.Kind == effect.Drain }

// QuorumAt returns the quorum of which an event takes a member down.
func (w *World) QuorumAt(e *Event) (c Cluster, ok bool) {
	groups := GroupsOf(e)
	for _, declared := range w.declared.Quorums {
		lands := slices.Contains(groups, declared.Group) || declared.Group == "" || slices.Contains(groups, "all")
		if w.Inventory != nil && declared.Group != "" {
			lands = e.On.PossibleHosts().Overlaps(w.Inventory.MemberSet(declared.Group))
		}
		if lands && (TakesHostOut(e) || effect.Family(e.Service) == effect.Family(effect.ServiceName(declared.Service))) {
			return Cluster{Name: declared.Service, Group: declared.Group}, true
		}
	}
	if TakesHostOut(e) {
		return w.quorumOnHosts(e)
	}
	known := product.OfService(e.Service)
	if known == nil {
		return c, false
	}
	c = Cluster{Name: known.Name, AnyOne: known.AnyOne}
	names := strings.Join(groups, " ")
	switch {
	case known.Agents && effect.HasAnyWord(names, "server servers"):
	case known.Agents:
		isOwnGroup := effect.HasAnyWord(names, known.Name) && !effect.HasAnyWord(names, "agent agents client clients")
		c.Doubts = doubt.If(!isOwnGroup && !w.Standalone || !w.speaksOf(e, "server servers") && !w.ListsPeers(e), doubt.NotACluster)
	case known.Clustered != "":
		// A role that can make a cluster is as often given a single host.
		named := effect.HasAnyWord(names, known.Clustered) || known.Quorum && CallsItselfRolling(e.Step.Play) ||
			(SparesOneHost(e.On) || w.ListsPeers(e)) && (!known.Replicates || w.speaksOf(e, known.Clustered))
		capable := !named && w.speaksOf(e, known.Clustered)
		c.Doubts = doubt.If(!named && w.Inventory == nil && (!capable || !known.Quorum || e.Step.Play.Pattern == "all"), doubt.NotACluster)
		return c, named || capable || known.Quorum || slices.ContainsFunc(groups, func(group string) bool { return product.OfHosts(group) == known })
	}
	return c, known.Quorum
}

// quorumOnHosts returns a quorum that runs on an event's hosts, by the names of their groups.
func (w *World) quorumOnHosts(e *Event) (c Cluster, ok bool) {
	named := GroupsOf(e)
	groups := named
	if w.Inventory != nil {
		groups = slices.DeleteFunc(slices.Clone(w.Inventory.GroupNames()), func(group string) bool {
			return !e.On.PossibleHosts().Overlaps(w.Inventory.MemberSet(group))
		})
	}
	for _, group := range groups {
		if known := product.OfHosts(group); known != nil && (e.Kind != effect.Drain || known.Answers(product.OfService("kube-apiserver"))) {
			// A play that does much else, on every kind of host, is as often for fresh machines as for a live cluster.
			isGeneral := (!slices.Contains(named, group) || len(named) > 3) && w.SetsUpHosts(e.Step.Play)
			byChance := !slices.Contains(named, group) && (effect.Unknown(e.Step.Play.Pattern) || len(e.Step.Play.Batches) == 0 || !slices.Contains(named, "all") && !w.holdsAllOf(e, group))
			return Cluster{Name: known.Name, Group: group, AnyOne: known.AnyOne, Doubts: doubt.If(isGeneral, doubt.FirstRunOnly) | doubt.If(byChance, doubt.NotACluster)}, true
		}
	}
	return c, false
}

// SetsUpHosts reports whether a play writes so many files that it is no mere maintenance.
func (w *World) SetsUpHosts(play *simulate.Play) bool {
	return len(simulate.InPlay(w.Of(effect.Write), play)) > 3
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

var (
	peerList = regexp.MustCompile(`groups(?:\[['"]|\.)([\w-]+)|(play_hosts|play_batch)`)
	// memberTest asks whether the host is in a group, and lists none of it.
	memberTest = regexp.MustCompile(`\{%-?\s*(?:el)?if\b[^%]*\bin groups[^%]*%\}`)
)

// ListsPeers reports whether a template of an event's service lists the hosts of its own play.
func (w *World) ListsPeers(e *Event) bool {
	cause, _ := e.Step.Origin()
	return slices.ContainsFunc(first(w.roleNamed(cause.Unit()).writes), func(write *Event) bool {
		if !write.Templated || !strings.Contains(write.Content().Text, "groups") && !strings.Contains(write.Content().Text, "play_") || !slices.ContainsFunc(w.Readers(write), func(l Link) bool { return l.Is(e.Service) }) {
			return false
		}
		return slices.ContainsFunc(peerList.FindAllStringSubmatch(memberTest.ReplaceAllString(write.Content().Text, ""), -1), func(match []string) bool {
			return match[2] != "" || match[1] != "all" && slices.Contains(GroupsOf(e), match[1])
		})
	})
}

// TierAt returns the tier of which an event takes a host out of work.
func (w *World) TierAt(e *Event) (c Cluster, ok bool) {
	play, known := e.Step.Play, product.OfService(e.Service)
	c = Cluster{Name: e.Service, Tier: true}
	if TakesHostOut(e) || e.Kind == effect.Detach {
		c.Name = play.Pattern
	}
	isServer := known == nil || !known.HostAgent && !effect.ComesWithTheSystem(e.Service)
	switch drained := simulate.First(simulate.After(w.Of(effect.Drain), e), func(drain *Event) bool { return drain.Step.Play != play && sharesHosts(e, drain) }); {
	case e.Kind == effect.Drain || e.Kind == effect.Detach:
		c.Why = "taking a host out of work is of use only while others serve"
	case drained != nil && (e.Kind == effect.Reboot || known != nil && known.RunsWorkloads):
		c.Why, c.Doubts = "a later play drains these hosts one by one", doubt.If(!sharesPlaybook(e, drained), doubt.FirstRunOnly)
	case e.Kind == effect.Reboot && !e.PowersOff && e.Step.Handler == nil && (!w.SetsUpHosts(play) || simulate.AsksTheHost(e.Step.Guard)):
		c.Why, c.Doubts = "this also happens to hosts that are in service", doubt.NotACluster
	case !isServer:
		return c, false
	case known != nil && known.Tier:
		c.Why, c.ByProduct = "its hosts are replicas of one another", true
	case e.Service != "" && w.ListsPeers(e):
		c.Why, c.Doubts = "its configuration lists these hosts as peers", doubt.If(known == nil || known.Clustered == "", doubt.GuessedLink) // they may as well be its targets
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

// isWaitedFor reports whether a play waits for a server to answer after an event.
func (w *World) isWaitedFor(e *Event) bool {
	return slices.ContainsFunc([]effect.Kind{effect.Wait, effect.Probe}, func(kind effect.Kind) bool {
		return simulate.First(first(simulate.After(simulate.InPlay(w.Of(kind), e.Step.Play), e)), func(check *Event) bool {
			return (kind == effect.Wait && !check.Gone || check.Step.Retries && check.Remote) && (check.Step.WrittenWith(e.Step) || check.Step.Role == nil)
		}) != nil
	})
}

func sharesHosts(e, drain *Event) bool {
	return simulate.Together(simulate.HostsOf(e.On), simulate.HostsOf(drain.When))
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

// MakesCluster reports whether the play of an event can also be the one that first starts its service.
func (w *World) MakesCluster(e *Event) bool {
	return e.Service != "" && simulate.First(simulate.InPlay(w.About(e.Service), e.Step.Play), func(other *Event) bool {
		isStop := func(stop *Event) bool { return stop.Stops() && stop.Step.Play == other.Step.Play }
		return other.Kind == effect.Bootstrap || other.Kind == effect.Enable || other.Unit != nil && !other.Unit.DropIn ||
			other.Kind == effect.Start && simulate.First(simulate.Before(w.About(e.Service), other), isStop) == nil
	}) != nil
}

func sharesPlaybook(a, b *Event) bool { return a.Step.Play.Pos.Path == b.Step.Play.Pos.Path }

func (w *World) holdsAllOf(e *Event, group string) bool {
	return e.On.PossibleHosts().Covers(w.Inventory.MemberSet(group))
}

// QuorumOf names the quorum that a service may be a member of, on whatever hosts.
func (w *World) QuorumOf(service string) (name string, ok bool) {
	if i := slices.IndexFunc(w.declared.Quorums, func(q Quorum) bool { return effect.SameService(effect.ServiceName(q.Service), service) }); i >= 0 {
		return w.declared.Quorums[i].Service, true
	}
	if known := product.OfService(service); known != nil && (known.Quorum || known.Clustered != "") {
		return known.Name, true
	}
	return "", false
}
