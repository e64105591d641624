package results

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// ShowsFailure reports whether a condition is one sign of a failure: an exit
// code other than 0, or a word such as "error" in the output.
func ShowsFailure(c *logic.Cond) bool {
	atom, holds := c.Literal()
	if atom == nil || !holds {
		return atom != nil && atom.Equals == "0"
	}
	question, _ := atom.Origin.(*jinja.Symbol)
	if question == nil || question.Op != "in" {
		return false
	}
	sought, _ := question.Args[0].(string)
	return slices.ContainsFunc([]string{"error", "fail", "fatal"}, func(word string) bool { return strings.Contains(strings.ToLower(sought), word) })
}

// IfSilent is a condition in a run in which a step prints nothing, as a command does whose server cannot be reached.
func IfSilent(c *logic.Cond, step *simulate.Step) *logic.Cond {
	return logic.Answer(c, func(atom *logic.Atom) bool {
		q, asks := simulate.Asks(atom)
		return asks && q.Of.Step == step && q.Test == simulate.Contains && (q.Of.Is("stdout") || q.Of.Is("stdout_lines"))
	}, false)
}

// TakesForResult reports whether a use treats its variable as only a registered result is.
func TakesForResult(use simulate.Use) bool {
	if len(use.Fields) == 0 {
		return use.Manner == jinja.Tested && slices.Contains([]any{"changed", "failed", "success", "succeeded", "skipped"}, use.Operand)
	}
	return slices.Contains([]string{"changed", "rc", "stdout", "stdout_lines", "stderr", "stat"}, use.Fields[0])
}

// Mismatch says why a use of a result always gives the same answer, whatever
// the task did, and what to write instead. Both are "" for a sound use.
func Mismatch(use simulate.Use, task *simulate.Step) (why, instead string) {
	_, withText := use.Operand.(string)
	_, withNumber := use.Operand.(int)
	compared, field := use.Manner == jinja.Compared, strings.Join(use.Fields, ".")
	switch {
	case field == "" && compared && use.Operand != nil && use.Operand != "":
		return "is a whole result, which never equals a number, a text or a boolean", "compare one of its fields, such as `rc`, `stdout` or `stat.exists`"
	case field == "" && use.Manner == jinja.AsBool:
		return "is a whole result, of which `bool` makes nothing", "test one of its fields, or `is changed`"
	case field == "" && use.Manner == jinja.AsTruth && !use.Optional:
		return "is a whole result, which always counts as true", "test one of its fields, or `is changed`"
	case field == "" && use.Manner == jinja.Searched && withText && !mayBeField(use.Operand.(string), task):
		return "is a whole result, so `in` looks among the names of its fields", "look in its `stdout`, `stderr` or `msg`"
	case field == "stat" && (compared && use.Operand != nil || use.Manner == jinja.AsTruth):
		return "is a mapping whether or not the file exists", "test `stat.exists`"
	case (field == "stat.exists" || field == "changed" || field == "failed") && compared && withText && use.Operand != "":
		return "is a boolean, which never equals a text", "test it as it is, or after `not`"
	case (field == "rc" || field == "status" && isDoneBy(task, "uri")) && compared && withText && use.Operand != "":
		return "is a number, which never equals a text", "drop the quotes"
	case (field == "stdout_lines" || field == "stderr_lines") && compared && withText:
		return "is a list, which never equals a text", "compare `" + strings.TrimSuffix(field, "_lines") + "`"
	case field == "exists" && use.Optional && isDoneBy(task, "stat"):
		return "is no field of what `stat` returns", "test `stat.exists`"
	case field == "stat.exists" && use.Manner == jinja.Tested && use.Operand == "defined" && standsAlone(use) && logic.Implies(use.When(), task.When) && failsOnError(task):
		return "is defined whether or not the file exists", "drop `is defined`"
	case (field == "stdout" || field == "stderr" || field == "stdout_lines") && compared && withNumber:
		return "is text, which never equals a number", "quote the number, convert with `| int`, or test `rc`"
	}
	return "", ""
}

func isDoneBy(task *simulate.Step, module string) bool {
	return len(task.Events) > 0 && task.Events[0].Tool == module
}

// mayBeField reports whether a task's result may have a field of some name. Those of a command are known.
func mayBeField(name string, task *simulate.Step) bool {
	const ofCommand = "changed failed skipped skip_reason msg cmd rc stdout stderr stdout_lines stderr_lines start end delta results attempts " +
		"module_stdout module_stderr " +
		"unreachable warnings exception finished started ansible_job_id ansible_facts false_condition censored"
	if task.IsCommand() {
		return slices.Contains(strings.Fields(ofCommand), name)
	}
	return !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// LoopBehind returns the loop whose result a use takes for that of one item, or nil.
func (f *Flow) LoopBehind(use simulate.Use) *simulate.Step {
	earlier := f.Before(use)
	if len(earlier) == 0 || !earlier[0].Step.Looped || len(use.Fields) == 0 || use.Fields[0] == "changed" || !TakesForResult(use) || isOfOwnResult(use) {
		return nil
	}
	reaching, sure := f.Reaching(use)
	if !sure || slices.ContainsFunc(reaching, func(d *Definition) bool { return !d.IsResult() || !d.Step.Looped }) {
		return nil
	}
	return reaching[0].Step
}
