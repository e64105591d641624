package rules

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/results"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:            "probe-error-ignored",
		Summary:         "An error is swallowed, and then taken for an answer.",
		Protects:        Handlers,
		Severity:        Error,
		RestsOnItsTasks: true,
		Check: func(p *Pass) {
			checkSwallowedProbes(p)
			for reader, read := range flowOf(p).Reads() {
				checkTestOfNoFailure(p, reader, read)
			}
			for _, step := range p.Steps {
				checkIdleRetries(p, step)
				checkFailedWhenList(p, step)
			}
		},
	})
}

func checkSwallowedProbes(p *Pass) {
	for _, change := range p.Events {
		if !change.ChangesData() && !isKind(change, effect.Bootstrap, effect.Reset, effect.Join) {
			continue
		}
		for _, field := range simulate.FieldsIn(change.When) {
			probe := first(field.Step.Events, func(e *Event) bool { return e.Kind == effect.Probe && e.Remote })
			if probe == nil || canStop(field.Step) || field.Step.Retries || looksAtError(p, field.Step, change.Step) ||
				!logic.Possible(results.IfSilent(change.When, field.Step)) {
				continue
			}
			setsUp := change.Kind == effect.Bootstrap // a host's own server does not answer until it has been set up
			p.Report(Finding{
				Pos: probe.Step.Pos, Hosts: probe.Step.Play.Pattern,
				Doubts:  doubt.If(setsUp, doubt.Deliberate),
				Message: "an error of this request, such as a refused connection, is taken for an answer",
				Trace:   []Note{at(probe.Step, "asks a server, and never fails"), at(change.Step, "its `%s` decides whether to %s", field.Field, change.Effect)},
				Help:    "let it fail on every result that is not one of the expected answers, with `failed_when`",
			})
		}
	}
}

// looksAtError reports whether, up to a later step, a check of a step's result can stop the run, or its error is read.
func looksAtError(p *Pass, step, upTo *Step) bool {
	return anyOf(p.Steps[step.Index:upTo.Index+1], func(later *Step) bool {
		return anyOf(simulate.FieldsIn(later.Aborts), func(field simulate.FieldOf) bool { return field.Step == step }) ||
			anyOf(later.Reads, func(read simulate.Read) bool {
				return read.Result != nil && read.Result.Step == step && (strings.HasPrefix(read.Field, "stderr") || read.Field == "msg")
			})
	})
}

func checkTestOfNoFailure(p *Pass, reader *Step, read simulate.Read) {
	if task := read.Result.Step; read.Field != "failed" || !task.NeverFails || task.Retries || !logic.Possible(read.When) {
		return
	}
	// Where the same condition looks at other fields too, the test is only idle. So may the old filter be, which once read `rc` too.
	idle := anyOf(reader.Reads, func(other simulate.Read) bool {
		return other.Result == read.Result && other.Field != "failed" && other.Field != "skipped"
	})
	p.ReportOnce(read.Result.Step, Finding{
		Pos: reader.Pos, Hosts: reader.Play.Pattern, Doubts: doubt.If(idle || read.ByFilter || reader.OnlyPrints(), doubt.MayNotMatter),
		Message: read.Result.Name + " never counts as failed, so this test cannot tell an error from success",
		Trace:   []Note{at(read.Result.Step, "`failed_when: false` clears the failure"), {read.Pos, "tested here"}},
		Help:    "use `ignore_errors: true` on the task, or test its `rc` or `status`",
	})
}

func checkIdleRetries(p *Pass, step *Step) {
	if step.NeverFails && step.RetriesOnFailure {
		// A local task whose errors do not matter loses little with its retries.
		awaits := anyOf(step.Events, func(e *Event) bool { return e.Remote || e.Kind == effect.Wait || e.Starts() })
		p.Report(Finding{
			Pos: step.Pos, Hosts: step.Play.Pattern, Cause: "until", Doubts: doubt.If(!awaits, doubt.MayNotMatter),
			Message: step.Register + " never counts as failed, so `until` ends at the first try and waits for nothing",
			Trace:   []Note{at(step, "`failed_when: false` clears the failure before `until` looks")},
			Help:    "use `ignore_errors: true` in place of `failed_when`, or have `until` test the `rc` or `status`",
		})
	}
}

// checkFailedWhenList finds a list whose entries are each a failure, where Ansible wants them all.
func checkFailedWhenList(p *Pass, step *Step) {
	if len(step.FailedWhen) < 2 || slices.Contains(step.FailedWhen, logic.False) {
		return
	}
	if allOf(step.FailedWhen, results.ShowsFailure) || !logic.Possible(step.FailedWhen...) {
		p.Report(Finding{
			Pos: step.Pos, Hosts: step.Play.Pattern, Cause: "list",
			Message: "the task fails only if every entry of `failed_when` holds, so an error that shows just one of them passes",
			Trace:   []Note{at(step, "a list of conditions means \"and\"")},
			Help:    "join them with `or` in one expression",
		})
	}
}
