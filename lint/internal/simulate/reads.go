package simulate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// Read is a step's use of a registered result or of a group.
type Read struct {
	// Pos is the condition or option that reads.
	Pos source.Pos
	// Either Result and Field are set, or Group is. Field is "" for the result as a whole.
	Result *Result
	Field  string
	Group  string
	// When is the condition under which the expression is evaluated, and sees this result.
	When *logic.Cond
	// Fails is when the expression raises because the field or the group is not there.
	Fails *logic.Cond
	// ByFilter marks the old form `result | failed`, which also looked at the return code.
	ByFilter bool
	// TestsDefined says that the step asks whether the result is defined, which even a skipped one is.
	TestsDefined bool

	empty bool // the group has no hosts
}

// GroupUse is a group's name in a task, as a key of groups or a member of group_names.
type GroupUse struct {
	Group string
	Pos   source.Pos
	Play  *Play
}

// noteGroupUse records a group that the expression under inspection names.
func (w *walker) noteGroupUse(group string) {
	if in := w.inspection; in != nil {
		w.GroupUses = append(w.GroupUses, GroupUse{group, in.pos, in.step.Play})
	}
}

// inspection notes what one expression reads.
type inspection struct {
	step *Step
	pos  source.Pos
	when *logic.Cond
	// from is where the expression's reads start in step.Reads.
	from int
}

// noteReads evaluates the parts of a task that name a result or a group, to
// record what they read. The walk itself evaluates only what it needs.
func (w *walker) noteReads(t *taskRun, iterations []iteration) {
	overResults := t.Loop != nil && w.namesResult(t.Loop.Over, false, nil)
	var indirect []string
	if overResults {
		indirect = append(indirect, t.Loop.Var)
	}
	for name, node := range t.Vars {
		if w.namesResult(node, false, nil) {
			indirect = append(indirect, name)
		}
	}
	for i, it := range iterations {
		if i >= maxAlternatives {
			break
		}
		w.noteConditions(t, it, t.outer.keywords.When, t.When, w.recent.And(t.reached, t.leaders, it.present), indirect)
		if it.when == logic.False {
			continue
		}
		// An error in a loop's list counts only if the task is not skipped.
		if i == 0 && t.Loop != nil {
			w.noteValue(t, it.env, t.Loop.Over, it.when, nil)
		}
		w.noteValue(t, it.env, t.scope.keywords.DelegateTo, it.when, indirect)
		w.noteTemplateGroups(t, it)
		var named []string
		for name, node := range t.Args {
			if name != "that" && w.namesResult(node, false, indirect) {
				named = append(named, name)
			}
		}
		slices.Sort(named)
		for _, name := range named {
			w.noteValue(t, it.env, t.Args[name], it.when, indirect)
		}
		w.noteConditions(t, it, nil, t.Args["that"].AsList(), it.when, indirect)
	}
	for i, read := range t.step.Reads {
		// An item shows that the list is not empty, which may be all that the result's task asked.
		if read.Result != nil && read.Fails != logic.False && t.Loop != nil && !overResults &&
			!logic.Possible(read.Fails, iterations[0].hasItems(t.Loop)) {
			t.step.Reads[i].Fails = logic.False
		}
		t.step.Reads[i].TestsDefined = read.Result != nil && read.Fails != logic.False && slices.ContainsFunc(t.When, func(node *source.Node) bool {
			return strings.Contains(" "+node.Text(), " "+read.Result.Name+" is defined")
		})
	}
	t.step.RetriesOnFailure = len(t.Until) == 1 && slices.Contains(didNotFail, strings.TrimPrefix(strings.TrimSpace(t.Until[0].Text()), t.Register))
}

var didNotFail = []string{" is success", " is succeeded", " is successful", " is not failed", " is not failure"}

func (w *walker) namesResult(node *source.Node, bare bool, indirect []string) bool {
	return node != nil && slices.ContainsFunc(jinja.Names(node, bare), func(name string) bool {
		return name == "groups" || name == "group_names" || w.facts.registered[name] || slices.Contains(indirect, name)
	})
}

func (w *walker) noteConditions(t *taskRun, it iteration, inherited, own []*source.Node, when *logic.Cond, indirect []string) {
	conditions := extend(inherited, own)
	wanted := func(node *source.Node) bool { return w.namesResult(node, !jinja.IsTemplate(node.Text()), indirect) }
	for i, node := range conditions {
		if when == logic.False || !slices.ContainsFunc(conditions[i:], wanted) {
			return
		}
		if wanted(node) && (i >= len(inherited) || w.firstToInherit(node, when)) {
			w.inspect(t.step, node, it.env, when, func(e *env) jinja.Value { return jinja.Condition(node, e) })
		}
		when = w.recent.And(when, it.all(conditions[i:i+1]))
	}
}

type inheritedCondition struct {
	node *source.Node
	play *playState
	when uint64
}

// firstToInherit picks one task to stand for all under a block's or an import's condition.
func (w *walker) firstToInherit(node *source.Node, when *logic.Cond) bool {
	key := inheritedCondition{node, w.play, when.Hash()}
	seen := w.inspected[key]
	w.inspected[key] = true
	return !seen
}

func (w *walker) noteValue(t *taskRun, e *env, node *source.Node, when *logic.Cond, indirect []string) {
	if w.namesResult(node, false, indirect) {
		w.inspect(t.step, node, e, when, func(e *env) jinja.Value { return jinja.Eval(node, e) })
	}
}

var statusFilter = regexp.MustCompile(`\|\s*(success|succeeded|failed|failure)\b`)

func (w *walker) inspect(step *Step, node *source.Node, e *env, when *logic.Cond, evaluate func(*env) jinja.Value) {
	watched := e.with("groups", watchedGroups{e})
	w.inspection = &inspection{step: step, pos: node.Pos, when: when, from: len(step.Reads)}
	defer func() { w.inspection = nil }()
	w.noteFailures(evaluate(watched), 0)
	for i := w.inspection.from; i < len(step.Reads); i++ {
		step.Reads[i].ByFilter = step.Reads[i].Field == "failed" && statusFilter.MatchString(node.Text())
	}

	for _, variable := range watched.known {
		for _, c := range jinja.Cases(variable.value) {
			if result, ok := c.Value.(*Result); ok {
				w.inspection.narrow(result, c.When)
			}
		}
	}
}

func (w *walker) noteFailures(value jinja.Value, depth int) {
	for _, c := range jinja.Failures(value) {
		if missing := c.Value.(*jinja.Failure).Undefined; missing != nil {
			w.inspection.failed(missing, c.When)
		}
	}
	if depth > 3 {
		return
	}
	items, _ := jinja.Items(value)
	if mapping, ok := value.(*jinja.Dict); ok {
		for _, key := range mapping.Keys() {
			entry, _ := mapping.Get(key)
			items = append(items, entry)
		}
	}
	for _, item := range items[:min(len(items), maxAlternatives)] {
		w.noteFailures(item, depth+1)
	}
}

// add records a read, once for each expression. It accepts a nil inspection.
func (in *inspection) add(read Read) {
	if in == nil || slices.ContainsFunc(in.step.Reads[in.from:], func(r Read) bool {
		return r.Result == read.Result && r.Field == read.Field && r.Group == read.Group
	}) {
		return
	}
	read.Pos, read.When, read.Fails = in.pos, in.when, logic.False
	in.step.Reads = append(in.step.Reads, read)
}

// narrow says under which condition a variable holds a result.
func (in *inspection) narrow(result *Result, when *logic.Cond) {
	if !slices.ContainsFunc(in.step.Reads[in.from:], func(r Read) bool { return r.Result == result }) {
		in.add(Read{Result: result})
	}
	for i := in.from; i < len(in.step.Reads); i++ {
		if read := &in.step.Reads[i]; read.Result == result {
			read.When = logic.And(read.When, when)
		}
	}
}

func (in *inspection) failed(missing *jinja.Undefined, when *logic.Cond) {
	_, ofGroups := missing.Owner.(watchedGroups)
	list, ofList := jinja.Items(missing.Owner)
	for i := in.from; i < len(in.step.Reads); i++ {
		read := &in.step.Reads[i]
		if ofGroups && read.Group == missing.Name || ofList && len(list) == 0 && read.empty ||
			read.Result != nil && missing.Owner == jinja.Value(read.Result) && read.Field == missing.Name {
			read.Fails = logic.Or(read.Fails, logic.And(in.when, when))
		}
	}
}

// watchedGroups is the variable groups, with the chance that a group is missing spelt out.
type watchedGroups struct{ e *env }

func (watchedGroups) Key() string { return "groups" }

func (g watchedGroups) Index(key jinja.Value) jinja.Value {
	if name, ok := g.e.likeliest(key).(string); ok {
		return g.Attr(name)
	}
	return jinja.Index(g.e.hosts.groups(), key, g.e)
}

func (g watchedGroups) Attr(name string) jinja.Value {
	view := g.e.hosts
	members := jinja.Index(view.groups(), name, g.e)
	hosts, isList := jinja.Items(members)
	g.e.w.noteGroupUse(name)
	g.e.w.inspection.add(Read{Group: name, empty: isList && len(hosts) == 0})
	missing := jinja.Undefined{Name: name, Owner: g}
	_, created := view.added[name]
	switch {
	case failsToEvaluate(members):
		return missing
	case isList || created || name == "all" || name == "ungrouped" || len(view.openEnded) > 0 && view.members(name) != logic.False && view.inventory != nil:
		return members
	}
	exists := view.exists(name)
	return jinja.Choose(jinja.Case{When: exists, Value: members}, jinja.Case{When: logic.Not(exists), Value: missing})
}
