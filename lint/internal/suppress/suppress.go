// Package suppress reads the comments that silence a finding:
//
//	# interlock: ignore[rule, other-rule] why this is safe
package suppress

import (
	"regexp"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// Comment is one suppression.
type Comment struct {
	Pos    source.Pos
	Rules  []string
	Reason string
	// First and Last are the lines that it covers.
	First, Last int
}

// Covers reports whether a line of the comment's file is in its reach.
func (c *Comment) Covers(line int) bool { return c.First <= line && line <= c.Last }

const marker = "interlock:"

// Parse returns the suppressions in the text of a YAML or INI file. One that is
// malformed has no Rules.
func Parse(path, text string) []*Comment {
	if !strings.Contains(text, marker) {
		return nil
	}
	var comments []*Comment
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		column, directive := directiveIn(line)
		if column < 0 {
			continue
		}
		comment := &Comment{Pos: source.Pos{Path: path, Line: i + 1, Column: len([]rune(line[:column])) + 1}}
		if rest, ok := strings.CutPrefix(strings.TrimSpace(directive), "["); ok {
			if names, reason, closed := strings.Cut(rest, "]"); closed {
				comment.Rules = strings.FieldsFunc(names, func(r rune) bool { return r == ',' || r == ' ' })
				comment.Reason = strings.Trim(reason, " \t:-")
			}
		}
		first, last := reach(lines, i)
		comment.First, comment.Last = first+1, last+1
		comments = append(comments, comment)
	}
	return comments
}

// directiveIn returns where a suppression starts in a line, or -1, and what follows its "ignore".
func directiveIn(line string) (column int, directive string) {
	before, after, found := strings.Cut(line, marker)
	before = strings.TrimRight(before, " \t")
	if !found || !strings.HasSuffix(before, "#") && !strings.HasSuffix(before, ";") {
		return -1, ""
	}
	directive, found = strings.CutPrefix(strings.TrimSpace(after), "ignore")
	if !found || isQuoted(line, len(before)-1) {
		return -1, ""
	}
	return len(before) - 1, directive
}

// quotedOrComment finds the first quoted text, or comment, that starts a word.
var quotedOrComment = regexp.MustCompile(`(?:^|[\s\[{,=])(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|#.*)`)

// isQuoted reports whether a place in a line lies in a string, where # is only text.
func isQuoted(line string, at int) bool {
	for _, span := range quotedOrComment.FindAllStringIndex(line, -1) {
		if span[0] <= at && at < span[1] {
			return strings.TrimLeft(line[span[0]:], " \t[{,=")[0] != '#'
		}
	}
	return false
}

// reach returns the lines that a comment covers. It is about its own line, or
// the next with code; it covers the task, block or play around that line, and
// where there is none, the line and what is indented under it.
func reach(lines []string, at int) (first, last int) {
	for at < len(lines)-1 && !isCode(lines[at]) {
		at++
	}
	first = at
	for i, depth := at, indent(lines[at])+1; i >= 0 && depth > 0; i-- {
		if !isCode(lines[i]) || indent(lines[i]) >= depth {
			continue
		}
		if startsEntry(lines[i]) {
			first = i
			break
		}
		depth = indent(lines[i])
	}
	last = first
	for i := first + 1; i < len(lines) && (!isCode(lines[i]) || indent(lines[i]) > indent(lines[first])); i++ {
		if isCode(lines[i]) {
			last = i
		}
	}
	return first, last
}

func isCode(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line != "---" && line[0] != '#' && line[0] != ';'
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// startsEntry reports whether a line opens a map that is an item of a list.
func startsEntry(line string) bool {
	words := strings.Fields(line)
	return words[0] == "-" && (len(words) == 1 || strings.HasSuffix(words[1], ":"))
}
