package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

func init() {
	register(&Rule{
		Name:     "unknown-group",
		Summary:  "A play or groups[...] names a group that nothing defines, or indexes one that may be empty.",
		Protects: Inventories,
		Severity: Error,
		Check: func(p *Pass) {
			misspelt := checkGroupNames(p)
			checkIndexedGroups(p, misspelt)
			checkTemplateGroups(p, misspelt)
		},
	})
}

// groupUses returns the places where plays and tasks name each group.
func groupUses(p *Pass) map[string][]simulate.GroupUse {
	uses := map[string][]simulate.GroupUse{}
	add := func(use simulate.GroupUse) {
		if !effect.Unknown(use.Group) && !anyOf(uses[use.Group], func(other simulate.GroupUse) bool { return other.Pos == use.Pos }) {
			uses[use.Group] = append(uses[use.Group], use)
		}
	}
	for _, play := range p.Plays {
		terms, _ := inventory.ParsePattern(play.Pattern)
		for _, term := range terms {
			if !term.Wild && !p.Standalone {
				add(simulate.GroupUse{Group: term.Name, Pos: play.Pos, Play: play})
			}
		}
	}
	for _, use := range p.GroupUses {
		add(use)
	}
	return uses
}

// checkGroupNames reports only likely slips: naming a group that is absent is
// how optional parts are skipped.
func checkGroupNames(p *Pass) (misspelt map[source.Pos]bool) {
	uses, misspelt := groupUses(p), map[source.Pos]bool{}
	names := slices.Sorted(maps.Keys(uses))
	for _, name := range names {
		if isDefined(p, name) || p.Project.isNewGroup(name) {
			continue
		}
		meant, firm := meantBy(name, append([]string{"localhost"}, knownGroups(p)...)), true
		if meant == "" && len(uses[name]) == 1 {
			// With no inventory, the spelling that the playbook mostly uses is the right one.
			meant = meantBy(name, those(names, func(other string) bool { return len(uses[other]) >= 2 }))
			firm = bare(name) == bare(meant)
		}
		mayBeAnother := !firm || (p.Inventory == nil || p.Project.Whole) && differInNumber(name, meant)
		isDynamic := p.Inventory == nil && len(p.Project.Inventories) > 0 && projectGroups(p.Project) == nil
		for _, use := range uses[name] {
			switch {
			case meant != "":
				misspelt[use.Pos] = true
				givesBoth := anyOf(uses[meant], func(other simulate.GroupUse) bool { return other.Pos == use.Pos })
				reportMisspeltGroup(p, use, meant, doubt.If(givesBoth, doubt.Deliberate)|doubt.If(mayBeAnother, doubt.GuessedLink)|
					doubt.If(isDynamic || createsAnyGroup(p), doubt.UnseenCure))
			case p.Inventory != nil && !p.Project.Whole && use.Pos == use.Play.Pos && use.Play.Pattern == name && !createsAnyGroup(p):
				reportMisspeltGroup(p, use, "", doubt.Deliberate)
			}
		}
	}
	return misspelt
}

func reportMisspeltGroup(p *Pass, use simulate.GroupUse, meant string, doubts doubt.Set) {
	f, outcome := Finding{Pos: use.Pos, Doubts: doubts, Help: fmt.Sprintf("did you mean %q?", meant)}, "no host is in it"
	if meant == "" {
		f.Help = "add the group to the inventory, or name one that it has"
	}
	if use.Pos == use.Play.Pos {
		f.Trace, outcome = []Note{{use.Play.PatternPos, "the play's hosts"}}, "this play matches none of its hosts"
		if strings.Contains(use.Play.Pattern, "!"+use.Group) {
			outcome = "this play leaves out none of its hosts"
		}
	}
	f.Message = fmt.Sprintf("nothing defines a group %q, so %s", use.Group, outcome)
	p.Report(f)
}
