package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock/interlock/lint/internal/jinja/syntax"
)

// The filters and methods that lay out text.
func init() {
	filters.add("title", exact, func(c *call) Value {
		return c.titled(c.str(c.args[0]), func(r rune) bool { return syntax.IsSpace(r) || strings.ContainsRune("-({[<", r) })
	})
	methods.add("title", exact, func(c *call) Value {
		return c.titled(c.string(0), func(r rune) bool { return !unicode.IsLetter(r) })
	})
	filters.add("center(width)", exact, func(c *call) Value { return c.centred(c.str(c.args[0]), c.integer(1, 80)) })
	methods.add("center(width)", exact, func(c *call) Value { return c.centred(c.string(0), c.integer(1, nil)) })
	methods.add("ljust(width)", exact, func(c *call) Value { return c.string(0) + c.padding(c.string(0), " ", c.integer(1, nil)) })
	methods.add("rjust(width)", exact, func(c *call) Value { return c.padding(c.string(0), " ", c.integer(1, nil)) + c.string(0) })
	methods.add("zfill(width)", exact, func(c *call) Value {
		text, sign := c.string(0), 0
		if strings.IndexAny(text, "+-") == 0 {
			sign = 1
		}
		return text[:sign] + c.padding(text, "0", c.integer(1, nil)) + text[sign:]
	})
	methods.add("splitlines", exact, func(c *call) Value { return listOf(c.lines(c.string(0))) })
	filters.add("indent(width first blank)", exact, filterIndent)
	filters.add("truncate(length killwords end leeway)", exact, filterTruncate)
	filters.add("wordcount", exact, func(c *call) Value {
		return len(strings.FieldsFunc(c.str(c.args[0]), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) }))
	})
	filters.add("comment", exact, func(c *call) Value {
		text := "# " + strings.ReplaceAll(c.string(0), "\n", "\n# ")
		return "#\n" + strings.ReplaceAll(text, "# \n", "#\n") + "\n#"
	})
}

func (c *call) titled(text string, endsWord func(rune) bool) string {
	starts := true
	return strings.Map(func(r rune) rune {
		convert := unicode.ToLower
		if starts {
			convert = unicode.ToUpper
		}
		starts = endsWord(r)
		return convert(r)
	}, c.simplyCased(text))
}

// padding is what brings text up to a width.
func (c *call) padding(text, fill string, width int) string {
	if c.require(width <= maxText); c.inexact || width < 0 {
		return ""
	}
	return strings.Repeat(fill, max(0, width-utf8.RuneCountInString(text)))
}

func (c *call) centred(text string, width int) string {
	spaces := c.padding(text, " ", width)
	left := len(spaces)/2 + len(spaces)&width&1
	return spaces[:left] + text + spaces[left:]
}

// lines is Python's splitlines.
func (c *call) lines(text string) []string {
	c.require(!strings.ContainsAny(text, "\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029") && strings.Count(text, "\n") < maxItems)
	if text == "" || c.inexact {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func filterIndent(c *call) Value {
	indentation, ok := c.arg(1).(string)
	if !ok {
		indentation = c.padding("", " ", c.integer(1, 4))
	}
	first, blank, lines := c.flag(2, false), c.flag(3, false), c.lines(c.string(0)+"\n")
	if len(lines)*len(indentation) > maxText {
		return unknown
	}
	for i, line := range lines {
		if i == 0 && first || i > 0 && (blank || line != "") {
			lines[i] = indentation + line
		}
	}
	return strings.Join(lines, "\n")
}

func filterTruncate(c *call) Value {
	text, length, end, leeway := []rune(c.string(0)), c.integer(1, 255), c.asString(c.argOr(3, "...")), c.integer(4, 5)
	if length < utf8.RuneCountInString(end) || leeway < 0 {
		return unknown
	}
	if len(text)-leeway <= length {
		return c.args[0]
	}
	kept := string(text[:length-utf8.RuneCountInString(end)])
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !c.flag(2, false) {
		kept = kept[:space]
	}
	return kept + end
}
