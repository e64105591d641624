package simulate

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// env gives templates the variables of one task at one moment of the run. It
// may be asked long after that moment, since assumed values are worked out
// only when someone needs them.
type env struct {
	w     *walker
	scope *scope
	hosts *hostView
	// asOf is the version of the facts that it sees, and public the roles.
	asOf   int
	public *publicRoles
	// context is what is known to hold wherever the values are used.
	context *logic.Cond
	// values are loop variables and the task's own result.
	values *bindings
	// present is the condition under which the loop has this item.
	present *logic.Cond
	// ofOtherHost leaves only what hostvars shows: inventory variables and facts.
	ofOtherHost bool
	// lacked is set for the name of a handler, which sees no host. It gets the
	// first variable that was wanted and that only a host has.
	lacked *string
	// asking is set while a question is answered host by host.
	asking bool

	known []binding
}

type binding struct {
	name  string
	value jinja.Value
}

// bindings are a few values, of which the first hides the rest. Nil has none.
type bindings struct {
	binding
	rest *bindings
}

func (b *bindings) find(name string) (jinja.Value, bool) {
	for ; b != nil; b = b.rest {
		if b.name == name {
			return b.value, true
		}
	}
	return nil, false
}

func (w *walker) newEnv(s *scope, context *logic.Cond) *env {
	if context == nil {
		context = s.play.active
	}
	return &env{w: w, scope: s, hosts: w.hosts.forPlaybook(s.play.dir), asOf: w.facts.version, public: s.play.public, context: context, present: logic.True}
}

// with returns an environment with one more value.
func (e *env) with(name string, value jinja.Value) *env {
	inner := e.afresh()
	inner.values = &bindings{binding{name, value}, e.values}
	return inner
}

// afresh returns a copy that has looked nothing up yet.
func (e *env) afresh() *env {
	inner := *e
	inner.known = nil
	return &inner
}

// narrowed returns the environment for a place where more is known.
func (e *env) narrowed(context *logic.Cond) *env {
	if context == e.context {
		return e
	}
	inner := *e
	inner.context, inner.known = context, slices.Clip(e.known)
	return &inner
}

// unfinished is what a variable that refers to itself finds.
type unfinished struct{}

// Lookup implements [jinja.Env].
func (e *env) Lookup(name string) jinja.Value {
	for _, b := range e.known {
		if b.name != name {
			continue
		}
		if _, circular := b.value.(unfinished); circular {
			return e.w.unsetValue(name)
		}
		return b.value
	}
	if len(e.known) >= maxVariables {
		return e.w.runtimeValue(name)
	}
	at := len(e.known)
	e.known = append(e.known, binding{name, unfinished{}})
	value := e.resolve(name)
	e.known[at].value = value
	return value
}

// TooCostly implements [jinja.Memory].
func (e *env) TooCostly() map[string]bool { return e.w.tooCostly }

// all is the truth of a list of conditions, which Ansible evaluates in order
// until one is false.
func (e *env) all(conditions []*source.Node) *logic.Cond {
	result := logic.True
	for _, node := range conditions {
		if result = e.w.recent.And(result, logic.Given(e.holds(node), e.context)); result == logic.False {
			break
		}
	}
	return e.w.bounded(result)
}

// equals is the condition that a value is the given text.
func (e *env) equals(value jinja.Value, text string) *logic.Cond { return jinja.Equal(value, text, e) }

// text renders a keyword with assumed values; an absent one gives "".
func (e *env) text(node *source.Node) string {
	if node.IsNull() {
		return ""
	}
	return e.show(jinja.Eval(node, e))
}

// textOrTemplate is text, but gives a keyword as it is written where its value is not known.
func (e *env) textOrTemplate(node *source.Node) string {
	if text := e.text(node); !placeholder.MatchString(text) {
		return text
	}
	return node.Text()
}

func (e *env) show(value jinja.Value) string {
	if likely := e.likeliest(value); likely != nil && likely != omitted {
		return jinja.Show(likely)
	}
	return ""
}

// likeliest picks the value that an ordinary run would have.
func (e *env) likeliest(value jinja.Value) jinja.Value {
	return possibleCases(jinja.Assume(value), e.context)[0].Value
}

func (e *env) texts(node *source.Node) []string { return textsOf(e.likeliest(jinja.Eval(node, e))) }

func textsOf(value jinja.Value) (texts []string) {
	items, isList := jinja.Items(value)
	if !isList {
		items = []jinja.Value{value}
	}
	for _, item := range items {
		if item != nil && item != omitted && item != "" {
			texts = append(texts, jinja.Show(item))
		}
	}
	return texts
}

// title renders a name only if it is the same on every run.
func (e *env) title(node *source.Node) string {
	if text := node.Text(); !jinja.IsTemplate(text) {
		return text
	}
	if value := jinja.Eval(node, e); jinja.Known(value) {
		return jinja.Show(value)
	}
	return node.Text()
}

func (e *env) truth(node *source.Node) *logic.Cond {
	if node.IsNull() {
		return logic.False
	}
	if flag, ok := node.Value.(bool); ok {
		return logic.Bool(flag)
	}
	return e.w.flags.on(node, e, func(e jinja.Env) *logic.Cond {
		value := jinja.Eval(node, e)
		if text, ok := value.(string); ok && (strings.EqualFold(text, "y") || strings.EqualFold(text, "t")) {
			return logic.True // for a keyword, though not for the filter
		}
		return jinja.Truth(jinja.Filter("bool", e, value), e)
	})
}

// flag reads a boolean keyword with assumed values; an unknown one counts as set.
func (e *env) flag(node *source.Node) bool { return jinja.AssumeCond(e.truth(node)) != logic.False }

func (e *env) mayBeTrue(node *source.Node) bool { return e.truth(node) != logic.False }

func isLiteralFalse(node *source.Node) bool {
	if node.IsNull() {
		return false
	}
	text := strings.ToLower(node.Text())
	return text == "false" || text == "no"
}

// arg evaluates an option of a task, and gives nil for an absent one.
func (e *env) arg(task *playbook.Task, name string) jinja.Value {
	if node, ok := task.Args[name]; ok {
		return jinja.Eval(node, e)
	}
	if options := e.templatedArgs(task); options != nil {
		value, _ := options.Get(name)
		return value
	}
	return nil
}

func (e *env) templatedArgs(task *playbook.Task) *jinja.Dict {
	if task.ArgsTemplate == nil {
		return nil
	}
	options, _ := e.likeliest(jinja.Eval(task.ArgsTemplate, e)).(*jinja.Dict)
	return options
}

// alternatives lists the values that a name or path may have where when holds,
// with assumed values filled in.
func (e *env) alternatives(value jinja.Value, when *logic.Cond) (all []jinja.Case) {
	cases := possibleCases(value, when)
	if len(cases) > maxAlternatives {
		cases = []jinja.Case{{When: logic.True, Value: value}}
	}
	for _, c := range cases {
		for _, assumed := range possibleCases(jinja.Assume(c.Value), when) {
			if both := logic.And(c.When, assumed.When); both != logic.False && len(all) < maxAlternatives {
				all = append(all, jinja.Case{When: both, Value: assumed.Value})
			}
		}
	}
	return all
}

// possibleCases returns the cases of a value that can hold in a context and
// do not fail; if there are none, one that does. It is never empty.
func possibleCases(value jinja.Value, context *logic.Cond) []jinja.Case {
	cases := jinja.Cases(value)
	if len(cases) == 1 {
		return cases
	}
	var possible []jinja.Case
	for _, c := range cases {
		if when := logic.Given(c.When, context); when != logic.False && !failsToEvaluate(c.Value) {
			possible = append(possible, jinja.Case{When: when, Value: c.Value})
		}
	}
	if possible == nil {
		return []jinja.Case{{When: logic.True, Value: cases[len(cases)-1].Value}}
	}
	return possible
}

func failsToEvaluate(value jinja.Value) bool {
	switch value.(type) {
	case *jinja.Failure, jinja.Undefined:
		return true
	}
	return false
}
