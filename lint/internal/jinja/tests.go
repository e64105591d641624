package jinja

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/logic"
)

// The tests, apart from those of versions and regular expressions.
func init() {
	tests.add("defined", lenient, func(c *call) Value { return fromCond(c.defined(c.args[0])) })
	tests.add("undefined", lenient, func(c *call) Value { return fromCond(logic.Not(c.defined(c.args[0]))) })
	for _, names := range []string{"==|eq|equalto", "!=|ne", "<|lt|lessthan", "<=|le", ">|gt|greaterthan", ">=|ge", "in"} {
		tests.add(names+"(other)", partial, func(c *call) Value { return c.compare(c.op.name, c.args[0], c.needed(1)) })
	}
	tests.add("contains(value)", partial, func(c *call) Value { return c.compare("in", c.needed(1), c.args[0]) })
	addTypeTests()
	addResultTests()

	remainder := func(c *call, divisor, wanted Value) Value {
		c.require(isNumber(c.args[0]) && isNumber(divisor) && truthy(divisor))
		return !c.inexact && hashable(c.sure(arithmetic("%", c.args[0], divisor))) == wanted
	}
	tests.add("odd", exact, func(c *call) Value { return remainder(c, 2, 1) })
	tests.add("even", exact, func(c *call) Value { return remainder(c, 2, 0) })
	tests.add("divisibleby(num)", exact, func(c *call) Value { return remainder(c, c.arg(1), 0) })
	tests.add("sameas(other)", partial, func(c *call) Value {
		_, isBool := c.arg(1).(bool)
		c.require(isConcrete(c.args[0]) && (isBool || c.arg(1) == nil))
		return !c.inexact && c.args[0] == c.args[1]
	})
	tests.add("truthy(convert_bool)", partial, func(c *call) Value { return fromCond(c.truthTest()) })
	tests.add("falsy(convert_bool)", partial, func(c *call) Value { return fromCond(logic.Not(c.truthTest())) })
	tests.add("any", partial, func(c *call) Value { return fromCond(logic.Or(c.truths()...)) })
	tests.add("all", partial, func(c *call) Value { return fromCond(logic.And(c.truths()...)) })
	tests.add("subset|issubset(b)", exact, func(c *call) Value { return len(c.sift(c.list(0), c.list(1), false)) == 0 })
	tests.add("superset|issuperset(b)", exact, func(c *call) Value { return len(c.sift(c.list(1), c.list(0), false)) == 0 })
	tests.add("abs|is_abs", exact, func(c *call) Value { return strings.HasPrefix(c.string(0), "/") })
	tests.add("lower", exact, func(c *call) Value { return c.isCased(c.str(c.args[0]), c.lower, c.upper) })
	tests.add("upper", exact, func(c *call) Value { return c.isCased(c.str(c.args[0]), c.upper, c.lower) })
	tests.add("version|version_compare(version operator strict version_type)", partial, testVersion)
}

func is[T any](v Value) bool {
	_, ok := v.(T)
	return ok
}

func addTypeTests() {
	isCollection := func(v Value) bool { return !isScalar(v) || is[string](v) }
	for name, accepts := range map[string]func(Value) bool{
		"none": func(v Value) bool { return v == nil }, "string": is[string], "boolean": is[bool],
		"true": func(v Value) bool { return v == true }, "false": func(v Value) bool { return v == false },
		"integer": is[int], "float": is[float64], "number": isNumber,
		"mapping":  func(v Value) bool { return is[*Dict](v) || is[Object](v) },
		"iterable": isCollection, "sequence": isCollection,
	} {
		tests.add(name, partial, func(c *call) Value {
			if s, ok := c.args[0].(*Symbol); ok && hasLiteral(s, "") {
				return accepts("text")
			}
			c.require(!isSymbol(c.args[0]))
			return accepts(c.args[0])
		})
	}
}

func addResultTests() {
	for _, t := range []struct {
		names, field string
		opposite     bool
	}{
		{"changed|change", "changed", false},
		{"failed|failure", "failed", false},
		{"succeeded|success|successful", "failed", true},
		{"skipped|skip", "skipped", false},
		{"unreachable", "unreachable", false},
		{"reachable", "unreachable", true},
	} {
		tests.add(t.names, partial, func(c *call) Value {
			if t.opposite {
				return c.not(c.resultField(t.field))
			}
			return c.resultField(t.field)
		})
	}
}

// resultField tells whether a field of a task's result is set and true.
func (c *call) resultField(field string) Value {
	result := c.args[0]
	if isSymbol(result) {
		return fromCond(c.question(field, nil, result))
	}
	if !is[Object](result) {
		d := c.dict(0)
		c.require(field != "changed" || d.find("changed") >= 0 || d.find("results") < 0)
	}
	return fromCond(c.truth(c.item(result, field)))
}

func (c *call) truthTest() *logic.Cond {
	v := c.args[0]
	if c.flag(1, false) {
		c.require(isConcrete(v))
		if text, ok := v.(string); ok && slices.Contains([]string{"n", "no", "off", "0", "false", "f"}, strings.TrimSpace(c.lower(text))) {
			return logic.False
		}
	}
	return c.truth(v)
}

func (c *call) truths() []*logic.Cond {
	items := c.list(0)
	if c.require(len(items) <= maxConditionSize); c.inexact {
		return nil
	}
	terms := make([]*logic.Cond, len(items))
	for i, item := range items {
		c.require(Failures(item) == nil)
		terms[i] = c.truth(item)
	}
	return terms
}

func (c *call) isCased(text string, same, other func(string) string) bool {
	return text == same(text) && text != other(text)
}
