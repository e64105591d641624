package jinja

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/jinja/syntax"
	"github.com/interlock/interlock/lint/internal/logic"
)

// loop runs a for statement. If its items are unknown, its output is one symbol.
func (e *evaluator) loop(s *syntax.Stmt) Value {
	if s.Recursive {
		return e.giveUp()
	}
	if result, ok := e.tryLoop(s); ok {
		return result
	}
	body := []*syntax.Stmt{s}
	if hasEffects(body) {
		return e.giveUp()
	}
	names := (&program{body: body}).variables()
	env := e.env
	return postponed(s.Source, mapped(names, e.variable), func(values []Value) (Value, bool) {
		later := &evaluator{machine: machine{env: env}, scope: scopeOf(names, values)}
		result, ok := later.tryLoop(s)
		return result, ok && !later.stopped()
	})
}

// hasEffects reports whether statements may change what lies outside their scope.
func hasEffects(body []*syntax.Stmt) (found bool) {
	syntax.Walk(body, func(s *syntax.Stmt) {
		s.Target.Walk(func(x *syntax.Expr) { found = found || x.Kind == syntax.Attr })
	})
	syntax.WalkExprs(body, func(x *syntax.Expr) {
		found = found || x.Kind == syntax.Call && isMutator(x.Args[0].Name)
	})
	return found
}

func (e *evaluator) tryLoop(s *syntax.Stmt) (Value, bool) {
	e.current()
	iterable := e.kept(s.Expr)
	if s.Where != nil {
		iterable = eachCase(iterable, func(v Value) Value { return e.selected(s, v) })
	}
	cases := slices.Clone(Cases(iterable))
	for i, c := range cases {
		if failure := asFailure(c.Value); failure != nil {
			cases[i].Value = failure
		} else if items, ok := iterate(c.Value); ok {
			cases[i].Value = List(items)
		} else {
			return nil, false
		}
	}
	for i, c := range cases {
		if items, ok := c.Value.(List); ok {
			cases[i].Value = e.under(c.When, func() Value { return e.iterations(s, items) })
		}
	}
	return bounded(Choose(cases...)), true
}

// selected applies the filter of "for x in items if ...".
func (e *evaluator) selected(s *syntax.Stmt, iterable Value) Value {
	items, ok := iterate(iterable)
	if !ok {
		return iterable
	}
	if hasEffects(s.Body) && slices.ContainsFunc(syntax.FreeNames([]*syntax.Stmt{{Expr: s.Where}}), e.isMutable) {
		// Jinja filters as it goes, so the body can change the verdicts.
		return e.giveUp()
	}
	result := e.subset(items, func(item Value) Value {
		return e.inScope(e.scope, func() Value {
			e.assign(s.Target, item, false)
			return e.eval(s.Where)
		})
	})
	if result == unknown {
		return opaque("selection")
	}
	return result
}

func (e *evaluator) isMutable(name string) bool {
	l := e.scope.find(name)
	return l != nil && (l.owned || l.namespace != nil || l.macro != nil)
}

func (e *evaluator) iterations(s *syntax.Stmt, items []Value) Value {
	if len(items) == 0 {
		return e.inScope(e.scope, func() Value { return e.block(s.Else) })
	}
	usesLoop := false
	syntax.WalkExprs(s.Body, func(x *syntax.Expr) {
		e.steps++
		usesLoop = usesLoop || x.Kind == syntax.Name && x.Name == "loop"
	})
	written := make([]Value, len(items))
	for i := 0; i < len(items) && !e.stopped(); i++ {
		written[i] = e.inScope(e.scope, func() Value {
			if usesLoop {
				e.scope.bind("loop", loopState(items, i))
			}
			e.assign(s.Target, items[i], false)
			return e.block(s.Body)
		})
	}
	return e.joined(written)
}

var loopKeys = []Value{"index", "index0", "first", "last", "length", "revindex", "revindex0", "depth", "depth0", "previtem", "nextitem"}

func loopState(items []Value, i int) *Dict {
	neighbour := func(name string, at int) Value {
		if at < 0 || at >= len(items) {
			return Undefined{Name: name, Owner: "loop"}
		}
		return Lazy(func() Value { return items[at] })
	}
	n := len(items)
	return &Dict{keys: loopKeys, values: []Value{
		i + 1, i, i == 0, i == n-1, n, n - i, n - i - 1, 1, 0, neighbour("previtem", i-1), neighbour("nextitem", i+1),
	}}
}

// iterate returns what Python's for takes from v.
func iterate(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *Dict:
		return v.keys, true
	case string:
		if len(v) > maxItems {
			return nil, false
		}
		return mapped([]rune(v), func(r rune) Value { return string(r) }), true
	}
	return Items(v)
}

// subset returns the items that keep accepts: a Choice of lists if it accepts
// some only under conditions, and unknown if those are too many.
func (m *machine) subset(items []Value, keep func(Value) Value) Value {
	// Each open question doubles the cases, and a symbol serves as well.
	const maxSubsets = 16
	subsets := []combination{{when: logic.True}}
	for _, item := range items {
		verdict := keep(item)
		if failure := asFailure(verdict); failure != nil {
			return failure
		}
		if m.exhausted() || isChoice(verdict) && Failures(verdict) != nil {
			return unknown
		}
		kept := m.truth(verdict)
		for i, s := range subsets {
			with, without := logic.And(s.when, kept), logic.And(s.when, logic.Not(kept))
			if with == logic.False {
				continue
			}
			if without != logic.False {
				subsets = append(subsets, combination{without, slices.Clone(s.values)})
			}
			subsets[i] = combination{with, append(s.values, item)}
		}
		if len(subsets) > maxSubsets {
			return unknown
		}
	}
	cases := make([]Case, len(subsets))
	for i, s := range subsets {
		cases[i] = Case{s.when, List(s.values)}
	}
	return bounded(Choose(cases...))
}
