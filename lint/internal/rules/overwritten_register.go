package rules

import (
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/results"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:            "overwritten-register",
		Summary:         "A result is replaced, also by a skipped task, before the read that wanted it.",
		Protects:        Handlers,
		Severity:        Error,
		RestsOnItsTasks: true,
		Check: func(p *Pass) {
			flow := flowOf(p)
			for reader, read := range flow.Reads() {
				if hidden := flow.Hidden(read.Result.Step); hidden != nil && read.Field != "skipped" && read.Field != "" {
					checkReplaced(p, hidden.Step, read, reader)
				}
			}
		},
	})
}

func checkReplaced(p *Pass, earlier *Step, read simulate.Read, reader *Step) {
	later := read.Result.Step
	sideBySide := earlier.Pos != later.Pos && earlier.Pos.Path == later.Pos.Path && earlier.Via == later.Via
	if !sideBySide || earlier.OnFailure() != later.OnFailure() || reader.OnFailure() && !later.OnFailure() {
		return
	}
	// Of two alternatives the read wanted either, unless it is guarded where the later was skipped.
	alternatives := read.Result.Skipped && !logic.Possible(earlier.When, later.When) && (read.Field == "changed" || read.Fails != logic.False)
	hidesChange := read.Field == "changed" && writes(earlier) && writes(later)
	wanted := logic.And(simulate.NoFailure(earlier.When), read.When, results.Evaluated(reader, read))
	if !alternatives && !hidesChange || !logic.Possible(wanted) {
		return
	}
	f := Finding{
		Pos: later.Pos, Hosts: later.Play.Pattern,
		Message: "this task replaces " + later.Register + " before it is read, so the first task's result is lost",
		Trace:   []Note{at(earlier, "registers %s", later.Register), at(later, "registers it again"), {read.Pos, "reads only the second result"}},
		Help:    "register each task under a name of its own, and read both",
		// `until` needs a name, and that may be all that the first task has one for.
		Doubts: doubt.If(!simulate.Understood(wanted), doubt.MayNotRun) | doubt.If(earlier.Retries && !alternatives, doubt.MayNotMatter),
	}
	if read.Result.Skipped {
		f.Message = "this task replaces " + later.Register + " even when it is skipped, so the first task's result is lost"
	}
	p.Report(f)
}

func writes(step *Step) bool {
	isWrite := func(e effect.Effect) bool { return e.Kind == effect.Write || e.Kind == effect.Install }
	return anyOf(step.Events, func(e *Event) bool { return isWrite(e.Effect) }) || anyOf(step.WouldCause(), isWrite)
}
