package jinja

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/jinja/syntax"
	"github.com/interlock/interlock/lint/internal/logic"
)

// scope holds the names that a template binds, or the attributes of a namespace.
type scope struct {
	parent *scope
	locals []*local
	// depth is the length of the evaluator's path when the scope began.
	depth int
}

// local has a value, or is a macro or a namespace, which are not values.
type local struct {
	name      string
	value     Value
	macro     *macro
	namespace *scope
	// owned marks a container that nothing else refers to. Changing it in
	// place is then the same as assigning a changed copy.
	owned bool
	depth int
}

func scopeOf(names []string, values []Value) *scope {
	s := &scope{}
	for i, name := range names {
		s.bind(name, values[i])
	}
	return s
}

func (s *scope) bind(name string, v Value) *local {
	l := &local{name: name, value: v, depth: s.depth}
	s.locals = append(s.locals, l)
	return l
}

func (s *scope) own(name string) *local {
	for _, l := range slices.Backward(s.locals) {
		if l.name == name {
			return l
		}
	}
	return nil
}

func (s *scope) find(name string) *local {
	for ; s != nil; s = s.parent {
		if l := s.own(name); l != nil {
			return l
		}
	}
	return nil
}

// inScope evaluates in a new scope below parent.
func (e *evaluator) inScope(parent *scope, evaluate func() Value) Value {
	outer := e.scope
	e.scope = &scope{parent: parent, depth: len(e.path)}
	result := evaluate()
	e.scope = outer
	return result
}

func (e *evaluator) current() *scope {
	if e.scope == nil {
		e.scope = &scope{}
	}
	return e.scope
}

func (e *evaluator) variable(name string) Value {
	if l := e.scope.find(name); l != nil {
		return e.read(l)
	}
	return lookupIn(e.env, name)
}

func (e *evaluator) read(l *local) Value {
	if l.macro != nil || l.namespace != nil {
		return e.giveUp()
	}
	l.owned = l.owned && !e.keeping
	e.steps += weight(l.value)
	choice, ok := l.value.(*Choice)
	if !ok || len(e.path) == 0 {
		return force(l.value)
	}
	here := logic.And(e.path...)
	return rewriteChoice(choice, func(c *logic.Cond) *logic.Cond { return logic.Given(c, here) }, force)
}

// write assigns on the path being run, and keeps the old value on the others.
func (e *evaluator) write(l *local, v Value) {
	if l.depth < len(e.path) {
		e.gaveUp = e.gaveUp || l.macro != nil || l.namespace != nil
		v = either(logic.And(e.path[l.depth:]...), v, l.value)
	}
	l.value, l.macro, l.namespace = v, nil, nil
}

// place returns the local that a name or a namespace's attribute stands for, or nil.
func (e *evaluator) place(x *syntax.Expr) *local {
	if x.Kind == syntax.Name {
		return e.scope.find(x.Name)
	}
	if x.Kind != syntax.Attr || x.Args[0].Kind != syntax.Name {
		return nil
	}
	owner := e.scope.find(x.Args[0].Name)
	if owner == nil || owner.namespace == nil {
		return nil
	}
	if l := owner.namespace.own(x.Name); l != nil {
		return l
	}
	return owner.namespace.bind(x.Name, Undefined{Name: x.Name, Owner: "namespace"})
}

// assign binds the names of target. It returns nil, or the cases that raise.
func (e *evaluator) assign(target *syntax.Expr, v Value, owned bool) Value {
	// The newest Ansible raises a filter's error only if the value is used.
	for _, c := range Cases(v) {
		if failure, ok := c.Value.(*Failure); ok && failure.Undefined == nil {
			return e.giveUp()
		}
	}
	var l *local
	switch target.Kind {
	case syntax.Tuple:
		for i, part := range target.Args {
			e.assign(part, eachCase(v, func(v Value) Value { return e.unpack(v, i, len(target.Args)) }), false)
		}
		return raisedBy(v)
	case syntax.Attr:
		if l = e.place(target); l == nil {
			return e.giveUp()
		}
	default:
		e.steps += len(e.current().locals) / bytesPerStep
		if l = e.scope.own(target.Name); l == nil {
			var before Value
			if e.scope.depth < len(e.path) {
				before, owned = e.variable(target.Name), false
			}
			l = e.scope.bind(target.Name, before)
		}
	}
	l.owned = owned && (l.owned || l.depth >= len(e.path))
	e.write(l, v)
	return raisedBy(v)
}

func (e *evaluator) unpack(v Value, i, count int) Value {
	if items, ok := elements(v); ok && len(items) == count || isSymbol(v) {
		return e.item(v, i)
	}
	return e.giveUp()
}

// raisedBy is the output of a statement that computes v and writes nothing.
func raisedBy(v Value) Value {
	return eachCase(v, func(v Value) Value {
		if failure, ok := v.(*Failure); ok {
			return failure
		}
		return nil
	})
}

// kept evaluates a value that is stored, so that what it refers to is shared.
func (e *evaluator) kept(x *syntax.Expr) Value {
	outer := e.keeping
	e.keeping = true
	v := e.eval(x)
	e.keeping = outer
	return v
}

// isFresh reports whether x makes a container that nothing else refers to.
func isFresh(x *syntax.Expr) bool {
	switch x.Kind {
	case syntax.List, syntax.Dict:
		return true
	case syntax.Binary:
		return x.Name == "+"
	case syntax.Call:
		return x.Args[0].Name == "dict" || x.Args[0].Name == "copy" || x.Args[0].Name == "split"
	}
	return false
}

func isMutator(method string) bool {
	switch method {
	case "append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "update", "setdefault", "popitem", "add",
		"__setitem__", "__delitem__":
		return true
	}
	return false
}

// mutate runs a method that changes its receiver.
func (e *evaluator) mutate(x *syntax.Expr) Value {
	method, receiver := x.Args[0].Name, x.Args[0].Args[0]
	args := mapped(x.Args[1:], e.kept)
	l := e.place(receiver)
	if l == nil || !l.owned {
		if method == "pop" && len(args) == 0 && isFresh(receiver) {
			return e.item(e.eval(receiver), -1)
		}
		return e.giveUp()
	}
	var changed Value
	switch {
	case method == "append" && len(args) == 1:
		changed = e.apply(binary("+"), l.value, args)
	case method == "extend" && len(args) == 1:
		changed = e.apply(binary("+"), l.value, e.filter("list", args[0]))
	case method == "update":
		added := e.apply(operation{kind: opFunction, name: "dict", keywords: x.Keywords}, args...)
		changed = e.filter("combine", l.value, added)
	default:
		return e.giveUp()
	}
	if slices.ContainsFunc(args, func(arg Value) bool { return Failures(arg) != nil }) {
		return e.giveUp()
	}
	e.write(l, changed)
	return nil
}
