package simulate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
)

// target is a set of hosts that a pattern or a list names.
type target struct {
	cond  *logic.Cond
	label string
	// order lists, with an inventory, the hosts that cond may hold for.
	order []*inventory.Host
	// exact says that cond holds for all of them.
	exact bool
}

// playHosts resolves a play's `hosts`, and applies --limit.
func (w *walker) playHosts(pattern jinja.Value, e *env) target {
	hosts := target{cond: logic.False}
	for _, c := range e.alternatives(pattern, logic.True) {
		found := e.patternOrList(c.Value)
		hosts.cond = logic.Or(hosts.cond, logic.And(c.When, found.cond))
		hosts.order = appendNew(hosts.order, found.order)
		if hosts.label == "" {
			hosts.label = found.label
		}
	}
	if w.options.Limit != "" {
		limit := e.matchPattern(w.options.Limit).cond
		hosts.cond = logic.And(hosts.cond, limit)
		hosts.order = keepPossible(hosts.order, hosts.cond)
	}
	if w.hosts.inventory == nil && !mentions(hosts.cond, w.controller) {
		hosts.cond = logic.And(hosts.cond, logic.Not(w.controller))
	}
	return hosts
}

func mentions(c, atom *logic.Cond) bool {
	return logic.Given(c, atom) != c
}

func (e *env) patternOrList(value jinja.Value) target {
	items, _ := jinja.Items(value)
	if isHostList(value) || slices.ContainsFunc(items, isHostList) {
		if found, ok := e.hostsIn(value); ok {
			found.order = e.hosts.ordered(found.cond).order
			return found
		}
	}
	return e.matchPattern(strings.Join(textsOf(value), ","))
}

func (e *env) matchPattern(pattern string) target {
	view := e.hosts
	found := target{cond: logic.False, label: pattern, exact: true}
	terms, err := inventory.ParsePattern(pattern)
	if err != nil {
		terms = []inventory.Term{{Name: pattern}}
	}
	for _, term := range terms {
		part := view.matchTerm(term)
		switch term.Op {
		case inventory.Intersect:
			found.cond = logic.And(found.cond, part.cond)
		case inventory.Exclude:
			found.cond = logic.And(found.cond, logic.Not(part.cond))
		default:
			found.cond, found.order = logic.Or(found.cond, part.cond), appendNew(found.order, part.order)
		}
	}
	found.order, found.exact = keepPossible(found.order, found.cond), onlyHosts(found.cond)
	return found
}

func (v *hostView) matchTerm(term inventory.Term) target {
	if inventory.IsLocalhost(term.Name) && (v.inventory == nil || v.inventory.Host(term.Name) == nil) {
		return v.ordered(v.w.controller)
	}
	if v.inventory == nil {
		return target{cond: v.symbolicTerm(term)}
	}
	if jinja.IsTemplate(term.Name) && v.inventory.Host(term.Name) == nil {
		return v.ordered(logic.And(v.members("all"), inGroup(term.Name)))
	}
	order := v.inventory.MatchTerm(term)
	found := target{cond: logic.In(inventory.SetOf(order)), order: order}
	if term.Subscript == nil && !term.Wild && len(v.added)+len(v.openEnded) == 0 {
		return found
	}
	for _, group := range v.addedGroups(term) {
		maybe := v.members(group)
		if onlyHosts(maybe) && v.added[group] == nil {
			continue
		}
		if term.Subscript != nil {
			maybe = logic.And(maybe, v.w.unknown("in a part of "+group, InPartOfGroup{}))
			found.cond = logic.False
		}
		found.cond, found.order = logic.Or(found.cond, maybe), appendNew(found.order, v.ordered(maybe).order)
	}
	return found
}

// addedGroups are the groups of a term whose members the run may have changed.
func (v *hostView) addedGroups(term inventory.Term) []string {
	if !term.Wild {
		return []string{term.Name}
	}
	var groups []string
	for group := range v.added {
		if term.Matches(group) {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	return groups
}

func (v *hostView) symbolicTerm(term inventory.Term) *logic.Cond {
	members := v.members(term.Name)
	if term.Name == "*" {
		members = v.members("all")
	}
	switch part := term.Subscript; {
	case part == nil && v.isListedHost(term.Name):
		return logic.And(members, nthOf(members, 0))
	case part == nil:
		return members
	case !part.Range || part.From == part.To:
		return logic.And(members, nthOf(members, part.From))
	case part.From == 1 && part.To < 0:
		return logic.And(members, logic.Not(nthOf(members, 0)))
	default:
		subject := term.Name + "[" + strconv.Itoa(part.From) + ":" + strconv.Itoa(part.To) + "]"
		return logic.And(members, logic.Is(&logic.Atom{Subject: "in " + subject, Origin: InPartOfGroup{}}))
	}
}

// isListedHost reports whether a name is that of a host in the static part of an inventory which also has a dynamic one.
func (v *hostView) isListedHost(name string) bool {
	inv := v.w.options.Inventory
	return inv != nil && inv.Host(name) != nil && inv.Group(name) == nil
}

// ordered lists the hosts of a condition in the inventory's order.
func (v *hostView) ordered(c *logic.Cond) target {
	found := target{cond: c, exact: onlyHosts(c)}
	if v.inventory != nil {
		found.order = keepPossible(v.inventory.Hosts, c)
	}
	return found
}

func keepPossible(hosts []*inventory.Host, c *logic.Cond) (kept []*inventory.Host) {
	possible := c.PossibleHosts()
	for _, host := range hosts {
		if possible.Has(host.Index) {
			kept = append(kept, host)
		}
	}
	return kept
}

func appendNew(hosts, more []*inventory.Host) []*inventory.Host {
	if len(hosts) == 0 {
		return more
	}
	have := inventory.SetOf(hosts)
	hosts = slices.Clip(hosts)
	for _, host := range more {
		if !have.Has(host.Index) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
