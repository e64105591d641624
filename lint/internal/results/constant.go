package results

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Constant is a test of a result whose answer is known before the run.
type Constant struct {
	// Task registers the result.
	Task *simulate.Step
	// Why completes a sentence that begins with the value, and Instead says what to write.
	Why, Instead string
	// Idle says that the test may be only redundant: the answer can be the one that is wanted.
	Idle bool
}

// Constant reports whether a use tests a result in a way that cannot tell one run from another.
func (f *Flow) Constant(use simulate.Use) (c Constant, constant bool) {
	if use.Manner == jinja.AsValue || !f.Defines(use.Name) {
		return c, false
	}
	if test := asked(use); use.Part == simulate.InWhen && (test == "success" || test == "succeeded") && interrupts(use.Step) {
		return f.alwaysSucceeded(use)
	}
	latest := use.Step
	if earlier := f.Before(use); len(earlier) > 0 && !isOfOwnResult(use) {
		latest = earlier[0].Step
	}
	c.Why, c.Instead = Mismatch(use, latest)
	// Which definitions reach it is costly to ask, and seldom needed.
	if c.Why == "" && !f.mayNeverVary(use) {
		return c, false
	}
	reaching, sure := f.Reaching(use)
	if len(reaching) == 0 || slices.ContainsFunc(reaching, func(d *Definition) bool { return !d.IsResult() }) {
		return c, false
	}
	if c.Task = reaching[0].Step; c.Why != "" {
		// A bare result is also how people write "once that task has run". A guard that lets everything through may not be needed.
		isBare, isGuard := use.Manner == jinja.AsTruth && len(use.Fields) == 0, use.Optional && use.Manner != jinja.Compared || use.Operand == ""
		doesHarm := interrupts(use.Step) || isBare && use.RulesStepOut()
		c.Idle = (isBare || isGuard) && !doesHarm
		return c, (use.Manner != jinja.AsTruth || standsAlone(use)) && (sure || !use.IsDeclared())
	}
	if len(reaching) > 1 || !sure {
		return c, false
	}
	return neverVaries(use, reaching[0])
}

// mayNeverVary judges a condition's test by the latest definition alone.
func (f *Flow) mayNeverVary(use simulate.Use) bool {
	test := asked(use)
	if use.Part != simulate.InWhen || test != "changed" && test != "defined" && test != "undefined" || !standsAlone(use) {
		return false
	}
	earlier := f.Before(use)
	if len(earlier) == 0 || !earlier[0].IsResult() {
		return false
	}
	return test == "changed" && earlier[0].Step.NeverChanges() || test != "changed" && earlier[0].MayBeSkipped()
}

// standsAlone reports whether a use is the only one of its name there. Beside a test of a field, one of the whole result only guards.
func standsAlone(use simulate.Use) bool {
	return !slices.ContainsFunc(use.Step.Uses(), func(other simulate.Use) bool {
		return other.Name == use.Name && other.Use != use.Use && other.Part == use.Part
	})
}

// alwaysSucceeded judges a test for the success of a task whose failure would have stopped the host.
func (f *Flow) alwaysSucceeded(use simulate.Use) (Constant, bool) {
	reaching, _ := f.Reaching(use)
	if len(reaching) != 1 || !reaching[0].IsResult() {
		return Constant{}, false
	}
	task := reaching[0].Step
	return Constant{task, "has succeeded on every host that gets here", "test `is changed`", true}, failsOnError(task) && task.Block == nil
}

// neverVaries judges the only test of a result by what its task can report.
func neverVaries(use simulate.Use, d *Definition) (Constant, bool) {
	task := d.Step
	switch asked(use) {
	case "defined", "undefined":
		// It is as often only redundant: the task that follows does nothing with a skipped result.
		skips := d.MayBeSkipped() && logic.Possible(use.When(), logic.Not(task.Guard))
		return Constant{task, "is defined even where its task was skipped", "test `is skipped`, or one of its fields", true}, skips
	case "changed":
		return Constant{task, "comes from a task that never reports a change", "test one of its fields, or give that task a `changed_when` that can hold", false},
			task.Skip == simulate.NotSkipped && task.NeverChanges()
	}
	return Constant{}, false
}

// asked returns the test or the field that a use puts to a whole result, or "".
func asked(use simulate.Use) string {
	switch {
	case len(use.Fields) == 1 && use.Manner == jinja.AsTruth:
		return use.Fields[0]
	case len(use.Fields) == 0 && use.Manner == jinja.Tested:
		test, _ := use.Operand.(string)
		return test
	}
	return ""
}

// interrupts reports whether running a step for nothing takes a service down.
func interrupts(step *simulate.Step) bool {
	return slices.ContainsFunc(step.Events, func(e *simulate.Event) bool { return e.Kind == effect.Restart || e.Kind == effect.Reboot || e.Stops() })
}
