package jinja

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/interlock/interlock/lint/internal/source"
)

// The filters that encode, decode and hash.
func init() {
	filters.add("b64encode", exact, func(c *call) Value { return base64.StdEncoding.EncodeToString([]byte(c.str(c.args[0]))) })
	filters.add("b64decode", exact, func(c *call) Value {
		decoded, err := base64.StdEncoding.DecodeString(c.string(0))
		c.require(err == nil && utf8.Valid(decoded))
		return string(decoded)
	})
	filters.add("hash(hashtype)", exact, func(c *call) Value { return c.hash(c.asString(c.argOr(1, "sha1"))) })
	filters.add("md5", exact, func(c *call) Value { return c.hash("md5") })
	filters.add("sha1|checksum", exact, func(c *call) Value { return c.hash("sha1") })
	filters.add("to_uuid", exact, func(c *call) Value {
		const ansibleNamespace = "\x36\x1e\x6d\x51\xfa\xec\x44\x4a\x90\x79\x34\x13\x86\xda\x8e\x2e"
		id := sha1.Sum([]byte(ansibleNamespace + c.str(c.args[0])))
		id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80
		return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
	})
	filters.add("to_json(*)", exact, func(c *call) Value { return c.toJSON(nil, false) })
	filters.add("to_nice_json(*)", exact, func(c *call) Value { return c.toJSON(4, true) })
	filters.add("from_json", exact, func(c *call) Value {
		text := c.string(0)
		// Go replaces lone surrogates, and Ansible decodes its own tagged objects.
		c.require(!strings.Contains(strings.ToLower(text), `\ud`) && !strings.Contains(text, "__ansible"))
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		v := c.decodeJSON(decoder, 0)
		_, err := decoder.Token()
		c.require(err == io.EOF)
		return v
	})
	filters.add("from_yaml", partial, func(c *call) Value {
		text, ok := c.args[0].(string)
		if !ok {
			c.require(isConcrete(c.args[0]))
			return c.args[0]
		}
		c.steps += len(text)
		node, err := source.Parse(text, source.Pos{})
		if err != nil || c.exhausted() {
			return unknown
		}
		return c.decodeYAML(node, 0)
	})
}

func (c *call) hash(algorithm string) Value {
	start := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[algorithm]
	if start == nil {
		return unknown
	}
	h := start()
	h.Write([]byte(c.str(c.args[0])))
	return hex.EncodeToString(h.Sum(nil))
}

// jsonWriter writes as Python's json.dumps does.
type jsonWriter struct {
	*call
	out strings.Builder
	// indent is negative for one line.
	indent   int
	sortKeys bool
}

func (c *call) toJSON(indent Value, sortKeys bool) Value {
	c.allow("indent", "sort_keys")
	w := jsonWriter{call: c, indent: -1, sortKeys: c.isTrue(c.option("sort_keys", sortKeys))}
	if indent = c.option("indent", indent); indent != nil {
		w.indent, _ = indent.(int)
		c.require(w.indent > 0 && w.indent <= maxDepth)
	}
	c.require(len(c.args) == 1)
	w.value(c.args[0], 0)
	return w.out.String()
}

func (w *jsonWriter) value(v Value, depth int) {
	if w.require(w.out.Len() <= maxText); w.inexact {
		return
	}
	switch v := force(v).(type) {
	case nil:
		w.out.WriteString("null")
	case string:
		w.quoted(v)
	case bool, int, float64:
		f, _ := v.(float64)
		w.require(!math.IsNaN(f) && !math.IsInf(f, 0))
		w.out.WriteString(strings.ToLower(scalarText(v)))
	case *Dict:
		keys := v.keys
		if w.sortKeys {
			keys = w.sorted(keys, force, false)
		}
		w.container("{", keys, "}", depth, func(key Value) {
			w.quoted(w.asString(key))
			w.out.WriteString(": ")
			w.value(item(v, key), depth+1)
		})
	default:
		w.container("[", children(v), "]", depth, func(item Value) { w.value(item, depth+1) })
	}
}

func (w *jsonWriter) container(opener string, items []Value, closer string, depth int, write func(Value)) {
	w.out.WriteString(opener)
	for i, item := range items {
		if w.inexact {
			return
		}
		if i > 0 {
			w.out.WriteByte(',')
		}
		if w.indent >= 0 {
			w.out.WriteString("\n" + strings.Repeat(" ", w.indent*(depth+1)))
		} else if i > 0 {
			w.out.WriteByte(' ')
		}
		write(item)
	}
	if w.indent >= 0 && len(items) > 0 {
		w.out.WriteString("\n" + strings.Repeat(" ", w.indent*depth))
	}
	w.out.WriteString(closer)
}

func (w *jsonWriter) quoted(text string) {
	w.out.WriteByte('"')
	for _, unit := range utf16.Encode([]rune(text)) {
		switch i := strings.IndexRune("\"\\\b\f\n\r\t", rune(unit)); {
		case i >= 0:
			w.out.WriteString(`\` + `"\bfnrt`[i:i+1])
		case unit < ' ' || unit > '~':
			fmt.Fprintf(&w.out, `\u%04x`, unit)
		default:
			w.out.WriteByte(byte(unit))
		}
	}
	w.out.WriteByte('"')
}

// decodeJSON reads tokens, as Go's maps would lose the order of keys.
func (c *call) decodeJSON(decoder *json.Decoder, depth int) Value {
	token, err := decoder.Token()
	if c.steps++; err != nil || depth > maxDepth || c.exhausted() {
		return c.giveUp()
	}
	switch token := token.(type) {
	case json.Number:
		if strings.ContainsAny(token.String(), ".eE") {
			f, err := token.Float64()
			c.require(err == nil)
			return f
		}
		n, err := strconv.Atoi(token.String())
		c.require(err == nil)
		return n
	case json.Delim:
		var values List
		for !c.inexact && decoder.More() {
			values = append(values, c.decodeJSON(decoder, depth+1))
		}
		if _, err := decoder.Token(); err != nil || c.inexact {
			return c.giveUp()
		}
		if token == '{' {
			return dictOf(values...)
		}
		return values
	}
	return token
}

// decodeYAML converts a node without rendering the templates in it.
func (c *call) decodeYAML(node *source.Node, depth int) Value {
	if c.steps++; depth > maxDepth || c.exhausted() || c.inexact {
		return c.giveUp()
	}
	switch {
	case node == nil:
		return nil
	case node.Kind == source.List:
		return mapped(node.Items, func(item *source.Node) Value { return c.decodeYAML(item, depth+1) })
	case node.Kind == source.Map:
		d := NewDict()
		for _, field := range node.Fields {
			d.Set(fieldKey(field), c.decodeYAML(field.Value, depth+1))
		}
		return d
	}
	text, _ := node.Value.(string)
	c.require(node.Kind == source.Scalar && !startsLikeDate(text))
	return node.Value
}

func startsLikeDate(text string) bool {
	return len(text) >= len("2000-1-1") && text[4] == '-' && !slices.ContainsFunc([]byte(text[:4]), func(c byte) bool { return !isDigit(c) })
}
