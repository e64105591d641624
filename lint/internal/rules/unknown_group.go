package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/nearest"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "unknown-group",
	Summary:  "A play or groups[...] names a group that nothing defines, or indexes one that may be empty.",
	Severity: Error,
	Check: func(p *Pass) {
		checkPlayGroups(p)
		checkIndexedGroups(p)
	},
})

// knownGroups lists the groups and hosts of the given inventory or, with none, of all in the project.
func knownGroups(p *Pass) []string {
	if p.Inventory != nil {
		return p.Inventory.GroupNames()
	}
	return once(p.Project, "groups", func() (names []string) {
		for _, inv := range p.Project.Inventories {
			if inv.Dynamic {
				return nil
			}
			names = append(names, inv.GroupNames()...)
		}
		slices.Sort(names)
		return slices.Compact(names)
	})
}

// checkPlayGroups reports only likely slips: a play on a group that is absent is how optional parts are skipped.
func checkPlayGroups(p *Pass) {
	known := knownGroups(p)
	for _, play := range p.Plays {
		terms, _ := inventory.ParsePattern(play.Pattern)
		for _, term := range terms {
			name := term.Name
			if term.Wild || effect.Unknown(name) || slices.Contains(known, name) || isCreated(p, name) || p.Project.isNewGroup(name) ||
				p.Inventory != nil && p.Inventory.Host(name) != nil || len(play.Steps) > 0 && !slices.ContainsFunc(play.Steps, func(s *Step) bool { return len(s.Events) > 0 }) {
				continue
			}
			meant := nearest.Name(name, known)
			if meant == "" || !isSlip(name, meant) || slices.ContainsFunc(terms, func(other inventory.Term) bool { return other.Name == meant }) {
				continue
			}
			p.Report(Finding{
				Pos: play.Pos, Cause: name,
				Weak:    p.Inventory == nil && fold(name) != fold(meant),
				Message: fmt.Sprintf("no inventory has a group %q, so this play matches none of its hosts", name),
				Trace:   []Note{{play.PatternPos, "the play's hosts"}},
				Help:    fmt.Sprintf("did you mean %q?", meant),
			})
		}
	}
}

func isCreated(p *Pass, group string) bool {
	for pattern := range p.Created {
		if matched, _ := path.Match(pattern, group); matched {
			return true
		}
	}
	return false
}

// fold drops the differences of case and punctuation.
func fold(name string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "", ".", "").Replace(name))
}

// isSlip reports whether one name is more likely a misspelling of another than a name of its own.
func isSlip(name, meant string) bool {
	a, b := fold(name), fold(meant)
	if strings.TrimSuffix(a, "s") == strings.TrimSuffix(b, "s") {
		return true
	}
	if len(a) < 5 || strings.ContainsAny(a+b, "0123456789") {
		return false
	}
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

func checkIndexedGroups(p *Pass) {
	type use struct{ file, group string }
	optional := map[use]Note{}
	for _, step := range p.Steps {
		for _, read := range step.Reads {
			if read.Group != "" && read.Fails == logic.False && logic.Possible(withoutMembers(read.When, read.Group), simulate.GroupMissing(read.Group)) {
				optional[use{read.Pos.Path, read.Group}] = Note{read.Pos, "here the group is treated as optional"}
			}
		}
	}
	reported := map[use]bool{}
	for _, step := range withBroken(p) {
		for _, read := range step.Reads {
			if read.Group == "" || read.Fails == logic.False || step.IgnoresErrors || reported[use{read.Pos.Path, read.Group}] || isCreated(p, read.Group) {
				continue
			}
			fails := withoutMembers(simulate.NoFailure(read.Fails), read.Group)
			elsewhere, isOptional := optional[use{read.Pos.Path, read.Group}]
			if !logic.Possible(fails) || !simulate.Understood(fails) || p.Inventory == nil && (!isOptional || isRequired(p, step, read.Group)) {
				continue
			}
			finding := Finding{
				Pos: step.Pos, Hosts: step.Play.Pattern, Cause: read.Group,
				// Under a switch that is off by default, the group is needed only by those who turn it on.
				Weak:    p.Inventory == nil || simulate.ByDefault(fails) == logic.False && !isOptional,
				Message: fmt.Sprintf("this task fails where there are no hosts in %q", read.Group),
				Trace:   []Note{{read.Pos, "the group is indexed here"}},
				Help:    "use `groups['" + read.Group + "'] | default([])`, and test that it has hosts before taking one",
			}
			if isOptional {
				finding.Trace = append(finding.Trace, elsewhere)
			}
			if meant := nearest.Name(read.Group, knownGroups(p)); meant != "" && meant != read.Group && isSlip(read.Group, meant) {
				finding.Help = fmt.Sprintf("did you mean %q?", meant)
			}
			reported[use{read.Pos.Path, read.Group}] = !finding.Weak
			p.Report(finding)
		}
	}
}

// withoutMembers is a condition in a run in which a group does not exist.
func withoutMembers(c *logic.Cond, group string) *logic.Cond {
	return logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
		if atom.Origin == (simulate.InGroup{Group: group}) {
			return logic.False
		}
		return nil
	})
}

// isRequired reports whether a file takes a group for granted so often that it cannot be optional.
func isRequired(p *Pass, step *Step, group string) bool {
	uses := 0
	for _, other := range p.Steps {
		if other.Pos.Path == step.Pos.Path && slices.ContainsFunc(other.Reads, func(r simulate.Read) bool { return r.Group == group && r.Fails != logic.False }) {
			uses++
		}
	}
	return uses > 3
}
