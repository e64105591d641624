package simulate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
)

// ByDefault answers what it can of a condition for an ordinary run: variables
// keep their assumed values, and no task fails.
func ByDefault(c *logic.Cond) *logic.Cond { return byDefault(c) }

// IsOff reports whether a condition holds only if some default is overridden, or a task fails.
func IsOff(c *logic.Cond) bool { return ByDefault(c) == logic.False }

var byDefault = logic.View(func(c *logic.Cond) *logic.Cond { return NoFailure(jinja.AssumeCond(c)) })

// NoFailure is a condition in a run in which no task fails.
func NoFailure(c *logic.Cond) *logic.Cond { return noFailure(c) }

var noFailure = logic.View(func(c *logic.Cond) *logic.Cond {
	return logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
		if _, failure := atom.Origin.(DidFail); failure {
			return logic.False
		}
		return nil
	})
})

// Groups lists the groups that a condition asks its host to be in. It is empty
// with an inventory, where conditions hold the hosts themselves.
func Groups(c *logic.Cond) []string {
	var groups []string
	for atom, holds := range c.Literals() {
		if in, ok := atom.Origin.(InGroup); ok && holds && !slices.Contains(groups, in.Group) {
			groups = append(groups, in.Group)
		}
	}
	return groups
}

// Together reports whether two conditions can hold on one host, with evidence
// that they are about the same hosts. Without an inventory any two groups
// might overlap, so that evidence is a group that they share.
func Together(a, b *logic.Cond) bool { return mayShareHosts(a, b) && logic.Possible(a, b) }

func mayShareHosts(a, b *logic.Cond) bool {
	if !asksGroup(a, anyGroup) || !asksGroup(b, anyGroup) {
		return true
	}
	inSecond := func(group string) bool { return asksGroup(b, func(other string) bool { return other == group }) }
	return asksGroup(a, inSecond) || logic.False != logic.Substitute(HostsOf(a), func(atom *logic.Atom) *logic.Cond {
		if in, ok := atom.Origin.(InGroup); ok && !inSecond(in.Group) {
			return logic.False
		}
		return nil
	})
}

func anyGroup(string) bool { return true }

// asksGroup reports whether one of a condition's [Groups] fits.
func asksGroup(c *logic.Cond, fits func(group string) bool) bool {
	for atom, holds := range groupsAsked(c).Literals() {
		if holds && fits(atom.Origin.(InGroup).Group) {
			return true
		}
	}
	return false
}

// groupsAsked is a condition of the groups that another asks its host to be in, and of nothing else.
var groupsAsked = logic.View(func(c *logic.Cond) *logic.Cond {
	var groups []*logic.Cond
	for _, group := range Groups(c) {
		groups = append(groups, inGroup(group))
	}
	return logic.Or(groups...)
})

// OneHost reports whether a condition holds for one host at most, or for one
// at a time.
func (t *Timeline) OneHost(c *logic.Cond) bool {
	if t.Inventory != nil {
		if hosts := c.PossibleHosts(); !hosts.Has(len(t.Inventory.Hosts)) && hosts.Len() <= 1 && !hosts.Overlaps(t.standIns) {
			return true
		}
	}
	return logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
		switch atom.Origin.(type) {
		case Chosen, IsController:
			return logic.False
		}
		return nil
	}) == logic.False
}

// Describe names the hosts of an event in a few words.
func (t *Timeline) Describe(e *Event) string {
	switch {
	case e.Local:
		return "localhost"
	case t.Standalone:
		return ""
	case e.Delegate == "":
		return e.Step.Play.Pattern
	}
	if names := t.HostNames(e.On); len(names) > 3 {
		return strings.Join(names[:3], ", ") + " and " + strconv.Itoa(len(names)-3) + " more"
	} else if len(names) > 0 {
		return strings.Join(names, ", ")
	}
	return strings.Join(Groups(e.On), ", ")
}

// HostNames lists the inventory's hosts for which a condition may hold.
func (t *Timeline) HostNames(c *logic.Cond) []string {
	if t.Inventory == nil {
		return nil
	}
	var names []string
	possible := c.PossibleHosts()
	for _, host := range t.Inventory.Hosts {
		if possible.Has(host.Index) {
			names = append(names, host.Name)
		}
	}
	return names
}

// FieldsIn lists the fields of registered results that a condition asks about.
func FieldsIn(c *logic.Cond) (fields []FieldOf) {
	for atom := range c.Literals() {
		switch origin := atom.Origin.(type) {
		case DidFail:
			if origin.Step != nil {
				fields = append(fields, FieldOf{Step: origin.Step, Field: "failed"})
			}
		case *jinja.Symbol:
			jinja.Mentions(origin, func(s *jinja.Symbol) bool {
				if field, ok := s.Origin.(FieldOf); ok && !slices.Contains(fields, field) {
					fields = append(fields, field)
				}
				return false
			})
		}
	}
	return fields
}

// Understood reports whether a condition has only atoms whose meaning is known,
// and none that stands in for a condition too long to keep.
func Understood(c *logic.Cond) bool {
	for atom := range c.Literals() {
		if question, ok := atom.Origin.(*jinja.Symbol); atom.Origin == nil || atom.Origin == (InPartOfGroup{}) || ok && question.Op == "opaque" || SpeltOut(atom) != nil {
			return false
		}
	}
	return true
}

// WithDefinitions spells out the assumed variables of a condition that are
// defined in terms of other questions, and leaves the plain switches open.
func WithDefinitions(c *logic.Cond) *logic.Cond {
	return logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
		if assumed := jinja.AssumeCond(logic.Is(atom)); assumed != logic.True && assumed != logic.False {
			return assumed
		}
		return nil
	})
}
