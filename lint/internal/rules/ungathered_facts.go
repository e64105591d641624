package rules

import (
	"cmp"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "ungathered-facts",
		Summary:  "Facts are read of hosts for which no play has gathered them.",
		Protects: Order,
		Severity: Error,
		Check: func(p *Pass) {
			if p.Standalone {
				return
			}
			gathered, unseen := logic.False, false
			for _, play := range p.Plays {
				if play.GathersFacts {
					gathered = logic.Or(gathered, simulate.HostsOf(play.Hosts))
				}
				for _, step := range play.Steps {
					hasItsOwn := play.GathersFacts || logic.Given(gathered, play.Hosts) == logic.True
					for _, use := range step.Uses() {
						if use.Name == "hostvars" || !hasItsOwn {
							mayBeGathered := unseen || play.CachesFacts || play.LeavesGathering && !play.GathersFacts
							if checkFactIsGathered(p, use, gathered, doubt.If(mayBeGathered, doubt.UnseenCure)) {
								break // the task fails at the first
							}
						}
					}
					gathered, unseen = logic.Or(gathered, step.Gathers()), unseen || step.Unresolved
				}
			}
		},
	})
}

func checkFactIsGathered(p *Pass, use simulate.Use, gathered *logic.Cond, doubts doubt.Set) (surelyFails bool) {
	fact, of := use.Fact()
	if fact == "" || !logic.Possible(of, logic.Not(gathered)) || !use.Needed() || !logic.Possible(use.When()) {
		return false
	}
	// Without an inventory, one group may lie within another. Those of the project may tell.
	mayBeWithin := p.Inventory == nil && gathered != logic.False && !liesOutside(p.Project, simulate.Groups(of), gathered)
	if mayBeWithin && hasMembersIn(p.Project, simulate.Groups(of)) {
		return false
	}
	lacking := logic.And(of, logic.Not(gathered))
	whose := cmp.Or(strings.Join(simulate.Groups(of), " and "), "these hosts")
	if names := p.HostNames(lacking); len(names) > 0 {
		whose = names[0]
	}
	given := anyOf(p.Project.Inventories, func(inv *inventory.Inventory) bool { return inv.Spread(fact) > 0 })
	help := "give the play `gather_facts: true`, or run `setup` before this task"
	if use.Name == "hostvars" {
		help = "gather them first: in a play on those hosts or, if --limit may leave them out, with `setup`, `delegate_to` and `delegate_facts`"
	}
	f := Finding{
		Pos: use.Step.Pos, Hosts: use.Step.Play.Pattern, Cause: fact,
		Message: "nothing has gathered the facts of " + whose + ", so " + fact + " is undefined and this task fails",
		Trace:   []Note{playsOn(use.Step), {use.Pos, "reads the fact"}},
		Help:    help,
		Doubts: doubts | doubt.If(mayBeWithin || given, doubt.UnseenCure) |
			doubt.If(simulate.IsOff(use.When()), doubt.MayNotRun) | doubt.If(use.MayPickHosts(), doubt.PartialCure),
	}
	p.ReportOnce(use.Step.Play, f)
	return f.Doubts == doubt.None
}

// hasMembersIn reports whether an inventory of the project has hosts in each of some groups.
func hasMembersIn(project *Project, groups []string) bool {
	return len(groups) > 0 && anyOf(project.Inventories, func(inv *inventory.Inventory) bool {
		return allOf(groups, func(group string) bool { return !inv.MemberSet(group).Empty() })
	})
}

// liesOutside reports whether an inventory of the project has a host in one of some groups for which a condition is false.
func liesOutside(project *Project, groups []string, c *logic.Cond) bool {
	return anyOf(project.Inventories, func(inv *inventory.Inventory) bool {
		inside := logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
			if in, ok := atom.Origin.(simulate.InGroup); ok && inv.Group(in.Group) != nil {
				return logic.In(inv.MemberSet(in.Group))
			}
			return nil
		}).PossibleHosts()
		return anyOf(groups, func(group string) bool { return !inside.Covers(inv.MemberSet(group)) })
	})
}
