package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/results"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "skipped-register",
		Summary:  "A field of a result is read where its task may have been skipped.",
		Protects: Handlers,
		Severity: Error,
		Check: func(p *Pass) {
			for reader, read := range flowOf(p).Reads() {
				if !reader.IgnoresErrors && read.Field != "skipped" {
					checkSkippedRead(p, reader, read)
					checkReadInCheckMode(p, reader, read)
				}
			}
		},
	})
}

func checkSkippedRead(p *Pass, reader *Step, read simulate.Read) {
	flow, task, fails := flowOf(p), read.Result.Step, simulate.NoFailure(read.Fails)
	isSkipped := read.Result.Skipped && task.Skip != simulate.ByCheckMode
	if !isSkipped || !simulate.Understood(fails) || !logic.Possible(fails) || flow.RuledOut(reader, read) {
		return
	}
	if hidden := flow.Hidden(task); hidden != nil && hidden.Step.Via == task.Via && !logic.Possible(hidden.Step.When, task.When) {
		return // overwritten-register reports the second of two alternatives
	}
	isUnusual := !results.FailsUsually(read) || p.Inventory == nil && results.NeedsOutsider(read)
	mayBeGuarded := !read.TestsDefined && results.HasOwnSwitch(read) || task.Pos.Path != reader.Pos.Path || flow.MayBeRuledOut(read)
	// Without an inventory, the one host that a condition picks may be the one that `run_once` does.
	mayBeGuarded = mayBeGuarded || p.Inventory == nil && (task.RunOnce || reader.RunOnce) && picksHosts(task)
	help := "test `" + read.Result.Name + " is not skipped` first, or give the field a `default()`"
	if p.OneHost(task.When) && !p.OneHost(reader.When) {
		help = "only one host has the result: read it from there, with `hostvars[HOST]." + read.Result.Name + "`"
	}
	p.ReportOnce(task, Finding{
		Pos: reader.Pos, Hosts: reader.Play.Pattern, Cause: read.Result.Name,
		Message: read.Result.Name + "." + read.Field + " is read where its task was skipped, so this task fails",
		Trace:   []Note{at(task, "may be skipped, and then registers a result with no `%s`", read.Field), {read.Pos, "read here"}},
		Help:    help,
		Doubts: doubt.If(isUnusual || task.Looped, doubt.MayNotRun) | doubt.If(mayBeGuarded, doubt.PartialCure) |
			doubt.If(results.LacksOnlyInput(reader, read), doubt.MayNotMatter),
	})
}

// checkReadInCheckMode finds the answer of a command that only reads, and that --check skips.
func checkReadInCheckMode(p *Pass, reader *Step, read simulate.Read) {
	task := read.Result.Step
	if !task.SkippedInCheckMode || task.MindsCheckMode || reader.MindsCheckMode || slices.Contains([]string{"", "changed", "failed"}, read.Field) {
		return
	}
	// Without --check, only an answer that is kept as a fact: it spoils all that follows.
	kept := task.Changed == logic.False && !read.Result.Skipped && reader.Register == "" && len(reader.Events) == 0 && len(reader.WouldSet()) > 0
	if p.Check && (task.Skip != simulate.ByCheckMode || reader.Skip == simulate.ByCheckMode) || !p.Check && !kept {
		return
	}
	p.ReportOnce(task.Pos.Path, Finding{
		Pos: reader.Pos, Hosts: reader.Play.Pattern, Cause: read.Result.Name + " --check", Severity: Warning,
		Message: "under --check the task that registers " + read.Result.Name + " is skipped, so its `" + read.Field + "` is empty or missing here",
		Trace:   []Note{at(task, "cannot pretend, so --check skips it"), {read.Pos, "read here"}},
		Help:    "if the task only reads, give it `check_mode: false`; else add `not ansible_check_mode` to this one's conditions",
		Doubts:  doubt.If(!p.Check, doubt.MayNotRun),
	})
}
