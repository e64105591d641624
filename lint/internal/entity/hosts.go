package entity

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// The functions in this file say which hosts a play or a condition is for.

// PlayGroups returns the names that a play's pattern adds hosts from, in order.
func PlayGroups(play *simulate.Play) (names []string) {
	terms, _ := inventory.ParsePattern(play.Pattern)
	for _, term := range terms {
		if term.Op != inventory.Exclude && term.Op != inventory.Intersect {
			names = append(names, term.Name)
		}
	}
	return names
}

// GroupsOf returns the names of the groups that an event lands on.
func GroupsOf(e *Event) []string {
	if e.Delegate != "" {
		return simulate.Groups(e.On)
	}
	return append(simulate.Groups(e.On), PlayGroups(e.Step.Play)...)
}

var leaderWords = strings.Fields("leader primary is_master first_ _first first- -first bootstrap_host bootstrap_node init_node")

// NamesLeader reports whether a group, variable or value is called after the one member that leads.
func NamesLeader(name string) bool {
	name = strings.ToLower(name)
	for _, word := range leaderWords {
		if strings.Contains(name, word) {
			return true
		}
	}
	return false
}

// isOneHost reports whether an atom is proven to hold for one host: by its position or its name.
func isOneHost(atom *logic.Atom) bool {
	switch origin := atom.Origin.(type) {
	case simulate.Chosen:
		return true
	case *jinja.Symbol:
		return origin.Op == "==" && slices.ContainsFunc(origin.Args, tellsHostsApart) || atom.Equals != "" && tellsHostsApart(origin)
	}
	return false
}

// tellsHostsApart reports whether no two hosts share a value, as they may share a part of a name.
func tellsHostsApart(value jinja.Value) bool {
	symbol, ok := value.(*jinja.Symbol)
	switch {
	case !ok:
		return false
	case symbol.Op == "filter" && slices.Contains([]string{"lower", "upper", "trim", "string", "int"}, symbol.Name):
		return tellsHostsApart(symbol.Args[0])
	case symbol.Op == "method" && symbol.Name == "index":
		return slices.ContainsFunc(symbol.Args[1:], tellsHostsApart)
	}
	return symbol.Op == "var" && NamesHost(symbol.Name)
}

// comparesHost reports whether an atom compares anything that is made from the host's name.
func comparesHost(atom *logic.Atom) bool {
	origin, ok := atom.Origin.(*jinja.Symbol)
	return ok && (origin.Op == "==" || atom.Equals != "") && !mentionsOp(origin, "%") &&
		jinja.Mentions(origin, func(s *jinja.Symbol) bool { return s.Op == "var" && NamesHost(s.Name) })
}

// SinglesOut reports whether an atom holds for one host, or is named as if it did.
func SinglesOut(atom *logic.Atom) bool {
	if in, ok := atom.Origin.(simulate.InGroup); ok {
		return NamesLeader(in.Group)
	}
	q, asks := simulate.Asks(atom)
	return isOneHost(atom) || comparesHost(atom) || asks && (NamesLeader(atom.Equals) || slices.ContainsFunc(q.Names(), NamesLeader))
}

// NamesHost reports whether a variable is one of Ansible's names for the host.
func NamesHost(variable string) bool {
	return strings.HasPrefix(variable, "inventory_hostname") ||
		slices.Contains([]string{"ansible_host", "ansible_hostname", "ansible_fqdn", "ansible_nodename"}, variable)
}

func mentionsOp(symbol *jinja.Symbol, op string) bool {
	return jinja.Mentions(symbol, func(s *jinja.Symbol) bool { return s.Op == op })
}

// IsForOneHost reports whether a condition is proven to hold for one host at most, or one at a time.
func (w *World) IsForOneHost(c *logic.Cond) bool {
	return w.OneHost(c) || logic.Answer(c, isOneHost, false) == logic.False
}

// SeemsForOneHost reports whether a condition asks for one host, if its names are believed.
func SeemsForOneHost(c *logic.Cond) bool { return logic.Answer(c, SinglesOut, false) == logic.False }

// ForChosenHost is a condition as it stands for the host that it singles out.
func ForChosenHost(c *logic.Cond) *logic.Cond { return logic.Answer(c, SinglesOut, true) }

// SparesOneHost reports whether a condition holds for all hosts but a chosen one.
func SparesOneHost(c *logic.Cond) bool {
	return !logic.Possible(ForChosenHost(c)) && !SeemsForOneHost(c)
}

// IsEachInTurn reports whether a condition holds for the host that is the item of a loop.
func IsEachInTurn(c *logic.Cond) bool {
	for atom, holds := range c.Literals() {
		if holds && atom.Origin == (simulate.Chosen{EachInTurn: true}) {
			return true
		}
	}
	return false
}

// PicksSomeHosts reports whether a condition holds for a part of the hosts that
// the linter cannot count, as with batches made by a host's index.
func PicksSomeHosts(c *logic.Cond) bool {
	isHostName := func(s *jinja.Symbol) bool { return s.Op == "var" && strings.HasPrefix(s.Name, "inventory_hostname") }
	isHostVars := func(s *jinja.Symbol) bool { return s.Op == "var" && s.Name == "hostvars" }
	for atom, holds := range c.Literals() {
		switch origin := atom.Origin.(type) {
		case *jinja.Symbol:
			if mentionsOp(origin, "%") || jinja.Mentions(origin, isHostName) && !jinja.Mentions(origin, isHostVars) && !SinglesOut(atom) {
				return true
			}
		case simulate.InPartOfGroup:
			if holds {
				return true
			}
		}
	}
	return false
}

// IsSingleMachine reports whether a play says that it is for one host: by a
// blank to fill in, by a host's address, or by its playbook's name.
func (w *World) IsSingleMachine(play *simulate.Play) bool {
	isAddress := strings.Contains(play.Pattern, ".") && !strings.ContainsAny(play.Pattern, "*?,:~[{ ")
	return isAddress && w.Inventory == nil || strings.HasPrefix(play.Pattern, "<") ||
		!w.Standalone && effect.HasAnyWord(path.Base(w.Path), "single standalone aio allinone")
}

// IsForLeader reports whether every group of a play is named as if it held one host.
func IsForLeader(play *simulate.Play) bool {
	groups := PlayGroups(play)
	return len(groups) > 0 && !slices.ContainsFunc(groups, func(group string) bool { return !NamesLeader(group) })
}

// CallsItselfRolling reports whether a play with no batches is named as if it had some, or is all of a playbook that is.
func CallsItselfRolling(play *simulate.Play) bool {
	const words = "rolling staggered serially sequentially one-by-one"
	name := strings.ReplaceAll(play.Name, " by ", "-by-")
	isOfAll := play.Index == 0 && len(play.Imports) == 0 && effect.HasAnyWord(path.Base(play.Pos.Path), words) && path.Ext(play.Pos.Path) != ""
	hasBatches := play.Rolls() || play.Serial.Variable
	isBesideTheRoll := effect.HasAnyWord(name, "non pre post before after")
	return !hasBatches && !isBesideTheRoll && (effect.HasAnyWord(name, words) || isOfAll)
}
