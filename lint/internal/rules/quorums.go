package rules

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// quorumService is a service that needs a majority of its members.
type quorumService struct {
	name string
	// group holds its members, if that is known.
	group string
	// anyOne says that it serves while one member does.
	anyOne bool
	// doubtful says that the hosts may not be members at all.
	doubtful bool
}

// quorumAt returns the quorum of which an event takes a member down.
func quorumAt(p *Pass, e *Event) (q quorumService, ok bool) {
	groups := groupsOf(e)
	for _, declared := range p.Project.Declared.Quorums {
		lands := slices.Contains(groups, declared.Group) || declared.Group == "" || slices.Contains(groups, "all")
		if p.Inventory != nil && declared.Group != "" {
			lands = e.On.PossibleHosts().Overlaps(p.Inventory.MemberSet(declared.Group))
		}
		if lands && (takesHostOut(e) || effect.Family(e.Service) == effect.Family(effect.ServiceName(declared.Service))) {
			return quorumService{name: declared.Service, group: declared.Group}, true
		}
	}
	if takesHostOut(e) {
		return quorumOnHosts(p, e)
	}
	known := product.OfService(e.Service)
	if known == nil {
		return q, false
	}
	q = quorumService{name: known.Name, anyOne: known.AnyOne}
	words := lowerWords(strings.Join(groups, " "))
	switch {
	case known.Agents && anyWordOf(words, "server servers"):
		return q, true
	case known.Agents:
		q.doubtful = !slices.ContainsFunc(e.Step.Play.Steps, func(s *Step) bool {
			return s.Role != nil && s.Role == e.Step.Role && anyWordOf(lowerWords(s.Name), "server servers")
		})
		return q, p.Standalone || slices.Contains(words, known.Name) && !anyWordOf(words, "agent agents client clients")
	case known.Clustered != "":
		// A role that can make a cluster is as often given a single host.
		named := anyWordOf(words, known.Clustered) || sparesOneHost(e.On)
		capable := !named && isSetUpAsCluster(p, e, known)
		q.doubtful = !named && p.Inventory == nil && (!capable || e.Step.Play.Pattern == "all")
		return q, named || capable || known.Quorum || slices.ContainsFunc(groups, func(group string) bool { return product.OfHosts(group) == known })
	}
	return q, known.Quorum
}

func takesHostOut(e *Event) bool { return e.Kind == effect.Reboot || e.Kind == effect.Drain }

// quorumOnHosts returns a quorum that runs on an event's hosts, by the names of their groups.
func quorumOnHosts(p *Pass, e *Event) (q quorumService, ok bool) {
	named := groupsOf(e)
	groups := named
	if p.Inventory != nil {
		groups = slices.DeleteFunc(slices.Clone(p.Inventory.GroupNames()), func(group string) bool {
			return !e.On.PossibleHosts().Overlaps(p.Inventory.MemberSet(group))
		})
	}
	for _, group := range groups {
		if known := product.OfHosts(group); known != nil && (e.Kind != effect.Drain || known.Answers(product.OfService("kube-apiserver"))) {
			// A play on every kind of host is as often for fresh machines as for a live cluster.
			doubtful := !slices.Contains(named, group) || len(named) > 3
			return quorumService{name: known.Name, group: group, anyOne: known.AnyOne, doubtful: doubtful}, true
		}
	}
	return q, false
}

// isSetUpAsCluster reports whether the role or play that an event is in speaks of clustering a product.
func isSetUpAsCluster(p *Pass, e *Event, known *product.Product) bool {
	return slices.ContainsFunc(inPlay(p.Events, e.Step.Play), func(other *Event) bool {
		role := other.Step.Role
		if role == nil || e.Step.Role == nil || role.Role != e.Step.Role.Role {
			return other.Product() == known && (other.Kind == effect.Join || anyWordOf(lowerWords(path.Base(other.Path)), known.Clustered))
		}
		return anyWordOf(lowerWords(role.Name+" "+other.Step.Name+" "+path.Base(other.Path)), known.Clustered)
	})
}

// members returns the quorum's hosts in the inventory: its group, or else
// wherever the playbook starts or stops the service.
func (q quorumService) members(p *Pass, e *Event) (hosts logic.HostSet) {
	if q.group != "" && p.Inventory.Group(q.group) != nil {
		return p.Inventory.MemberSet(q.group)
	}
	hosts = usualHosts(e)
	for _, other := range p.About(e.Service) {
		if other.Starts() || other.Stops() {
			hosts = hosts.Union(usualHosts(other))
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
			hit = hit.Union(usualHosts(other))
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

// usualHosts are those that an event lands on while variables keep their defaults, if it happens then.
func usualHosts(e *Event) logic.HostSet {
	if usual := simulate.ByDefault(e.On); usual != logic.False {
		return usual.PossibleHosts()
	}
	return e.On.PossibleHosts()
}
