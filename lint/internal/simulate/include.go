package simulate

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

func isBuiltin(task *playbook.Task, module string) bool {
	return task.Module == module && task.Collection == ""
}

// isStatic reports whether a task is replaced by others when the playbook is
// loaded. The old include is, unless it needs values of the run.
func isStatic(task *playbook.Task) bool {
	if isBuiltin(task, "include") {
		return task.Loop == nil && !isLiteralFalse(task.Static) && !jinja.IsTemplate(task.Args[playbook.FreeForm].Text())
	}
	return isBuiltin(task, "import_tasks") || isBuiltin(task, "import_role")
}

func isInclude(task *playbook.Task) bool {
	return isBuiltin(task, "include_tasks") || isBuiltin(task, "include_role") || isBuiltin(task, "include")
}

func (w *walker) importTasks(task *playbook.Task, outer *scope) {
	reached := outer.reachedByImports()
	if reached == logic.False {
		return
	}
	s := outer.inherit(&task.Keywords)
	if task.Module == "include" {
		s.params = s.params.with(task.Vars)
	}
	e := w.newEnv(s, reached)
	for _, target := range w.includeTargets(task, e) {
		w.load(task, nil, target, s, e)()
	}
}

// include walks what a dynamic include loads: for each item, each file that
// some host includes.
func (w *walker) include(t *taskRun, iterations []iteration) {
	type inclusion struct {
		iteration
		target    includeTarget
		firstHost int
	}
	var inclusions []inclusion
	for _, it := range iterations {
		if it.when == logic.False {
			continue
		}
		for _, target := range w.includeTargets(t.Task, it.narrowed(it.when)) {
			if when := logic.And(it.when, target.when); when != logic.False {
				inclusions = append(inclusions, inclusion{it, target, w.play.firstPosition(when)})
			}
		}
	}
	// Ansible gathers the files host by host.
	slices.SortStableFunc(inclusions, func(a, b inclusion) int { return cmp.Compare(a.firstHost, b.firstHost) })

	// It loads them all, with their handlers, before it runs the first.
	walks := make([]func() bool, len(inclusions))
	for i, in := range inclusions {
		// Only the old include passes its keywords on; its condition is evaluated once.
		s := t.outer.clone()
		if t.Module == "include" {
			passed := t.Keywords
			passed.When = nil
			s.adopt(&passed)
		}
		if t.Apply != nil {
			s.adopt(t.Apply)
		}
		s.guard, s.trigger = in.guard, logic.And(s.trigger, t.leaders)
		s.mindsCheckMode = s.mindsCheckMode || t.scope.mindsCheckMode
		if t.step.RunOnce && !in.flag(s.keywords.RunOnce) {
			s.keywords.RunOnce, s.includedOnce = t.scope.keywords.RunOnce, true
		}
		s.assumed = s.assumed || t.Loop != nil && !t.step.doubt.Empty()
		s.params = s.params.with(t.Vars)
		if in.values != nil {
			s.params = &layer{values: in.values, below: s.params}
		}
		walks[i] = w.load(t.Task, t.step, in.target, s, in.env)
	}
	for _, walk := range walks {
		if !walk() {
			t.step.Unresolved = true
		}
	}
}

// firstPosition is the place in the play of the first host that c may hold for.
func (p *Play) firstPosition(c *logic.Cond) (position int) {
	possible := c.PossibleHosts()
	for _, batch := range p.Batches {
		for _, host := range batch {
			if possible.Has(host.Index) {
				return position
			}
			position++
		}
	}
	return position
}

// includeTarget is one thing that an include may load.
type includeTarget struct {
	when *logic.Cond
	// path is a file of tasks; for a role it may be "", for no tasks.
	path string
	role *playbook.Role
	// missing describes a target that could not be found.
	missing, reason string
}

func (w *walker) includeTargets(task *playbook.Task, e *env) []includeTarget {
	if task.Module == "include_role" || task.Module == "import_role" {
		return w.roleTargets(task, e)
	}
	kind := "tasks"
	if e.scope.handler != nil && e.scope.role != nil && e.scope.via == e.scope.handler.scope.via {
		kind = "handlers"
	}
	name := e.arg(task, playbook.FreeForm)
	var targets []includeTarget
	found := w.findFiles(name, e, func(name string) []string {
		return w.withoutOwnParts(task, name, w.filesNamed(name, e.scope, kind, "tasks"), e.scope)
	})
	for _, file := range found {
		targets = append(targets, includeTarget{when: file.when, path: file.path})
	}
	if targets == nil {
		shown := jinja.Show(jinja.Assume(name))
		return []includeTarget{{when: logic.True, missing: "task file " + shown, reason: whyMissing(shown)}}
	}
	return targets
}

// load reads one target of an include or import. What it returns walks the
// target, and reports whether it could.
func (w *walker) load(task *playbook.Task, step *Step, target includeTarget, outer *scope, e *env) (walk func() bool) {
	if target.missing != "" {
		if e.mayBeTrue(e.scope.keywords.NoLog) {
			target.missing = task.Module + " under no_log"
		}
		w.missingInclude(task, outer, target)
		return func() bool { return false }
	}
	if outer.depth() >= MaxIncludeDepth {
		w.refuseDepth(task.Pos)
		return func() bool { return false }
	}
	s := outer.including(task.Pos, target.path)
	s.guard, s.via.static = logic.And(s.guard, target.when), isStatic(task) && task.Module != "include"
	s.via.Stage, s.via.Step, s.via.tags = stageOf(task, e), step, e.renderTags(s.keywords.Tags)
	if name := task.Args[playbook.FreeForm].Text(); target.when != logic.True && target.role == nil && jinja.IsTemplate(name) {
		s.via.Choice = `"` + name + `" is "` + filepath.Base(target.path) + `"`
	}
	if !w.mayRecurse(task, outer, target.path) {
		return func() bool { return true }
	}
	if target.role != nil {
		role := w.includedRole(task, target, s, e)
		return func() bool { w.runRole(role); return true }
	}
	if !s.via.static {
		tasks, _ := w.loader.Tasks(target.path)
		w.announceImports(tasks, s)
	}
	return func() bool { return w.taskFile(target.path, s) }
}

// stageOf reads the number of an include that runs one of several numbered steps.
func stageOf(task *playbook.Task, e *env) string {
	for _, name := range [...]string{"step", "stage", "phase", "upgrade_step", "deploy_step"} {
		if task.Vars[name] != nil || task.Loop != nil && task.Loop.Var == name {
			return jinja.Show(jinja.Assume(e.Lookup(name)))
		}
	}
	return ""
}

// mayRecurse lets a file include itself only while fixed values say so.
func (w *walker) mayRecurse(task *playbook.Task, s *scope, path string) bool {
	times := s.timesInside(path)
	switch {
	case times == 0 || path == "":
		return true
	case isStatic(task) && task.Module != "include" && s.importedFrom(path):
		w.loader.Files.Report(&source.Problem{Pos: task.Pos, Message: "this import leads back to its own file, so Ansible cannot load it"})
	case times < maxRecursion && onlyHosts(s.guard) && !s.assumed:
		return true
	default:
		w.cannotResolve(task.Pos, "recursive include", "its further rounds are not followed")
	}
	return false
}

// importedFrom reports whether only static imports lead from a file to here.
func (s *scope) importedFrom(path string) bool {
	via := s.via
	for via != nil && via.target != path && via.static {
		via = via.Parent
	}
	return via != nil && via.target == path
}

func (w *walker) taskFile(path string, s *scope) bool {
	w.reached(path)
	tasks, err := w.loader.Tasks(path)
	if err != nil {
		w.play.Incomplete = true
		return false
	}
	w.tasks(tasks, s)
	return true
}

// missingInclude leaves a step where tasks are missing, since they could be
// the cure for a hazard.
func (w *walker) missingInclude(task *playbook.Task, s *scope, target includeTarget) {
	w.cannotResolve(task.Pos, target.missing, target.reason)
	w.play.Incomplete, w.facts.opaque = true, true
	if isStatic(task) {
		w.addUnresolvedStep(task.Pos, target.missing, s)
	}
}

func (w *walker) addUnresolvedStep(pos source.Pos, name string, s *scope) {
	when := w.reaches(s)
	if when == logic.False {
		return
	}
	step := &Step{
		Index: len(w.Steps), Name: name, Pos: pos, Play: w.play.Play, Role: s.role, Via: s.via, Block: s.block, Section: s.section,
		Reached: when, When: when, Guard: s.guard, Changed: logic.False, Aborts: logic.False, Handler: s.handler, Triggers: s.triggers,
		Unresolved: true, doubt: logic.AllHosts(), tags: s.keywords.Tags,
	}
	w.Steps = append(w.Steps, step)
	w.play.Steps = append(w.play.Steps, step)
}

// announceImports does what Ansible does for import_role when it loads a
// play: the role's handlers and variables are there from the first task on.
func (w *walker) announceImports(tasks []*playbook.Task, outer *scope) {
	for _, task := range tasks {
		switch {
		case task.IsBlock && holdsImport(task):
			s := outer.inherit(&task.Keywords)
			w.announceImports(task.Block, s)
			w.announceImports(task.Rescue, s)
			w.announceImports(task.Always, s)
		case !task.IsBlock && isStatic(task) && outer.depth() < MaxIncludeDepth && w.spend(task.Pos):
			s := outer.inherit(&task.Keywords)
			e := w.newEnv(s, w.reaches(s))
			for _, target := range w.includeTargets(task, e) {
				if target.missing != "" || outer.timesInside(target.path) > 0 {
					continue
				}
				inner := s.including(task.Pos, target.path)
				if target.role != nil {
					w.announceRole(task, target, inner, e)
				} else {
					imported, _ := w.loader.Tasks(target.path)
					w.announceImports(imported, inner)
				}
			}
		}
	}
}

func holdsImport(task *playbook.Task) bool {
	if !task.IsBlock {
		return isStatic(task)
	}
	return slices.ContainsFunc(task.Block, holdsImport) || slices.ContainsFunc(task.Rescue, holdsImport) || slices.ContainsFunc(task.Always, holdsImport)
}
