package jinja

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// scalarText is Python's str of a scalar.
func scalarText(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case bool:
		if v {
			return "True"
		}
		return "False"
	case int:
		return strconv.Itoa(v)
	case float64:
		return floatText(v)
	}
	return "None"
}

func floatText(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// quote is Python's repr of a string.
func quote(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '\'' || r == '\\' }) {
		return "'" + text + "'"
	}
	mark := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		mark = '"'
	}
	var out strings.Builder
	out.Grow(len(text) + 2)
	out.WriteRune(mark)
	for _, r := range text {
		switch {
		case r == mark || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r == '\n' || r == '\r' || r == '\t':
			out.WriteString(strconv.QuoteRune(r)[1:3])
		case r <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	out.WriteRune(mark)
	return out.String()
}

// printer writes values as Python does.
type printer struct {
	walk
	out strings.Builder
	// tuplesAsLists is how a template's output has them. Elsewhere their text
	// is inexact, as they turn into lists on passing through a variable.
	tuplesAsLists bool
	placeholders  bool
	inexact       bool
}

// textOf is Python's str of a known value.
func textOf(v Value, tuplesAsLists bool) (string, bool) {
	if isScalar(v) {
		return scalarText(v), true
	}
	p := printer{tuplesAsLists: tuplesAsLists}
	p.repr(v, 0)
	return p.out.String(), !p.inexact
}

func (p *printer) text(v Value) {
	if p.out.Len() > maxText || p.visited > maxItems {
		return
	}
	if s, ok := v.(*Symbol); ok && s.Op == "~" {
		for _, part := range s.Args {
			p.text(part)
		}
	} else if text, ok := v.(string); ok {
		p.out.WriteString(text)
	} else {
		p.repr(v, 0)
	}
}

func (p *printer) repr(v Value, depth int) {
	if !p.within(depth) || p.out.Len() > maxText || p.inexact && !p.placeholders {
		p.inexact = true
		return
	}
	switch v := force(v).(type) {
	case string:
		p.out.WriteString(quote(v))
	case nil, bool, int, float64:
		p.out.WriteString(scalarText(v))
	case *Dict:
		p.container("{", v.keys, v.values, "}", depth)
	case List:
		p.container("[", nil, v, "]", depth)
	case Tuple:
		p.inexact = p.inexact || !p.tuplesAsLists
		p.container("[", nil, v, "]", depth)
	default:
		p.inexact = true
		if s, ok := v.(*Symbol); ok && s.Op == "~" && p.placeholders && depth > 0 {
			p.out.WriteByte('\'')
			for _, part := range s.Args {
				if text, ok := part.(string); ok {
					p.out.WriteString(text)
				} else {
					p.repr(part, depth+1)
				}
			}
			p.out.WriteByte('\'')
		} else if p.placeholders {
			p.out.WriteString(placeholder(v))
		}
	}
}

func (p *printer) container(opener string, keys, values []Value, closer string, depth int) {
	p.out.WriteString(opener)
	for i, v := range values {
		if i > 0 {
			p.out.WriteString(", ")
		}
		if keys != nil {
			p.repr(keys[i], depth+1)
			p.out.WriteString(": ")
		}
		p.repr(v, depth+1)
	}
	p.out.WriteString(closer)
}
