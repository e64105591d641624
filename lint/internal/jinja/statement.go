package jinja

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/jinja/syntax"
	"github.com/interlock/interlock/lint/internal/logic"
)

// block runs statements, and returns what they write: nil for nothing.
func (e *evaluator) block(body []*syntax.Stmt) Value {
	if len(body) == 1 {
		v := e.statement(body[0])
		if tuple, ok := v.(Tuple); ok {
			return List(tuple)
		}
		return v
	}
	written := make([]Value, len(body))
	for i, s := range body {
		written[i] = e.statement(s)
	}
	return e.joined(written)
}

func (e *evaluator) joined(written []Value) Value {
	return e.apply(operation{kind: opOutput}, written...)
}

func (e *evaluator) statement(s *syntax.Stmt) Value {
	if e.steps++; e.stopped() {
		return nil
	}
	switch s.Kind {
	case syntax.Text:
		return s.Expr.Value
	case syntax.Output:
		return e.printed(s.Expr)
	case syntax.Branch:
		e.current()
		arm := func(body []*syntax.Stmt) func(*logic.Cond) Value {
			return func(c *logic.Cond) Value { return e.under(c, func() Value { return e.block(body) }) }
		}
		return e.branch(e.eval(s.Expr), arm(s.Body), arm(s.Else))
	case syntax.For:
		return e.loop(s)
	case syntax.Set:
		if s.Expr.Kind == syntax.Call && s.Expr.Args[0].Kind == syntax.Name && s.Expr.Args[0].Name == "namespace" {
			return e.defineNamespace(s.Target, s.Expr)
		}
		return e.assign(s.Target, e.kept(s.Expr), isFresh(s.Expr))
	case syntax.SetBlock:
		return e.assign(s.Target, e.filterBlock(s), false)
	case syntax.FilterBlock:
		return e.filterBlock(s)
	case syntax.Macro:
		e.define(s.Name).macro = &macro{s, e.scope}
		return nil
	case syntax.CallBlock:
		return e.call(s.Expr, &macro{s, e.current()})
	case syntax.With:
		values := mapped(s.Params, func(p syntax.Param) Value { return e.kept(p.Value) })
		return e.inScope(e.scope, func() Value {
			for i, p := range s.Params {
				values[i] = e.assign(p.Target, values[i], false)
			}
			return e.joined(append(values, e.block(s.Body)))
		})
	case syntax.Block:
		if s.Name == "" {
			return e.block(s.Body)
		}
	case syntax.Do:
		return raisedBy(e.eval(s.Expr))
	case syntax.Include:
		return opaque("include", e.eval(s.Expr))
	case syntax.Import:
		for _, p := range s.Params {
			e.assign(p.Target, opaque("import", e.eval(s.Expr), p.Target.Name), false)
		}
		return nil
	}
	return e.giveUp()
}

func (e *evaluator) filterBlock(s *syntax.Stmt) Value {
	text := e.inScope(e.scope, func() Value { return e.block(s.Body) })
	outer := e.filtered
	e.filtered = text
	result := e.eval(s.Expr)
	e.filtered = outer
	return result
}

// define binds a name for a macro or a namespace, which cannot differ by branch.
func (e *evaluator) define(name string) *local {
	if e.current().depth < len(e.path) && e.scope.find(name) != nil {
		e.giveUp()
	}
	return e.scope.bind(name, nil)
}

func (e *evaluator) defineNamespace(target, call *syntax.Expr) Value {
	if target.Kind != syntax.Name || len(call.Args)-1 != len(call.Keywords) {
		return e.giveUp()
	}
	namespace := &scope{depth: len(e.path)}
	raised := make([]Value, len(call.Keywords))
	for i, name := range call.Keywords {
		l := namespace.bind(name, e.kept(call.Args[i+1]))
		l.owned, raised[i] = isFresh(call.Args[i+1]), raisedBy(l.value)
	}
	e.define(target.Name).namespace = namespace
	return e.joined(raised)
}

// macro is a macro statement, or the body of a call statement.
type macro struct {
	definition *syntax.Stmt
	scope      *scope
}

func (e *evaluator) callMacro(m *macro, x *syntax.Expr, caller *macro) Value {
	outer := e.keeping
	e.keeping = true
	defer func() { e.keeping = outer; e.calls-- }()
	args, keywords := e.arguments(x.Args[1:], x.Keywords)
	positional, params := len(args)-len(keywords), m.definition.Params
	if e.calls++; e.calls > maxDepth || positional > len(params) {
		return e.giveUp()
	}
	return e.inScope(m.scope, func() Value {
		e.scope.bind("varargs", Tuple{})
		e.scope.bind("kwargs", NewDict())
		if m.definition.Kind == syntax.Macro {
			e.scope.bind("caller", Undefined{Name: "caller"}).macro = caller
		}
		named := 0
		for i, p := range params {
			var v Value = Undefined{Name: p.Target.Name}
			switch k := slices.Index(keywords, p.Target.Name); {
			case i < positional:
				v = args[i]
			case k >= 0:
				v = args[positional+k]
				named++
			case p.Value != nil:
				v = e.eval(p.Value)
			}
			e.scope.bind(p.Target.Name, v)
		}
		if named < len(keywords) {
			return e.giveUp()
		}
		return e.joined(append(mapped(args, raisedBy), e.block(m.definition.Body)))
	})
}
