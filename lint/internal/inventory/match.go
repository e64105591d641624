package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Match returns the hosts that a pattern selects, in Ansible's order.
func (inv *Inventory) Match(pattern string) ([]*Host, error) {
	terms, err := ParsePattern(pattern)
	if err != nil {
		return nil, err
	}
	return inv.MatchTerms(terms)
}

// MatchTerms is Match for a pattern that is already parsed.
func (inv *Inventory) MatchTerms(terms []Term) ([]*Host, error) {
	var selected []*Host
	for _, t := range terms {
		hosts, ok := inv.matchTerm(t)
		switch {
		case !ok:
			return nil, fmt.Errorf("host pattern %q: there is no host at that position", t.text)
		case t.Op == Union:
			selected = append(selected, hosts...)
		default:
			set := SetOf(hosts)
			selected = slices.DeleteFunc(selected, func(h *Host) bool { return set.Has(h.Index) == (t.Op == Exclude) })
		}
	}
	return distinct(selected), nil
}

// MatchTerm returns the hosts that one term names, whatever its operator.
func (inv *Inventory) MatchTerm(t Term) []*Host {
	hosts, _ := inv.matchTerm(t)
	return distinct(slices.Clone(hosts))
}

// matchTerm may name a host twice, as subscripts count in Ansible. ok is false
// for a subscript past the end.
func (inv *Inventory) matchTerm(t Term) (hosts []*Host, ok bool) {
	if h := inv.hosts[cmp.Or(t.text, t.Name)]; h != nil && t.Op == Union {
		return []*Host{h}, true
	}
	hosts = inv.named(t)
	s := t.Subscript
	switch {
	case s == nil || len(hosts) == 0:
		return hosts, true
	case s.Range:
		end := len(hosts)
		if s.To >= 0 {
			end = min(end, s.To+1)
		}
		return hosts[min(s.From, end):end], true
	case s.From >= len(hosts) || s.From < -len(hosts):
		return nil, false
	}
	return []*Host{hosts[(s.From+len(hosts))%len(hosts)]}, true
}

func (inv *Inventory) named(t Term) []*Host {
	var hosts []*Host
	if t.Wild {
		for _, g := range inv.groupList {
			if t.Matches(g.Name) {
				hosts = append(hosts, inv.Members(g.Name)...)
			}
		}
		for _, h := range inv.Hosts {
			if !h.Implicit && t.Matches(h.Name) {
				hosts = append(hosts, h)
			}
		}
		return hosts
	}
	hosts = slices.Clip(inv.Members(t.Name))
	if h := inv.hosts[t.Name]; h != nil && (inv.groups[t.Name] == nil || strings.Contains(t.Name, ".")) {
		hosts = append(hosts, h)
	}
	if len(hosts) == 0 && inv.localhost != nil && IsLocalhost(t.Name) {
		return []*Host{inv.localhost}
	}
	return hosts
}

// ListHosts returns the names that `ansible PATTERN --limit LIMIT --list-hosts`
// prints, the implicit localhost included. An empty limit is none.
func (inv *Inventory) ListHosts(pattern, limit string) ([]string, error) {
	terms, err := ParsePattern(pattern)
	if err != nil {
		return nil, err
	}
	limitTerms, err := ParseLimit(inv.files, limit)
	if err != nil {
		return nil, err
	}
	for _, t := range slices.Concat(limitTerms, terms) {
		if inv.localhost == nil && IsLocalhost(t.Name) {
			inv = inv.With([]Addition{{Host: t.Name}})
		}
	}
	hosts, err := inv.MatchTerms(terms)
	if err != nil {
		return nil, err
	}
	allowed, err := inv.MatchTerms(limitTerms)
	if err != nil {
		return nil, err
	}
	var names []string
	allowedSet := SetOf(allowed)
	for _, h := range hosts {
		if limit == "" || allowedSet.Has(h.Index) {
			names = append(names, h.Name)
		}
	}
	return names, nil
}
