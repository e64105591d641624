package entity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/parallel"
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

// SetsUpHosts reports whether a play writes so many files that it is no mere maintenance.
func (w *World) SetsUpHosts(play *simulate.Play) bool {
	return len(simulate.InPlay(w.Of(effect.Write), play)) > 3
}

var (
	peerList = regexp.MustCompile(`groups(?:\[['"]|\.)([\w-]+)|(play_hosts|play_batch)`)
	// memberTest asks whether the host is in a group, and lists none of it.
	memberTest = regexp.MustCompile(`\{%-?\s*(?:el)?if\b[^%]*\bin groups[^%]*%\}`)
)

// ListsPeers reports whether a template of an event's service lists the hosts of its own play.
func (w *World) ListsPeers(e *Event) bool {
	cause, _ := e.Step.Origin()
	isOwnHosts := func(match []string) bool {
		group, ofPlay := match[1], match[2] != ""
		return ofPlay || group != "all" && slices.Contains(GroupsOf(e), group)
	}
	return slices.ContainsFunc(first(w.roleNamed(cause.Unit()).writes), func(write *Event) bool {
		if !write.Templated {
			return false
		}
		text := write.Content().Text
		return slices.ContainsFunc(hostListsIn.Get(text, func() [][]string { return findHostLists(text) }), isOwnHosts) && LinksTo(w.Readers(write), e.Service)
	})
}

var hostListsIn parallel.Memo[string, [][]string]

func findHostLists(template string) [][]string {
	if !strings.Contains(template, "groups") && !strings.Contains(template, "play_") {
		return nil // spares the patterns
	}
	return peerList.FindAllStringSubmatch(memberTest.ReplaceAllString(template, ""), -1)
}

// MakesCluster reports whether the play of an event can also be the one that first starts its service.
func (w *World) MakesCluster(e *Event) bool {
	if e.Service == "" {
		return false
	}
	events := simulate.InPlay(w.About(e.Service), e.Step.Play)
	installsIt := func(install *Event) bool { return !install.Upgrade && e.Product().Answers(install.Product()) }
	return slices.ContainsFunc(simulate.InPlay(w.Of(effect.Install), e.Step.Play), installsIt) || slices.ContainsFunc(events, func(other *Event) bool {
		setsUp := other.Kind == effect.Bootstrap || other.Kind == effect.Enable || other.Unit != nil && !other.Unit.DropIn
		return setsUp || other.Kind == effect.Start && !slices.ContainsFunc(simulate.Before(events, other), (*Event).Stops)
	})
}
