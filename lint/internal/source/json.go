package source

import (
	"encoding/json"
	"strconv"
	"strings"
)

func isJSON(text string) bool {
	start := strings.TrimLeft(text, " \t\r\n")
	return start != "" && strings.IndexByte(`{["`, start[0]) >= 0 && json.Valid([]byte(text))
}

// jsonReader walks text that is known to be valid JSON. The standard decoder
// gives no positions.
type jsonReader struct {
	text                  string
	at                    Pos
	next, line, lineStart int
	failure               *Problem
}

func parseJSON(text string, at Pos) (*Node, *Problem) {
	r := jsonReader{text: text, at: at, line: 1}
	root := r.value(0)
	if r.failure != nil {
		return nil, r.failure
	}
	return root, nil
}

// peek skips to the next value or closing bracket.
func (r *jsonReader) peek() byte {
	for ; ; r.next++ {
		switch c := r.text[r.next]; c {
		case '\n':
			r.line++
			r.lineStart = r.next + 1
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (r *jsonReader) value(depth int) *Node {
	first := r.peek()
	node := &Node{Pos: r.at.offset(r.line, r.next-r.lineStart+1)}
	if depth > MaxDepth && r.failure == nil {
		r.failure = &Problem{node.Pos, tooDeep()}
	}
	switch first {
	case '[':
		node.Kind = List
		for r.next++; r.peek() != ']'; {
			node.Items = append(node.Items, r.value(depth+1))
		}
		r.next++
	case '{':
		node.Kind = Map
		for r.next++; r.peek() != '}'; {
			key := r.value(depth + 1)
			node.Fields = append(node.Fields, Field{Name: key.Text(), Key: key, Value: r.value(depth + 1)})
		}
		r.next++
		node.Fields = lastOfEachKey(node.Fields)
		return unwrap(node)
	case '"':
		node.Value = r.quoted()
	default:
		node.Value = r.word()
	}
	return node
}

// unwrap reads the objects that stand for !vault and !unsafe in Ansible's JSON.
func unwrap(object *Node) *Node {
	if ciphertext := object.Get("__ansible_vault"); ciphertext != nil {
		return &Node{Kind: Vault, Pos: object.Pos, Value: ciphertext.Text()}
	}
	if text := object.Get("__ansible_unsafe"); text != nil {
		text.Unsafe = true
		return text
	}
	return object
}

func (r *jsonReader) quoted() string {
	start, escaped := r.next, false
	for r.next++; r.text[r.next] != '"'; r.next++ {
		if r.text[r.next] == '\\' {
			escaped = true
			r.next++
		}
	}
	r.next++
	if !escaped {
		return r.text[start+1 : r.next-1]
	}
	var text string
	_ = json.Unmarshal([]byte(r.text[start:r.next]), &text) // The whole text was validated.
	return text
}

func (r *jsonReader) word() any {
	rest := r.text[r.next:]
	word := rest[:strings.IndexAny(rest, " \t\r\n,]}")]
	r.next += len(word)
	switch word {
	case "null":
		return nil
	case "true", "false":
		return word == "true"
	}
	if value, err := strconv.Atoi(word); err == nil {
		return value
	}
	value, _ := strconv.ParseFloat(word, 64) // Out of range is infinity, as in Python.
	return value
}
