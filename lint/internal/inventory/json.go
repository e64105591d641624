package inventory

import (
	"bufio"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// jsonWriter streams indented JSON, so that a large inventory is never held
// whole. Flush reports the first error.
type jsonWriter struct {
	*bufio.Writer
	depth int
	// empty says that the innermost list or object has no entry yet.
	empty bool
}

func (w *jsonWriter) raw(text string) { _, _ = w.WriteString(text) }

func (w *jsonWriter) newline() {
	w.raw("\n")
	for range w.depth {
		w.raw("    ")
	}
}

func (w *jsonWriter) open(bracket byte) {
	_ = w.WriteByte(bracket)
	w.depth, w.empty = w.depth+1, true
}

func (w *jsonWriter) next() {
	if !w.empty {
		w.raw(",")
	}
	w.empty = false
	w.newline()
}

func (w *jsonWriter) key(name string) {
	w.next()
	w.text(name)
	w.raw(": ")
}

func (w *jsonWriter) close(bracket byte) {
	if w.depth--; !w.empty {
		w.newline()
	}
	w.empty = false
	_ = w.WriteByte(bracket)
}

func writeList[T any](w *jsonWriter, items []T, write func(T)) {
	w.open('[')
	for _, item := range items {
		w.next()
		write(item)
	}
	w.close(']')
}

func writeObject[T any](w *jsonWriter, entries map[string]T, write func(T)) {
	w.open('{')
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		w.key(name)
		write(entries[name])
	}
	w.close('}')
}

func (w *jsonWriter) text(text string) {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		quoted, _ := json.Marshal(text) // A string always has a JSON form.
		_, _ = w.Write(quoted)
		return
	}
	w.raw(`"`)
	w.raw(text)
	w.raw(`"`)
}

func (w *jsonWriter) node(n *source.Node) {
	text, isText := n.Value.(string)
	number, isFloat := n.Value.(float64)
	switch {
	case n.Kind == source.List:
		writeList(w, n.Items, w.node)
	case n.Kind == source.Map:
		writeObject(w, n.AsVars(), w.node)
	case n.Kind == source.Vault:
		writeObject(w, map[string]string{"__ansible_vault": text}, w.text)
	case isText && n.Unsafe:
		writeObject(w, map[string]string{"__ansible_unsafe": text}, w.text)
	case isText:
		w.text(text)
	case isFloat:
		w.raw(formatFloat(number))
	case n.Value == nil:
		w.raw("null")
	default:
		w.raw(n.Text())
	}
}

// formatFloat writes a number as Python does, so that it reads back as a float.
func formatFloat(number float64) string {
	switch {
	case math.IsNaN(number):
		return "NaN"
	case math.IsInf(number, 1):
		return "Infinity"
	case math.IsInf(number, -1):
		return "-Infinity"
	case number == math.Trunc(number) && math.Abs(number) < 1e16:
		return strconv.FormatFloat(number, 'f', 1, 64)
	}
	return strconv.FormatFloat(number, 'g', -1, 64)
}
