package simulate

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// verdict is the latest evaluation of a condition or a boolean keyword, with
// all that it rested on. An inherited one is asked again for each task, and
// nearly always finds the same values.
type verdict struct {
	*env
	truth  *logic.Cond
	inputs []binding
	// opaque says that it also read something that cannot be compared.
	opaque bool
}

// verdicts are kept by what was asked.
type verdicts map[*source.Node]*verdict

func (known verdicts) on(node *source.Node, e *env, judge func(jinja.Env) *logic.Cond) *logic.Cond {
	v := known[node]
	if v == nil || !v.standsIn(e) {
		v = &verdict{env: e}
		v.truth = judge(v)
		known[node] = v
	}
	return v.truth
}

// holds is the truth of one condition.
func (e *env) holds(node *source.Node) *logic.Cond {
	w := e.w
	return w.conditions.on(node, e, func(e jinja.Env) *logic.Cond {
		value := jinja.Condition(node, e)
		if failsToEvaluate(value) {
			if err := jinja.ConditionError(node); err != nil {
				w.cannotResolve(node.Pos, "condition", "it is not valid Jinja: "+err.Error())
			}
			// More likely the walk has missed a definition than that the task cannot work.
			return logic.Is(&logic.Atom{Subject: strings.TrimSpace(node.Text())})
		}
		return jinja.Truth(value, e)
	})
}

// Lookup implements [jinja.Env].
func (v *verdict) Lookup(name string) jinja.Value {
	value := v.env.Lookup(name)
	if mapping, ok := value.(prefixed); ok {
		mapping.variables = v
		return mapping
	}
	if v.truth == nil {
		v.inputs = append(v.inputs, binding{name, value})
	}
	return value
}

// Call implements [jinja.Env].
func (v *verdict) Call(plugin string, args []jinja.Value, options *jinja.Dict) (jinja.Value, bool) {
	v.opaque = true
	return v.env.Call(plugin, args, options)
}

func (v *verdict) standsIn(e *env) bool {
	if v.opaque || v.hosts != e.hosts {
		return false
	}
	// With an inventory, questions are answered for the hosts at hand only.
	if e.hosts.inventory != nil && v.context != e.context && !logic.Same(logic.In(v.context.PossibleHosts()), logic.In(e.context.PossibleHosts())) {
		return false
	}
	for _, input := range v.inputs {
		if !sameObject(input.value, e.Lookup(input.name)) {
			return false
		}
	}
	return true
}

func sameObject(a, b jinja.Value) bool {
	switch a := a.(type) {
	case nil, bool, int, float64, string, *jinja.Symbol, *jinja.Choice, *jinja.Dict, *Result:
		return a == b
	case jinja.List:
		b, ok := b.(jinja.List)
		return ok && len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
	}
	return false
}
