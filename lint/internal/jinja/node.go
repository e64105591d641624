package jinja

import (
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/lint/internal/jinja/syntax"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// IsTemplate reports whether Ansible would render text.
func IsTemplate(text string) bool { return syntax.IsTemplate(text) }

// compiled is what is kept in a node. It is shared between goroutines.
type compiled struct {
	// value is that of a node with no template or vault inside.
	value      Value
	isConstant bool
	template   *program
	// keys are a map's. Ansible does not render them.
	keys []Value

	conditionOnce sync.Once
	condition     *program
	namesOnce     [2]sync.Once
	names         [2][]string
	usesOnce      [2]sync.Once
	uses          [2][]Use
}

func compile(node *source.Node) *compiled {
	if c, ok := node.Compiled.Load().(*compiled); ok {
		return c
	}
	c := &compiled{}
	switch node.Kind {
	case source.Scalar:
		if text, ok := node.Value.(string); ok && !node.Unsafe && IsTemplate(text) {
			c.template = parseTemplate(text, syntax.ParseString)
		} else {
			c.value, c.isConstant = node.Value, true
		}
	case source.List:
		if !slices.ContainsFunc(node.Items, varies) {
			c.value, c.isConstant = mapped(node.Items, constantOf), true
		}
	case source.Map:
		c.compileMap(node.Fields)
	}
	node.Compiled.Store(c)
	return c
}

func (c *compiled) compileMap(fields []source.Field) {
	c.keys = mapped(fields, fieldKey)
	if !slices.ContainsFunc(fields, func(f source.Field) bool { return varies(f.Value) }) {
		values := mapped(fields, func(f source.Field) Value { return constantOf(f.Value) })
		c.value, c.isConstant = &Dict{keys: c.keys, values: values, constant: true}, true
	}
}

func fieldKey(f source.Field) Value {
	if f.Key != nil && f.Key.Kind == source.Scalar {
		return f.Key.Value
	}
	return f.Name
}

func isTemplateNode(node *source.Node) bool {
	if node == nil || node.Unsafe {
		return false
	}
	text, _ := node.Value.(string)
	return IsTemplate(text)
}

// varies reports whether a template or vault is in node. It parses no template.
func varies(node *source.Node) bool {
	if node == nil || node.Kind == source.Scalar && node.Compiled.Load() == nil {
		return isTemplateNode(node)
	}
	return !compile(node).isConstant
}

func constantOf(node *source.Node) Value { return Eval(node, nil) }

// Eval renders a YAML value. Strings are templates, and the values inside
// containers are rendered when they are first read.
func Eval(node *source.Node, env Env) Value {
	if node == nil {
		return nil
	}
	if node.Kind == source.Scalar && node.Compiled.Load() == nil && !isTemplateNode(node) {
		return node.Value
	}
	c := compile(node)
	if c.isConstant {
		return c.value
	}
	if node.Kind == source.Scalar {
		return asVariable(c.template.run(env))
	}
	render := func(child Value) Value { return Eval(child.(*source.Node), env) }
	lazily := func(child *source.Node) Value {
		if !varies(child) {
			return constantOf(child)
		}
		return &thunk{compute: render, value: child}
	}
	switch node.Kind {
	case source.List:
		return mapped(node.Items, lazily)
	case source.Map:
		values := mapped(node.Fields, func(f source.Field) Value { return lazily(f.Value) })
		return &Dict{keys: c.keys, values: values}
	}
	return opaque("vault", digest(node.Pos.String()))
}

// asVariable turns the use of an undefined value back into that value, as
// Ansible does where a template ends: "default" covers it.
func asVariable(v Value) Value {
	return eachCase(v, func(v Value) Value {
		if failure, ok := v.(*Failure); ok && failure.Undefined != nil {
			return *failure.Undefined
		}
		return v
	})
}

// Condition evaluates an entry of when, until, changed_when and the like: a
// bare expression, a boolean, or the older form in braces. A list of entries
// must all hold, and an empty one is true.
func Condition(node *source.Node, env Env) Value {
	if node.IsNull() {
		return true
	}
	if node.Kind == source.List {
		return allHold(node.Items, env)
	}
	if p := conditionOf(node); p != nil {
		if p.bare {
			return p.run(env)
		}
		return reread(p.run(env), env)
	}
	return Eval(node, env)
}

// ConditionError returns why a condition cannot be parsed, or nil.
func ConditionError(node *source.Node) error {
	if p := conditionOf(node); p != nil {
		return p.err
	}
	return nil
}

func allHold(nodes []*source.Node, env Env) Value {
	if len(nodes) == 0 {
		return true
	}
	rest := func(*logic.Cond) Value { return allHold(nodes[1:], env) }
	return (&machine{env: env}).branch(Condition(nodes[0], env), rest, always(false))
}

func conditionOf(node *source.Node) *program {
	text, ok := node.Value.(string)
	if !ok {
		return nil
	}
	c := compile(node)
	c.conditionOnce.Do(func() {
		if text = strings.TrimSpace(text); text == "" {
			text = "true"
		}
		c.condition = parseExpression(text)
		c.condition.embedded = true
		if c.template != nil && (c.condition.err != nil || strings.HasPrefix(text, "{{")) {
			c.condition = c.template
		}
	})
	return c.condition
}

// reread evaluates the text that a condition in braces gives as an expression.
func reread(v Value, env Env) Value {
	return eachCase(v, func(v Value) Value {
		if text, ok := v.(string); ok && strings.TrimSpace(text) != "" {
			return Expression(text, env)
		}
		if isSymbol(v) && isText(v) {
			return deferred("condition", []Value{v}, func(args []Value) Value { return reread(args[0], env) })
		}
		return v
	})
}

// Render evaluates the text of a template file.
func Render(text string, env Env) Value {
	if !IsTemplate(text) {
		return text
	}
	rendered := parsedFile(text).run(env)
	return (&machine{env: env}).apply(operation{kind: opOutput}, "", rendered)
}

// Expression evaluates a bare expression.
func Expression(text string, env Env) Value { return parseExpression(text).run(env) }

// Filter applies a filter to args, of which the first is the input.
func Filter(name string, env Env, args ...Value) Value {
	if len(args) == 0 {
		return failf("the filter %s has no input", name)
	}
	return (&machine{env: env}).filter(name, args...)
}

// Equal returns the condition under which a == b.
func Equal(a, b Value, env Env) *logic.Cond {
	m := &machine{env: env}
	return m.truth(m.apply(binary("=="), force(a), force(b)))
}

// Names lists the variables that the templates in node name. With bare set,
// its strings are conditions. The caller must not change the result.
func Names(node *source.Node, bare bool) []string {
	if node == nil || !bare && !varies(node) {
		return nil
	}
	c := compile(node)
	slot, _ := asInt(bare)
	c.namesOnce[slot].Do(func() {
		p := c.template
		if bare {
			p = conditionOf(node)
		}
		var names []string
		if p != nil {
			names = p.variables()
		}
		for _, child := range node.Items {
			names = append(names, Names(child, bare)...)
		}
		for _, field := range node.Fields {
			names = append(names, Names(field.Value, bare)...)
		}
		seen := map[string]bool{}
		c.names[slot] = slices.Clip(slices.DeleteFunc(names, func(name string) bool {
			repeated := seen[name]
			seen[name] = true
			return repeated
		}))
	})
	return c.names[slot]
}
