package inventory

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/lint/internal/source"
)

// literal types a value of an INI file: a Python literal if it is one, and
// otherwise the text itself. Tuples and sets become lists.
func literal(text string, pos source.Pos) *source.Node {
	p := literalParser{rest: text, pos: pos}
	if p.skipSpace(); p.rest != "" {
		if value := p.tuple("", 0); value != nil && p.rest == "" {
			return value
		}
	}
	return source.NewScalar(text, pos)
}

// literalParser's methods return nil for what is not a literal.
type literalParser struct {
	rest string
	pos  source.Pos
}

func (p *literalParser) skipSpace() {
	if p.rest = strings.TrimLeft(p.rest, " \t"); strings.HasPrefix(p.rest, "#") {
		p.rest = ""
	}
}

// take consumes a token if it comes next. The empty token is the end of the text.
func (p *literalParser) take(token string) bool {
	rest, found := strings.CutPrefix(p.rest, token)
	if !found || token == "" && rest != "" {
		return false
	}
	p.rest = rest
	p.skipSpace()
	return true
}

// tuple reads up to end. One value without a comma is that value.
func (p *literalParser) tuple(end string, depth int) *source.Node {
	list, comma := p.list(end, depth)
	if list != nil && len(list.Items) == 1 && !comma {
		return list.Items[0]
	}
	return list
}

func (p *literalParser) list(end string, depth int) (list *source.Node, lastComma bool) {
	var items []*source.Node
	for !p.take(end) {
		if len(items) > 0 && !lastComma {
			return nil, false
		}
		item := p.value(depth + 1)
		if item == nil {
			return nil, false
		}
		items, lastComma = append(items, item), p.take(",")
	}
	return &source.Node{Kind: source.List, Pos: p.pos, Items: items}, lastComma
}

func (p *literalParser) dictionary(depth int) *source.Node {
	var fields []source.Field
	for more := true; !p.take("}"); more = p.take(",") {
		key := p.value(depth + 1)
		if !more || key == nil || key.Kind != source.Scalar {
			return nil
		}
		if !p.take(":") {
			return p.set(key, len(fields) == 0, depth)
		}
		value := p.value(depth + 1)
		if value == nil {
			return nil
		}
		fields = append(fields, source.Field{Name: key.Text(), Key: key, Value: value})
	}
	return source.NewMap(fields, p.pos)
}

// set reads the rest of "{first, ...}".
func (p *literalParser) set(first *source.Node, allowed bool, depth int) *source.Node {
	if !allowed || !p.take(",") && !strings.HasPrefix(p.rest, "}") {
		return nil
	}
	list, _ := p.list("}", depth)
	if list != nil {
		list.Items = append([]*source.Node{first}, list.Items...)
	}
	return list
}

func (p *literalParser) value(depth int) *source.Node {
	switch {
	case depth > source.MaxDepth:
		return nil
	case p.take("("):
		return p.tuple(")", depth)
	case p.take("["):
		list, _ := p.list("]", depth)
		return list
	case p.take("{"):
		return p.dictionary(depth)
	case p.take("True"):
		return source.NewScalar(true, p.pos)
	case p.take("False"):
		return source.NewScalar(false, p.pos)
	case p.take("None"):
		return source.NewScalar(nil, p.pos)
	case p.take("-"):
		return p.number("-")
	case p.take("+"):
		return p.number("")
	}
	if _, isString := stringPrefix(p.rest); !isString {
		return p.number("")
	}
	var text strings.Builder
	for prefix, more := stringPrefix(p.rest); more; prefix, more = stringPrefix(p.rest) {
		if p.rest = p.rest[len(prefix):]; !p.quoted(&text, strings.ContainsAny(prefix, "rR")) {
			return nil
		}
	}
	return source.NewScalar(text.String(), p.pos)
}

func (p *literalParser) number(sign string) *source.Node {
	if p.rest == "" || strings.IndexByte("0123456789.", p.rest[0]) < 0 {
		return nil
	}
	token := p.rest
	if end := strings.IndexAny(token, " \t,:#)]}"); end >= 0 {
		token = token[:end]
	}
	p.take(token)
	digits := strings.ReplaceAll(token, "_", "")
	switch {
	case isDigits(digits) && digits[0] == '0' && strings.Trim(digits, "0") != "":
		// Python 3 has no octal numbers of this form.
	case isDigits(digits) || len(token) > 1 && token[0] == '0' && strings.IndexByte("xXoObB", token[1]) >= 0:
		if value, ok := source.Integer(sign + token); ok {
			return source.NewScalar(value, p.pos)
		}
	default:
		if value, err := strconv.ParseFloat(sign+token, 64); err == nil || errors.Is(err, strconv.ErrRange) {
			return source.NewScalar(value, p.pos)
		}
	}
	return nil
}

// stringPrefix returns the letters before the quote that text starts with.
func stringPrefix(text string) (prefix string, isString bool) {
	quote := strings.IndexAny(text[:min(len(text), 3)], `"'`)
	if quote < 0 {
		return "", false
	}
	switch strings.ToLower(text[:quote]) {
	case "", "r", "u", "b", "rb", "br":
		return text[:quote], true
	}
	return "", false
}

func (p *literalParser) quoted(out *strings.Builder, raw bool) bool {
	quote := p.rest[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(p.rest, triple) {
		quote = triple
	}
	for p.rest = p.rest[len(quote):]; !p.take(quote); {
		switch {
		case p.rest == "" || p.rest == `\`:
			return false
		case p.rest[0] != '\\':
			out.WriteByte(p.rest[0])
			p.rest = p.rest[1:]
		case raw || strings.IndexByte(`\'"abfnrtvxuU01234567`, p.rest[1]) < 0:
			out.WriteString(p.rest[:2])
			p.rest = p.rest[2:]
		case !p.escape(out):
			return false
		}
	}
	return true
}

func (p *literalParser) escape(out *strings.Builder) bool {
	after := p.rest[1:min(len(p.rest), 4)]
	if octal := after[:len(after)-len(strings.TrimLeft(after, "01234567"))]; octal != "" {
		code, _ := strconv.ParseInt(octal, 8, 32)
		out.WriteRune(rune(code))
		p.rest = p.rest[1+len(octal):]
		return true
	}
	r, _, rest, err := strconv.UnquoteChar(p.rest, p.rest[1])
	out.WriteRune(r)
	p.rest = rest
	return err == nil && utf8.ValidRune(r)
}
