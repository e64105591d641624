package jinja

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/jinja/syntax"
	"github.com/interlock/interlock/lint/internal/logic"
)

func (e *evaluator) eval(x *syntax.Expr) Value {
	if e.steps++; e.stopped() {
		return e.giveUp()
	}
	switch x.Kind {
	case syntax.Const:
		return e.constant(x.Value)
	case syntax.BigInt:
		return opaque("integer", x.Name)
	case syntax.Name:
		return e.variable(x.Name)
	case syntax.List:
		return unlessFailed(e.all(x.Args), func(items []Value) Value { return List(items) })
	case syntax.Tuple:
		return unlessFailed(e.all(x.Args), func(items []Value) Value { return Tuple(items) })
	case syntax.Dict:
		return unlessFailed(e.all(x.Args), dictLiteral)
	case syntax.Attr:
		return e.attribute(x)
	case syntax.Item:
		return e.item(e.eval(x.Args[0]), e.eval(x.Args[1]))
	case syntax.Slice:
		return e.apply(operation{kind: opSlice}, e.all(x.Args)...)
	case syntax.Call:
		return e.call(x, nil)
	case syntax.Filter:
		return e.applyTo(opFilter, shortName(x.Name), x.Args, x.Keywords)
	case syntax.Test:
		return e.applyTo(opTest, shortName(x.Name), x.Args, x.Keywords)
	case syntax.Not:
		return e.not(e.eval(x.Args[0]))
	case syntax.Unary:
		return e.apply(operation{kind: opUnary, name: x.Name}, e.eval(x.Args[0]))
	case syntax.Binary:
		return e.apply(binary(x.Name), e.all(x.Args)...)
	case syntax.Concat:
		return e.apply(operation{kind: opConcat}, mapped(x.Args, e.printed)...)
	case syntax.Compare:
		return e.comparisons(e.eval(x.Args[0]), x.Keywords, x.Args[1:])
	case syntax.And, syntax.Or:
		return e.shortCircuit(x)
	case syntax.If:
		return e.conditional(x, e.eval, nil)
	case syntax.Body:
		return e.filtered
	}
	return e.giveUp()
}

func (e *evaluator) all(xs []*syntax.Expr) []Value {
	values := make([]Value, len(xs))
	for i, x := range xs {
		values[i] = e.eval(x)
	}
	return values
}

func (e *evaluator) constant(v Value) Value {
	text, ok := v.(string)
	if !ok || !e.embedded || !IsTemplate(text) {
		return v
	}
	t, err := syntax.ParseString(text)
	if err != nil || e.calls >= maxDepth {
		return e.giveUp()
	}
	e.embedded = false
	e.calls++
	rendered := e.inScope(e.scope, func() Value { return e.block(t.Body) })
	e.calls--
	e.embedded = true
	return rendered
}

// unlessFailed builds a literal, unless one of its items raises.
func unlessFailed(items []Value, build func([]Value) Value) Value {
	for _, item := range items {
		if failure, ok := item.(*Failure); ok {
			return failure
		}
	}
	return build(items)
}

func dictLiteral(pairs []Value) Value {
	keys := make([]Value, len(pairs)/2)
	for i := range keys {
		keys[i] = pairs[2*i]
	}
	later := func(pairs []Value) Value { return deferred("dict", pairs, dictLiteral) }
	withKeys := func(keys []Value) Value {
		picked := slices.Clone(pairs)
		for i, key := range keys {
			if failure := asFailure(key); failure != nil {
				return failure
			}
			picked[2*i] = key
		}
		if slices.ContainsFunc(keys, func(key Value) bool { return !isScalar(key) }) {
			return later(picked)
		}
		return dictOf(picked...)
	}
	if result, ok := distribute(keys, withKeys); ok {
		return result
	}
	return later(pairs)
}

func (e *evaluator) attribute(x *syntax.Expr) Value {
	if e.scope != nil {
		if l := e.place(x); l != nil {
			return e.read(l)
		}
	}
	owner := e.eval(x.Args[0])
	switch x.Name {
	case "clear", "copy", "fromkeys", "get", "items", "keys", "pop", "popitem", "setdefault", "update", "values":
		// After a dot, a dict's method hides its key.
		if _, isObject := owner.(Object); !isObject && asFailure(owner) == nil {
			return opaque("attribute", owner, x.Value)
		}
	}
	return e.item(owner, x.Value)
}

// printed evaluates an expression that becomes text, where "a if b" with no
// else is empty.
func (e *evaluator) printed(x *syntax.Expr) Value {
	if x.Kind == syntax.If {
		return e.conditional(x, e.printed, "")
	}
	return e.eval(x)
}

func (e *evaluator) conditional(x *syntax.Expr, evaluate func(*syntax.Expr) Value, withoutElse Value) Value {
	arm := func(i int) func(*logic.Cond) Value {
		return func(c *logic.Cond) Value {
			switch {
			case i < len(x.Args):
				return e.under(c, func() Value { return evaluate(x.Args[i]) })
			case withoutElse == nil:
				return opaque("nothing")
			}
			return withoutElse
		}
	}
	return e.branch(e.eval(x.Args[0]), arm(1), arm(2))
}

// shortCircuit evaluates "and" and "or", whose value is one of their operands.
func (e *evaluator) shortCircuit(x *syntax.Expr) Value {
	left := e.eval(x.Args[0])
	if isConcrete(left) {
		if truthy(left) == (x.Kind == syntax.Or) {
			return left
		}
		return e.eval(x.Args[1])
	}
	var cases []Case
	goesOn := logic.False
	for _, c := range Cases(left) {
		if failure := asFailure(c.Value); failure != nil {
			cases = append(cases, Case{c.When, failure})
			continue
		}
		decides := e.truth(c.Value)
		if x.Kind == syntax.And {
			decides = logic.Not(decides)
		}
		cases = append(cases, Case{logic.And(c.When, decides), c.Value})
		goesOn = logic.Or(goesOn, logic.And(c.When, logic.Not(decides)))
	}
	if goesOn != logic.False {
		cases = append(cases, Case{goesOn, e.under(goesOn, func() Value { return e.eval(x.Args[1]) })})
	}
	e.steps += goesOn.Size()
	return bounded(Choose(cases...))
}

// comparisons evaluates a chain such as a < b < c.
func (e *evaluator) comparisons(left Value, signs []string, rest []*syntax.Expr) Value {
	right := e.eval(rest[0])
	result := e.apply(binary(signs[0]), left, right)
	if len(rest) == 1 {
		return result
	}
	if len(rest) > maxDepth {
		return e.giveUp()
	}
	return e.branch(result, func(c *logic.Cond) Value {
		return e.under(c, func() Value { return e.comparisons(right, signs[1:], rest[1:]) })
	}, always(false))
}

func (e *evaluator) applyTo(kind opKind, name string, xs []*syntax.Expr, keywords []string) Value {
	args, keywords := e.arguments(xs, keywords)
	return e.apply(operation{kind: kind, name: name, keywords: keywords}, args...)
}

// arguments evaluates those of a call, and expands *list and **dict.
func (e *evaluator) arguments(xs []*syntax.Expr, keywords []string) ([]Value, []string) {
	args := make([]Value, 0, len(xs))
	var options []Value
	for _, x := range xs {
		if x.Kind != syntax.Spread {
			args = append(args, e.eval(x))
			continue
		}
		spread := e.eval(x.Args[0])
		e.charge(spread)
		if items, ok := Items(spread); ok && x.Name == "*" {
			args = append(args, items...)
		} else if d, ok := spread.(*Dict); ok && x.Name == "**" {
			keywords = slices.Clip(keywords)
			for i, key := range d.keys {
				keywords, options = append(keywords, scalarText(key)), append(options, force(d.values[i]))
				e.gaveUp = e.gaveUp || !is[string](key)
			}
		} else {
			e.giveUp()
		}
	}
	return append(args, options...), keywords
}

func isGlobal(name string) bool {
	return functions[name] != nil || slices.Contains([]string{"lookup", "query", "q", "namespace", "now", "joiner", "cycler", "lipsum"}, name)
}

// call evaluates a call. Caller is the body of a call statement, or nil.
func (e *evaluator) call(x *syntax.Expr, caller *macro) Value {
	callee := x.Args[0]
	if callee.Kind == syntax.Name {
		if l := e.scope.find(callee.Name); l != nil {
			if l.macro == nil {
				return e.giveUp()
			}
			return e.callMacro(l.macro, x, caller)
		}
	}
	switch {
	case caller != nil:
	case callee.Kind == syntax.Attr && isMutator(callee.Name):
		return e.mutate(x)
	case callee.Kind == syntax.Attr && callee.Name == "changed":
	case callee.Kind == syntax.Attr && callee.Name == "cycle" && callee.Args[0].Name == "loop" && len(x.Args) > 1:
		turn := e.apply(binary("%"), e.item(e.eval(callee.Args[0]), "index0"), len(x.Args)-1)
		return e.item(List(e.all(x.Args[1:])), turn)
	case callee.Kind == syntax.Attr:
		return e.applyTo(opMethod, callee.Name, slices.Concat(callee.Args, x.Args[1:]), x.Keywords)
	case callee.Kind != syntax.Name:
	case callee.Name == "lookup" || callee.Name == "query" || callee.Name == "q":
		return e.callLookup(x, callee.Name != "lookup")
	case callee.Name != "namespace" && callee.Name != "joiner" && callee.Name != "cycler":
		return e.applyTo(opFunction, callee.Name, x.Args[1:], x.Keywords)
	}
	return e.giveUp()
}

func (e *evaluator) callLookup(x *syntax.Expr, wantList bool) Value {
	outer := e.embedded
	e.embedded = true
	args, keywords := e.arguments(x.Args[1:], x.Keywords)
	e.embedded = outer
	if len(args) == len(keywords) {
		return failf("the lookup has no name")
	}
	if wantList {
		args, keywords = append(args, true), append(slices.Clip(keywords), "wantlist")
	}
	plugin, ok := args[0].(string)
	if !ok {
		return e.giveUp()
	}
	return e.apply(operation{kind: opLookup, name: shortName(plugin), keywords: keywords}, args[1:]...)
}
