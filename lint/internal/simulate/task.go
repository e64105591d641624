package simulate

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
)

// taskRun is a task while it is walked.
type taskRun struct {
	*playbook.Task
	// outer is the scope around the task, and scope has its own keywords too.
	outer, scope *scope
	// reached holds for the hosts that get to the task, whether or not they skip it.
	reached *logic.Cond
	// leaders narrows a run_once task to the hosts that run it; else it is True.
	leaders *logic.Cond
	step    *Step
	// resultKey names the registered result in conditions.
	resultKey string
	// over is what its loop goes over, once that is evaluated.
	over jinja.Value
	// additions and memberships are what add_host and group_by have gathered so far.
	additions   []inventory.Addition
	memberships []membership
}

// iteration is a task for one item of its loop, or a whole task without one.
type iteration struct {
	*env
	index       int
	guard, when *logic.Cond
	changed     *logic.Cond
	// pretends is when only check mode keeps the item from running.
	pretends *logic.Cond
	// options are those read so far. The rules ask for many of them again.
	options []option
}

func (w *walker) tasks(tasks []*playbook.Task, s *scope) {
	for _, task := range tasks {
		switch {
		case !w.spend(task.Pos):
			return
		case task.Unreadable:
			w.play.UnreadableBefore = append(w.play.UnreadableBefore, len(w.Steps))
		case task.IsBlock:
			w.block(task, s)
		case isStatic(task):
			w.importTasks(task, s)
		default:
			w.task(task, s)
		}
	}
}

func (w *walker) task(task *playbook.Task, outer *scope) {
	reached := w.reaches(outer)
	if reached == logic.False {
		return
	}
	t := &taskRun{Task: task, outer: outer, scope: outer.inherit(&task.Keywords), reached: reached, leaders: logic.True}
	t.scope.wants = searchKind(task.Module)
	if isInclude(task) {
		t.scope.params = t.scope.params.with(task.Vars)
	}
	e := w.newEnv(t.scope, t.reached)
	t.step, t.resultKey = w.newStep(t, e), w.resultKey(task.Register)
	if outer.handler == nil && !w.selects(t.step) {
		w.skip(t, e, ByTags)
		return
	}
	onlyChecked := w.noteCheckMode(t, e)
	if (t.step.RunOnce && !t.scope.includedOnce || runsOncePerBatch(task)) && w.play.Lockstep() {
		t.leaders = w.play.leaders(t.reached)
	}

	loop := w.loop(t, e)
	iterations := make([]iteration, 0, len(loop.envs))
	goesOn := logic.True
	for index, item := range loop.envs {
		if !w.spend(task.Pos) {
			return
		}
		if goesOn == logic.False {
			break
		}
		item.present, loop.exact = logic.And(item.present, goesOn), loop.exact && goesOn == logic.True
		item.asOf = w.facts.version // an item sees the facts that those before it set
		it := w.decide(t, item)
		it.index = index
		if it.when != logic.False && !onlyChecked {
			w.act(t, &it)
		}
		iterations = append(iterations, it)
		goesOn = w.pastBreak(t, it, goesOn)
	}
	w.noteReads(t, iterations)
	w.noteFalseStrings(t, e)
	w.applyAdditions(t)
	if onlyChecked {
		for i := range iterations {
			it := &iterations[i]
			it.pretends, it.when = it.when, logic.False
		}
	}
	w.register(t, iterations, loop.exact)
	switch ran := w.record(t, iterations); {
	case !ran && len(iterations) == 0:
		w.skip(t, e, ByCondition)
	case !ran && slices.ContainsFunc(iterations, func(it iteration) bool { return it.pretends != logic.False }):
		w.skip(t, iterations[0].env, ByCheckMode)
	case !ran:
		w.skip(t, iterations[0].env, ByCondition)
	case isInclude(task):
		w.include(t, iterations)
	}
}

// mayRetry reports whether a task can get a second attempt.
func mayRetry(task *playbook.Task) bool {
	isAlwaysDone := len(task.Until) == 1 && strings.EqualFold(task.Until[0].Text(), "true")
	return (len(task.Until) > 0 || task.Retries != nil) && task.Retries.Text() != "0" && !isAlwaysDone
}

func (w *walker) newStep(t *taskRun, e *env) *Step {
	s, k := t.scope, &t.scope.keywords
	step := &Step{
		Index: len(w.Steps), Pos: t.Pos, Play: w.play.Play, Role: s.role, Via: s.via, Block: s.block, Section: s.section,
		Reached: t.reached, Aborts: logic.False, Handler: s.handler, Triggers: s.triggers,
		Register: t.Register, Looped: t.Loop != nil, Retries: mayRetry(t.Task),
		RunOnce:        e.flag(k.RunOnce),
		Throttle:       e.textOrTemplate(k.Throttle),
		IgnoresErrors:  e.mayBeTrue(k.IgnoreErrors),
		NeverFails:     len(t.FailedWhen) == 1 && isLiteralFalse(t.FailedWhen[0]),
		AnyErrorsFatal: e.flag(k.AnyErrorsFatal),
		MindsCheckMode: s.mindsCheckMode,
		NoLog:          e.mayBeTrue(k.NoLog),
		doubt:          w.doubt,
		task:           t.Task,
		run:            t,
		env:            e,
		tags:           e.renderTags(k.Tags),
	}
	if s.assumed {
		step.doubt = logic.AllHosts()
	}
	return step
}

// decide evaluates the task's conditions for one item.
func (w *walker) decide(t *taskRun, e *env) iteration {
	outer := t.outer
	own := w.recent.And(e.all(outer.keywords.When), e.present)
	if own != logic.False {
		own = w.recent.And(own, e.all(t.When))
	}
	return iteration{env: e, guard: w.recent.And(outer.guard, outer.unrun, own), when: w.recent.And(t.reached, t.leaders, own), changed: logic.False, pretends: logic.False}
}

// act does what the task does for one item.
func (w *walker) act(t *taskRun, it *iteration) {
	if !isInclude(t.Task) {
		w.control(t, it)
		reporting := w.addEvents(t, it)
		it.changed = w.changed(t, it, reporting)
	}
}

func (w *walker) changed(t *taskRun, it *iteration, reporting effect.Reporting) *logic.Cond {
	changed := logic.Bool(reporting == effect.AlwaysChanged)
	if reporting == effect.MayChange {
		changed = didChange(t.step)
	}
	if len(t.ChangedWhen) == 0 {
		return changed
	}
	return it.withOwnResult(t, changed).all(t.ChangedWhen)
}

// record adds the task to the timeline, unless no host can run it.
func (w *walker) record(t *taskRun, iterations []iteration) bool {
	step := t.step
	step.When, step.Guard, step.Changed = logic.False, logic.False, logic.False
	for _, it := range iterations {
		if it.when == logic.False {
			continue
		}
		step.When = w.bounded(logic.Or(step.When, it.when))
		step.Guard = w.bounded(logic.Or(step.Guard, it.guard))
		step.Changed = w.bounded(logic.Or(step.Changed, it.changed))
	}
	if step.RunOnce && len(iterations) > 0 {
		noteHostCheck(t, iterations[0].env)
	}
	if step.When == logic.False {
		if step.HostCheck.Path != "" && slices.ContainsFunc(iterations, func(it iteration) bool { return it.pretends == logic.False && logic.Possible(t.reached, it.guard) }) {
			w.PassedOver = append(w.PassedOver, step)
		}
		if slices.ContainsFunc(step.Reads, func(read Read) bool {
			return read.Fails != logic.False || read.Field == "failed" && read.Result.Step.NeverFails
		}) {
			w.Broken = append(w.Broken, step)
		}
		return false
	}
	noteSameness(t, iterations[0].env)
	step.Name = w.stepName(t, iterations[0].env)
	w.Steps = append(w.Steps, step)
	w.play.Steps = append(w.play.Steps, step)
	for _, trigger := range step.Triggers {
		trigger.Runs = append(trigger.Runs, step)
	}
	w.afterStep(t, iterations)
	w.notify(t, iterations)
	return true
}

func (w *walker) stepName(t *taskRun, e *env) string {
	switch {
	case t.Name.IsNull():
		return t.Module
	case t.step.NoLog || t.Loop != nil && jinja.IsTemplate(t.Name.Text()) && namesLoopVariable(t.Name.AsList(), t.Loop):
		return t.Name.Text()
	}
	return e.title(t.Name)
}
