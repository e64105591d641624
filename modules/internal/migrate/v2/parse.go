package v2

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

// Node is a key or a folder.
type Node struct {
	Key, Value string
	Dir        bool
	// Index is a key's modifiedIndex. A folder has none here.
	Index uint64
	// OwnExpiry comes from the node's TTL; Expiry also from those of the
	// folders above it. Zero means never.
	OwnExpiry, Expiry time.Time
	// GarbledKey and GarbledValue are set where the API has put U+FFFD in the
	// place of invalid UTF-8.
	GarbledKey, GarbledValue bool
}

// Expired reports whether the node's time is up at that moment.
func (n Node) Expired(at time.Time) bool { return !n.Expiry.IsZero() && !n.Expiry.After(at) }

func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// parser reads the answer to a GET node by node. The API has no paging, so one
// answer may hold the whole store; encoding/json would take several times as
// long, and would hide the \ufffd that tells garbled text from a real U+FFFD.
type parser struct {
	in      *bufio.Reader
	scratch []byte
	// visit sees a folder before its content. depth is 0 for the node asked for.
	visit func(node Node, depth int, hasContent bool) error
}

func (p *parser) answer(inherited time.Time) error {
	found := false
	err := p.object(func(field string) error {
		if field != "node" {
			return p.skip()
		}
		found = true
		return p.node(inherited, 0)
	})
	if err == nil && !found {
		return errors.New("v2's answer holds no node")
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (p *parser) node(inherited time.Time, depth int) error {
	n := Node{Key: "/", Expiry: inherited}
	visited := false
	err := p.object(func(field string) (err error) {
		var text string
		switch field {
		case "key":
			n.Key, n.GarbledKey, err = p.text()
		case "value":
			n.Value, n.GarbledValue, err = p.text()
		case "dir":
			text, err = p.literal()
			n.Dir = text == "true"
		case "expiration":
			if visited {
				return errors.New("v2's answer gives a folder's expiry after its content")
			}
			if text, _, err = p.text(); err == nil {
				n.OwnExpiry, err = time.Parse(time.RFC3339Nano, text)
				n.Expiry = earlier(inherited, n.OwnExpiry)
			}
		case "modifiedIndex":
			if text, err = p.literal(); err == nil && !n.Dir {
				n.Index, err = strconv.ParseUint(text, 10, 64)
			}
		case "nodes":
			visited = true
			if err = p.visit(n, depth, true); err == nil {
				err = p.sequence('[', ']', func() error { return p.node(n.Expiry, depth+1) })
			}
		default:
			err = p.skip()
		}
		return err
	})
	if err != nil || visited {
		return err
	}
	return p.visit(n, depth, false)
}

func (p *parser) peek() (byte, error) {
	for {
		b, err := p.in.ReadByte()
		if err != nil {
			return 0, err
		}
		if b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b, p.in.UnreadByte()
		}
	}
}

func (p *parser) expect(want byte) error {
	b, err := p.peek()
	if err != nil {
		return err
	}
	if b != want {
		return fmt.Errorf("v2's answer is not valid JSON: found %q instead of %q", b, want)
	}
	_, err = p.in.Discard(1)
	return err
}

func (p *parser) sequence(opening, closing byte, element func() error) error {
	if err := p.expect(opening); err != nil {
		return err
	}
	for first := true; ; first = false {
		b, err := p.peek()
		if err != nil {
			return err
		}
		if b == closing {
			return p.expect(closing)
		}
		if !first {
			if err := p.expect(','); err != nil {
				return err
			}
		}
		if err := element(); err != nil {
			return err
		}
	}
}

func (p *parser) object(field func(name string) error) error {
	return p.sequence('{', '}', func() error {
		name, _, err := p.text()
		if err != nil {
			return err
		}
		if err := p.expect(':'); err != nil {
			return err
		}
		return field(name)
	})
}

func (p *parser) skip() error {
	b, err := p.peek()
	switch {
	case err != nil:
	case b == '{':
		err = p.object(func(string) error { return p.skip() })
	case b == '[':
		err = p.sequence('[', ']', p.skip)
	case b == '"':
		_, _, err = p.text()
	default:
		_, err = p.literal()
	}
	return err
}

func (p *parser) literal() (string, error) {
	p.scratch = p.scratch[:0]
	for {
		b, err := p.peek()
		if err != nil {
			return "", err
		}
		if b == ',' || b == '}' || b == ']' {
			return string(p.scratch), nil
		}
		p.scratch = append(p.scratch, b)
		if err := p.expect(b); err != nil {
			return "", err
		}
	}
}

func (p *parser) text() (text string, garbled bool, err error) {
	if err := p.expect('"'); err != nil {
		return "", false, err
	}
	quoted := append(p.scratch[:0], '"')
	for {
		part, err := p.in.ReadSlice('"')
		quoted = append(quoted, part...)
		if err == nil && !escaped(quoted, len(quoted)-1) {
			break
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", false, err
		}
	}
	p.scratch = quoted
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1]), false, nil
	}
	for from := 0; !garbled; from++ {
		i := bytes.Index(quoted[from:], []byte(`\ufffd`))
		if i < 0 {
			break
		}
		from += i
		garbled = !escaped(quoted, from)
	}
	var decoded string
	err = json.Unmarshal(quoted, &decoded)
	return decoded, garbled, err
}

// escaped reports whether an odd number of backslashes stands before position i.
func escaped(text []byte, i int) bool {
	return (i-len(bytes.TrimRight(text[:i], `\`)))%2 == 1
}
