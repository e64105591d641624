package source

import (
	"sort"
	"strconv"
	"strings"
)

const unquotedTemplate = `a value that starts with "{{" must be quoted`

// maxSearched is the size of the largest text whose faulty line is searched for.
const maxSearched = 256 << 10

// syntaxProblem explains a parser's error. It never quotes the text, which may
// hold a secret.
func syntaxProblem(text string, err error, at Pos) *Problem {
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if rest, ok := strings.CutPrefix(cause, "line "); ok {
		var number string
		number, cause, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	if strings.HasPrefix(cause, "exceeded max depth") {
		return &Problem{at.offset(line, 1), tooDeep()}
	}
	content := ""
	if len(text) <= maxSearched {
		line, content = faultyLine(text, err)
	}
	if odd := lineOfNoBreakSpace(text, line); odd > 0 {
		return &Problem{at.offset(odd, 1), "invalid YAML: this line has a no-break space, as text from a web page may; use a plain one"}
	}
	return &Problem{at.offset(line, 1), "invalid YAML: " + explain(cause, content)}
}

// lineOfNoBreakSpace looks for one that stands for syntax, on a faulty line or
// the one above, where the parser often overlooks it. It returns 0 for none.
func lineOfNoBreakSpace(text string, faulty int) int {
	const space = "\u00a0"
	number := 0
	for line := range strings.Lines(text) {
		body := strings.TrimLeft(line, " -")
		if number++; (number == faulty || number == faulty-1) && (strings.HasPrefix(body, space) || strings.Contains(body, ":"+space)) {
			return number
		}
	}
	return 0
}

// faultyLine finds the first line after which the parser gives the same error.
// The parser's own number is often that of the enclosing map or list.
func faultyLine(text string, err error) (number int, content string) {
	ends := []int{0}
	for line := range strings.Lines(text) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	number = sort.Search(len(ends)-1, func(lines int) bool {
		_, _, earlier := documents(text[:ends[lines]])
		return earlier != nil && earlier.Error() == err.Error()
	})
	return number, text[ends[max(number-1, 0)]:ends[number]]
}

// explain puts the parser's cause in the terms of the usual mistake behind it.
func explain(cause, line string) string {
	body := strings.TrimLeft(line, " \t")
	_, value, _ := strings.Cut(body, ": ")
	value = strings.TrimSpace(value)
	switch {
	case strings.HasPrefix(cause, "unknown anchor"):
		return `this alias has no anchor before it; quote a value that starts with "*"`
	case strings.HasPrefix(body, "<<<<<<<") || strings.HasPrefix(body, "======="):
		return "a merge conflict is not resolved"
	case strings.Contains(line[:len(line)-len(body)], "\t"):
		return "a tab indents this line; use spaces"
	case strings.HasPrefix(value, "{{") || strings.HasPrefix(body, "- {{"):
		return unquotedTemplate
	}
	switch cause {
	case "found unexpected end of stream", "found unexpected document indicator":
		return "a quote is never closed"
	case "mapping values are not allowed in this context":
		return `a ": " is not expected here; check the indentation, or quote the value`
	case "did not find expected key", "did not find expected '-' indicator", "did not find expected <document start>":
		return "this line does not fit the map or list above it; check its indentation and quotes"
	case "could not find expected ':'":
		return `a key lacks its ": "`
	case "did not find expected ',' or ']'", "did not find expected ',' or '}'":
		return "a bracket or brace is not closed, or a comma is missing"
	case "found unknown escape character":
		return "unknown escape in double quotes; double the backslash, or use single quotes"
	case "found character that cannot start any token":
		return "a value starts with a character that YAML reserves; quote it"
	}
	return cause
}
