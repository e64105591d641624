package jinja

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Python's two ways to format a string.
func init() {
	filters.add("format(*)", partial, func(c *call) Value {
		var values Value = Tuple(c.args[1:])
		if c.options != nil {
			c.require(len(c.args) == 1)
			values = c.options
		}
		return c.percent(c.op, c.operands, c.string(0), values)
	})
	methods.add("format(*)", partial, methodFormat)
}

// percent evaluates format % values, which op wrote with operands.
func (m *machine) percent(op operation, operands []Value, format string, values Value) Value {
	queue := []Value{values}
	if tuple, ok := values.(Tuple); ok {
		queue, _ = Items(tuple)
	}
	named, _ := values.(*Dict)
	var parts []Value
	for !m.exhausted() {
		literal, rest, found := strings.Cut(format, "%")
		if parts = append(parts, literal); !found {
			if len(queue) > 0 && named == nil {
				return unknown
			}
			return m.formatted(op, operands, parts)
		}
		if format, found = strings.CutPrefix(rest, "%"); found {
			parts = append(parts, "%")
			continue
		}
		var v Value
		if name, after, closed := strings.Cut(rest, ")"); closed && rest[0] == '(' {
			v, found = named.Get(name[1:])
			rest = after
		} else if found = len(queue) > 0; found {
			v, queue = queue[0], queue[1:]
		}
		verb := len(rest) - len(strings.TrimLeft(rest, "-+0123456789."))
		if !found || verb == len(rest) {
			return unknown
		}
		part := percentField(rest[:verb], rest[verb], v)
		if part == unknown {
			return unknown
		}
		m.charge(part)
		parts, format = append(parts, part), rest[verb+1:]
	}
	return unknown
}

func (m *machine) formatted(op operation, operands, parts []Value) Value {
	for _, part := range parts {
		if !isSymbol(part) && !Known(part) {
			return unknown
		}
	}
	return m.text(op, operands, parts)
}

// percentField formats one value, by the flags, width and precision in spec.
func percentField(spec string, verb byte, v Value) Value {
	if spec == "" && verb == 's' {
		return v
	}
	width, precision, hasPrecision := strings.Cut(strings.TrimLeft(spec, "-+0"), ".")
	if len(width) > 3 || len(precision) > 2 || strings.ContainsAny(width+precision, "-+.") {
		return unknown
	}
	n, isInt := asInt(v)
	f, isFloat := asFloat(v)
	switch {
	case verb == 's' && isScalar(v) && !strings.HasPrefix(strings.TrimLeft(spec, "-+"), "0"):
		return fmt.Sprintf("%"+spec+"s", scalarText(v))
	case strings.IndexByte("dxXo", verb) >= 0 && isInt && !hasPrecision:
		return fmt.Sprintf("%"+spec+string(verb), n)
	case verb == 'f' && isFloat && !math.IsInf(f, 0):
		return fmt.Sprintf("%"+spec+"f", f)
	}
	return unknown
}

// methodFormat knows plain fields: {}, {0} and {name}.
func methodFormat(c *call) Value {
	format := c.string(0)
	var parts []Value
	for next := 1; ; {
		at := strings.IndexAny(format, "{}")
		if at < 0 {
			return c.formatted(c.op, c.operands, append(parts, format))
		}
		if at+1 < len(format) && format[at+1] == format[at] {
			parts, format = append(parts, format[:at+1]), format[at+2:]
			continue
		}
		field, rest, closed := strings.Cut(format[at+1:], "}")
		v := c.option(field, omitted)
		if n, err := strconv.ParseUint(field, 10, 16); err == nil {
			v = c.arg(int(n) + 1)
		} else if field == "" {
			v = c.arg(next)
			next++
		}
		if !closed || format[at] == '}' || v == omitted {
			return unknown
		}
		parts, format = append(parts, format[:at], v), rest
	}
}
