package simulate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// loopRun is a task's items, each as the environment that has it.
type loopRun struct {
	envs []*env
	// exact says that these are the items, not a stand-in for unknown ones.
	exact bool
}

// eachOf is the origin of a symbol that stands for every item of an unknown list.
type eachOf struct{ list jinja.Value }

func (w *walker) loop(t *taskRun, e *env) loopRun {
	if t.Loop == nil {
		return loopRun{envs: []*env{e}, exact: true}
	}
	over := t.loopList()
	run := loopRun{exact: true}
	cases := possibleCases(over, t.reached)
	if len(cases) > maxAlternatives {
		cases = []jinja.Case{{When: logic.True, Value: jinja.NewVariable(jinja.Variable{Name: jinja.Show(over), Defined: true})}}
	}
	for _, c := range cases {
		items, exact := w.items(t, c.Value, e)
		run.exact = run.exact && exact && len(cases) == 1
		for i, item := range items {
			inner := e.with(t.Loop.Var, item)
			if name := t.Loop.IndexVar; name != "" && exact {
				inner = inner.with(name, i)
			} else if name != "" {
				inner = inner.with(name, w.runtimeValue(name))
			}
			inner.present = c.When
			run.envs = append(run.envs, inner)
		}
		if !exact {
			t.step.doubt = logic.AllHosts()
		}
	}
	return run
}

// pastBreak narrows the condition that a loop goes on by its break_when, which
// Ansible asks after each item, a skipped one too.
func (w *walker) pastBreak(t *taskRun, it iteration, goesOn *logic.Cond) *logic.Cond {
	if t.Loop == nil || len(t.Loop.BreakWhen) == 0 {
		return goesOn
	}
	after := it.withOwnResult(t, it.changed).afresh()
	after.asOf = w.facts.version
	breaks := logic.And(it.present, after.all(t.Loop.BreakWhen))
	return w.shortened(logic.Given(logic.And(goesOn, logic.Not(breaks)), t.reached), maxCarriedSize)
}

func (t *taskRun) loopList() jinja.Value {
	if t.over == nil {
		t.over = t.step.env.loopList(t.Loop)
	}
	return t.over
}

// loopList evaluates what a loop goes over.
func (e *env) loopList(loop *playbook.Loop) jinja.Value {
	if loop.Lookup == "first_found" {
		// Each name on its own: the lookup passes over one that is undefined.
		var terms []jinja.Value
		for _, term := range loop.Over.AsList() {
			terms = append(terms, jinja.Eval(term, e))
		}
		if found, ok := e.firstFound(terms, nil); ok {
			return found
		}
	}
	over := jinja.Eval(loop.Over, e)
	if name, bare := over.(string); bare && isBareLoopVariable(loop, name) {
		over = jinja.Expression(name, e)
	}
	if own := e.byHost(over); len(jinja.Cases(own)) <= maxAlternatives && allKnown(own) {
		over = own
	}
	if loop.Lookup != "" {
		over = jinja.Loop(loop.Lookup, over, e)
	}
	return over
}

// hasItems is the condition that the list which a loop's items come from is not empty.
func (e *env) hasItems(loop *playbook.Loop) *logic.Cond {
	over := loop.Over
	if terms := over.AsList(); len(terms) > 1 && slices.Contains([]string{"nested", "cartesian", "subelements"}, loop.Lookup) {
		over = terms[0]
	}
	list := jinja.Eval(over, e)
	for {
		filter, ok := list.(*jinja.Symbol)
		if !ok || filter.Op != "filter" || !slices.Contains(emptyStaysEmpty, filter.Name) {
			return jinja.Truth(list, e)
		}
		list = filter.Args[0]
	}
}

var emptyStaysEmpty = strings.Fields("list product subelements dict2items map select reject selectattr rejectattr sort unique flatten")

func allKnown(value jinja.Value) bool {
	return !slices.ContainsFunc(jinja.Cases(value), func(c jinja.Case) bool { return !jinja.Known(c.Value) })
}

// isBareLoopVariable recognises `with_items: packages`, as Ansible 1 wrote it.
func isBareLoopVariable(loop *playbook.Loop, text string) bool {
	if loop.Lookup != "items" && loop.Lookup != "dict" || loop.Over.Value != text {
		return false
	}
	return loop.Lookup == "dict" || len(text) > 7 && (text[:7] == "groups." || text[:7] == "groups[")
}

// items lists what a loop goes over. The items of an assumed list stay
// symbols, so that no condition on them is taken as fixed.
func (w *walker) items(t *taskRun, list jinja.Value, e *env) (items []jinja.Value, exact bool) {
	items, exact = jinja.Items(list)
	if !exact && !failsToEvaluate(list) {
		items = assumedItems(list, e)
	}
	if len(items) > MaxLoopItems {
		w.cannotResolve(t.Pos, "loop", fmt.Sprintf("it has more than %d items, which is the limit, so it is walked once for an unknown item", MaxLoopItems))
		return []jinja.Value{anyItemOf(list)}, false
	}
	// A long assumed list is a catalogue that users pick from, and its items are treated alike.
	if !exact && (len(items) == 0 || len(items) > maxAlternatives && isInclude(t.Task)) {
		return []jinja.Value{anyItemOf(list)}, false
	}
	if t.Loop.Lookup == "items" {
		// A part of the list that is unknown may be a list itself.
		items = slices.Clone(items)
		for i, item := range items {
			if symbol, ok := item.(*jinja.Symbol); ok && exact && isHostList(symbol) {
				items[i], exact = anyItemOf(symbol), false
			}
		}
	}
	return items, exact
}

func assumedItems(list jinja.Value, e *env) []jinja.Value {
	guesses, ok := jinja.Items(jinja.Assume(list))
	if !ok || len(guesses) > MaxLoopItems {
		return guesses
	}
	items := make([]jinja.Value, len(guesses))
	mapping := loopedMapping(list)
	for i, guess := range guesses {
		items[i] = jinja.Index(list, i, e)
		// Naming an entry by its key lets it meet other uses of the same entry.
		if entry, isDict := guess.(*jinja.Dict); isDict && mapping != nil {
			if key, ok := entry.Get("key"); ok && jinja.Known(key) {
				pair := jinja.NewDict()
				pair.Set("key", key)
				pair.Set("value", jinja.Index(mapping, key, e))
				items[i] = pair
			}
		}
	}
	return items
}

// loopedMapping returns the mapping behind with_dict or dict2items, or nil.
func loopedMapping(list jinja.Value) jinja.Value {
	symbol, ok := list.(*jinja.Symbol)
	if !ok || len(symbol.Args) != 1 || symbol.Name != "dict" && symbol.Name != "dict2items" {
		return nil
	}
	if mapping, ok := symbol.Args[0].(*jinja.Symbol); ok {
		return mapping
	}
	return nil
}

func anyItemOf(list jinja.Value) jinja.Value {
	name := "item"
	if symbol, ok := list.(*jinja.Symbol); ok {
		name = "item(" + symbol.Key() + ")"
	}
	return jinja.NewVariable(jinja.Variable{Name: name, Defined: true, Origin: eachOf{list}})
}

func namesLoopVariable(nodes []*source.Node, loop *playbook.Loop) bool {
	return slices.ContainsFunc(nodes, func(node *source.Node) bool {
		return slices.Contains(jinja.Names(node, !jinja.IsTemplate(node.Text())), loop.Var)
	})
}
