package simulate

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// facts are the variables that tasks set. Nothing is ever replaced, so that an
// environment can look back to its own moment.
type facts struct {
	version int
	// set holds set_fact and register, which beat what include_vars put in included.
	set, included map[string][]assignment
	registered    map[string]bool
	// tested holds the variables that were read before anything set them,
	// which users are therefore expected to pass in.
	tested map[string]bool
	// opaque says that something unreadable may have set any variable.
	opaque bool
}

// assignment gives a variable a value where a condition holds.
type assignment struct {
	version int
	when    *logic.Cond
	// One of value and node is set; a node is rendered where it is used.
	value func() jinja.Value
	node  *source.Node
	// after is the number of a play's variable layers that a conditional vars file beats.
	after int
}

func newFacts() facts {
	return facts{
		set: map[string][]assignment{}, included: map[string][]assignment{},
		registered: map[string]bool{}, tested: map[string]bool{},
	}
}

func (f *facts) assign(store map[string][]assignment, name string, a assignment) {
	f.version++
	a.version = f.version
	store[name] = append(store[name], a)
}

// lastChange is the version at which a variable was last set, as of another.
func (f *facts) lastChange(name string, asOf int) (version int) {
	for _, assignments := range [][]assignment{f.set[name], f.included[name]} {
		if seen := sort.Search(len(assignments), func(i int) bool { return assignments[i].version > asOf }); seen > 0 {
			version = max(version, assignments[seen-1].version)
		}
	}
	return version
}

func versioned(name string, version int) string { return name + "#" + strconv.Itoa(version) }

// control does what a task does to the run itself, rather than to a host.
func (w *walker) control(t *taskRun, it *iteration) {
	if t.Collection != "" {
		return
	}
	switch t.Module {
	case "set_fact":
		w.setFacts(t, it)
	case "include_vars":
		w.includeVars(t, it)
	case "add_host":
		w.addHost(t, it)
	case "group_by":
		w.groupBy(t, it)
	case "fail":
		t.step.Aborts = logic.Or(t.step.Aborts, it.when)
	case "assert":
		t.step.Aborts = logic.Or(t.step.Aborts, logic.And(it.when, logic.Not(it.all(t.Args["that"].AsList()))))
	}
}

// factHosts is where a task's facts hold: on its hosts, their whole batches
// under run_once, or the delegate.
func (w *walker) factHosts(t *taskRun, it *iteration) *logic.Cond {
	when := w.play.spread(t, it.when)
	if it.delegatesFacts(t) {
		when = logic.And(WhateverHost(when), it.delegate(t).cond)
	}
	if rescued := t.scope.rescued; rescued != nil {
		when = logic.And(when, logic.Not(logic.And(logic.In(rescued.fallible), rescued.failure)))
	}
	return when
}

func (it *iteration) delegatesFacts(t *taskRun) bool {
	return t.scope.keywords.DelegateTo != nil && it.flag(t.scope.keywords.DelegateFacts)
}

// ofLastHost returns what a value is for the last host that works it out, whose delegated fact stands.
func (e *env) ofLastHost(value jinja.Value) jinja.Value {
	hosts := keepPossible(slices.Concat(e.scope.play.Batches...), e.context)
	if len(hosts) == 0 {
		return value
	}
	last := logic.In(inventory.SetOf(hosts[len(hosts)-1:]))
	return jinja.Choose(possibleCases(e.narrowed(last).byHost(value), last)...)
}

// spread gives a run_once task's condition to every host that gets its result.
func (p *playState) spread(t *taskRun, c *logic.Cond) *logic.Cond {
	if t.leaders == logic.True {
		return c
	}
	return p.toWholeBatch(c, t.leaders)
}

func (w *walker) setFacts(t *taskRun, it *iteration) {
	when, e := w.factHosts(t, it), it.narrowed(it.when)
	delegated := it.delegatesFacts(t)
	assign := func(name string, evaluate func() jinja.Value) {
		value := sync.OnceValue(func() jinja.Value {
			if delegated {
				return w.asFact(t, e, name, e.ofLastHost(evaluate()))
			}
			return w.asFact(t, e, name, evaluate())
		})
		if t.step.NoLog {
			value = func() jinja.Value { return w.symbol(jinja.Variable{Name: name, Defined: true}) }
		}
		w.facts.assign(w.facts.set, name, assignment{when: when, value: value})
	}
	if options := e.templatedArgs(t.Task); options != nil {
		for _, key := range options.Keys() {
			assign(jinja.Show(key), func() jinja.Value { value, _ := options.Get(key); return value })
		}
	} else if t.ArgsTemplate != nil {
		w.facts.opaque = true
	}
	for _, name := range slices.Sorted(maps.Keys(t.Args)) {
		node := t.Args[name]
		if jinja.IsTemplate(name) {
			name = e.show(jinja.Render(name, e))
			if jinja.IsTemplate(name) {
				w.facts.opaque, t.step.SetsUnknownName = true, true
			}
		}
		if name != "cacheable" {
			assign(name, func() jinja.Value { return e.render(name, node) })
		}
	}
}

// asFact turns what set_fact evaluated into what later tasks read.
func (w *walker) asFact(t *taskRun, e *env, name string, value jinja.Value) jinja.Value {
	if t.leaders != logic.True {
		value = e.byHost(value)
	}
	cases := slices.Clone(jinja.Cases(value))
	for i, c := range cases {
		cases[i].When, cases[i].Value = e.scope.play.spread(t, c.When), jinja.Stored(c.Value)
		switch text, isText := c.Value.(string); {
		case failsToEvaluate(c.Value) && len(cases) == 1:
			cases[i].Value = w.runtimeValue(versioned(name, e.asOf))
		case isText && (strings.EqualFold(text, "true") || strings.EqualFold(text, "yes") ||
			strings.EqualFold(text, "false") || strings.EqualFold(text, "no")):
			// Older releases make a boolean of it, and newer ones do not.
			cases[i].Value = jinja.NewVariable(jinja.Variable{Name: versioned(name, e.asOf), Defined: true, Guess: func() jinja.Value {
				return jinja.Filter("bool", e, text)
			}})
		}
	}
	if value = jinja.Choose(cases...); isIntricate(cases) {
		return w.namedFact(name, e.asOf+1, func() jinja.Value { return jinja.Assume(value) })
	}
	return value
}

// varsFilesOf returns the files that include_vars reads, and the name that it asks for.
func (e *env) varsFilesOf(task *playbook.Task) ([]foundFile, jinja.Value) {
	if name := e.firstArg(task, playbook.FreeForm, "file"); name != nil {
		return e.w.firstFound("vars", []jinja.Value{name}, e), name
	}
	dir := e.arg(task, "dir")
	return e.w.varsInFolder(e.show(dir), task, e), dir
}

func (w *walker) includeVars(t *taskRun, it *iteration) {
	e := it.narrowed(it.when)
	found, name := e.varsFilesOf(t.Task)
	if len(found) == 0 {
		w.facts.opaque = true
		shown := e.show(name)
		w.cannotResolve(t.Pos, "variables file "+filepath.Base(shown), whyMissing(shown))
	}
	when, wrapper := w.factHosts(t, it), e.show(e.arg(t.Task, "name"))
	for _, file := range found {
		vars := w.varsFile(file.path)
		if wrapper != "" {
			node, _ := w.loader.Files.YAML(file.path)
			vars = source.Vars{wrapper: node}
		}
		applies := logic.And(when, file.when)
		for name, node := range vars {
			if t.step.NoLog || node == nil {
				node = &source.Node{Kind: source.Vault, Pos: t.Pos}
			}
			w.facts.included[name] = append(w.facts.included[name], assignment{version: w.facts.version + 1, when: applies, node: node})
		}
		w.facts.version++
	}
}

// varsInFolder returns the files that include_vars reads from a folder and its subfolders, in order.
func (w *walker) varsInFolder(dir string, task *playbook.Task, e *env) (found []foundFile) {
	const deepest = 8
	depth, _ := strconv.Atoi(e.show(e.arg(task, "depth")))
	if depth <= 0 || depth > deepest {
		depth = deepest
	}
	extensions := textsOf(e.likeliest(e.arg(task, "extensions")))
	if extensions == nil {
		extensions = []string{"yml", "yaml", "json"}
	}
	matches := func(pattern, name string) bool {
		matched, _ := regexp.MatchString(pattern, name)
		return matched
	}
	wanted, ignored := e.show(e.arg(task, "files_matching")), textsOf(e.likeliest(e.arg(task, "ignore_files")))
	for level := range depth {
		for _, path := range w.loader.GlobFiles("vars", dir+strings.Repeat("/*", level+1), e.scope.search) {
			name := filepath.Base(path)
			if slices.Contains(extensions, strings.TrimPrefix(filepath.Ext(name), ".")) && matches(wanted, name) &&
				!slices.ContainsFunc(ignored, func(pattern string) bool { return matches(pattern+"$", name) }) {
				found = append(found, foundFile{logic.True, path})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b foundFile) int { return strings.Compare(filepath.Dir(a.path), filepath.Dir(b.path)) })
	return found
}
