package source

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Parse reads YAML or JSON that is not a file of its own, such as the text
// after -e. Positions count from at. An error is a *Problem.
func Parse(text string, at Pos) (*Node, error) {
	root, failure := parse(text, at)
	return document{root: root, failure: failure}.result()
}

// parse tries JSON first, as Ansible does: YAML 1.1 types some of it otherwise.
func parse(text string, at Pos) (*Node, *Problem) {
	at.Line, at.Column = max(at.Line, 1), max(at.Column, 1)
	if strings.HasPrefix(text, "$ANSIBLE_VAULT;") {
		return &Node{Kind: Vault, Pos: at}, nil
	}
	if isJSON(text) {
		return parseJSON(text, at)
	}
	if writtenTasks(text) > MaxTasks {
		return nil, tooManyTasks(at)
	}
	b := builder{at: at}
	first, second, err := documents(text)
	if err != nil {
		if disguised := disguise(text); disguised != text {
			text, b.disguised = disguised, true
			first, second, err = documents(text)
		}
	}
	switch {
	case err != nil:
		return nil, syntaxProblem(text, err, at)
	case second != nil:
		return nil, &Problem{b.pos(second), "a second YAML document starts here, and Ansible reads only files with one"}
	case first == nil || len(first.Content) == 0:
		return nil, nil
	}
	root := b.build(first.Content[0], 0, false).node
	if b.failure != nil || root.IsNull() {
		return nil, b.failure
	}
	if root.Kind == List && b.expanded > 0 && tasksIn(root) > MaxTasks {
		return nil, tooManyTasks(at)
	}
	return root, nil
}

// documents returns the first two documents of a text, or nil for each it lacks.
func documents(text string) (first, second *yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var found [2]*yaml.Node
	for i := range found {
		node := new(yaml.Node)
		if err := decoder.Decode(node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		found[i] = node
	}
	return found[0], found[1], nil
}

// Noncharacters stand in for what PyYAML accepts and the Go parser does not.
const (
	questionMark = "\ufdd0"
	slash        = "\ufdd1"
)

// disguise hides a %YAML 1.2 directive, the escape \/, and a question mark
// inside a word, which the Go parser takes for syntax between brackets.
func disguise(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, `\\`):
			out.WriteString(`\\`)
			i++
		case strings.HasPrefix(rest, `\/`):
			out.WriteString(`\\` + slash)
			i++
		case strings.HasPrefix(rest, "%YAML 1.2") && (i == 0 || text[i-1] == '\n'):
			out.WriteString("%YAML 1.1")
			i += len("%YAML 1.1") - 1
		case rest[0] == '?' && followsWord(text[:i]):
			out.WriteString(questionMark)
		default:
			out.WriteByte(rest[0])
		}
	}
	return out.String()
}

func followsWord(before string) bool {
	trimmed := strings.TrimRight(before, " \t")
	if trimmed == "" {
		return false
	}
	last := trimmed[len(trimmed)-1:]
	return !strings.Contains("\n[{,", last) && (trimmed == before || last != "-")
}

// reveal undoes disguise in a scalar. Double quotes have already halved the
// backslashes, so one replacement suits every style.
func reveal(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, questionMark, "?"), `\`+slash, "/")
}
