package simulate

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// loadedRole is a use of a role with its dependencies, ready to run.
type loadedRole struct {
	*RoleUse
	scope        *scope
	dependencies []*loadedRole
	// identity is equal for the uses of which only the first runs, if they run once.
	identity string
	once     bool
	// tasks and handlers are files, or "" for none.
	tasks, handlers string
	// missing is the name of a role that could not be found; RoleUse is then nil.
	missing string
	// listedAs is the name or path in a list of roles or dependencies, or in an import.
	listedAs string
	pos      source.Pos
}

// roleRun is one finished run of a role. Its steps include those of the roles that it brought in.
type roleRun struct {
	role  *RoleUse
	steps []*Step
}

type endedRole struct {
	role   *RoleUse
	before *logic.Cond
}

func (w *walker) loadRoles(calls []*playbook.RoleCall, outer *scope) []*loadedRole {
	var roles []*loadedRole
	for _, call := range calls {
		if !w.spendOnLoad(call.Pos) {
			break
		}
		s := outer.inherit(&call.Keywords)
		s.vars = outer.vars
		named := s.clone()
		named.params = named.params.with(call.Params)
		e := w.newEnv(named, nil)
		name := e.text(call.Name)
		found := w.loader.FindRole(name, s.search)
		switch {
		case found == nil:
			w.cannotResolve(call.Pos, "role "+name, whyMissing(name))
			w.play.Incomplete, w.facts.opaque = true, true
			roles = append(roles, &loadedRole{missing: name, pos: call.Pos, scope: s})
		case outer.dependsOn(found):
			w.loader.Files.Report(&source.Problem{Pos: call.Pos, Message: "role " + name + " depends on itself, so Ansible cannot load it"})
		case outer.depth() >= MaxIncludeDepth:
			w.refuseDepth(call.Pos)
		default:
			s.assumed = s.assumed || !jinja.Known(jinja.Eval(call.Name, e))
			tasks := w.loader.RoleFile(found, "tasks", "main")
			role := w.loadRole(found, call.Pos, s.including(call.Pos, tasks), roleFiles{tasks: tasks}, call.Vars, call.Params)
			role.identity, role.scope.via.static = found.Dir+"\x00"+call.Identity, true
			role.once, role.listedAs = !found.AllowDuplicates, name
			roles = append(roles, role)
		}
	}
	return roles
}

// dependsOn reports whether only dependencies lead from a role to here.
func (s *scope) dependsOn(role *playbook.Role) bool {
	for user := s.role; user != nil; user = user.Parent {
		if user.Role == role {
			return true
		}
		if user.included {
			break
		}
	}
	return false
}

// roleFiles are the files that stand in for a role's main ones; "" means main.
type roleFiles struct {
	tasks                    string // a path
	handlers, defaults, vars string // names
	included                 bool
}

func (w *walker) loadRole(found *playbook.Role, pos source.Pos, s *scope, files roleFiles, vars, params source.Vars) *loadedRole {
	w.reached(found.Dir)
	orMain := func(name string) string {
		if name == "" {
			return "main"
		}
		return name
	}
	role := &RoleUse{Role: found, Pos: pos, Parent: s.role, callVars: vars, params: params, included: files.included}
	s.role, s.search.Role, s.unrun = role, found, logic.True
	s.search.Collections = extend(found.Collections, s.search.Collections)
	s.search.FileDirs = s.search.FileDirs[:min(1, len(s.search.FileDirs))]
	loaded := &loadedRole{RoleUse: role, scope: s, pos: pos, tasks: files.tasks}
	loaded.handlers = w.loader.RoleFile(found, "handlers", orMain(files.handlers))

	role.defaults.own = w.loader.RoleVars(found, "defaults", orMain(files.defaults))
	role.vars.own = w.loader.RoleVars(found, "vars", orMain(files.vars))
	loaded.dependencies = w.loadRoles(found.Dependencies, s)
	for _, dependency := range loaded.dependencies {
		if dependency.RoleUse != nil {
			role.defaults.addDependency(dependency.defaults)
			role.vars.addDependency(dependency.vars)
		}
	}
	return loaded
}

// publish lets every task of the play see a role's variables.
func (w *walker) publish(role *loadedRole) {
	if role.RoleUse == nil {
		return
	}
	public := w.play.public.roles
	if i := slices.IndexFunc(public, func(other *RoleUse) bool { return other.Role == role.Role && other.Pos == role.Pos }); i >= 0 {
		public = slices.Concat(public[:i], public[i+1:]) // earlier environments keep theirs
	}
	w.play.public = newPublicRoles(append(public, role.RoleUse))
}

func (w *walker) runRole(role *loadedRole) {
	if role.RoleUse == nil {
		w.addUnresolvedStep(role.pos, "role "+role.missing, role.scope)
		return
	}
	for _, dependency := range role.dependencies {
		w.runRole(dependency)
	}
	s := role.scope.clone()
	if role.once {
		s.unrun = logic.Not(w.hasRun(role.identity))
	}
	if role.tasks == "" || s.reachedByImports() == logic.False {
		return
	}
	first := len(w.Steps)
	w.taskFile(role.tasks, s)
	w.play.roleRuns[role.identity] = append(w.play.roleRuns[role.identity], roleRun{role.RoleUse, w.Steps[first:]})
	w.leaveRole(role.RoleUse)
}

// leaveRole brings back the hosts that end_role took out.
func (w *walker) leaveRole(role *RoleUse) {
	if i := slices.IndexFunc(w.play.endedRoles, func(ended endedRole) bool { return ended.role == role }); i >= 0 {
		w.play.ended, w.play.endedRoles = w.play.endedRoles[i].before, w.play.endedRoles[:i]
		w.refreshActive()
	}
}

// hasRun holds for the hosts on which a role has run at least one task.
func (w *walker) hasRun(identity string) *logic.Cond {
	ran := logic.False
	for _, run := range w.play.roleRuns[identity] {
		for _, step := range run.steps {
			if step.Role != run.role || step.isMeta || logic.Given(ran, step.When) == logic.True {
				continue
			}
			if ran = w.bounded(logic.Or(ran, logic.Given(step.When, w.play.active))); ran == logic.True {
				return ran
			}
		}
	}
	return w.shortened(ran, maxCarriedSize)
}

func (w *walker) addRoleHandlers(role *loadedRole) {
	if role.RoleUse == nil {
		return
	}
	for _, dependency := range role.dependencies {
		w.addRoleHandlers(dependency)
	}
	if role.handlers != "" {
		s := role.scope.including(role.pos, role.handlers)
		// A handler runs at the flush, whichever way led to its role.
		s.guard, s.trigger, s.block, s.section, s.rescued = logic.True, logic.True, nil, Body, nil
		if s.includedOnce {
			s.keywords.RunOnce, s.includedOnce = nil, false
		}
		w.addHandlerFile(role.handlers, s)
	}
}

// announceImportsOf announces the roles that a role and its dependencies import.
func (w *walker) announceImportsOf(role *loadedRole) {
	for _, dependency := range role.dependencies {
		w.announceImportsOf(dependency)
	}
	if role.tasks != "" {
		tasks, _ := w.loader.Tasks(role.tasks)
		w.announceImports(tasks, role.scope)
	}
}

func (w *walker) roleTargets(task *playbook.Task, e *env) (targets []includeTarget) {
	name := e.arg(task, "name")
	if name == nil {
		name = e.arg(task, "role")
	}
	for _, c := range possibleCases(e.byHost(name), e.context) {
		for _, assumed := range jinja.Cases(jinja.Assume(c.Value)) {
			shown, when := jinja.Show(assumed.Value), logic.And(c.When, assumed.When)
			if !jinja.Known(c.Value) {
				when = logic.And(when, e.equals(c.Value, shown))
			}
			if role := w.loader.FindRole(shown, e.scope.search); role != nil {
				targets = append(targets, w.roleEntries(task, role, when, e)...)
			} else if fitting := w.rolesFitting(task, assumed, c.When, e); fitting != nil {
				targets = append(targets, fitting...)
			} else {
				targets = append(targets, includeTarget{when: c.When, missing: "role " + shown, reason: whyMissing(shown)})
			}
		}
	}
	return targets
}

// rolesFitting returns the roles that a name with an unknown part may mean.
func (w *walker) rolesFitting(task *playbook.Task, name jinja.Case, when *logic.Cond, e *env) (targets []includeTarget) {
	symbol, ok := name.Value.(*jinja.Symbol)
	if !ok {
		return nil
	}
	for _, dir := range w.filesFitting(symbol, e, func(pattern string) []string { return w.loader.GlobRoles(pattern, e.scope.search) }) {
		if role := w.loader.RoleAt(dir.path); !e.scope.isInside(role) {
			targets = append(targets, w.roleEntries(task, role, logic.And(when, name.When, dir.when), e)...)
		}
	}
	return targets
}

func (s *scope) isInside(role *playbook.Role) bool {
	use := s.role
	for use != nil && use.Role != role {
		use = use.Parent
	}
	return use != nil
}

func (w *walker) roleEntries(task *playbook.Task, role *playbook.Role, when *logic.Cond, e *env) (targets []includeTarget) {
	from := e.arg(task, "tasks_from")
	if from == nil {
		return []includeTarget{{when: when, role: role, path: w.loader.RoleFile(role, "tasks", "main")}}
	}
	inside := e.scope.clone()
	inside.search = playbook.Search{Role: role, PlaybookDir: role.Dir, TopDir: role.Dir}
	found := w.findFiles(from, e, func(name string) []string {
		if strings.Contains(name, "*") {
			if !strings.Contains(name, ".y") {
				name += ".y*ml"
			}
			return w.filesNamed(name, inside, "tasks")
		}
		if path := w.loader.RoleFile(role, "tasks", name); path != "" {
			return []string{path}
		}
		return nil
	})
	for _, file := range found {
		targets = append(targets, includeTarget{when: logic.And(when, file.when), role: role, path: file.path})
	}
	if targets == nil {
		shown := jinja.Show(jinja.Assume(from))
		return []includeTarget{{when: when, missing: "tasks " + shown + " of role " + role.Name, reason: whyMissing(shown)}}
	}
	return targets
}

func (w *walker) loadIncludedRole(task *playbook.Task, target includeTarget, s *scope, e *env) *loadedRole {
	files := roleFiles{tasks: target.path, included: true}
	files.handlers = e.text(task.Args["handlers_from"])
	files.defaults = e.text(task.Args["defaults_from"])
	files.vars = e.text(task.Args["vars_from"])
	if s.role != nil {
		s.params = s.params.with(s.role.params) // Ansible lets them beat the variables of the include
	}
	role := w.loadRole(target.role, task.Pos, s, files, nil, nil)
	role.once = isLiteralFalse(task.Args["allow_duplicates"])
	role.identity = strings.Join([]string{target.role.Dir, target.path, files.handlers, files.defaults, files.vars, task.Identity}, "\x00")
	if task.Loop != nil {
		role.identity += "\x00" + e.show(e.Lookup(task.Loop.Var))
	}
	return role
}

// announceRole makes the handlers and variables of an included role known to the play.
func (w *walker) announceRole(task *playbook.Task, target includeTarget, s *scope, e *env) *loadedRole {
	role := w.loadIncludedRole(task, target, s, e)
	if task.Module == "import_role" {
		role.listedAs = e.text(task.Args["name"])
		w.play.named = append(w.play.named, role)
	} else {
		w.play.includesRole = true
	}
	w.announceImportsOf(role)
	if public := task.Args["public"]; e.flag(public) || public == nil && task.Module == "import_role" {
		w.publish(role)
	}
	w.addRoleHandlers(role)
	return role
}

func (w *walker) includedRole(task *playbook.Task, target includeTarget, s *scope, e *env) *loadedRole {
	if isStatic(task) {
		return w.loadIncludedRole(task, target, s, e) // announced when its file was loaded
	}
	return w.announceRole(task, target, s, e)
}
