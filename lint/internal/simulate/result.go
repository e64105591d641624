package simulate

import (
	"strconv"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
)

// Result is a registered result, of a task or of one item of its loop.
type Result struct {
	// Name is the variable. Step is in [Timeline.Skipped] if no host can run it.
	Name string
	Step *Step
	// Skipped marks the result that a skipped task leaves.
	Skipped bool

	w   *walker
	key string
	// pretended marks the result of a command that check mode skipped.
	pretended bool
	changed   *logic.Cond
	// items are the results of a loop whose items are known.
	items jinja.Value
	// loopValues are the item that one of those belongs to.
	loopValues *bindings
}

// FieldOf is the origin of the symbol for a field of a result.
type FieldOf struct {
	Step  *Step
	Field string
}

// Key implements [jinja.Object].
func (r *Result) Key() string { return r.key }

// Attr implements [jinja.Object].
func (r *Result) Attr(name string) jinja.Value {
	r.w.inspection.add(Read{Result: r, Field: name})
	if value, ok := r.loopValues.find(name); ok {
		return value
	}
	if value, ok := r.pretendedField(name); ok {
		return value
	}
	ofLoop := r.Step.Looped && r.loopValues == nil
	switch {
	case name == "changed":
		return boolValue(r.changed)
	case name == "results" && ofLoop && r.items != nil:
		return r.items
	case name == "results" && ofLoop:
	case name == "skipped" && (r.Skipped || ofLoop):
		return r.Skipped
	case name == "skipped" || r.Skipped && name != "skip_reason":
		return jinja.Undefined{Name: name, Owner: r}
	case name == "failed" && r.Step.NeverFails && !r.Step.Retries: // running out of retries fails it all the same
		return false
	case name == "failed" && r.loopValues != nil && r.Step.failure != nil && r.Step.failure != logic.False:
		return boolValue(logic.And(r.Step.failure, didFail(r.Step))) // which item failed is not kept
	case name == "failed":
		return boolValue(r.Step.mayHaveFailed())
	}
	return jinja.NewVariable(jinja.Variable{Name: r.key + "." + name, Origin: FieldOf{r.Step, name}})
}

// mayHaveFailed is the failure of a step, as those that come after it see it.
func (s *Step) mayHaveFailed() *logic.Cond {
	if s.failure != nil && onlyHosts(s.failure) {
		return s.failure
	}
	for block := s.Block; block != nil && !s.IgnoresErrors; block = block.Parent {
		if block.HasRescue || block.HasAlways {
			return didFail(s)
		}
	}
	if s.IgnoresErrors || s.NeverFails || s.When == nil {
		return didFail(s)
	}
	return logic.False
}

func boolValue(c *logic.Cond) jinja.Value {
	return jinja.Choose(jinja.Case{When: c, Value: true}, jinja.Case{When: logic.Not(c), Value: false})
}

// resultKey names a result so that two uses of one variable stay apart.
func (w *walker) resultKey(name string) string {
	if earlier := len(w.facts.set[name]); earlier > 0 {
		return versioned(name, earlier+1)
	}
	return name
}

// withOwnResult is the environment of changed_when, failed_when and until.
func (it *iteration) withOwnResult(t *taskRun, changed *logic.Cond) *env {
	if t.Register == "" {
		return it.env
	}
	own := &Result{w: it.w, Name: t.Register, Step: t.step, key: t.resultKey, changed: changed, loopValues: it.values}
	if t.Loop != nil {
		own.key += ".results[" + strconv.Itoa(it.index) + "]"
	}
	return it.with(t.Register, own)
}

// register stores a task's result. A skipped task stores one too.
func (w *walker) register(t *taskRun, iterations []iteration, exact bool) {
	if t.Register == "" {
		return
	}
	spread := func(c *logic.Cond) *logic.Cond { return w.play.spread(t, logic.Given(c, t.reached)) }
	either := func(ran, pretends *logic.Cond, result Result) jinja.Value {
		skipped := result
		skipped.Skipped, skipped.changed, skipped.key = true, logic.False, result.key+"(skipped)"
		if pretends != logic.False && (t.Module == "command" || t.Module == "shell") {
			result, ran = skipped, spread(pretends)
			result.pretended, result.key = true, result.key+"(checked)"
		}
		return jinja.Choose(jinja.Case{When: ran, Value: &result}, jinja.Case{When: logic.Not(ran), Value: &skipped})
	}
	whole := Result{w: w, Name: t.Register, Step: t.step, key: t.resultKey, changed: logic.False}
	ran, pretends := logic.False, logic.False
	var items jinja.List
	for i, it := range iterations {
		itemRan, itemChanged := spread(it.when), spread(it.changed)
		ran = w.bounded(logic.Or(ran, itemRan))
		if t.Loop == nil {
			whole.changed, pretends = itemChanged, it.pretends
			break
		}
		whole.changed = w.bounded(logic.Or(whole.changed, logic.And(itemRan, itemChanged)))
		item := Result{w: w, Name: t.Register, Step: t.step, key: whole.key + ".results[" + strconv.Itoa(i) + "]", changed: itemChanged, loopValues: it.values}
		items = append(items, jinja.Lazy(func() jinja.Value { return either(itemRan, it.pretends, item) }))
	}
	switch {
	case t.Loop != nil && exact:
		whole.items = items
	case t.Loop != nil:
		whole.items = jinja.NewVariable(jinja.Variable{Name: whole.key + ".results", Defined: true, Guess: func() jinja.Value { return items }})
	}
	value := either(ran, pretends, whole)
	w.facts.registered[t.Register] = true
	w.facts.assign(w.facts.set, t.Register, assignment{when: w.play.spread(t, t.reached), value: func() jinja.Value { return value }})
}
