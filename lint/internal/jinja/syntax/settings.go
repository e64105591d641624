package syntax

import (
	"fmt"
	"strings"
)

const headerPrefix = "#jinja2:"

// settings are the options of Jinja's lexer that a header can change.
type settings struct {
	blockStart, blockEnd       string
	variableStart, variableEnd string
	commentStart, commentEnd   string
	trimBlocks, lstripBlocks   bool
	keepTrailingNewline        bool
}

var ansibleSettings = settings{
	blockStart: "{%", blockEnd: "%}",
	variableStart: "{{", variableEnd: "}}",
	commentStart: "{#", commentEnd: "#}",
	trimBlocks: true,
}

// IsTemplate reports whether Ansible would render text.
func IsTemplate(text string) bool {
	for rest := text; ; {
		i := strings.IndexByte(rest, '{')
		if i < 0 || i == len(rest)-1 {
			return strings.HasPrefix(text, headerPrefix)
		}
		if rest = rest[i+1:]; rest[0] == '{' || rest[0] == '%' || rest[0] == '#' {
			return true
		}
	}
}

// readHeader applies a first line such as "#jinja2: trim_blocks: False", and
// returns the text after it.
func (s *settings) readHeader(text string) (string, error) {
	text, found := strings.CutPrefix(text, headerPrefix)
	if !found {
		return text, nil
	}
	header, rest, found := strings.Cut(text, "\n")
	if !found {
		return "", &Error{1, "the #jinja2: header must end in a newline"}
	}
	delimiters := map[string]*string{
		"block_start_string": &s.blockStart, "block_end_string": &s.blockEnd,
		"variable_start_string": &s.variableStart, "variable_end_string": &s.variableEnd,
		"comment_start_string": &s.commentStart, "comment_end_string": &s.commentEnd,
	}
	switches := map[string]*bool{
		"trim_blocks": &s.trimBlocks, "lstrip_blocks": &s.lstripBlocks, "keep_trailing_newline": &s.keepTrailingNewline,
	}
	for pair := range strings.SplitSeq(header, ",") {
		key, literal, found := strings.Cut(pair, ":")
		if !found {
			return "", &Error{1, fmt.Sprintf("%q in the #jinja2: header is not a key:value pair", pair)}
		}
		key, literal = strings.TrimSpace(key), strings.TrimSpace(literal)
		value := strings.Trim(literal, `'"`)
		switch {
		case delimiters[key] != nil && value != "":
			*delimiters[key] = value
		case switches[key] != nil:
			// Older versions take any Python value, so "False" in quotes is true.
			*switches[key] = value != "" && literal != "False" && literal != "0" && literal != "None"
		default:
			return "", fmt.Errorf("%w: the #jinja2: header sets %s", ErrUnsupported, key)
		}
	}
	return rest, nil
}
