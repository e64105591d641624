package jinja

import (
	"slices"
	"strings"
)

// output joins what a template writes. As in Ansible, None writes nothing, and
// a single value keeps its type.
func (m *machine) output(args []Value) Value {
	written := args
	if slices.Contains(args, nil) {
		written = slices.DeleteFunc(slices.Clone(args), func(v Value) bool { return v == nil })
	}
	switch len(written) {
	case 0:
		return nil
	case 1:
		if tuple, ok := written[0].(Tuple); ok {
			return List(tuple)
		}
		return written[0]
	}
	return m.text(operation{kind: opOutput}, args, written)
}

// text joins parts, which are what op makes of operands. If any is unknown, the
// result is a "~" symbol, flattened so that equal texts have equal keys.
func (m *machine) text(op operation, operands, parts []Value) Value {
	var t textBuilder
	if slices.ContainsFunc(parts, isSymbol) {
		t.parts = make([]Value, 0, len(parts))
	}
	for _, part := range parts {
		t.add(part, op.kind == opOutput)
	}
	switch {
	case t.length > maxText:
		return opaque("text", operands...)
	case len(t.parts) == 0:
		return t.literal.String()
	}
	t.flush()
	return &Symbol{Op: "~", Args: t.parts, kind: op.kind, written: &written{op, operands}, env: m.env}
}

type textBuilder struct {
	parts   []Value
	literal strings.Builder
	length  int
}

func (t *textBuilder) add(part Value, tuplesAsLists bool) {
	if t.length > maxText {
		return
	}
	if isConcrete(part) {
		if text, ok := textOf(part, tuplesAsLists); ok {
			t.length += len(text)
			t.literal.WriteString(text)
			return
		}
	}
	if s, ok := part.(*Symbol); ok && s.Op == "~" && len(t.parts)+len(s.Args) <= maxParts {
		for _, inner := range s.Args {
			if text, ok := inner.(string); ok {
				t.add(text, false)
			} else {
				t.addUnknown(inner)
			}
		}
		return
	}
	t.addUnknown(part)
}

func (t *textBuilder) addUnknown(part Value) {
	t.flush()
	t.length += bytesPerStep
	t.parts = append(t.parts, part)
}

func (t *textBuilder) flush() {
	if t.literal.Len() > 0 {
		t.parts = append(t.parts, t.literal.String())
		t.literal.Reset()
	}
}

// isText reports whether v is certain to be a string.
func isText(v Value) bool {
	if s, ok := v.(*Symbol); ok {
		return s.Op == "~"
	}
	_, ok := v.(string)
	return ok
}

// addends lists the operands of a symbolic sum that turns out to be text.
func addends(parts []Value, v Value) []Value {
	if s, ok := v.(*Symbol); ok && s.Op == "+" && len(s.Args) == 2 && len(parts) < maxParts {
		return addends(addends(parts, s.Args[0]), s.Args[1])
	}
	return append(parts, v)
}

// literalEnds returns the known start and end of symbolic text.
func literalEnds(s *Symbol) (prefix, suffix string) {
	if s.Op == "~" {
		prefix, _ = s.Args[0].(string)
		suffix, _ = s.Args[len(s.Args)-1].(string)
	}
	return prefix, suffix
}

// hasLiteral reports whether a known part of symbolic text contains wanted.
func hasLiteral(s *Symbol, wanted string) bool {
	return s.Op == "~" && slices.ContainsFunc(s.Args, func(part Value) bool {
		text, ok := part.(string)
		return ok && strings.Contains(text, wanted)
	})
}

// keepNewlines ends a string in as many newlines as its template had.
func (m *machine) keepNewlines(op operation, args []Value) Value {
	wanted, _ := args[1].(int)
	missing := func(text string) string {
		return strings.Repeat("\n", max(0, wanted-len(text)+len(strings.TrimRight(text, "\n"))))
	}
	switch v := args[0].(type) {
	case string:
		return v + missing(v)
	case *Symbol:
		if v.Op == "~" {
			_, suffix := literalEnds(v)
			return m.text(op, args, []Value{v, missing(suffix)})
		}
		return m.symbol(op, args...)
	}
	return args[0]
}
