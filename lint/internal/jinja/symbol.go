package jinja

import "slices"

// Symbol is an operation that could not be evaluated. Op is one of:
//
//	"var"      the variable Name
//	"item"     Args[0][Args[1]], written with a dot or with brackets
//	"slice"    Args[0][Args[1]:Args[2]:Args[3]]
//	"~"        the text of Args, however it was joined
//	"filter", "test", "method"
//	           Name, without its collection, applied to Args[0] and the rest
//	"call"     the function or lookup plugin Name, of Args
//	"opaque"   something else that depends on Args
//
// or the sign of an operator. Args may hold choices and lazy containers.
type Symbol struct {
	Op   string
	Name string
	Args []Value
	// Origin is that of the Variable, for Op "var".
	Origin any

	// written is set where the fields above do not tell how to evaluate it again.
	written *written
	env     Env

	variable *variable
	// guard is set on a question that counts as false when guard is undefined.
	guard   *Symbol
	key     string
	assumed memo
	// absent is set by Assume, on a symbol that it takes to be undefined.
	absent bool
	// stored is set by [Stored].
	stored bool
	kind   opKind
}

// Stored returns a value as a task has kept it. That is defined whatever it was made from, or the task would have failed.
func Stored(v Value) Value {
	s, ok := v.(*Symbol)
	if !ok || s.Op != "~" {
		return v // a bare variable stays the same symbol, so that tests of either name agree
	}
	return &Symbol{Op: s.Op, Name: s.Name, Args: s.Args, written: s.written, env: s.env, key: s.key, kind: s.kind, stored: true}
}

// written is an operation as it was written. It is kept apart because few
// symbols need it, and symbols are much of what a walk allocates.
type written struct {
	operation operation
	operands  []Value
}

func (s *Symbol) operation() operation {
	switch {
	case s.written != nil:
		return s.written.operation
	case s.kind == opBinary || s.kind == opUnary:
		return operation{kind: s.kind, name: s.Op}
	}
	return operation{kind: s.kind, name: s.Name}
}

func (s *Symbol) operands() []Value {
	if s.written != nil {
		return s.written.operands
	}
	return s.Args
}

// Variable describes a variable whose value is not fixed.
type Variable struct {
	Name string
	// Defined says that it is certain to have a value.
	Defined bool
	// Unset says that nothing in the project sets it, so that Assume takes its
	// default, and takes "is defined" as false.
	Unset bool
	// Guess returns the assumed value. It may be nil, and is called at most once.
	Guess  func() Value
	Origin any
}

type variable struct {
	defined, unset bool
	// guess is a thunk, or nil.
	guess Value
}

// NewVariable returns the symbol for a variable.
func NewVariable(v Variable) *Symbol {
	state := &variable{defined: v.Defined, unset: v.Unset}
	if v.Guess != nil {
		state.guess = Lazy(v.Guess)
	}
	return &Symbol{Op: "var", Name: v.Name, Origin: v.Origin, variable: state}
}

// symbol returns op unevaluated.
func (m *machine) symbol(op operation, args ...Value) *Symbol {
	s := &Symbol{Op: op.name, Args: args, kind: op.kind, env: m.env}
	if op.keywords != nil || op.redo != nil {
		s.written = &written{op, args}
	}
	if op.kind != opBinary && op.kind != opUnary {
		s.Op, s.Name = symbolOps[op.kind], op.name
	}
	return s
}

// keywords name the last of Args.
func (s *Symbol) keywords() []string {
	if s.Op == "~" {
		return nil
	}
	return s.operation().keywords
}

// opaque returns a symbol that is never evaluated.
func opaque(name string, args ...Value) *Symbol { return deferred(name, args, nil) }

// deferred returns an opaque symbol that redo evaluates for other arguments.
func deferred(name string, args []Value, redo func(args []Value) Value) *Symbol {
	return new(machine).symbol(operation{kind: opOpaque, name: name, redo: redo}, args...)
}

// withOperand returns a copy of s in which one operand is another symbol.
func (s *Symbol) withOperand(i int, operand *Symbol) *Symbol {
	operands := slices.Clone(s.operands())
	operands[i] = operand
	return (&machine{env: s.env}).symbol(s.operation(), operands...)
}

// isFilter reports whether s applies one of the named filters, with no arguments.
func (s *Symbol) isFilter(names ...string) bool {
	return s.Op == "filter" && len(s.Args) == 1 && slices.Contains(names, s.Name)
}

func isSymbol(v Value) bool {
	_, ok := v.(*Symbol)
	return ok
}

// Mentions reports whether match accepts a symbol anywhere in v, the questions
// of its choices included. It does not look into guesses.
func Mentions(v Value, match func(*Symbol) bool) bool {
	return (&mentionSearch{match: match}).in(v, 0)
}

type mentionSearch struct {
	walk
	match func(*Symbol) bool
	seen  map[Value]bool
}

// repeats reports whether a symbol or choice was searched before. Small
// searches keep no record.
func (s *mentionSearch) repeats(v Value) bool {
	if s.visited++; s.visited < maxCases {
		return false
	}
	if s.seen == nil {
		s.seen = map[Value]bool{}
	}
	repeats := s.seen[v]
	s.seen[v] = true
	return repeats
}

func (s *mentionSearch) in(v Value, depth int) bool {
	switch v := force(v).(type) {
	case *Symbol:
		return !s.repeats(v) && (s.match(v) || s.among(v.Args, depth))
	case *Choice:
		return !s.repeats(v) && slices.ContainsFunc(v.Cases, func(c Case) bool {
			for atom := range c.When.Literals() {
				if question, ok := atom.Origin.(*Symbol); ok && s.in(question, depth) {
					return true
				}
			}
			return s.in(c.Value, depth)
		})
	case *Dict:
		return !v.constant && s.within(depth) && s.among(v.values, depth+1)
	case List, Tuple:
		return s.within(depth) && s.among(children(v), depth+1)
	}
	return false
}

func (s *mentionSearch) among(values []Value, depth int) bool {
	return slices.ContainsFunc(values, func(v Value) bool { return s.in(v, depth) })
}
