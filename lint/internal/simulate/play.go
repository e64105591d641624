package simulate

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// playState is what changes while one play runs.
type playState struct {
	*Play
	dir string
	// vars are the play's own and those of its files, lowest precedence first.
	vars    []source.Vars
	prompts source.Vars
	// varsFiles are the variables of files whose choice depends on the host.
	varsFiles map[string][]assignment
	public    *publicRoles
	roleRuns  map[string][]roleRun
	// named are the roles that the play lists or imports, and nil until they are loaded.
	// Whether one that it includes counts too depends on Ansible's version.
	named        []*loadedRole
	includesRole bool
	// groupVars are assumed values by group, for a run with no inventory.
	groupVars []map[string]source.Vars
	// likelyGroups orders them for the hosts likelyFor, and likelyValues has the names asked of them.
	likelyGroups []source.Vars
	likelyValues source.Vars
	likelyFor    *logic.Cond

	// failedEarlier holds the hosts that an earlier play lost.
	failedEarlier logic.HostSet
	// factsBefore is the version of the facts when the play began.
	factsBefore int
	// endsPlay holds the hosts that end_play is certain to be run for.
	endsPlay logic.HostSet
	// ended holds for the hosts that have left this play early.
	ended *logic.Cond
	// endedRoles remembers what ended was before each end_role.
	endedRoles []endedRole
	// active is the play's hosts, less those that failed or ended.
	active *logic.Cond

	pending      []pendingNotification
	handlerLists int
	// unsettled are the handlers whose names had an unknown part at the moment settledAt.
	unsettled []*Handler
	settledAt [2]int
}

// playScope starts the state of a play, and returns its outermost scope.
func (w *walker) playScope(play *playbook.Play, dir string, above imported) *scope {
	state := &playState{
		Play:     &Play{Index: len(w.Plays), Pos: play.Pos, Hosts: logic.True},
		dir:      dir,
		vars:     []source.Vars{play.Vars},
		prompts:  play.Prompts,
		public:   newPublicRoles(nil),
		roleRuns: map[string][]roleRun{},
		ended:    logic.False,
		active:   logic.True,
	}
	s := &scope{play: state, guard: logic.True, unrun: logic.True, trigger: logic.True, wants: "vars"}
	if w.behaviour.AnyErrorsFatal {
		s.keywords.AnyErrorsFatal = source.NewScalar(true, play.Pos)
	}
	s.search = playbook.Search{PlaybookDir: dir, TopDir: w.topDir}
	for _, entry := range above.entries {
		state.Imports = append(state.Imports, entry.Pos)
		s.adopt(&playbook.Keywords{When: entry.When, Tags: entry.Tags})
	}
	// An outer import's variables beat an inner one's, and both the play's.
	for i := len(above.entries) - 1; i >= 0; i-- {
		state.vars = append(state.vars, above.entries[i].Vars)
	}
	own := play.Keywords
	own.Vars = nil
	w.enterPlaybookDir(state)
	return s.adopt(&own)
}

func (w *walker) enterPlaybookDir(state *playState) {
	if w.hosts.inventory != nil {
		return
	}
	dirs := append([]string{state.dir, w.topDir}, w.options.GroupVarsDirs...)
	for _, dir := range dirs {
		vars, read := w.looseVars[dir]
		if !read {
			vars = inventory.LooseVars(w.loader.Files, dir)
			w.looseVars[dir] = vars
		}
		if len(vars) > 0 {
			state.groupVars = append(state.groupVars, vars)
		}
	}
}

func (w *walker) runPlay(play *playbook.Play, dir string, above imported) {
	s := w.playScope(play, dir, above)
	w.play = s.play
	w.play.failedEarlier, w.play.factsBefore = w.failed.CertainHosts(), w.facts.version
	w.readVarsFiles(play, s, false)
	w.describePlay(play, s)
	w.Plays = append(w.Plays, w.play.Play)
	if w.refreshActive(); w.play.active == logic.False {
		return
	}
	w.readVarsFiles(play, s, true)

	roles := w.loadRoles(play.Roles, s)
	w.play.named = append([]*loadedRole{}, roles...)
	for _, role := range roles {
		w.publish(role)
		w.addRoleHandlers(role)
	}
	unconditional := s.clone()
	unconditional.keywords.When = nil // that of import_playbook does not reach handlers
	w.addHandlers(play.Handlers, unconditional)
	for _, role := range roles {
		w.announceImportsOf(role)
	}
	for _, tasks := range [][]*playbook.Task{play.PreTasks, play.PostTasks, play.Tasks} {
		w.announceImports(tasks, s)
	}

	w.stage(nil, play.PreTasks, s)
	w.stage(roles, play.Tasks, s)
	w.stage(nil, play.PostTasks, s)
	for _, left := range w.play.pending {
		left.Lost = left.Lost || logic.Possible(left.when, w.play.active)
	}
	w.settleBatches()
}

// stage walks a part of a play, and the flush that ends it.
func (w *walker) stage(roles []*loadedRole, tasks []*playbook.Task, s *scope) {
	failed, doubt := w.failed, w.doubt
	for _, role := range roles {
		w.runRole(role)
	}
	w.tasks(tasks, s)
	if w.play.ForceHandlers {
		w.despiteFailures(failed, doubt, func() { w.flush(logic.True, false) })
	} else {
		w.flush(logic.True, false)
	}
}

func (w *walker) describePlay(play *playbook.Play, s *scope) {
	e, state := w.newEnv(s, nil), s.play
	state.Name = e.title(play.Name)
	usual := &w.behaviour
	strategy := cmp.Or(e.text(play.Strategy), usual.Strategy)
	state.Strategy = strategy[strings.LastIndexByte(strategy, '.')+1:]
	state.AnyErrorsFatal = e.flag(s.keywords.AnyErrorsFatal)
	state.ForceHandlers = e.flag(play.ForceHandlers) || play.ForceHandlers == nil && usual.ForceHandlers
	state.LeavesGathering = play.GatherFacts == nil
	state.GathersFacts = e.flag(play.GatherFacts) || play.GatherFacts == nil && usual.Gathering != "explicit"
	state.ErrorOnMissingHandler, state.CachesFacts = usual.ErrorOnMissingHandler, usual.CachesFacts
	state.MaxFailPercentage = e.text(play.MaxFailPercentage)
	state.Serial = e.serial(play.Serial)
	if play.Hosts != nil {
		state.PatternPos = play.Hosts.Pos
	}
	pattern := jinja.Eval(play.Hosts, e)
	target := w.playHosts(pattern, e)
	state.Pattern, state.Hosts = target.label, target.cond
	s.assumed = !jinja.Known(pattern) || state.Serial.Variable && w.hosts.inventory != nil && len(state.Serial.Sizes) == 0
	if w.hosts.inventory != nil {
		state.listed, state.listedSet = target.order, inventory.SetOf(target.order)
		state.Batches = batches(inOrder(target.order, e.text(play.Order)), state.Serial.Sizes)
	}
}

func (w *walker) refreshActive() {
	w.play.active = logic.And(w.play.Hosts, logic.Not(w.failed), logic.Not(w.play.ended))
}

// readVarsFiles reads the files with a fixed name first, since `hosts` may
// need them, and the others once the play's hosts are known.
func (w *walker) readVarsFiles(play *playbook.Play, s *scope, hostsKnown bool) {
	state := s.play
	if len(play.VarsFiles) == 0 {
		return
	}
	own := state.vars[:1+len(state.Imports)]
	state.vars = own[:len(own):len(own)]
	for _, entry := range play.VarsFiles {
		e := w.newEnv(s, nil)
		var names []jinja.Value
		for _, name := range entry.AsList() {
			names = append(names, jinja.Eval(name, e))
		}
		found := w.firstFound("vars", names, e)
		if len(found) == 0 && hostsKnown {
			name := jinja.Show(jinja.Assume(jinja.Eval(entry, e)))
			w.facts.opaque = true
			w.cannotResolve(entry.Pos, "variables file "+filepath.Base(name), whyMissing(name))
		}
		for _, file := range found {
			switch {
			case file.when == logic.True:
				state.vars = append(state.vars, w.varsFile(file.path))
			case hostsKnown:
				state.addConditionalVars(file.when, w.varsFile(file.path))
			}
		}
	}
}

func (p *playState) addConditionalVars(when *logic.Cond, vars source.Vars) {
	if p.varsFiles == nil {
		p.varsFiles = map[string][]assignment{}
	}
	for name, node := range vars {
		p.varsFiles[name] = append(p.varsFiles[name], assignment{when: when, node: node, after: len(p.vars)})
	}
}

func (w *walker) varsFile(path string) source.Vars {
	w.reached(path)
	node, err := w.loader.Files.YAML(path)
	if err != nil || node != nil && node.Kind == source.Vault {
		w.facts.opaque = true
	}
	return node.AsVars()
}
