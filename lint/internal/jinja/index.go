package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Index returns container[key].
func Index(container, key Value, env Env) Value {
	return (&machine{env: env}).item(container, key)
}

// Python's own attributes, which Jinja finds as readily as keys.
const (
	dictAttributes  = " clear copy fromkeys get items keys pop popitem setdefault update values "
	otherAttributes = " append as_integer_ratio bit_count bit_length capitalize casefold center clear conjugate copy count" +
		" denominator encode endswith expandtabs extend find format format_map from_bytes fromhex hex imag index insert" +
		" is_integer isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle" +
		" isupper join ljust lower lstrip maketrans numerator partition pop real remove removeprefix removesuffix replace" +
		" reverse rfind rindex rjust rpartition rsplit rstrip sort split splitlines start startswith step stop strip" +
		" swapcase title to_bytes translate upper zfill "
)

func isAttribute(attributes string, key Value) bool {
	name, ok := key.(string)
	return ok && (strings.HasPrefix(name, "__") || strings.Contains(attributes, " "+name+" "))
}

func item(container, key Value) Value {
	if object, ok := container.(Object); ok {
		if name, ok := key.(string); ok {
			return object.Attr(name)
		}
		if indexer, ok := container.(interface{ Index(Value) Value }); ok && isSymbol(key) {
			return indexer.Index(key)
		}
	}
	if !isConcrete(container) || !isScalar(key) {
		return unknown
	}
	attributes := otherAttributes
	i, isInt := asInt(key)
	switch c := container.(type) {
	case *Dict:
		if v, ok := c.Get(key); ok {
			return v
		}
		attributes = dictAttributes
	case List, Tuple:
		if i, ok := position(i, len(children(c))); ok && isInt {
			return force(children(c)[i])
		}
	case string:
		if i, ok := position(i, utf8.RuneCountInString(c)); ok && isInt {
			if isASCII(c) {
				return c[i : i+1]
			}
			return string([]rune(c)[i])
		}
	case nil:
		// An Owner of nil would stand for a variable.
		return Undefined{Name: scalarText(key), Owner: "None"}
	}
	if isAttribute(attributes, key) {
		return unknown
	}
	return Undefined{Name: scalarText(key), Owner: container}
}

func position(i, length int) (int, bool) {
	if i < 0 {
		i += length
	}
	return i, i >= 0 && i < length
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func slice(container, start, stop, step Value) Value {
	if text, ok := container.(string); ok {
		if runes, ok := sliced([]rune(text), start, stop, step); ok {
			return string(runes)
		}
	} else if items, ok := elements(container); ok {
		if items, ok := sliced(items, start, stop, step); ok {
			return withChildren(container, items)
		}
	}
	return unknown
}

func sliced[T any](items []T, start, stop, step Value) ([]T, bool) {
	stride, ok := asInt(step)
	if step == nil {
		stride, ok = 1, true
	}
	lowest, highest := 0, len(items)
	from, to := lowest, highest
	if stride < 0 {
		lowest, highest = -1, len(items)-1
		from, to = highest, lowest
	}
	clamp := func(bound Value, open int) int {
		if bound == nil {
			return open
		}
		i, isInt := asInt(bound)
		ok = ok && isInt
		i, _ = position(i, len(items))
		return min(max(i, lowest), highest)
	}
	from, to = clamp(start, from), clamp(stop, to)
	if !ok || stride == 0 {
		return nil, false
	}
	if stride == 1 {
		return slices.Clip(items[from:max(from, to)]), true
	}
	stride = min(max(stride, -len(items)-1), len(items)+1)
	var result []T
	for i := from; stride > 0 && i < to || stride < 0 && i > to; i += stride {
		result = append(result, items[i])
	}
	return result, true
}
