package rules

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "skipped-register",
	Summary:  "A field of a result is read where its task may have been skipped.",
	Severity: Error,
	Check:    checkSkippedResults,
})

func checkSkippedResults(p *Pass) {
	for _, step := range withBroken(p) {
		for _, read := range step.Reads {
			if read.Result == nil || !read.Result.Skipped || read.Fails == logic.False || read.Field == "skipped" || step.IgnoresErrors {
				continue
			}
			source, fails := read.Result.Step, simulate.NoFailure(read.Fails)
			if !simulate.Understood(fails) || !logic.Possible(fails) {
				continue
			}
			// Overrides apart, a variable whose default follows from others means what they do.
			if related := simulate.WithDefinitions(fails); !logic.Possible(related) {
				continue
			}
			ordinary, plain := logic.Possible(simulate.ByDefault(fails)), plainlySkipped(source, read)
			if !ordinary && !plain || readsOwnCondition(source, read) {
				continue
			}
			p.Report(Finding{
				Pos: step.Pos, Hosts: step.Play.Pattern, Cause: read.Result.Name,
				Weak:    !ordinary || !plain || source.Looped || source.Pos.Path != step.Pos.Path || skippedOnlyByGroup(p, source, fails),
				Message: read.Result.Name + "." + read.Field + " is read where its task was skipped, so this task fails",
				Trace:   []Note{at(source, "may be skipped, and then registers no `%s`", read.Field), {read.Pos, "read here"}},
				Help:    "test `" + read.Result.Name + " is not skipped` first, or give the field a `default()`",
			})
		}
	}
}

// plainlySkipped reports whether nothing in the reader's own conditions could
// stand for the skipped task's: two switches may well be meant to go together.
func plainlySkipped(source *Step, read simulate.Read) bool {
	if source.When == logic.False {
		return true
	}
	shared := map[string]bool{}
	for atom := range source.When.Literals() {
		shared[atom.Subject] = true
	}
	for atom := range read.Fails.Literals() {
		if !shared[atom.Subject] {
			return false
		}
	}
	return true
}

// readsOwnCondition recognises a block whose condition reads a name that a task inside registers again.
func readsOwnCondition(source *Step, read simulate.Read) bool {
	return slices.ContainsFunc(source.Reads, func(own simulate.Read) bool { return own.Pos == read.Pos })
}

// skippedOnlyByGroup reports whether it takes a host outside some group, which no inventory has shown.
func skippedOnlyByGroup(p *Pass, source *Step, fails *logic.Cond) bool {
	if p.Inventory != nil {
		return false
	}
	inGroups := []*logic.Cond{fails}
	for atom, holds := range source.Guard.Literals() {
		if _, ok := atom.Origin.(simulate.InGroup); holds && (ok || strings.Contains(atom.Subject, "group_names")) {
			inGroups = append(inGroups, logic.Is(atom))
		}
	}
	return !logic.Possible(inGroups...)
}
