// Package syntax parses Jinja templates and expressions, with the settings
// that Ansible gives Jinja. Trees are immutable once they are returned.
package syntax

import (
	"errors"
	"fmt"
	"slices"
)

// Limits of the parser. Python's own stack ends well before either depth.
const (
	// MaxSource is the length of a template, in bytes.
	MaxSource = 1 << 20
	// MaxNesting is the depth of brackets and statements.
	MaxNesting = 200
	// MaxHeight is the longest chain of operations in one expression.
	MaxHeight = 1000
)

// ErrUnsupported is wrapped by errors about input that may be valid Jinja.
var ErrUnsupported = errors.New("unsupported template")

// Error is a mistake in a template.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// ExprKind says which fields of an [Expr] are in use.
type ExprKind uint8

// The kinds of expression.
const (
	Const   ExprKind = iota // Value
	BigInt                  // Name is an integer that 64 bits do not hold
	Name                    // Name
	List                    // Args
	Tuple                   // Args
	Dict                    // Args: key, value, key, value...
	Attr                    // Args[0].Name; Value is Name too
	Item                    // Args[0][Args[1]]
	Slice                   // Args: container, start, stop, step
	Call                    // Args: callee, arguments
	Filter                  // Name; Args: input, arguments
	Test                    // Name; Args: input, arguments
	Not                     // Args[0]
	Unary                   // Name is the sign
	Binary                  // Name is the sign
	Concat                  // Args joined by ~
	Compare                 // Args, with the signs between them in Keywords
	And                     // Args[0], Args[1]
	Or                      // Args[0], Args[1]
	If                      // Args: condition, value, and perhaps the other value
	Spread                  // *Args[0], **Args[0], or a slice inside a tuple
	Body                    // the text that a filter block or a set block filters
)

// Expr is an expression.
type Expr struct {
	Kind   ExprKind
	height int16
	Name   string
	// Value is a constant's nil, bool, int, float64 or string.
	Value any
	Args  []*Expr
	// Keywords name the last of Args.
	Keywords []string
}

// StmtKind says which fields of a [Stmt] are in use.
type StmtKind uint8

// The kinds of statement.
const (
	Output      StmtKind = iota // Expr
	Text                        // Expr is a constant
	Branch                      // Expr, Body, Else
	For                         // Target, Expr, Where, Body, Else, Recursive
	Set                         // Target, Expr
	SetBlock                    // Target, Body, Expr over a Body expression
	FilterBlock                 // Body, Expr over a Body expression
	Macro                       // Name, Params, Body
	CallBlock                   // Params, Expr, Body
	With                        // Params, Body
	Block                       // Body
	Do                          // Expr
	Include                     // Expr
	Import                      // Expr; Params are the names bound
	Control                     // Name is extends, break, continue or autoescape; Expr, Body
)

// Stmt is a statement, or a piece of output.
type Stmt struct {
	Kind                StmtKind
	Recursive           bool
	Name                string
	Target, Expr, Where *Expr
	Params              []Param
	Body, Else          []*Stmt
	// Source is the text of a For statement.
	Source string
}

// Param is a name that a statement binds, with its value or default if any.
type Param struct{ Target, Value *Expr }

// Template is a parsed template.
type Template struct {
	Body []*Stmt
	// Newlines counts those that end the source, which Ansible keeps.
	Newlines int
}

// Walk visits e and every expression inside it.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Walk visits every statement of body, at any depth.
func Walk(body []*Stmt, visit func(*Stmt)) {
	for _, s := range body {
		visit(s)
		Walk(s.Body, visit)
		Walk(s.Else, visit)
	}
}

// WalkExprs visits every expression that body evaluates.
func WalkExprs(body []*Stmt, visit func(*Expr)) {
	Walk(body, func(s *Stmt) {
		s.Expr.Walk(visit)
		s.Where.Walk(visit)
		for _, param := range s.Params {
			param.Value.Walk(visit)
		}
	})
}

// FreeNames lists the names that body may read before it binds them, in order
// of first use.
func FreeNames(body []*Stmt) []string {
	finder := nameFinder{seen: map[string]bool{}, bound: map[string]int{}}
	finder.block(body)
	return finder.free
}

type nameFinder struct {
	free  []string
	seen  map[string]bool
	bound map[string]int
	stack []string
}

func (f *nameFinder) read(e *Expr) {
	e.Walk(func(e *Expr) {
		if e.Kind == Name && f.bound[e.Name] == 0 && !f.seen[e.Name] {
			f.seen[e.Name] = true
			f.free = append(f.free, e.Name)
		}
	})
}

func (f *nameFinder) bind(targets ...*Expr) {
	for _, target := range targets {
		switch {
		case target == nil:
		case target.Kind == Name:
			f.bound[target.Name]++
			f.stack = append(f.stack, target.Name)
		case target.Kind == Tuple:
			f.bind(target.Args...)
		default:
			f.read(target)
		}
	}
}

// block reads body with more names bound, and forgets what it binds.
func (f *nameFinder) block(body []*Stmt, targets ...*Expr) {
	outer := len(f.stack)
	f.bind(targets...)
	for _, s := range body {
		f.statement(s)
	}
	for _, name := range f.stack[outer:] {
		f.bound[name]--
	}
	f.stack = f.stack[:outer]
}

func (f *nameFinder) statement(s *Stmt) {
	f.read(s.Expr)
	var targets []*Expr
	for _, param := range s.Params {
		f.read(param.Value)
		targets = append(targets, param.Target)
	}
	switch s.Kind {
	case For:
		f.block([]*Stmt{{Expr: s.Where}}, s.Target)
		f.block(s.Body, s.Target, named("loop"))
	case Macro:
		f.bind(named(s.Name))
		f.block(s.Body, slices.Concat(targets, []*Expr{named("caller"), named("varargs"), named("kwargs")})...)
	case Import:
		f.bind(targets...)
	default:
		f.block(s.Body, targets...)
		f.bind(s.Target)
	}
	f.block(s.Else)
}

func named(name string) *Expr { return &Expr{Kind: Name, Name: name} }
