package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// quorumService is a service that needs a majority of its members.
type quorumService struct {
	name string
	// group holds its members, if that is known.
	group string
}

// quorumAt returns the quorum of which an event takes a member down.
func quorumAt(p *Pass, e *Event) (q quorumService, ok bool) {
	groups := append(simulate.Groups(e.On), e.Step.Play.Pattern)
	for _, declared := range p.Project.Declared.Quorums {
		lands := slices.Contains(groups, declared.Group) || declared.Group == "" || slices.Contains(groups, "all")
		if p.Inventory != nil && declared.Group != "" {
			lands = e.On.PossibleHosts().Overlaps(p.Inventory.MemberSet(declared.Group))
		}
		if lands && (e.Kind == effect.Reboot || effect.Family(e.Service) == effect.Family(effect.ServiceName(declared.Service))) {
			return quorumService{declared.Service, declared.Group}, true
		}
	}
	if e.Kind == effect.Reboot {
		for _, group := range groups {
			if voters := product.OfVoters(group); voters != nil {
				return quorumService{voters.Name, group}, true
			}
		}
		return q, false
	}
	known := product.OfService(e.Service)
	if known == nil {
		return q, false
	}
	words := groupWords(e)
	switch {
	case known.Agents:
		ok = anyWordOf(words, "server servers")
	case known.Clustered != "":
		if role := e.Step.Role; role != nil {
			words = append(words, lowerWords(role.Name)...)
		}
		ok = anyWordOf(words, known.Clustered)
	default:
		ok = known.Quorum
	}
	return quorumService{name: known.Name}, ok
}

// members returns the quorum's hosts in the inventory: its group, or else
// wherever the playbook starts or stops the service.
func (q quorumService) members(p *Pass, e *Event) (hosts logic.HostSet) {
	if q.group != "" && p.Inventory.Group(q.group) != nil {
		return p.Inventory.MemberSet(q.group)
	}
	hosts = e.On.PossibleHosts()
	for _, other := range p.About(e.Service) {
		if other.Starts() || other.Stops() {
			hosts = hosts.Union(other.On.PossibleHosts())
		}
	}
	return hosts
}

// downAtOnce returns the most members that a step takes down together, and how
// many there are. It is not known without an inventory.
func (q quorumService) downAtOnce(p *Pass, e *Event) (down, members int, known bool) {
	if p.Inventory == nil {
		return 0, 0, false
	}
	all, hit := q.members(p, e), logic.HostSet{}
	for _, other := range e.Step.Events {
		// A loop restarts one item after the other, but its stops add up.
		if other == e || e.Stops() && other.Kind == e.Kind && effect.SameService(other.Service, e.Service) {
			hit = hit.Union(other.On.PossibleHosts())
		}
	}
	if hit = hit.Intersect(all); all.Has(len(p.Inventory.Hosts)) {
		return 0, 0, false
	}
	if e.Delegate != "" {
		return hit.Len(), all.Len(), true
	}
	for _, batch := range e.Step.Play.Batches {
		count := 0
		for _, host := range batch {
			if hit.Has(host.Index) {
				count++
			}
		}
		down = max(down, count)
	}
	return down, all.Len(), true
}

// batchOfThree is the largest batch of a play that has three hosts, the usual size of a quorum.
func batchOfThree(serial simulate.Serial) (largest int) {
	for left, i := 3, 0; left > 0; i++ {
		size := left
		if len(serial.Sizes) > 0 {
			number, percent := strings.CutSuffix(serial.Sizes[min(i, len(serial.Sizes)-1)], "%")
			if n, err := strconv.Atoi(number); err == nil && percent {
				size = max(1, n*3/100)
			} else if n > 0 {
				size = n
			}
		}
		largest, left = max(largest, min(size, left)), left-size
	}
	return largest
}

// picksSomeHosts reports whether a condition holds for a part of the hosts that
// the linter cannot count, as with batches made by a host's index.
func picksSomeHosts(c *logic.Cond) bool {
	for atom, holds := range c.Literals() {
		switch origin := atom.Origin.(type) {
		case *jinja.Symbol:
			if jinja.Mentions(origin, func(s *jinja.Symbol) bool {
				return s.Op == "%" || s.Op == "var" && strings.HasPrefix(s.Name, "inventory_hostname")
			}) && !jinja.Mentions(origin, func(s *jinja.Symbol) bool { return s.Op == "var" && s.Name == "hostvars" }) {
				return true
			}
		case nil:
			if holds && strings.HasPrefix(atom.Subject, "in ") {
				return true // a slice of a group
			}
		}
	}
	return false
}

// sparesOneHost reports whether a condition holds for all hosts but a chosen one.
func sparesOneHost(c *logic.Cond) bool {
	for atom, holds := range c.Literals() {
		if _, chosen := atom.Origin.(simulate.Chosen); chosen && !holds {
			return true
		}
	}
	return false
}
