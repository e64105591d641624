package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock/interlock/lint/internal/jinja/syntax"
)

// The filters and methods of strings.
func init() {
	cases := map[string]func(*call, string) string{
		"lower": (*call).lower, "upper": (*call).upper, "capitalize": (*call).capitalize,
	}
	for name, convert := range cases {
		filters.add(name, exact, func(c *call) Value { return convert(c, c.str(c.args[0])) })
		methods.add(name, exact, func(c *call) Value { return convert(c, c.string(0)) })
	}
	filters.add("trim(chars)", exact, func(c *call) Value { return strings.TrimFunc(c.str(c.args[0]), c.stripped()) })
	methods.add("strip(chars)", exact, func(c *call) Value { return strings.TrimFunc(c.string(0), c.stripped()) })
	methods.add("lstrip(chars)", exact, func(c *call) Value { return strings.TrimLeftFunc(c.string(0), c.stripped()) })
	methods.add("rstrip(chars)", exact, func(c *call) Value { return strings.TrimRightFunc(c.string(0), c.stripped()) })
	filters.add("replace(old new count)", exact, func(c *call) Value {
		return c.replace(c.str(c.args[0]), c.str(c.needed(1)), c.str(c.needed(2)))
	})
	methods.add("replace(old new count)", exact, func(c *call) Value { return c.replace(c.string(0), c.string(1), c.string(2)) })
	filters.add("split(sep maxsplit)", exact, split)
	methods.add("split(sep maxsplit)", exact, split)
	methods.add("rsplit(sep maxsplit)", exact, splitFromRight)
	methods.add("startswith(prefix)", partial, func(c *call) Value { return c.hasAffix(strings.HasPrefix) }).boolean = true
	methods.add("endswith(suffix)", partial, func(c *call) Value { return c.hasAffix(strings.HasSuffix) }).boolean = true
	methods.add("join(iterable)", partial, func(c *call) Value {
		c.require(isText(c.args[0]) && isConcrete(c.arg(1)))
		return c.filter("join", c.needed(1), c.args[0])
	})
	methods.add("removeprefix(prefix)", exact, func(c *call) Value { return strings.TrimPrefix(c.string(0), c.string(1)) })
	methods.add("removesuffix(suffix)", exact, func(c *call) Value { return strings.TrimSuffix(c.string(0), c.string(1)) })
	methods.add("partition(sep)", exact, func(c *call) Value { return c.partition(strings.Index, 0) })
	methods.add("rpartition(sep)", exact, func(c *call) Value { return c.partition(strings.LastIndex, 2) })
	methods.add("find(sub)", exact, func(c *call) Value { return c.find(strings.Index) })
	methods.add("rfind(sub)", exact, func(c *call) Value { return c.find(strings.LastIndex) })
	methods.add("index(value)", exact, func(c *call) Value {
		var at int
		if items, ok := Items(c.args[0]); ok {
			at = slices.IndexFunc(items, c.equalTo(c.needed(1)))
		} else {
			at = c.find(strings.Index)
		}
		c.require(at >= 0)
		return at
	})
	methods.add("count(value)", exact, func(c *call) Value {
		if items, ok := Items(c.args[0]); ok {
			// The newest Ansible finds nothing in a variable's list that it has not yet read.
			c.require(!slices.ContainsFunc(items, c.equalTo(c.needed(1))))
			return 0
		}
		return strings.Count(c.string(0), c.string(1))
	})
	for name, belongs := range map[string]func(rune) bool{
		"isdigit|isdecimal|isnumeric": unicode.IsDigit, "isalpha": unicode.IsLetter, "isspace": syntax.IsSpace,
		"isalnum": func(r rune) bool { return unicode.IsDigit(r) || unicode.IsLetter(r) },
	} {
		methods.add(name, exact, func(c *call) Value {
			c.require(isASCII(c.string(0)))
			return c.string(0) != "" && strings.TrimFunc(c.string(0), belongs) == ""
		}).boolean = true
	}
	filters.add("quote", exact, func(c *call) Value {
		if c.args[0] == nil {
			return "''"
		}
		text := c.str(c.args[0])
		if text != "" && !slices.ContainsFunc([]byte(text), func(b byte) bool {
			return !isWordByte(b) && strings.IndexByte("@%+=:,./-", b) < 0
		}) {
			return text
		}
		return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
	})
}

// simplyCased requires that Go and Python agree on the case of text's letters.
func (c *call) simplyCased(text string) string {
	c.require(!strings.ContainsFunc(text, func(r rune) bool { return r > 0xff || r == 'ß' || r == 'ª' || r == 'º' }))
	return text
}

func (c *call) lower(text string) string { return strings.ToLower(c.simplyCased(text)) }
func (c *call) upper(text string) string { return strings.ToUpper(c.simplyCased(text)) }

func (c *call) capitalize(text string) string {
	for i := range text {
		if i > 0 {
			return c.upper(text[:i]) + c.lower(text[i:])
		}
	}
	return c.upper(text)
}

// stripped tells which characters strip and its kin remove.
func (c *call) stripped() func(rune) bool {
	if !c.has(1) {
		return syntax.IsSpace
	}
	set := c.string(1)
	if c.require(len(set) <= maxPattern); c.inexact {
		set = ""
	}
	return func(r rune) bool { return strings.ContainsRune(set, r) }
}

func (c *call) replace(text, old, replacement string) Value {
	count := -1
	if c.has(3) {
		count = c.integer(3, nil)
	}
	if strings.Count(text, old)*len(replacement) > maxText {
		return unknown
	}
	return strings.Replace(text, old, replacement, count)
}

func split(c *call) Value {
	separator := ""
	if c.has(1) {
		separator = c.string(1)
		c.require(separator != "")
	}
	return listOf(c.split(c.string(0), separator))
}

// split cuts text at a separator, or with none at runs of white space.
func (c *call) split(text, separator string) (parts []string) {
	limit := c.integer(2, -1)
	if limit < 0 || limit > maxItems {
		limit = maxItems
	}
	if separator != "" {
		return strings.SplitN(text, separator, min(limit, strings.Count(text, separator))+1)
	}
	for {
		if text = strings.TrimLeftFunc(text, syntax.IsSpace); text == "" {
			return parts
		}
		end := strings.IndexFunc(text, syntax.IsSpace)
		if end < 0 || len(parts) == limit {
			return append(parts, text)
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
}

func splitFromRight(c *call) Value {
	separator := ""
	if c.has(1) {
		separator = c.string(1)
		c.require(separator != "")
	}
	parts := c.split(reversed(c.string(0)), reversed(separator))
	slices.Reverse(parts)
	return mapped(parts, func(part string) Value { return reversed(part) })
}

func reversed(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

func (c *call) hasAffix(has func(text, affix string) bool) Value {
	affixes := []Value{c.needed(1)}
	if tuple, ok := affixes[0].(Tuple); ok {
		affixes = c.asList(tuple)
	}
	text := c.string(0)
	return slices.ContainsFunc(affixes, func(affix Value) bool { return has(text, c.asString(affix)) })
}

// find returns the place, in characters, of a substring, or -1.
func (c *call) find(index func(text, part string) int) int {
	at := index(c.string(0), c.string(1))
	if at < 0 {
		return at
	}
	return utf8.RuneCountInString(c.string(0)[:at])
}

// partition cuts at a separator. Without one, the text is the part at whole.
func (c *call) partition(index func(text, part string) int, whole int) Tuple {
	text, separator := c.string(0), c.string(1)
	c.require(separator != "")
	if at := index(text, separator); at >= 0 {
		return Tuple{text[:at], separator, text[at+len(separator):]}
	}
	parts := Tuple{"", "", ""}
	parts[whole] = text
	return parts
}

func (c *call) equalTo(wanted Value) func(Value) bool {
	return func(v Value) bool {
		same, ok := c.equal(v, wanted)
		c.require(ok)
		return same
	}
}
