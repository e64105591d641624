package syntax

import (
	"slices"
	"strconv"
	"strings"
)

func node(kind ExprKind, name string, args ...*Expr) *Expr {
	e := &Expr{Kind: kind, Name: name, Args: args}
	for _, arg := range args {
		e.height = max(e.height, arg.height+1)
	}
	if e.height > MaxHeight {
		unsupported("a chain of more than %d operations", MaxHeight)
	}
	return e
}

func constant(value any) *Expr { return &Expr{Kind: Const, Value: value} }

func (p *parser) expression() *Expr {
	p.enter()
	defer p.leave()
	e := p.or()
	for p.accept("if") {
		if condition := p.or(); p.accept("else") {
			e = node(If, "", condition, e, p.expression())
		} else {
			e = node(If, "", condition, e)
		}
	}
	return e
}

// chain reads operands joined, from the left, by any of signs.
func (p *parser) chain(kind ExprKind, operand func(*parser) *Expr, signs ...string) *Expr {
	e := operand(p)
	for p.at(signs...) {
		sign := p.next().text
		e = node(kind, sign, e, operand(p))
	}
	return e
}

func (p *parser) or() *Expr      { return p.chain(Or, (*parser).and, "or") }
func (p *parser) and() *Expr     { return p.chain(And, (*parser).not, "and") }
func (p *parser) sum() *Expr     { return p.chain(Binary, (*parser).concat, "+", "-") }
func (p *parser) product() *Expr { return p.chain(Binary, (*parser).power, "*", "/", "//", "%") }
func (p *parser) power() *Expr   { return p.chain(Binary, (*parser).filtered, "**") }

func (p *parser) not() *Expr {
	if !p.accept("not") {
		return p.compare()
	}
	p.enter()
	defer p.leave()
	return node(Not, "", p.not())
}

func (p *parser) compare() *Expr {
	first := p.sum()
	var operands []*Expr
	var signs []string
	for {
		switch {
		case p.at("==", "!=", "<", "<=", ">", ">=", "in"):
			signs = append(signs, p.next().text)
		case p.at("not") && p.atPair("in"):
			p.tokens = p.tokens[2:]
			signs = append(signs, "not in")
		case signs == nil:
			return first
		default:
			e := node(Compare, "", slices.Insert(operands, 0, first)...)
			e.Keywords = signs
			return e
		}
		operands = append(operands, p.sum())
	}
}

func (p *parser) concat() *Expr {
	first := p.product()
	if !p.at("~") {
		return first
	}
	parts := []*Expr{first}
	for p.accept("~") {
		parts = append(parts, p.product())
	}
	return node(Concat, "", parts...)
}

func (p *parser) filtered() *Expr {
	for e := p.unary(); ; {
		switch {
		case p.accept("|"):
			e = p.filter(e)
		case p.accept("is"):
			e = p.test(e)
		case p.at("("):
			e = p.arguments(Call, "", e)
		default:
			return e
		}
	}
}

func (p *parser) unary() *Expr {
	if !p.at("-", "+") {
		return p.postfix(p.primary())
	}
	p.enter()
	defer p.leave()
	sign := p.next().text
	return node(Unary, sign, p.unary())
}

func (p *parser) primary() *Expr {
	switch t := p.peek(); {
	case t.kind == tokenName:
		switch p.next(); t.text {
		case "true", "True":
			return constant(true)
		case "false", "False":
			return constant(false)
		case "none", "None":
			return constant(nil)
		}
		return named(t.text)
	case t.kind == tokenString:
		var parts []string
		for p.peek().kind == tokenString {
			parts = append(parts, p.next().text)
		}
		return constant(strings.Join(parts, ""))
	case t.kind == tokenInteger:
		if value, err := strconv.ParseInt(p.next().text, 0, 0); err == nil {
			return constant(int(value))
		}
		return node(BigInt, t.text)
	case t.kind == tokenFloat:
		// Out of range, the result is infinite, as in Python.
		value, _ := strconv.ParseFloat(strings.ReplaceAll(p.next().text, "_", ""), 64)
		return constant(value)
	case p.accept("("):
		if p.accept(")") {
			return node(Tuple, "")
		}
		e := p.tuple((*parser).expression)
		p.expect(")")
		return e
	case p.accept("["):
		var items []*Expr
		p.separated("]", func() { items = append(items, p.expression()) })
		return node(List, "", items...)
	case p.accept("{"):
		var pairs []*Expr
		p.separated("}", func() {
			key := p.expression()
			p.expect(":")
			pairs = append(pairs, key, p.expression())
		})
		return node(Dict, "", pairs...)
	}
	p.unexpected("an expression")
	return nil
}

// tuple reads one item, or a tuple of them if a comma follows.
func (p *parser) tuple(item func(*parser) *Expr) *Expr {
	first := item(p)
	if !p.at(",") {
		return first
	}
	items := []*Expr{first}
	for p.accept(",") && p.peek().kind != tokenTagEnd && !p.at(")") {
		items = append(items, item(p))
	}
	return node(Tuple, "", items...)
}

func (p *parser) postfix(e *Expr) *Expr {
	for {
		switch {
		case p.accept("."):
			if p.peek().kind == tokenInteger {
				e = node(Item, "", e, p.primary())
			} else {
				e = node(Attr, p.name(), e)
				e.Value = e.Name
			}
		case p.accept("["):
			e = p.subscript(e)
		case p.at("("):
			e = p.arguments(Call, "", e)
		default:
			return e
		}
	}
}

func (p *parser) subscript(container *Expr) *Expr {
	var keys []*Expr
	for !p.accept("]") {
		if keys != nil {
			p.expect(",")
		}
		keys = append(keys, p.key())
	}
	switch {
	case len(keys) != 1:
		return node(Item, "", container, node(Tuple, "", keys...))
	case keys[0].Kind == Spread:
		return node(Slice, "", slices.Insert(keys[0].Args, 0, container)...)
	}
	return node(Item, "", container, keys[0])
}

// key reads an index, or the three bounds of a slice as a Spread.
func (p *parser) key() *Expr {
	bounds := [...]*Expr{nil, nil, nil}
	if !p.at(":") {
		if bounds[0] = p.expression(); !p.at(":") {
			return bounds[0]
		}
	}
	for i := 1; i < len(bounds) && p.accept(":"); i++ {
		if !p.at(":", "]", ",") {
			bounds[i] = p.expression()
		}
	}
	for i, bound := range bounds {
		if bound == nil {
			bounds[i] = constant(nil)
		}
	}
	return node(Spread, ":", bounds[0], bounds[1], bounds[2])
}

// arguments reads the argument list, if one is next, of a call, filter or test.
func (p *parser) arguments(kind ExprKind, name string, first *Expr) *Expr {
	args := []*Expr{first}
	var keywords []string
	var values []*Expr
	if p.accept("(") {
		p.separated(")", func() {
			switch {
			case p.at("*", "**"):
				sign := p.next().text
				args = append(args, node(Spread, sign, p.expression()))
			case p.atPair("="):
				keywords = append(keywords, p.next().text)
				p.next()
				values = append(values, p.expression())
			case keywords != nil:
				p.fail("a positional argument follows a keyword argument")
			default:
				args = append(args, p.expression())
			}
		})
	}
	e := node(kind, name, append(args, values...)...)
	e.Keywords = keywords
	return e
}

func (p *parser) dottedName() string {
	name := p.name()
	for parts := 1; p.accept("."); parts++ {
		if parts > MaxNesting {
			unsupported("a name of more than %d parts", MaxNesting)
		}
		name += "." + p.name()
	}
	return name
}

func (p *parser) filter(input *Expr) *Expr { return p.arguments(Filter, p.dottedName(), input) }

func (p *parser) test(input *Expr) *Expr {
	negated := p.accept("not")
	name := p.dottedName()
	var e *Expr
	if t := p.peek(); p.at("[", "{") || t.kind >= tokenName && t.kind <= tokenFloat && !p.at("else", "or", "and") {
		if p.at("is") {
			p.fail("tests cannot be chained with 'is'")
		}
		e = node(Test, name, input, p.postfix(p.primary()))
	} else {
		e = p.arguments(Test, name, input)
	}
	if negated {
		return node(Not, "", e)
	}
	return e
}
