package plan

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// lane is a column of the picture: a group of hosts.
type lane struct {
	Name string `json:"name"`
	// Hosts is 0 without an inventory.
	Hosts int `json:"hosts"`
	// units are what has a state of its own: the hosts or, without an inventory, the lane itself.
	units logic.HostSet
}

type lanes []lane

// mostLanes is how many groups of an inventory fit; the last takes all the hosts that are left.
const mostLanes = 10

func lanesOf(t *simulate.Timeline) lanes {
	if t.Inventory != nil {
		return inventoryLanes(t)
	}
	var all lanes
	for _, play := range t.Plays {
		for _, name := range groupsOf(play) {
			if len(play.Steps) > 0 && all.named(name) < 0 {
				all = append(all, lane{Name: name, units: logic.HostsOf(len(all))})
			}
		}
	}
	return all
}

// groupsOf returns the names that a play's pattern adds up.
func groupsOf(play *simulate.Play) []string {
	terms, _ := inventory.ParsePattern(play.Pattern)
	var names []string
	for _, term := range terms {
		if term.Op == inventory.Union {
			names = append(names, term.Name)
		}
	}
	if names == nil {
		return []string{inventory.All}
	}
	return names
}

// inventoryLanes gives a lane to the innermost groups of those that the plays
// name, then to whatever groups it takes to show every host of the run.
func inventoryLanes(t *simulate.Timeline) lanes {
	inv := t.Inventory
	var involved, covered logic.HostSet
	var named []string
	for _, play := range t.Plays {
		involved = involved.Union(inventory.SetOf(slices.Concat(play.Batches...)))
		for _, name := range groupsOf(play) {
			if name != inventory.All && t.Created[name] == nil {
				named = appendInnermost(named, inv.Group(name))
			}
		}
	}
	for _, event := range t.Events {
		if on := event.On.PossibleHosts(); event.Delegate != "" && !event.Local && !on.Has(len(inv.Hosts)) {
			involved = involved.Union(on)
		}
	}
	var all lanes
	add := func(name string, hosts logic.HostSet) {
		hosts = hosts.Intersect(involved)
		covered = covered.Union(hosts)
		if twin := slices.IndexFunc(all, func(l lane) bool { return l.units.Covers(hosts) && hosts.Covers(l.units) }); twin >= 0 {
			all[twin].Name += ", " + name
		} else if !hosts.Empty() {
			all = append(all, lane{name, hosts.Len(), hosts})
		}
	}
	for i, name := range slices.Concat(named, appendInnermost(nil, inv.Group(inventory.All))) {
		hosts := inv.MemberSet(name)
		if len(all) < mostLanes-1 && (i < len(named) || t.Created[name] == nil && !covered.Covers(hosts.Intersect(involved))) {
			add(name, hosts)
		}
	}
	rest, name := involved.Without(covered), "other hosts"
	if rest.Len() == 1 {
		name = inv.Hosts[slices.Collect(rest.All())[0]].Name
	}
	add(name, rest)
	return all
}

// appendInnermost adds, once each, the groups at or below one that list hosts themselves.
func appendInnermost(names []string, group *inventory.Group) []string {
	if group == nil || slices.Contains(names, group.Name) {
		return names
	}
	if len(group.Hosts) > 0 && group.Name != inventory.All {
		return append(names, group.Name)
	}
	for _, child := range group.Children {
		names = appendInnermost(names, child)
	}
	return names
}

func (all lanes) named(name string) int {
	return slices.IndexFunc(all, func(l lane) bool { return l.Name == name })
}

// guess returns the units for which a condition holds where no inventory says
// how groups overlap: those of the groups that suffice for it, else the play's.
func (all lanes) guess(c *logic.Cond, play *simulate.Play) logic.HostSet {
	c = simulate.HostsOf(c)
	var sufficient, targeted []int
	own, asked := groupsOf(play), simulate.Groups(c)
	for i, l := range all {
		if slices.Contains(own, l.Name) {
			targeted = append(targeted, i)
		} else if !slices.Contains(asked, l.Name) {
			continue
		}
		if logic.Substitute(c, onlyIn(l.Name)) != logic.False {
			sufficient = append(sufficient, i)
		}
	}
	if sufficient == nil {
		return logic.HostsOf(targeted...)
	}
	return logic.HostsOf(sufficient...)
}

// onlyIn answers questions about groups for a host that is in just one.
func onlyIn(group string) func(*logic.Atom) *logic.Cond {
	return func(atom *logic.Atom) *logic.Cond {
		if in, ok := atom.Origin.(simulate.InGroup); ok {
			return logic.Bool(in.Group == group)
		}
		return nil
	}
}

// holding returns the lanes that have any of some units.
func (all lanes) holding(units logic.HostSet) []int {
	var found []int
	for i, l := range all {
		if l.units.Overlaps(units) {
			found = append(found, i)
		}
	}
	return found
}
