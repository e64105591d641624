package inventory

import (
	"iter"
	"path/filepath"
	"strings"
)

// HasPlaceholder reports whether text holds ${...}, {{ ... }} or another part
// that a template engine has yet to fill in.
func HasPlaceholder(text string) bool {
	for i := 0; strings.Contains(text[i:], "{"); {
		i += strings.IndexByte(text[i:], '{')
		if opensPlaceholder(text[i:]) || i > 0 && opensPlaceholder(text[i-1:]) {
			return strings.Contains(text[i:], "}")
		}
		i++
	}
	return false
}

func opensPlaceholder(text string) bool {
	return strings.HasPrefix(text, "${") || strings.HasPrefix(text, "{{") || opensStatement(text)
}

// opensStatement recognises the loops, conditions and comments of Jinja and of
// Terraform.
func opensStatement(text string) bool {
	return strings.HasPrefix(text, "{%") || strings.HasPrefix(text, "%{") || strings.HasPrefix(text, "{#")
}

// maxPlaceholderLength bounds the search for a placeholder's end.
const maxPlaceholderLength = 2048

// placeholderLength measures the placeholder that text starts with, or gives 0.
func placeholderLength(text string) int {
	if !opensPlaceholder(text) {
		return 0
	}
	depth := 0
	for i := range min(len(text), maxPlaceholderLength) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// replacePlaceholders puts what replace returns in the place of each placeholder.
func replacePlaceholders(text string, replace func(placeholder string) string) string {
	if !HasPlaceholder(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		if length := placeholderLength(text); length > 0 {
			out.WriteString(replace(text[:length]))
			text = text[length:]
		} else {
			out.WriteByte(text[0])
			text = text[1:]
		}
	}
	return out.String()
}

// line is a line of a file that may be a template.
type line struct {
	text   string
	number int
	// repeated says that the line is inside a loop or a condition, so that it may
	// appear any number of times.
	repeated bool
}

// templateLines splits a text into lines. It takes the statements out of each
// line that starts with one, and joins the lines of a placeholder that starts one.
func templateLines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		depth := 0
		for number, rest := 1, text; rest != ""; {
			body := strings.TrimLeft(rest, " \t")
			end := len(rest) - len(body) + placeholderLength(body)
			_, following, _ := strings.Cut(rest[end:], "\n")
			whole := rest[:len(rest)-len(following)]
			current := line{strings.ReplaceAll(strings.TrimSuffix(whole, "\n"), "\n", " "), number, depth > 0}
			number, rest = number+strings.Count(whole, "\n"), following
			if !isComment(body) && (opensStatement(body) || depth > 0) {
				current.text = replacePlaceholders(current.text, func(placeholder string) string {
					if !opensStatement(placeholder) {
						return placeholder
					}
					depth = max(0, depth+nesting(placeholder))
					current.repeated = current.repeated || depth > 0
					return ""
				})
			}
			if !yield(current) {
				return
			}
		}
	}
}

// hasStatements reports whether a line of text starts with a statement.
func hasStatements(text string) bool {
	for l := range strings.Lines(text) {
		if opensStatement(strings.TrimLeft(l, " \t")) {
			return true
		}
	}
	return false
}

// nesting returns 1 for a statement that opens a block and -1 for one that ends it.
func nesting(statement string) int {
	words := strings.FieldsFunc(statement, func(r rune) bool { return !isWordCharacter(r) })
	switch {
	case len(words) == 0 || strings.HasPrefix(statement, "{#"):
	case words[0] == "for" || words[0] == "if":
		return 1
	case words[0] == "endfor" || words[0] == "endif":
		return -1
	}
	return 0
}

func isComment(text string) bool { return strings.HasPrefix(text, "#") || strings.HasPrefix(text, ";") }

// isOnlyPlaceholders reports whether text has placeholders and nothing else.
func isOnlyPlaceholders(text string) bool {
	return HasPlaceholder(text) && strings.TrimSpace(replacePlaceholders(text, func(string) string { return "" })) == ""
}

// namedAsTemplate reports whether a file's name says that it is a template.
func namedAsTemplate(path string) bool {
	for word := range strings.FieldsFuncSeq(filepath.Base(path), func(r rune) bool { return strings.ContainsRune("._-", r) }) {
		switch word {
		case "j2", "jinja", "jinja2", "tpl", "tmpl", "tftpl", "template":
			return true
		}
	}
	return false
}
