package jinja

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// exactFloats is the size up to which a float64 holds every integer.
const exactFloats = 1 << 53

func asInt(v Value) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// asFloat converts a number, unless that would round it.
func asFloat(v Value) (float64, bool) {
	if n, ok := asInt(v); ok {
		return float64(n), n >= -exactFloats && n <= exactFloats
	}
	f, ok := v.(float64)
	return f, ok && !math.IsNaN(f)
}

func isNumber(v Value) bool {
	switch v.(type) {
	case bool, int, float64:
		return true
	}
	return false
}

func truncate(f float64) (int, bool) { return int(f), math.Abs(f) < 1<<62 }

func (m *machine) binary(sign string, args []Value) Value {
	a, b := args[0], args[1]
	switch sign {
	case "==", "!=", "<", "<=", ">", ">=", "in", "not in":
		return m.compare(sign, a, b)
	}
	if isNumber(a) && isNumber(b) {
		return arithmetic(sign, a, b)
	}
	switch sign {
	case "+":
		return m.add(args)
	case "*":
		if isNumber(a) {
			a, b = b, a
		}
		return repeat(a, b)
	case "%":
		if format, ok := a.(string); ok {
			return m.percent(binary(sign), args, format, b)
		}
	}
	return unknown
}

func (m *machine) add(args []Value) Value {
	a, b := args[0], args[1]
	if isText(a) && (isText(b) || isSymbol(b)) || isSymbol(a) && isText(b) {
		return m.text(binary("+"), args, addends(addends(nil, a), b))
	}
	left, leftOK := elements(a)
	right, rightOK := elements(b)
	if !leftOK || !rightOK || len(left)+len(right) > maxItems {
		return unknown
	}
	return withChildren(a, slices.Concat(left, right))
}

func repeat(v, times Value) Value {
	n, ok := asInt(times)
	if n = max(n, 0); !ok || n > maxText {
		return unknown
	}
	if text, ok := v.(string); ok && len(text)*n <= maxText {
		return strings.Repeat(text, n)
	}
	if items, ok := elements(v); ok && weight(v)*n <= maxItems {
		return withChildren(v, slices.Repeat(items, n))
	}
	return unknown
}

func signed(sign string, v Value) Value {
	f, isFloat := v.(float64)
	switch {
	case !isNumber(v):
		return unknown
	case sign == "+":
		return arithmetic("*", v, 1)
	case isFloat:
		return -f
	}
	return arithmetic("-", 0, v)
}

func arithmetic(sign string, a, b Value) Value {
	if !truthy(b) && (sign == "/" || sign == "//" || sign == "%") {
		return failf("division by zero")
	}
	i, aIsInt := asInt(a)
	j, bIsInt := asInt(b)
	if aIsInt && bIsInt && sign != "/" && (sign != "**" || j >= 0) {
		return integerArithmetic(sign, i, j)
	}
	x, xOK := asFloat(a)
	y, yOK := asFloat(b)
	if !xOK || !yOK {
		return unknown
	}
	result := floatArithmetic(sign, x, y)
	if math.IsNaN(result) || math.IsInf(result, 0) {
		return unknown
	}
	return result
}

// integerArithmetic gives up where Python's integers outgrow 64 bits.
func integerArithmetic(sign string, a, b int) Value {
	var result int
	var estimate float64
	switch sign {
	case "+":
		result, estimate = a+b, float64(a)+float64(b)
	case "-":
		result, estimate = a-b, float64(a)-float64(b)
	case "*":
		result, estimate = a*b, float64(a)*float64(b)
	case "**":
		result, estimate = 1, math.Pow(float64(a), float64(b))
		for ; b > 0; a, b = a*a, b/2 {
			if b%2 == 1 {
				result *= a
			}
		}
	default:
		quotient, remainder := a/b, a%b
		if remainder != 0 && remainder < 0 != (b < 0) {
			quotient, remainder = quotient-1, remainder+b
		}
		if result, estimate = quotient, float64(a); sign == "%" {
			result = remainder
		}
	}
	if _, fits := truncate(estimate); !fits {
		return unknown
	}
	return result
}

// floatArithmetic returns NaN where Python's result could differ.
func floatArithmetic(sign string, x, y float64) float64 {
	switch sign {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		// Only exact powers are the same in every maths library.
		if result := math.Pow(x, y); x == math.Trunc(x) && y == math.Trunc(y) && y >= 0 && math.Abs(result) < exactFloats {
			return result
		}
		return math.NaN()
	}
	remainder := math.Mod(x, y)
	quotient := (x - remainder) / y
	if remainder != 0 && remainder < 0 != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	switch {
	case sign == "%":
		return math.Copysign(remainder, y)
	case quotient == 0:
		return math.Copysign(0, x/y)
	}
	return math.Round(quotient)
}

// equal is Python's ==, with ok false if that is not known.
func (m *machine) equal(a, b Value) (same, ok bool) {
	var w walk
	same, ok = w.equal(a, b, 0)
	m.steps += w.visited
	return same, ok && !m.exhausted()
}

func (w *walk) equal(a, b Value, depth int) (same, ok bool) {
	a, b = force(a), force(b)
	switch {
	case !w.within(depth) || !isConcrete(a) || !isConcrete(b):
		return false, false
	case isScalar(a) && isScalar(b):
		return hashable(a) == hashable(b), true
	case isScalar(a) || isScalar(b) || len(children(a)) != len(children(b)):
		return false, true
	}
	left, aIsDict := a.(*Dict)
	right, bIsDict := b.(*Dict)
	if aIsDict != bIsDict {
		return false, true
	}
	// A tuple is a list once it has passed through a variable.
	_, aIsTuple := a.(Tuple)
	_, bIsTuple := b.(Tuple)
	certain := aIsTuple == bIsTuple
	for i, child := range children(a) {
		if aIsDict {
			if i = right.find(left.keys[i]); i < 0 {
				return false, true
			}
		}
		same, ok := w.equal(child, children(b)[i], depth+1)
		if ok && !same {
			return false, true
		}
		certain = certain && ok
	}
	return certain, certain
}

// among reports whether wanted equals one of items.
func (m *machine) among(items []Value, wanted Value) (found, ok bool) {
	certain := true
	for _, item := range items {
		same, ok := m.equal(item, wanted)
		if same && ok || m.exhausted() {
			return ok, ok
		}
		certain = certain && ok
	}
	return false, certain
}

// order compares as Python's < does, with ok false where that raises or is not known.
func (m *machine) order(a, b Value) (order int, ok bool) {
	a, b = force(a), force(b)
	if x, ok := a.(string); ok {
		y, ok := b.(string)
		return strings.Compare(x, y), ok
	}
	if isNumber(a) {
		x, xOK := asFloat(a)
		y, yOK := asFloat(b)
		return cmp.Compare(x, y), xOK && yOK
	}
	left, leftOK := elements(a)
	right, rightOK := elements(b)
	if !leftOK || !rightOK {
		return 0, false
	}
	for i := range min(len(left), len(right)) {
		if same, ok := m.equal(left[i], right[i]); !ok {
			return 0, false
		} else if !same {
			return m.order(left[i], right[i])
		}
	}
	return cmp.Compare(len(left), len(right)), true
}
