package simulate

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// Skip is why no host runs a step.
type Skip uint8

// The reasons.
const (
	NotSkipped Skip = iota
	// ByCondition is a false `when` or an empty loop. The step still stores its result.
	ByCondition
	// ByCheckMode stores its result too.
	ByCheckMode
	// ByTags leaves a task out altogether: it stores no result.
	ByTags
)

// skip keeps a step that no host runs. The environment is that of its first item.
func (w *walker) skip(t *taskRun, e *env, reason Skip) {
	step := t.step
	step.When, step.Guard, step.Changed = logic.False, logic.False, logic.False
	step.Skip, step.unrun = reason, newCall(t, &iteration{env: e, when: t.reached})
	if step.Name = t.Name.Text(); step.Name == "" {
		step.Name = t.Module
	}
	w.Skipped = append(w.Skipped, step)
	for _, trigger := range step.Triggers {
		trigger.Skipped = append(trigger.Skipped, step)
	}
}

// WouldCause returns the effects that a skipped step would have had, for the
// first item of its loop and the likeliest value of each option.
func (s *Step) WouldCause() []effect.Effect {
	if s.unrun == nil || isInclude(s.task) {
		return nil
	}
	return effect.Of(newCall(s.unrun.t, s.unrun.it))
}

// WouldSet returns the variables that a step sets unless it is skipped, by
// register, set_fact or include_vars.
func (s *Step) WouldSet() []string {
	if s.env == nil || s.Register == "" && !isBuiltin(s.task, "set_fact") && !isBuiltin(s.task, "include_vars") {
		return nil
	}
	names := source.Vars{}
	switch e := s.env; {
	case isBuiltin(s.task, "set_fact"):
		maps.Copy(names, s.task.Args)
		delete(names, "cacheable")
	case isBuiltin(s.task, "include_vars") && s.task.Args["name"] != nil:
		names[e.text(s.task.Args["name"])] = nil
	case isBuiltin(s.task, "include_vars"):
		if s.task.Loop != nil && e.values == nil {
			e = e.with(s.task.Loop.Var, jinja.Index(s.run.loopList(), 0, e))
		}
		found, _ := e.varsFilesOf(s.task)
		for _, file := range found {
			node, _ := e.w.loader.Files.Peek(file.path) // one that cannot be read sets nothing known
			maps.Copy(names, node.AsVars())
		}
	}
	if s.Register != "" {
		names[s.Register] = nil
	}
	return slices.Sorted(maps.Keys(names))
}

// Mentions returns the variables that a step's own options, loop and conditions name.
func (s *Step) Mentions() (names []string) {
	if s.task == nil {
		return nil
	}
	values, conditions := partsOf(s.task)
	for _, node := range values {
		names = append(names, jinja.Names(node, false)...)
	}
	for _, node := range conditions {
		names = append(names, jinja.Names(node, !jinja.IsTemplate(node.Text()))...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func partsOf(task *playbook.Task) (values, conditions []*source.Node) {
	values = slices.Concat(task.ArgsTemplate.AsList(), task.DelegateTo.AsList(), slices.Collect(maps.Values(task.Args)))
	if task.Loop != nil {
		values = append(values, task.Loop.Over)
	}
	return values, slices.Concat(task.When, task.Until, task.ChangedWhen, task.FailedWhen, task.Args["that"].AsList())
}
