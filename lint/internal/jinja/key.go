package jinja

import (
	"hash/fnv"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/interlock/interlock/lint/internal/logic"
)

// Key returns a Jinja-like text that only equal symbols share. A long one is
// cut, and ends in a hash of the whole.
func (s *Symbol) Key() string {
	if s.Op == "var" {
		return s.Name
	}
	if s.key == "" {
		var w keyWriter
		w.symbol(s)
	}
	return s.key
}

func keyOf(v Value) string {
	if s, ok := v.(*Symbol); ok {
		return s.Key()
	}
	var w keyWriter
	return w.value(v)
}

func digest(text string) string {
	h := fnv.New64a()
	h.Write([]byte(text))
	return strconv.FormatUint(h.Sum64(), 36)
}

func cut(key string) string {
	if len(key) <= maxKey {
		return key
	}
	return strings.ToValidUTF8(key[:maxKey/2], "") + "...#" + digest(key)
}

func conditionKey(c *logic.Cond) string {
	if c.Size() > 1 {
		return "#" + strconv.FormatUint(c.Hash(), 36)
	}
	return cut(c.String())
}

// oversized counts the values too large to name, so that no two are taken as equal.
var oversized atomic.Int64

type keyWriter struct {
	walk
	depth int
}

func (w *keyWriter) value(v Value) string {
	switch v := force(v).(type) {
	case string:
		return cut(quote(v))
	case nil, bool, int, float64:
		return scalarText(v)
	case *Symbol:
		return w.symbol(v)
	case *Choice:
		if v.key == "" {
			parts := make([]string, len(v.Cases))
			for i, c := range v.Cases {
				parts[i] = w.value(c.Value) + " if " + conditionKey(c.When)
			}
			v.key = cut("(" + strings.Join(parts, "; ") + ")")
		}
		return v.key
	case *Dict:
		if key := v.key.Load(); key != nil {
			return *key
		}
		key := w.container("{", v.keys, v.values, "}")
		v.key.Store(&key)
		return key
	case List:
		return w.container("[", nil, v, "]")
	case Tuple:
		return w.container("(", nil, v, ")")
	case Undefined:
		return "undefined(" + v.Name + ")"
	case Object:
		return v.Key()
	}
	return "failure()"
}

func (w *keyWriter) container(opener string, keys, values []Value, closer string) string {
	if w.visited += len(values); !w.within(w.depth) {
		return "too_large#" + strconv.FormatInt(oversized.Add(1), 10)
	}
	w.depth++
	parts := make([]string, len(values))
	for i, v := range values {
		if parts[i] = w.value(v); keys != nil {
			parts[i] = w.value(keys[i]) + ": " + parts[i]
		}
	}
	w.depth--
	return cut(opener + strings.Join(parts, ", ") + closer)
}

// operand writes v, in brackets unless it binds as tightly as a name.
func (w *keyWriter) operand(v Value) string {
	if s, ok := v.(*Symbol); ok {
		switch s.Op {
		case "var", "item", "slice", "method", "call", "opaque":
		default:
			return "(" + w.symbol(s) + ")"
		}
	}
	return w.value(v)
}

func (w *keyWriter) arguments(args []Value, keywords []string) string {
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = w.value(arg)
		if k := i - len(args) + len(keywords); k >= 0 {
			parts[i] = keywords[k] + "=" + parts[i]
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (w *keyWriter) symbol(s *Symbol) string {
	if s.key == "" {
		s.key = cut(w.spell(s))
	}
	return s.key
}

func (w *keyWriter) spell(s *Symbol) string {
	switch {
	case s.Op == "call" || s.Op == "opaque":
		if s.kind == opLookup {
			return "lookup." + s.Name + w.arguments(s.Args, s.keywords())
		}
		return s.Name + w.arguments(s.Args, s.keywords())
	case len(s.Args) == 0:
		return s.Name
	}
	input, rest := w.operand(s.Args[0]), s.Args[1:]
	switch s.Op {
	case "item":
		if name, ok := rest[0].(string); ok && isIdentifier(name) {
			return input + "." + name
		}
		return input + "[" + w.value(rest[0]) + "]"
	case "slice":
		return input + "[" + w.value(rest[0]) + ":" + w.value(rest[1]) + ":" + w.value(rest[2]) + "]"
	case "method":
		return input + "." + s.Name + w.arguments(rest, s.keywords())
	case "filter", "test":
		if inner, ok := s.Args[0].(*Symbol); ok && inner.Op == "filter" {
			input = w.symbol(inner)
		}
		link := " | "
		if s.Op == "test" {
			link = " is "
		}
		if len(rest) == 0 {
			return input + link + s.Name
		}
		return input + link + s.Name + w.arguments(rest, s.keywords())
	}
	if len(rest) == 0 {
		return s.Op + input
	}
	parts := []string{input}
	for _, arg := range rest {
		parts = append(parts, w.operand(arg))
	}
	return strings.Join(parts, " "+s.Op+" ")
}

func isWordByte(c byte) bool { return c == '_' || isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isIdentifier(text string) bool {
	for i := range len(text) {
		if !isWordByte(text[i]) {
			return false
		}
	}
	return text != "" && !isDigit(text[0])
}

// Show returns the text of a value. Each part that is not known is a
// placeholder such as {{name}}, with no space, slash, quote or shell character.
// Equal values give equal text.
func Show(v Value) string {
	if text, ok := v.(string); ok {
		return text
	}
	if v == nil {
		return ""
	}
	p := printer{tuplesAsLists: true, placeholders: true}
	p.text(v)
	return p.out.String()
}

func placeholder(v Value) string {
	key := keyOf(v)
	if u, ok := v.(Undefined); ok {
		key = u.Name
	}
	for i := range len(key) {
		if !isWordByte(key[i]) && key[i] != '.' {
			return "{{" + rootName(v) + "#" + digest(key) + "}}"
		}
	}
	return "{{" + key + "}}"
}

// rootName names what v is chiefly made from. It never quotes a value.
func rootName(v Value) string {
	name := ""
	switch v := v.(type) {
	case Object:
		name = v.Key()
	case *Symbol:
		name = v.Name
		for _, arg := range v.Args {
			if _, isObject := arg.(Object); isObject || isSymbol(arg) {
				return rootName(arg)
			}
		}
	}
	end := 0
	for end < len(name) && isWordByte(name[end]) {
		end++
	}
	if end == 0 {
		return "value"
	}
	return name[:end]
}
