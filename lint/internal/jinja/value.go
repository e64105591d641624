// Package jinja evaluates Ansible's templates as far as they can be known
// without a run.
//
// A known value is the one that the newest ansible-core computes. Anything else
// is a [Symbol], an operation left unevaluated, or a [Choice] between values
// under conditions. Symbols can be evaluated again later, on their variables'
// guesses ([Assume]) or on other values ([Replace]).
//
// Values are immutable. They memoise, so only those of template-free YAML may
// be shared between goroutines.
package jinja

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/lint/internal/logic"
)

// Value is nil, a bool, int, float64 or string, a [List], [Tuple] or *[Dict],
// an [Undefined], a *[Failure], a *[Symbol], a *[Choice] or an [Object].
type Value = any

// List is a Python list. Its elements may be lazy: read them through [Items].
type List []Value

// Tuple is a Python tuple or range.
type Tuple []Value

// Undefined is a missing variable, key or attribute. Attributes, filters and
// tests pass it on, so it names the first miss.
type Undefined struct {
	Name string
	// Owner is the container that lacked Name, and nil for a variable.
	Owner Value
}

// Failure is an evaluation that raises.
type Failure struct {
	Message string
	// Undefined is set when the cause is the use of an undefined value.
	Undefined *Undefined
}

// Object is a mapping that computes its entries, such as hostvars. It may also
// have a method Index(key Value) Value, for keys that are symbols.
type Object interface {
	// Attr returns an entry, or an Undefined.
	Attr(name string) Value
	// Key is a text that only equal objects share.
	Key() string
}

// Env is what an evaluation knows of the project.
type Env interface {
	// Lookup returns a variable: an Undefined or a Symbol if it is missing.
	Lookup(name string) Value
	// Ask is offered each symbolic question before it becomes an atom, and
	// returns nil to decline. Comparisons arrive as "==", "in" and "<".
	Ask(question *Symbol) *logic.Cond
	// Call is offered each lookup plugin that this package lacks, by its short
	// name. Options is never nil. With ok false the result is a Symbol.
	Call(plugin string, args []Value, options *Dict) (v Value, ok bool)
}

// Memory is an Env that keeps the templates that passed the limit on work, so
// that a loop does not pay for one again with each item.
type Memory interface {
	TooCostly() map[string]bool
}

// Disk is an Env that knows some paths of the machine that runs Ansible.
type Disk interface {
	// RealPath returns the absolute form of a path, or "" if only a run can tell.
	RealPath(name string) string
	IsFolder(name string) (is, known bool)
}

func failf(format string, args ...any) *Failure {
	return &Failure{Message: fmt.Sprintf(format, args...)}
}

// used is the failure of an operation that needs the value.
func (u Undefined) used() *Failure {
	if u.Owner != nil {
		return &Failure{Message: "no attribute '" + u.Name + "'", Undefined: &u}
	}
	return &Failure{Message: "'" + u.Name + "' is undefined", Undefined: &u}
}

// thunk holds the argument of compute until it is forced, and then the result.
type thunk struct {
	compute func(Value) Value
	value   Value
	// assumed gives the result after [Assume]. It is the thunk itself if that made it.
	assumed *thunk
}

// circular is the value of a thunk that needs itself.
var circular = &Failure{Message: "a value refers to itself"}

// Lazy returns a List element or Dict value that is computed when first read.
func Lazy(compute func() Value) Value { return &thunk{compute: callFunc, value: compute} }

func callFunc(f Value) Value { return f.(func() Value)() }

func force(v Value) Value {
	t, ok := v.(*thunk)
	if !ok {
		return v
	}
	if compute, arg := t.compute, t.value; compute != nil {
		t.compute, t.value = nil, circular
		t.value = force(compute(arg))
	}
	if t.value == Value(circular) {
		// Naming a container reads more of it than Ansible would, so the cycle
		// may not be a real one.
		return opaque("circular")
	}
	return t.value
}

func isLazy(v Value) bool {
	_, ok := v.(*thunk)
	return ok
}

// elements returns those of a List or Tuple, unforced.
func elements(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case List:
		return v, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// Items returns the elements of a List or Tuple. The caller must not change them.
func Items(v Value) ([]Value, bool) {
	items, ok := elements(v)
	if !slices.ContainsFunc(items, isLazy) {
		return items, ok
	}
	return mapped(items, force), true
}

func mapped[T any](items []T, convert func(T) Value) List {
	result := make(List, len(items))
	for i, item := range items {
		result[i] = convert(item)
	}
	return result
}

func listOf(texts []string) List { return mapped(texts, func(text string) Value { return text }) }

func isScalar(v Value) bool {
	switch v.(type) {
	case nil, bool, int, float64, string:
		return true
	}
	return false
}

// isConcrete reports whether v is a scalar or a container, whatever it holds.
func isConcrete(v Value) bool {
	switch v.(type) {
	case nil, bool, int, float64, string, List, Tuple, *Dict:
		return true
	}
	return false
}

// children returns the values inside a container, unforced.
func children(v Value) []Value {
	if d, ok := v.(*Dict); ok {
		return d.values
	}
	items, _ := elements(v)
	return items
}

// withChildren returns a container like v that holds values instead.
func withChildren(v Value, values []Value) Value {
	switch v := v.(type) {
	case *Dict:
		return &Dict{keys: slices.Clip(v.keys), values: values}
	case Tuple:
		return Tuple(values)
	}
	return List(values)
}

// walk bounds a visit of a value, which may be huge or contain itself.
type walk struct{ visited int }

func (w *walk) within(depth int) bool {
	if w.visited++; depth > maxDepth {
		w.visited += maxItems
	}
	return w.visited <= maxItems
}

// Known reports whether v holds, at any depth, only scalars and containers.
func Known(v Value) bool { return new(walk).known(v, 0) }

func (w *walk) known(v Value, depth int) bool {
	if v = force(v); !w.within(depth) || !isConcrete(v) {
		return false
	}
	for _, child := range children(v) {
		if !w.known(child, depth+1) {
			return false
		}
	}
	return true
}

// weight is the size of v in steps. It forces nothing.
func weight(v Value) int {
	var w walk
	w.weigh(v, 0)
	return w.visited
}

func (w *walk) weigh(v Value, depth int) {
	if text, ok := v.(string); ok {
		w.visited += len(text) / bytesPerStep
	}
	if w.within(depth) {
		for _, child := range children(v) {
			w.weigh(child, depth+1)
		}
	}
}

// Plain converts v to nil, bool, int, float64, string, []any or
// map[string]any. What is not known becomes text, as [Show] writes it.
func Plain(v Value) any { return new(walk).plain(v, 0) }

func (w *walk) plain(v Value, depth int) any {
	if v = force(v); isScalar(v) {
		w.visited++
		return v
	}
	if !w.within(depth) {
		return "{{too_large}}"
	}
	if d, ok := v.(*Dict); ok {
		result := make(map[string]any, d.Len())
		for i, key := range d.keys {
			result[Show(key)] = w.plain(d.values[i], depth+1)
		}
		return result
	}
	if items, ok := elements(v); ok {
		return []any(mapped(items, func(item Value) Value { return w.plain(item, depth+1) }))
	}
	return Show(v)
}
