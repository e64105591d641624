package jinja

import (
	"regexp"
	resyntax "regexp/syntax"
	"strconv"
	"strings"
)

// The filters and tests that take a regular expression. Go's engine runs in
// linear time; a pattern that it lacks or reads otherwise gives no known value.
func init() {
	filters.add("regex_replace(pattern replacement ignorecase multiline count)", exact, regexReplace)
	filters.add("regex_search(*)", exact, regexSearch)
	filters.add("regex_findall(regex multiline ignorecase)", exact, regexFindAll)
	filters.add("regex_escape", exact, func(c *call) Value {
		var out strings.Builder
		for _, r := range c.str(c.args[0]) {
			if strings.ContainsRune("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", r) {
				out.WriteByte('\\')
			}
			out.WriteRune(r)
		}
		return out.String()
	})
	tests.add("match(pattern ignorecase multiline)", exact, func(c *call) Value { return c.matches("match") })
	tests.add("search(pattern ignorecase multiline)", exact, func(c *call) Value { return c.matches("search") })
	tests.add("regex(pattern ignorecase multiline match_type)", exact, func(c *call) Value {
		return c.matches(c.asString(c.argOr(4, "search")))
	})
}

type pattern struct {
	*regexp.Regexp
	size int
	// dollar marks a $, which in Python also matches before a last newline.
	dollar bool
	// looksBack marks a ^ or \b, and anchored a pattern that starts with ^.
	looksBack, anchored bool
	mayBeEmpty          bool
	// emptyRepeat marks a repeated group that can match nothing, whose
	// captures differ between the engines.
	emptyRepeat bool
	longest     *regexp.Regexp
}

var patterns cache[*pattern]

func compilePattern(source string) *pattern {
	for _, foreign := range []string{"[:", "{,", `\p`, `\P`, `\Q`, `\x{`, "(?U"} {
		if strings.Contains(source, foreign) && (foreign != "[:" || strings.Contains(source, ":]]")) {
			return nil
		}
	}
	source = strings.NewReplacer(`\\`, `\\`, `\Z`, `\z`).Replace(source)
	tree, err := resyntax.Parse(source, resyntax.Perl)
	if err != nil {
		return nil
	}
	program, err := resyntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > 5*maxPattern {
		return nil
	}
	p := &pattern{size: len(program.Inst), anchored: program.StartCond()&resyntax.EmptyBeginText != 0}
	if p.Regexp, err = regexp.Compile(source); err != nil {
		return nil
	}
	if p.mayBeEmpty = p.study(tree); p.mayBeEmpty {
		p.longest = regexp.MustCompile(source)
		p.longest.Longest()
	}
	return p
}

// study notes the features of a part of p, and reports whether it can match nothing.
func (p *pattern) study(tree *resyntax.Regexp) bool {
	empties := 0
	for _, sub := range tree.Sub {
		if p.study(sub) {
			empties++
		}
	}
	switch tree.Op {
	case resyntax.OpLiteral, resyntax.OpCharClass, resyntax.OpAnyChar, resyntax.OpAnyCharNotNL:
		return false
	case resyntax.OpBeginText, resyntax.OpBeginLine, resyntax.OpWordBoundary, resyntax.OpNoWordBoundary:
		p.looksBack = true
	case resyntax.OpEndText:
		p.dollar = true
	case resyntax.OpAlternate:
		return empties > 0
	case resyntax.OpQuest:
		return true
	case resyntax.OpStar, resyntax.OpPlus, resyntax.OpRepeat:
		p.emptyRepeat = p.emptyRepeat || empties > 0
		return empties > 0 || tree.Op != resyntax.OpPlus && tree.Min == 0
	}
	return empties == len(tree.Sub)
}

// pattern compiles source for use on text, or returns nil.
func (c *call) pattern(source, text string, ignoreCase, multiline bool) *pattern {
	if c.inexact || len(source) > maxPattern {
		return nil
	}
	// Python's classes take in all of Unicode, and a few more control characters.
	if (strings.Contains(source, `\`) || strings.Contains(source, "(?") || ignoreCase) &&
		(!isASCII(text) || strings.ContainsAny(text, "\v\x1c\x1d\x1e\x1f")) {
		return nil
	}
	if ignoreCase {
		source = "(?i)" + source
	}
	if multiline {
		source = "(?m)" + source
	}
	p := patterns.get(source, maxPatterns, func() *pattern { return compilePattern(source) })
	if p == nil {
		c.steps += 5 * maxPattern
		return nil
	}
	if c.steps += p.size + p.size*len(text)/bytesPerStep; c.exhausted() || p.dollar && strings.HasSuffix(text, "\n") {
		return nil
	}
	return p
}

func (c *call) matches(how string) Value {
	text, source := c.string(0), c.string(1)
	if how == "fullmatch" {
		source = `^(?:` + source + `)\Z`
	}
	p := c.pattern(source, text, c.flag(2, false), c.flag(3, false))
	if p == nil || how != "match" && how != "search" && how != "fullmatch" {
		return unknown
	}
	found := p.FindStringIndex(text)
	return found != nil && (how == "search" || found[0] == 0)
}

// findAll lists the matches as Python does: unlike Go, it takes an empty match
// right after another match.
func (c *call) findAll(p *pattern, text string) (all [][]int) {
	// Each search may read the rest of the text.
	c.steps += len(text) * len(text) / (1 << 10)
	if c.require(!p.emptyRepeat && !c.exhausted()); c.inexact {
		return nil
	}
	if !p.mayBeEmpty {
		return p.FindAllStringSubmatchIndex(text, -1)
	}
	c.require((p.anchored || !p.looksBack) && isASCII(text))
	for from := 0; from <= len(text) && !c.inexact; {
		found := p.FindStringSubmatchIndex(text[from:])
		if found == nil {
			break
		}
		for i, offset := range found {
			if offset >= 0 {
				found[i] += from
			}
		}
		all = append(all, found)
		if from = found[1]; found[0] == from {
			// Python would now try for a longer match at the same place.
			longest := p.longest.FindStringIndex(text[from:])
			c.require(longest != nil && longest[1] == 0)
			from++
		}
		if p.anchored {
			break
		}
	}
	return all
}

func group(text string, found []int, n int) string {
	if found[2*n] < 0 {
		return ""
	}
	return text[found[2*n]:found[2*n+1]]
}

// groupReference reads the 1 or g<name> after a backslash. It returns -1 for anything else.
func (p *pattern) groupReference(text string) (n int, rest string) {
	name, rest, closed := strings.Cut(strings.TrimPrefix(text, "g<"), ">")
	if !closed || !strings.HasPrefix(text, "g<") {
		digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
		if digits == 0 || digits > 2 || text[0] == '0' {
			return -1, text
		}
		name, rest = text[:digits], text[digits:]
	}
	n, err := strconv.Atoi(name)
	if err != nil {
		n = p.SubexpIndex(name)
	}
	if n > p.NumSubexp() {
		return -1, text
	}
	return n, rest
}

// replacement splits Python's replacement text into strings and numbers of groups.
func (c *call) replacement(p *pattern, text string) (parts []Value) {
	for {
		literal, rest, found := strings.Cut(text, `\`)
		if parts = append(parts, literal); !found {
			return parts
		}
		if n, after := p.groupReference(rest); n >= 0 {
			parts, text = append(parts, n), after
		} else if rest == "" {
			c.giveUp()
			return nil
		} else if i := strings.IndexByte(`\abfnrtv`, rest[0]); i >= 0 {
			parts, text = append(parts, "\\\a\b\f\n\r\t\v"[i:i+1]), rest[1:]
		} else {
			c.require(!isWordByte(rest[0]))
			parts, text = append(parts, `\`), rest
		}
	}
}

func regexReplace(c *call) Value {
	text := c.str(c.args[0])
	p := c.pattern(c.asString(c.argOr(1, "")), text, c.flag(3, false), c.flag(4, false))
	if p == nil {
		return unknown
	}
	parts, count := c.replacement(p, c.asString(c.argOr(2, ""))), c.integer(5, 0)
	var out strings.Builder
	end := 0
	for i, found := range c.findAll(p, text) {
		if count != 0 && i >= count {
			break
		}
		out.WriteString(text[end:found[0]])
		for _, part := range parts {
			if n, ok := part.(int); ok {
				part = group(text, found, n)
			}
			out.WriteString(part.(string))
			if c.steps++; out.Len() > maxText || c.exhausted() {
				return unknown
			}
		}
		end = found[1]
	}
	return out.String() + text[end:]
}

func regexSearch(c *call) Value {
	c.allow("ignorecase", "multiline")
	text := c.str(c.args[0])
	p := c.pattern(c.string(1), text, c.isTrue(c.option("ignorecase", false)), c.isTrue(c.option("multiline", false)))
	if p == nil || p.emptyRepeat {
		return unknown
	}
	groups := mapped(c.args[2:], func(reference Value) Value {
		name, escaped := strings.CutPrefix(c.asString(reference), `\`)
		n, rest := p.groupReference(name)
		c.require(escaped && n >= 0 && rest == "")
		return n
	})
	found := p.FindStringSubmatchIndex(text)
	switch {
	case found == nil || c.inexact:
		return nil
	case len(groups) == 0:
		return group(text, found, 0)
	}
	return mapped(groups, func(n Value) Value {
		if found[2*n.(int)] < 0 {
			return nil
		}
		return group(text, found, n.(int))
	})
}

func regexFindAll(c *call) Value {
	text := c.str(c.args[0])
	p := c.pattern(c.string(1), text, c.flag(3, false), c.flag(2, false))
	if p == nil {
		return unknown
	}
	return mapped(c.findAll(p, text), func(found []int) Value {
		if p.NumSubexp() <= 1 {
			return group(text, found, p.NumSubexp())
		}
		groups := make(Tuple, 0, p.NumSubexp())
		for n := range p.NumSubexp() {
			groups = append(groups, group(text, found, n+1))
		}
		return groups
	})
}
