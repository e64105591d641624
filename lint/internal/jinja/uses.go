package jinja

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja/syntax"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// Use is one place where a template names a variable, and what it does with it.
type Use struct {
	Name string
	// Fields are the keys that follow the name; "" stands for one that is worked out.
	Fields []string
	Manner Manner
	// Operand is the constant of Compared and Searched, or the test's name for Tested.
	Operand Value
	// Optional says that a default or a test answers where the value is undefined.
	Optional bool

	keys   []*syntax.Expr
	inside *branch
}

// Manner is what a template does with a value.
type Manner uint8

// The manners.
const (
	AsValue  Manner = iota
	AsTruth         // if x
	AsBool          // x | bool
	Compared        // x == 0, x != "a"
	Searched        // "a" in x
	Tested          // x is defined, x is changed
)

// branch is a condition or a loop around a use.
type branch struct {
	outer *branch
	expr  *syntax.Expr
	// holds is the answer that a condition needs. A loop has an item instead.
	holds bool
	item  string
}

// Guard is the condition under which the template gets as far as the use.
func (u *Use) Guard(env Env) *logic.Cond {
	guard := logic.True
	for b := u.inside; b != nil; b = b.outer {
		if b.item == "" {
			if truth := Truth(evalExpr(b.expr, env), env); b.holds {
				guard = logic.And(guard, truth)
			} else {
				guard = logic.And(guard, logic.Not(truth))
			}
		}
	}
	return guard
}

// Key works out one of the fields. For the item of a loop it gives the loop's list.
func (u *Use) Key(i int, env Env) Value {
	key := u.keys[i]
	if key == nil {
		return u.Fields[i]
	}
	for b := u.inside; b != nil; b = b.outer {
		if key.Kind == syntax.Name && b.item == key.Name {
			return evalExpr(b.expr, env)
		}
	}
	return evalExpr(key, env)
}

// SiftsBy reports whether a condition around the use, or one of some others, may pick among the values of
// the variable that is one of its keys: it asks whether something about that is in a list, or defined.
func (u *Use) SiftsBy(i int, others []*source.Node) bool {
	key := u.keys[i]
	if key == nil || key.Kind != syntax.Name {
		return false
	}
	for b := u.inside; b != nil; b = b.outer {
		if b.item == "" && sifts(b.expr, key.Name) {
			return true
		}
	}
	return slices.ContainsFunc(others, func(node *source.Node) bool {
		p := conditionOf(node)
		return p != nil && len(p.body) == 1 && sifts(p.body[0].Expr, key.Name)
	})
}

func sifts(e *syntax.Expr, name string) bool {
	if e == nil {
		return false
	}
	isMembership := e.Kind == syntax.Compare && strings.HasSuffix(e.Keywords[0], "in")
	if isMembership || e.Kind == syntax.Test && e.Name == "defined" || e.Kind == syntax.Filter && isDefault(e) {
		return hasName(e, name)
	}
	return slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return sifts(arg, name) })
}

func hasName(e *syntax.Expr, name string) (found bool) {
	e.Walk(func(part *syntax.Expr) { found = found || part.Kind == syntax.Name && part.Name == name })
	return found
}

func evalExpr(e *syntax.Expr, env Env) Value {
	return (&program{body: []*syntax.Stmt{{Kind: syntax.Output, Expr: e}}, bare: true}).run(env)
}

// Uses lists the uses of variables in a node. With bare set, its strings are
// conditions. The caller must not change the result.
func Uses(node *source.Node, bare bool) []Use {
	if node == nil || !bare && !varies(node) {
		return nil
	}
	c := compile(node)
	slot, _ := asInt(bare)
	c.usesOnce[slot].Do(func() {
		p := c.template
		if bare {
			p = conditionOf(node)
		}
		var uses []Use
		if p != nil {
			uses = p.uses()
		}
		for _, child := range node.Items {
			uses = append(uses, Uses(child, bare)...)
		}
		for _, field := range node.Fields {
			uses = append(uses, Uses(field.Value, bare)...)
		}
		c.uses[slot] = slices.Clip(uses)
	})
	return c.uses[slot]
}

var fileUses cache[[]Use]

// UsesInFile is [Uses] for the text of a template file.
func UsesInFile(text string) []Use {
	const kept = 5000
	return fileUses.get(text, kept, func() []Use { return parsedFile(text).uses() })
}

func (p *program) uses() []Use {
	f := useFinder{free: p.variables()}
	if p.bare && len(p.body) == 1 {
		f.expr(p.body[0].Expr, Use{Manner: AsTruth})
	} else {
		f.block(p.body, nil)
	}
	return f.found
}

type useFinder struct {
	free  []string
	found []Use
}

func (f *useFinder) block(body []*syntax.Stmt, inside *branch) {
	for _, s := range body {
		// What is only named or defined here may never be used.
		deferred := s.Kind == syntax.Set || s.Kind == syntax.With || s.Kind == syntax.Macro
		for _, param := range s.Params {
			f.expr(param.Value, Use{inside: inside, Optional: true})
		}
		switch s.Kind {
		case syntax.Branch:
			f.expr(s.Expr, Use{inside: inside, Manner: AsTruth})
			f.block(s.Body, &branch{outer: inside, expr: s.Expr, holds: true})
			f.block(s.Else, &branch{outer: inside, expr: s.Expr})
		case syntax.For:
			f.expr(s.Expr, Use{inside: inside})
			loop := &branch{outer: &branch{outer: inside, expr: s.Expr, holds: true}, expr: s.Expr, item: s.Target.Name}
			if loop.item == "" {
				loop = loop.outer
			}
			if f.expr(s.Where, Use{inside: loop, Manner: AsTruth}); s.Where != nil {
				loop = &branch{outer: loop, expr: s.Where, holds: true}
			}
			f.block(s.Body, loop)
			f.block(s.Else, inside)
		default:
			first := len(f.found)
			f.expr(s.Expr, Use{inside: inside})
			f.block(s.Body, inside)
			for i := first; i < len(f.found) && deferred; i++ {
				f.found[i].Optional = true
			}
		}
	}
}

// expr finds the uses in an expression; as says how its own value is used.
func (f *useFinder) expr(e *syntax.Expr, as Use) {
	if e == nil {
		return
	}
	plain := Use{inside: as.inside, Optional: as.Optional}
	truth := Use{inside: as.inside, Manner: AsTruth}
	under := func(use Use, holds bool) Use {
		use.inside = &branch{outer: use.inside, expr: e.Args[0], holds: holds}
		return use
	}
	rest := e.Args
	switch e.Kind {
	case syntax.Name, syntax.Attr, syntax.Item:
		f.variable(e, as)
		return
	case syntax.Not:
		f.expr(e.Args[0], truth)
		return
	case syntax.And, syntax.Or:
		if as.Manner != AsTruth {
			as = plain
		}
		f.expr(e.Args[0], as)
		f.expr(e.Args[1], under(as, e.Kind == syntax.And))
		return
	case syntax.If:
		f.expr(e.Args[0], truth)
		for i, value := range e.Args[1:] {
			f.expr(value, under(plain, i == 0))
		}
		return
	case syntax.Compare:
		rest = f.comparison(e, plain)
	case syntax.Filter, syntax.Test:
		f.applied(e, as)
		rest = e.Args[1:]
		plain.Optional = plain.Optional || isDefault(e)
	case syntax.Call:
		if callee := e.Args[0]; callee.Kind == syntax.Attr {
			f.expr(callee.Args[0], plain)
			rest = e.Args[1:]
		}
	}
	for _, arg := range rest {
		f.expr(arg, plain)
	}
}

func isDefault(e *syntax.Expr) bool { return shortName(e.Name) == "default" || e.Name == "d" }

// applied finds the uses in the input of a filter or a test.
func (f *useFinder) applied(e *syntax.Expr, as Use) {
	input := Use{inside: as.inside, Optional: as.Optional}
	switch name := shortName(e.Name); {
	case isDefault(e):
		input = as
		input.Optional = true
	case e.Kind == syntax.Test || slices.Contains([]string{"changed", "failed", "success", "succeeded", "skipped"}, name):
		input.Manner, input.Operand = Tested, name
		input.Optional = input.Optional || name == "defined" || name == "undefined"
	case name == "bool":
		input.Manner = AsBool
	case name == "ternary":
		input.Manner = AsTruth
	case name == "map" && len(e.Args) == 4 && e.Args[1].Value == "extract":
		// hosts | map('extract', hostvars, key) is hostvars[host][key] for each of them.
		item := &syntax.Expr{Kind: syntax.Item, Args: []*syntax.Expr{e.Args[2], e.Args[0]}}
		key := e.Args[3]
		if key.Kind == syntax.List && len(key.Args) > 0 {
			key = key.Args[0]
		}
		f.variable(&syntax.Expr{Kind: syntax.Item, Args: []*syntax.Expr{item, key}}, input)
		return
	}
	f.expr(e.Args[0], input)
}

// comparison finds the uses in a comparison with a constant, and returns the operands of any other.
func (f *useFinder) comparison(e *syntax.Expr, as Use) []*syntax.Expr {
	if len(e.Args) != 2 {
		return e.Args
	}
	switch left, right, sign := e.Args[0], e.Args[1], e.Keywords[0]; {
	case (sign == "==" || sign == "!=") && right.Kind == syntax.Const:
		as.Manner, as.Operand = Compared, right.Value
		f.expr(left, as)
	case (sign == "in" || sign == "not in") && left.Kind == syntax.Const:
		as.Manner, as.Operand = Searched, left.Value
		f.expr(right, as)
	default:
		return e.Args
	}
	return nil
}

func (f *useFinder) variable(e *syntax.Expr, as Use) {
	for ; e.Kind == syntax.Attr || e.Kind == syntax.Item; e = e.Args[0] {
		field, key := e.Name, (*syntax.Expr)(nil)
		if e.Kind == syntax.Item {
			if field, _ = e.Args[1].Value.(string); e.Args[1].Kind != syntax.Const {
				field, key = "", e.Args[1]
				f.expr(key, Use{inside: as.inside, Optional: as.Optional})
			}
		}
		as.Fields, as.keys = slices.Insert(as.Fields, 0, field), slices.Insert(as.keys, 0, key)
	}
	if e.Kind != syntax.Name {
		f.expr(e, Use{inside: as.inside, Optional: as.Optional})
	} else if as.Name = e.Name; slices.Contains(f.free, e.Name) {
		f.found = append(f.found, as)
	}
}
