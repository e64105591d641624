package simulate

import (
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// SameForAllHosts reports whether a delegated or run_once step has the same
// options and target, whichever host runs it.
func (s *Step) SameForAllHosts() bool { return s.sameForAllHosts != nil && s.sameForAllHosts() }

// Delegates reports whether a step has a delegate_to, even one that names its own host by default.
func (s *Step) Delegates() bool { return s.run != nil && s.run.scope.keywords.DelegateTo != nil }

// noteSameness leaves that question for later: it reads every option, and is seldom asked.
func noteSameness(t *taskRun, e *env) {
	if task := t.Task; t.scope.keywords.DelegateTo != nil || t.step.RunOnce {
		t.step.sameForAllHosts = sync.OnceValue(func() bool { return e.isSameForAllHosts(task) })
	}
}

func (e *env) isSameForAllHosts(t *playbook.Task) bool {
	nodes := []*source.Node{e.scope.keywords.DelegateTo, t.ArgsTemplate}
	if t.Loop != nil {
		nodes = append(nodes, t.Loop.Over)
	}
	for _, node := range t.Args {
		nodes = append(nodes, node)
	}
	return !slices.ContainsFunc(nodes, func(node *source.Node) bool {
		value := jinja.Eval(node, e)
		return differsByHost(value) || differsByHost(jinja.Assume(value)) || node != nil && slices.Contains(jinja.Names(node, false), "ansible_play_batch")
	})
}

func leavesHostsOut(c *logic.Cond) bool { return onlyHosts(c) && c != logic.True }

// noteHostCheck records where a run_once task asks which host it is on.
func noteHostCheck(t *taskRun, e *env) {
	k := &t.scope.keywords
	t.step.RunOncePos = k.RunOnce.Pos
	// A condition that was evaluated earlier, for an include, has already picked its hosts.
	for _, node := range k.When {
		names := jinja.Names(node, !jinja.IsTemplate(node.Text()))
		// With an inventory, a variable may tell the hosts apart too.
		if slices.Contains(names, "inventory_hostname") || slices.Contains(names, "group_names") ||
			e.hosts.inventory != nil && t.step.When == logic.False && leavesHostsOut(e.holds(node)) {
			t.step.HostCheck = node.Pos
		}
	}
}

// VariesByHost reports whether a condition asks about a host's facts or results,
// so that hosts of one group may answer it differently.
func VariesByHost(c *logic.Cond) bool {
	for atom := range c.Literals() {
		switch origin := atom.Origin.(type) {
		case DidChange, DidFail:
			return true
		case *jinja.Symbol:
			if differsByHost(origin) {
				return true
			}
		}
	}
	return false
}

// differsByHost reports whether a value is made of the host's name, facts or
// results, or of variables that the inventory may set for each host.
func differsByHost(value jinja.Value) bool {
	for _, c := range jinja.Cases(value) {
		if HostsOf(c.When) != logic.True {
			return true
		}
	}
	return jinja.Mentions(value, func(s *jinja.Symbol) bool {
		switch origin := s.Origin.(type) {
		case perHostValue:
			return true
		case FieldOf:
			return !origin.Step.RunOnce
		case eachOf:
			return differsByHost(origin.list)
		}
		name := s.Name
		if s.Op == "item" {
			name, _ = s.Args[1].(string)
		}
		return s.Op == "var" && strings.HasPrefix(name, "ansible_") || strings.Contains(name, "hostname") || strings.Contains(name, "nodename")
	})
}
