package simulate

import (
	"strconv"

	"github.com/interlock/interlock/lint/internal/logic"
)

// The types below are the origins of the atoms that the walk makes. Any other
// atom is a question about a variable, with a *jinja.Symbol as its origin.
// [Asks] explains those.

// InGroup asks whether the host is in a group, where no inventory tells.
type InGroup struct{ Group string }

// InPartOfGroup asks whether the host is in a slice of a group, such as db[1:3].
type InPartOfGroup struct{}

// Chosen asks whether the host is one particular host, such as the first of a
// group or the item of a loop. It holds for one host at a time.
type Chosen struct {
	// EachInTurn marks the item of a loop over hosts.
	EachInTurn bool
}

// IsController asks whether the host is the machine that runs Ansible.
type IsController struct{}

// HasHosts asks whether a group has any host.
type HasHosts struct{ Group string }

// GroupExists asks whether a group is defined.
type GroupExists struct{ Group string }

// DidChange asks whether a step changed something.
type DidChange struct{ Step *Step }

// DidFail asks whether a step failed or, with no step, a block did.
type DidFail struct{ Step *Step }

func inGroup(name string) *logic.Cond {
	return logic.Is(&logic.Atom{Subject: "in " + name, Origin: InGroup{name}})
}

func hasHosts(name string) *logic.Cond {
	return logic.Is(&logic.Atom{Subject: name + " has hosts", Origin: HasHosts{name}})
}

func groupExists(name string) *logic.Cond {
	return logic.Is(&logic.Atom{Subject: name + " exists", Origin: GroupExists{name}})
}

// nthOf is the host at one position of a list. Counted from the end it may be
// the same host as one counted from the start, so the two never exclude each other.
func nthOf(members *logic.Cond, n int) *logic.Cond {
	subject := "position among (" + members.String() + ")"
	if n < 0 {
		subject += " from the end"
	}
	return logic.Is(&logic.Atom{Subject: subject, Equals: strconv.Itoa(n), Origin: Chosen{}})
}

func didChange(step *Step) *logic.Cond {
	return logic.Is(&logic.Atom{Subject: "step " + strconv.Itoa(step.Index) + " changed", Origin: DidChange{step}})
}

func didFail(step *Step) *logic.Cond {
	return logic.Is(&logic.Atom{Subject: "step " + strconv.Itoa(step.Index) + " failed", Origin: DidFail{step}})
}

// unknown returns a condition that nothing else shares.
func (w *walker) unknown(what string, origin any) *logic.Cond {
	w.unknowns++
	return logic.Is(&logic.Atom{Subject: what + " #" + strconv.Itoa(w.unknowns), Origin: origin})
}

// AboutHost reports whether an atom asks which host this is.
func AboutHost(atom *logic.Atom) bool {
	switch atom.Origin.(type) {
	case InGroup, Chosen, IsController:
		return true
	}
	return false
}

// HostsOf keeps what a condition says about which hosts it holds for.
func HostsOf(c *logic.Cond) *logic.Cond { return hostsOf(c) }

var hostsOf = logic.View(func(c *logic.Cond) *logic.Cond { return logic.Project(c, AboutHost) })

// WhateverHost drops what a condition says about which hosts it holds for.
func WhateverHost(c *logic.Cond) *logic.Cond { return whateverHost(c) }

var whateverHost = logic.View(func(c *logic.Cond) *logic.Cond {
	c = logic.Project(c, func(atom *logic.Atom) bool { return !AboutHost(atom) })
	return logic.ReplaceHosts(c, func(logic.HostSet) *logic.Cond { return logic.True })
})

// onlyHosts reports whether c depends on nothing but the host.
func onlyHosts(c *logic.Cond) bool {
	for atom := range c.Literals() {
		if !AboutHost(atom) {
			return false
		}
	}
	return true
}

// GroupMissing is the condition that nothing defines a group, where no inventory tells.
func GroupMissing(name string) *logic.Cond {
	return logic.Not(logic.Or(groupExists(name), hasHosts(name)))
}
