package jinja

import (
	"strings"
	"unicode/utf8"
)

// The filters that choose between values, or convert one.
func init() {
	filters.add("default|d(default_value boolean)", lenient, filterDefault)
	filters.add("mandatory(msg)", lenient, func(c *call) Value {
		if u, ok := c.args[0].(Undefined); ok {
			return failf("the mandatory variable '%s' is undefined", u.Name)
		}
		return c.args[0]
	})
	filters.add("ternary(true_val false_val none_val)", lenient, filterTernary)
	filters.add("bool", partial, func(c *call) Value {
		switch v := c.args[0].(type) {
		case string:
			v = strings.ToLower(v)
			return v == "true" || v == "yes" || v == "on" || v == "1"
		case nil, bool, int, float64:
			return hashable(v) == 1
		}
		c.require(isConcrete(c.args[0]))
		return false
	}).boolean = true
	filters.add("string", partial, func(c *call) Value {
		if c.require(isSymbol(c.args[0]) || Known(c.args[0])); isText(c.args[0]) || c.inexact {
			return c.args[0]
		}
		return c.text(c.op, c.operands, c.args)
	})
	filters.add("length|count", partial, func(c *call) Value {
		if text, ok := c.args[0].(string); ok {
			return utf8.RuneCountInString(text)
		}
		c.require(isConcrete(c.args[0]) && !isScalar(c.args[0]))
		return len(children(c.args[0]))
	})
	filters.add("type_debug", partial, func(c *call) Value {
		switch c.args[0].(type) {
		case nil:
			return "NoneType"
		case bool:
			return "bool"
		case int:
			return "int"
		case float64:
			return "float"
		case string:
			return "str"
		case List:
			return "list"
		case *Dict:
			return "dict"
		}
		return unknown
	})
}

func filterDefault(c *call) Value {
	fallback, ifFalse := c.argOr(1, ""), c.flag(2, false)
	switch v := c.args[0].(type) {
	case Undefined:
		return fallback
	case *Symbol:
		return unknown
	case Object:
	default:
		if ifFalse && !truthy(v) {
			return fallback
		}
	}
	return c.args[0]
}

func filterTernary(c *call) Value {
	input, yes, no := c.args[0], c.needed(1), c.needed(2)
	switch {
	case is[Undefined](input):
		return input
	case c.has(3) && (isSymbol(input) || !isConcrete(c.args[3])):
		return unknown
	case c.has(3) && input == nil:
		return c.args[3]
	}
	return c.branch(input, always(yes), always(no))
}
