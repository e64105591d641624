package plan

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// lanes divide the hosts of a run into the columns of its picture. A unit is
// what has a state of its own: a host or, without an inventory, a whole lane.
type lanes struct {
	names []string
	// ofUnit gives each unit's lane.
	ofUnit []int
	// symbolic says that there is no inventory, so the lanes are the groups that plays name.
	symbolic bool
}

const controllerLane = "localhost"

func lanesOf(t *simulate.Timeline) *lanes {
	if t.Inventory == nil {
		return groupLanes(t)
	}
	l := &lanes{ofUnit: make([]int, len(t.Inventory.Hosts))}
	for _, host := range t.Inventory.Hosts {
		l.ofUnit[host.Index] = l.add(kindOf(t.Inventory, host))
	}
	return l
}

func (l *lanes) add(name string) int {
	if !slices.Contains(l.names, name) {
		l.names = append(l.names, name)
	}
	return slices.Index(l.names, name)
}

// kindOf names a host by its innermost groups.
func kindOf(inv *inventory.Inventory, host *inventory.Host) string {
	groups := inv.GroupsOf(host)
	inner := slices.DeleteFunc(slices.Clone(groups), func(name string) bool {
		return slices.ContainsFunc(inv.Group(name).Children, func(child *inventory.Group) bool { return slices.Contains(groups, child.Name) })
	})
	if len(inner) == 0 {
		return host.Name
	}
	return strings.Join(inner, " + ")
}

func groupLanes(t *simulate.Timeline) *lanes {
	l := &lanes{symbolic: true}
	for _, play := range t.Plays {
		if len(play.Steps) > 0 {
			for _, name := range namedIn(play.Hosts) {
				l.add(name)
			}
		}
	}
	if !slices.ContainsFunc(l.names, func(name string) bool { return name != controllerLane }) {
		l.add("all")
	}
	for lane := range l.names {
		l.ofUnit = append(l.ofUnit, lane)
	}
	return l
}

// namedIn returns the groups that a condition asks the host to be in.
func namedIn(c *logic.Cond) []string {
	var names []string
	for atom, holds := range c.Literals() {
		switch origin := atom.Origin.(type) {
		case simulate.InGroup:
			if holds {
				names = append(names, origin.Group)
			}
		case simulate.IsController:
			if holds {
				names = append(names, controllerLane)
			}
		}
	}
	return names
}

// units returns those for which a condition may hold, among the hosts of a batch if one is given.
func (l *lanes) units(c *logic.Cond, batch []*inventory.Host) []int {
	var units []int
	if !l.symbolic {
		possible := c.PossibleHosts()
		if batch != nil {
			possible = possible.Intersect(inventory.SetOf(batch))
		}
		for unit := range l.ofUnit {
			if possible.Has(unit) {
				units = append(units, unit)
			}
		}
		return units
	}
	named := slices.DeleteFunc(namedIn(c), func(name string) bool { return !slices.Contains(l.names, name) })
	for lane, name := range l.names {
		if slices.Contains(named, name) || len(named) == 0 && name != controllerLane && admits(c, name) {
			units = append(units, lane)
		}
	}
	return units
}

// admits reports whether a condition may hold for a member of a group.
func admits(c *logic.Cond, group string) bool {
	return logic.Possible(logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
		if in, ok := atom.Origin.(simulate.InGroup); ok && in.Group == group {
			return logic.True
		}
		return logic.Is(atom)
	}))
}

// of returns the lanes of some units, in order.
func (l *lanes) of(units []int) []int {
	found := []int{}
	for _, unit := range units {
		found = append(found, l.ofUnit[unit])
	}
	slices.Sort(found)
	return slices.Compact(found)
}
