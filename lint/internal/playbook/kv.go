package playbook

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

var errUnbalanced = errors.New("the arguments have an unclosed quote or template")

// ParseKV reads arguments written as `name=value other="two words"`. What is no
// such pair goes under [FreeForm]. With freeForm the text is a command, in
// which only the few options of the command modules count as pairs.
func ParseKV(text string, pos source.Pos, freeForm bool) (source.Vars, error) {
	words, err := splitWords(text)
	if err != nil {
		return nil, err
	}
	args := source.Vars{}
	var rest strings.Builder
	gap, hasRest := "", false
	for i, w := range words {
		plain := unescape(w.text)
		name, value, isPair := cutPair(plain)
		if isPair && (!freeForm || isCommandOption(name)) {
			args[strings.TrimSpace(name)] = source.NewScalar(unquote(strings.TrimSpace(value)), pos)
			continue
		}
		if !isPair && strings.Contains(plain, "=") {
			w.text = strings.ReplaceAll(plain, `\=`, "=")
		}
		rest.WriteString(gap)
		rest.WriteString(w.text)
		gap, hasRest = w.gap, true
		if i == len(words)-1 || strings.Contains(gap, "\n") {
			rest.WriteString(gap)
			gap = ""
		}
	}
	if hasRest {
		args[FreeForm] = source.NewScalar(rest.String(), pos)
	}
	return args, nil
}

func isCommandOption(name string) bool {
	switch name {
	case "creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends":
		return true
	}
	return false
}

// word is one argument and the white space that followed it.
type word struct{ text, gap string }

// splitWords cuts at spaces and line ends outside quotes and templates. A lone
// backslash continues its line.
func splitWords(text string) ([]word, error) {
	var (
		words     []word
		open      nesting
		current   []byte // the word being read, or between words the gap
		continued bool
	)
	finishGap := func() {
		if len(words) > 0 {
			words[len(words)-1].gap = string(current)
		}
		current = current[:0]
	}
	for text != "" {
		length := strings.IndexAny(text, " \n")
		if length < 0 {
			length = len(text)
		}
		piece := text[:max(length, 1)]
		text = text[len(piece):]
		switch {
		case piece == "\n" && continued:
			continued = false
		case length == 0:
			current = append(current, piece...)
		case piece == `\` && open.quote == 0:
			if continued = true; !open.closed() {
				current = bytes.TrimSuffix(current, []byte(" "))
			}
		default:
			if open.closed() {
				finishGap()
			}
			current = append(current, piece...)
			if open.read(piece); open.closed() {
				words, current = append(words, word{text: string(current)}), current[:0]
			}
		}
	}
	if !open.closed() {
		return nil, errUnbalanced
	}
	finishGap()
	return words, nil
}

// nesting is what keeps a word going across white space.
type nesting struct {
	quote  byte
	depths [len(templateMarks)]int
}

var templateMarks = [...]struct{ open, close string }{{"{{", "}}"}, {"{%", "%}"}, {"{#", "#}"}}

func (n *nesting) closed() bool { return *n == nesting{} }

func (n *nesting) read(piece string) {
	for i := range len(piece) {
		c := piece[i]
		if c != '"' && c != '\'' || i > 0 && piece[i-1] == '\\' {
			continue
		}
		switch n.quote {
		case 0:
			n.quote = c
		case c:
			n.quote = 0
		}
	}
	if strings.ContainsAny(piece, "{}") {
		for i, mark := range templateMarks {
			n.depths[i] = max(0, n.depths[i]+strings.Count(piece, mark.open)-strings.Count(piece, mark.close))
		}
	}
}

// cutPair cuts at the first equals sign that is neither leading nor escaped.
func cutPair(text string) (name, value string, found bool) {
	for i := 1; i < len(text); i++ {
		if text[i] == '=' && text[i-1] != '\\' {
			return text[:i], text[i+1:], true
		}
	}
	return "", "", false
}

func unquote(text string) string {
	last := len(text) - 1
	if last > 0 && (text[0] == '"' || text[0] == '\'') && text[last] == text[0] && text[last-1] != '\\' {
		return text[1:last]
	}
	return text
}

// unescape decodes the backslash escapes that Ansible does: Python's, less the octal ones.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		if len(text) > 1 && text[0] == '\\' && strings.IndexByte(`\'"abfnrtvxuU`, text[1]) >= 0 {
			if r, _, tail, err := strconv.UnquoteChar(text, quoteAt(text[1])); err == nil {
				out.WriteRune(r)
				text = tail
				continue
			}
		}
		out.WriteByte(text[0])
		text = text[1:]
	}
	return out.String()
}

// quoteAt names the quote under which strconv accepts an escape of c.
func quoteAt(c byte) byte {
	if c == '\'' {
		return c
	}
	return '"'
}
