package inventory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/interlock/interlock/lint/internal/source"
)

// Op is what a term does to the hosts selected so far.
type Op uint8

// The operations, in the order in which Ansible applies them.
const (
	Union Op = iota
	Intersect
	Exclude
)

// Term is one part of a host pattern, such as "!web*" or "db[0:2]".
type Term struct {
	Op Op
	// Name is without the operator and the subscript.
	Name string
	// Wild says that Name is a glob, or after "~" a regular expression.
	Wild      bool
	Subscript *Subscript

	// text is the term with its subscript, which may be a host's very name.
	text    string
	matcher *regexp.Regexp
}

// Subscript picks hosts by position. Without Range, From may count from the end.
// To is inclusive, and -1 if the range is open.
type Subscript struct {
	From, To int
	Range    bool
}

// ParsePattern returns a pattern's terms in the order in which they apply. One
// that only intersects or excludes starts from a term "all".
func ParsePattern(pattern string) ([]Term, error) { return parseTerms(splitPattern(pattern)) }

// ParseLimit is ParsePattern for --limit, where "@file" stands for the terms in
// a file, one a line.
func ParseLimit(files *source.Files, limit string) ([]Term, error) {
	var parts []string
	for _, part := range splitPattern(limit) {
		path, isFile := strings.CutPrefix(part, "@")
		if !isFile {
			parts = append(parts, part)
			continue
		}
		text, err := files.Text(path)
		if problem, failed := errors.AsType[*source.Problem](err); failed {
			return nil, fmt.Errorf("the limit file %q %s", path, problem.Message)
		}
		parts = append(parts, trimmedParts(text, "\n")...)
	}
	return parseTerms(parts)
}

func trimmedParts(text, separator string) []string {
	var parts []string
	for part := range strings.SplitSeq(text, separator) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// splitPattern splits at commas, and if there are none at the colons and spaces
// outside brackets, unless the whole is an address.
func splitPattern(pattern string) []string {
	if _, _, isAddress := splitAddress(pattern); isAddress || strings.Contains(pattern, ",") {
		return trimmedParts(pattern, ",")
	}
	lastClose, inside := strings.LastIndexByte(pattern, ']'), false
	var marked strings.Builder
	for i, r := range pattern {
		switch {
		case inside:
			inside = r != ']'
		case r == '[' && i < lastClose:
			inside = true
		case r == '[' || r == ']' || r == ':' || unicode.IsSpace(r):
			r = ','
		}
		marked.WriteRune(r)
	}
	return trimmedParts(marked.String(), ",")
}

func parseTerms(parts []string) ([]Term, error) {
	terms := make([]Term, len(parts))
	for i, part := range parts {
		var err error
		if terms[i], err = parseTerm(part); err != nil {
			return nil, fmt.Errorf("host pattern %q: %w", part, err)
		}
	}
	slices.SortStableFunc(terms, func(a, b Term) int { return int(a.Op) - int(b.Op) })
	if len(terms) == 0 || terms[0].Op != Union {
		terms = slices.Insert(terms, 0, Term{Name: All})
	}
	return terms, nil
}

func parseTerm(text string) (Term, error) {
	var t Term
	switch text[0] {
	case '&':
		t.Op, text = Intersect, text[1:]
	case '!':
		t.Op, text = Exclude, text[1:]
	}
	if text == "" {
		return t, errors.New("a name must follow the operator")
	}
	t.text, t.Name = text, text
	expression, isRegexp := strings.CutPrefix(text, "~")
	if !isRegexp {
		if t.Name, t.Subscript = splitSubscript(text); !strings.ContainsAny(t.Name, "*?[") {
			return t, nil
		}
		expression = globExpression(t.Name)
	}
	var err error
	if t.matcher, err = regexp.Compile(expression); err != nil {
		return t, fmt.Errorf("%w (look-arounds and back-references are not supported)", err)
	}
	t.Wild = true
	return t, nil
}

func splitSubscript(text string) (string, *Subscript) {
	open := strings.LastIndexByte(text, '[')
	if open < 1 || !strings.HasSuffix(text, "]") {
		return text, nil
	}
	name, inside := text[:open], text[open+1:len(text)-1]
	number := func(digits string) int {
		value, _ := strconv.ParseInt(digits, 10, 32) // Too large a number gives the largest.
		return int(value)
	}
	if isDigits(strings.TrimPrefix(inside, "-")) {
		return name, &Subscript{From: number(inside), To: number(inside)}
	}
	from, to, _ := strings.Cut(strings.Replace(inside, "-", ":", 1), ":")
	switch {
	case !isDigits(from) || to != "" && !isDigits(to):
		return text, nil
	case to == "":
		return name, &Subscript{From: number(from), To: -1, Range: true}
	case number(to) == 0: // Ansible takes an end of 0 for no end at all.
		return name, &Subscript{From: number(from), To: number(from)}
	}
	return name, &Subscript{From: number(from), To: number(to), Range: true}
}

// globExpression translates a glob of Python's fnmatch.
func globExpression(glob string) string {
	var out strings.Builder
	for rest := []rune(glob); len(rest) > 0; rest = rest[1:] {
		switch rest[0] {
		case '*':
			out.WriteString(".*")
		case '?':
			out.WriteString(".")
		case '[':
			class, length := globClass(rest)
			out.WriteString(class)
			rest = rest[length-1:]
		default:
			out.WriteString(regexp.QuoteMeta(string(rest[0])))
		}
	}
	return "^(?s:" + out.String() + ")$"
}

// globClass translates the "[...]" that glob starts with, and measures it.
func globClass(glob []rune) (class string, length int) {
	start, class := 1, "["
	if len(glob) > 1 && glob[1] == '!' {
		start, class = 2, "[^"
	}
	// A class's first character may be "]" itself.
	end := start + 1 + slices.Index(glob[min(start+1, len(glob)):], ']')
	if end == start {
		return `\[`, 1
	}
	class += `\x00` // In no name; keeps a class of backward ranges well-formed.
	for i := start; i < end; i++ {
		low, high := glob[i], glob[i]
		if i+2 < end && glob[i+1] == '-' {
			high = glob[i+2]
			i += 2
		}
		if low <= high {
			class += fmt.Sprintf(`\x{%x}-\x{%x}`, low, high)
		}
	}
	return class + "]", end + 1
}

// Matches reports whether the term names a group or a host.
func (t Term) Matches(name string) bool {
	if t.matcher == nil {
		return name == t.Name
	}
	found := t.matcher.FindStringIndex(name)
	return found != nil && found[0] == 0
}
