package jinja

import (
	"slices"
	"strings"
)

type opKind uint8

const (
	opOpaque opKind = iota
	opItem
	opSlice
	opUnary
	opBinary
	opConcat
	opOutput
	opNewlines
	opFilter
	opTest
	opMethod
	opFunction
	opLookup
)

var symbolOps = [...]string{
	opOpaque: "opaque", opItem: "item", opSlice: "slice", opConcat: "~", opOutput: "~", opNewlines: "opaque",
	opFilter: "filter", opTest: "test", opMethod: "method", opFunction: "call", opLookup: "call",
}

// operation is anything that computes a value from evaluated operands.
type operation struct {
	kind opKind
	name string
	// keywords name the last operands.
	keywords []string
	redo     func(operands []Value) Value
}

func binary(sign string) operation { return operation{kind: opBinary, name: sign} }

// unknown is the result of an operation that has no exact answer. It never
// leaves apply, which returns a Symbol for it.
var unknown Value = &struct{ name string }{"unknown"}

// machine applies operations, and counts their work.
type machine struct {
	env   Env
	steps int
}

func (m *machine) exhausted() bool { return m.steps > maxSteps }

func (m *machine) charge(v Value) {
	if text, ok := v.(string); ok {
		m.steps += len(text) / bytesPerStep
	} else {
		m.steps += len(children(v))
	}
}

// apply evaluates op on every combination of the cases of args, which it keeps.
func (m *machine) apply(op operation, args ...Value) Value {
	if m.steps++; op.kind == opOpaque {
		if op.redo != nil {
			return op.redo(args)
		}
		return m.symbol(op, args...)
	}
	fn := op.builtin()
	if fn != nil {
		op.name = fn.name
	}
	strict := args
	if fn != nil && fn.mode == lenient {
		strict = args[:1]
	}
	if !slices.ContainsFunc(strict, isChoice) {
		return m.applyOnce(op, fn, args)
	}
	result, ok := distribute(strict, func(picked []Value) Value {
		return m.applyOnce(op, fn, append(slices.Clip(picked), args[len(strict):]...))
	})
	switch {
	case ok:
		m.steps += len(Cases(result)) * len(args)
		return result
	case op.kind == opOutput || op.kind == opConcat:
		return m.applyOnce(op, fn, args)
	}
	m.steps += maxCases * len(args)
	return m.symbol(op, args...)
}

func (m *machine) applyOnce(op operation, fn *builtin, args []Value) Value {
	if raised := op.raised(fn, args); raised != nil {
		return raised
	}
	result := unknown
	if !m.exhausted() {
		result = m.compute(op, fn, args)
	}
	if result != unknown {
		if op.kind != opItem {
			m.charge(result)
		}
		return result
	}
	s := m.symbol(op, args...)
	if op.kind == opTest || fn != nil && fn.boolean {
		return fromCond(m.ask(s))
	}
	return s
}

// raised returns the result of op if an operand is a Failure or Undefined.
func (op operation) raised(fn *builtin, args []Value) Value {
	if fn != nil && fn.mode == lenient {
		if failure, ok := args[0].(*Failure); ok {
			return failure
		}
		return nil
	}
	for _, arg := range args {
		if failure, ok := arg.(*Failure); ok {
			return failure
		}
	}
	for i, arg := range args {
		undefined, ok := arg.(Undefined)
		switch {
		case !ok:
		case i == 0 && (op.name == "in" || op.name == "not in") && op.kind == opBinary && isEmpty(args[1]):
		case op.kind == opUnary || op.kind == opBinary || op.kind == opConcat || op.kind == opItem && i > 0:
			return undefined.used()
		default:
			return arg
		}
	}
	return nil
}

func isEmpty(v Value) bool {
	items, ok := elements(v)
	return ok && len(items) == 0
}

func (m *machine) compute(op operation, fn *builtin, args []Value) Value {
	switch op.kind {
	case opItem:
		return item(args[0], args[1])
	case opSlice:
		m.charge(args[0])
		return slice(args[0], args[1], args[2], args[3])
	case opUnary:
		return signed(op.name, args[0])
	case opBinary:
		m.charge(args[0])
		m.charge(args[1])
		return m.binary(op.name, args)
	case opConcat:
		return m.text(op, args, args)
	case opOutput:
		return m.output(args)
	case opNewlines:
		return m.keepNewlines(op, args)
	case opLookup:
		return m.lookup(op, args)
	}
	if fn == nil {
		return unknown
	}
	return m.invoke(op, fn, args)
}

func (m *machine) item(container, key Value) Value {
	if !isChoice(container) && asFailure(container) == nil && isScalar(key) {
		if result := item(container, key); result != unknown {
			m.steps++
			return result
		}
	}
	return m.apply(operation{kind: opItem}, container, key)
}

func (m *machine) filter(name string, args ...Value) Value {
	return m.apply(operation{kind: opFilter, name: shortName(name)}, args...)
}

// shortName drops the collection from the name of a plugin. A plugin of another
// collection keeps it if the name is a builtin's, as it may act otherwise.
func shortName(name string) string {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return name
	}
	short := name[dot+1:]
	switch name[:dot] {
	case "ansible.builtin", "ansible.legacy", "community.general":
		return short
	}
	if filters[short] != nil || tests[short] != nil || lookups[short] != nil {
		return name
	}
	return short
}
