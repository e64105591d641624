package jinja

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// vars is an Env in which a missing variable is undefined.
type vars map[string]Value

func (v vars) Lookup(name string) Value {
	if value, ok := v[name]; ok {
		return value
	}
	return Undefined{Name: name}
}

func (vars) Ask(*Symbol) *logic.Cond                   { return nil }
func (vars) Call(string, []Value, *Dict) (Value, bool) { return nil, false }

func scalar(v any) *source.Node { return source.NewScalar(v, source.Pos{}) }

func guessed(name string, guess Value) *Symbol {
	return NewVariable(Variable{Name: name, Defined: true, Guess: func() Value { return guess }})
}

// sample has known values, the symbols x, y and unset, and symbols with guesses.
func sample() vars {
	return vars{
		"n": 3, "s": "a-b", "nothing": nil, "l": List{3, 1, 2}, "d": dictOf("a", 1, "b", dictOf("c", "x")),
		"x": NewVariable(Variable{Name: "x"}), "y": NewVariable(Variable{Name: "y"}),
		"unset":   NewVariable(Variable{Name: "unset", Unset: true}),
		"service": guessed("service", "etcd"), "off": guessed("off", "no"), "ports": guessed("ports", List{80, 443}),
		"conf": guessed("conf", dictOf("dir", "/etc")),
	}
}

// describe writes a value so that its type and its cases can be told.
func describe(v Value) string {
	switch v := v.(type) {
	case *Choice:
		var cases []string
		for _, c := range v.Cases {
			cases = append(cases, describe(c.Value)+" if "+c.When.String())
		}
		return strings.Join(cases, "; ")
	case *Symbol:
		return "<" + v.Key() + ">"
	case *Failure:
		return "fails: " + v.Message
	}
	return keyOf(v)
}
