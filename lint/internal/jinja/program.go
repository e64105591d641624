package jinja

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/interlock/interlock/lint/internal/jinja/syntax"
	"github.com/interlock/interlock/lint/internal/logic"
)

// program is a parsed template or expression. It is shared between goroutines.
type program struct {
	source   string
	body     []*syntax.Stmt
	newlines int
	err      error
	// bare marks an expression, and embedded one whose strings are templates.
	bare, embedded bool
}

func parseTemplate(text string, parse func(string) (*syntax.Template, error)) *program {
	t, err := parse(text)
	if err != nil {
		return &program{source: text, err: err}
	}
	return &program{source: text, body: t.Body, newlines: t.Newlines}
}

func parseExpression(text string) *program {
	e, err := syntax.ParseExpression(text)
	if err != nil {
		return &program{source: text, err: err, bare: true}
	}
	return &program{source: text, body: []*syntax.Stmt{{Kind: syntax.Output, Expr: e}}, bare: true}
}

// cache remembers what is made from texts, until it holds limit of them.
type cache[T any] struct {
	entries sync.Map
	size    atomic.Int64
}

func (c *cache[T]) get(text string, limit int64, build func() T) T {
	if entry, ok := c.entries.Load(text); ok {
		return entry.(T)
	}
	entry := build()
	if c.size.Add(1) <= limit {
		c.entries.Store(text, entry)
	}
	return entry
}

var files cache[*program]

func parsedFile(text string) *program {
	const kept = 500
	return files.get(text, kept, func() *program { return parseTemplate(text, syntax.ParseFile) })
}

// variables lists the names that p may look up.
func (p *program) variables() []string {
	names := syntax.FreeNames(p.body)
	syntax.WalkExprs(p.body, func(e *syntax.Expr) {
		if e.Kind == syntax.Call && e.Args[0].Kind == syntax.Name {
			names = slices.DeleteFunc(names, func(name string) bool { return name == e.Args[0].Name && isGlobal(name) })
		}
	})
	return names
}

func (p *program) run(env Env) Value {
	switch {
	case errors.Is(p.err, syntax.ErrUnsupported):
		return opaque("template", digest(p.source))
	case p.err != nil:
		return failf("template error: %v", p.err)
	}
	if result, ok := p.attempt(env, nil); ok {
		return result
	}
	names := p.variables()
	values := mapped(names, func(name string) Value { return lookupIn(env, name) })
	return postponed(p.source, values, func(values []Value) (Value, bool) { return p.attempt(env, scopeOf(names, values)) })
}

// postponed is the symbol for statements that attempt cannot evaluate with
// these values of their variables, but may with others.
func postponed(source string, values []Value, attempt func([]Value) (Value, bool)) Value {
	return deferred("template#"+digest(source), values, func(values []Value) Value {
		if result, ok := attempt(values); ok {
			return result
		}
		return postponed(source, values, attempt)
	})
}

func (p *program) attempt(env Env, given *scope) (Value, bool) {
	memory, remembers := env.(Memory)
	if remembers && memory.TooCostly()[p.source] {
		return nil, false
	}
	e := evaluators.take(evaluator{machine: machine{env: env}, scope: given, embedded: p.embedded})
	defer evaluators.giveBack(e)
	var result Value
	if p.bare {
		result = e.eval(p.body[0].Expr)
	} else if result = e.block(p.body); p.newlines > 0 {
		result = e.apply(operation{kind: opNewlines, name: "lines"}, result, p.newlines)
	}
	if remembers && e.exhausted() {
		memory.TooCostly()[p.source] = true
	}
	return result, !e.stopped()
}

func lookupIn(env Env, name string) Value {
	if env == nil {
		return Undefined{Name: name}
	}
	return force(env.Lookup(name))
}

// evaluator runs one template.
type evaluator struct {
	machine
	scope *scope
	// path holds the conditions of the branches being run, outermost first.
	path []*logic.Cond
	// gaveUp is set by what is not modelled. The template is then one symbol.
	gaveUp bool
	// embedded renders the templates inside string constants.
	embedded bool
	// keeping is set while a value is computed that will outlive its expression.
	keeping bool
	calls   int
	// filtered is the text of the block that is being filtered.
	filtered Value
}

// pool recycles what lives for one evaluation, but which Go cannot keep on the
// stack. No value may refer to what is taken from it.
type pool[T any] struct{ free sync.Pool }

var (
	evaluators pool[evaluator]
	calls      pool[call]
)

func (p *pool[T]) take(state T) *T {
	item, ok := p.free.Get().(*T)
	if !ok {
		item = new(T)
	}
	*item = state
	return item
}

func (p *pool[T]) giveBack(item *T) {
	var empty T
	*item = empty // or it would keep a whole walk alive
	p.free.Put(item)
}

func (e *evaluator) stopped() bool { return e.gaveUp || e.exhausted() }

func (e *evaluator) giveUp() Value {
	e.gaveUp = true
	return opaque("template")
}

// under evaluates a branch that is taken where c holds.
func (e *evaluator) under(c *logic.Cond, evaluate func() Value) Value {
	if c == logic.True {
		return evaluate()
	}
	e.path = append(e.path, c)
	result := evaluate()
	e.path = e.path[:len(e.path)-1]
	return result
}
