package syntax

import "strings"

// body reads statements up to a tag that starts with one of enders, and passes
// that word. With no enders it reads to the end of the template.
func (p *parser) body(enders ...string) (body []*Stmt, ender string) {
	p.enter()
	defer p.leave()
	for {
		switch t := p.next(); t.kind {
		case tokenText:
			body = append(body, &Stmt{Kind: Text, Expr: constant(t.text)})
		case tokenVariableStart:
			body = append(body, &Stmt{Kind: Output, Expr: p.tuple((*parser).expression)})
			p.endTag()
		case tokenBlockStart:
			if p.at(enders...) {
				return body, p.next().text
			}
			body = append(body, p.statement())
			p.endTag()
		default:
			if enders != nil {
				p.unexpected("'" + strings.Join(enders, "' or '") + "'")
			}
			return body, ""
		}
	}
}

func (p *parser) endTag() { p.expectKind(tokenTagEnd, "the end of the tag") }

// inner ends the current tag and reads the statements that it governs.
func (p *parser) inner(enders ...string) ([]*Stmt, string) {
	p.accept(":")
	p.endTag()
	return p.body(enders...)
}

func (p *parser) statement() *Stmt {
	start := p.peek()
	s := &Stmt{}
	switch word := p.expectKind(tokenName, "a statement"); word {
	case "if":
		return p.branch()
	case "for":
		s = p.loop()
		s.Source = p.source[start.offset:p.peek().offset]
	case "set":
		return p.assignment()
	case "filter":
		s.Kind, s.Expr = FilterBlock, p.filters(p.filter(node(Body, "")))
		s.Body, _ = p.inner("endfilter")
	case "macro":
		s.Kind, s.Name = Macro, p.name()
		s.Params = p.signature()
		s.Body, _ = p.inner("endmacro")
	case "call":
		if p.at("(") {
			s.Params = p.signature()
		}
		if s.Kind, s.Expr = CallBlock, p.expression(); s.Expr.Kind != Call {
			p.fail("the call statement needs a call")
		}
		s.Body, _ = p.inner("endcall")
	case "with":
		return p.with()
	case "block":
		s.Kind, s.Name = Block, p.name()
		p.accept("scoped")
		p.accept("required")
		s.Body, _ = p.inner("endblock")
		p.accept(s.Name)
	case "print":
		s.Kind = Block
		for p.peek().kind != tokenTagEnd {
			if s.Body != nil {
				p.expect(",")
			}
			s.Body = append(s.Body, &Stmt{Kind: Output, Expr: p.expression()})
		}
	case "do":
		s.Kind, s.Expr = Do, p.tuple((*parser).expression)
	case "include":
		s.Kind, s.Expr = Include, p.expression()
		if p.accept("ignore") {
			p.expect("missing")
		}
		p.context()
	case "import":
		s.Kind, s.Expr = Import, p.expression()
		p.expect("as")
		s.Params = []Param{{Target: named(p.name())}}
		p.context()
	case "from":
		return p.importNames()
	case "extends", "autoescape":
		s.Kind, s.Name, s.Expr = Control, word, p.expression()
		if word == "autoescape" {
			s.Body, _ = p.inner("endautoescape")
		}
	case "break", "continue":
		s.Kind, s.Name = Control, word
	default:
		failAt(p.source, int(start.offset), "unexpected statement '%s'", word)
	}
	return s
}

func (p *parser) branch() *Stmt {
	first := &Stmt{Kind: Branch}
	for s, count := first, 0; ; s, count = s.Else[0], count+1 {
		if count > MaxHeight {
			unsupported("more than %d elif branches", MaxHeight)
		}
		var ender string
		s.Expr = p.tuple((*parser).or)
		switch s.Body, ender = p.inner("elif", "else", "endif"); ender {
		case "elif":
			s.Else = []*Stmt{{Kind: Branch}}
			continue
		case "else":
			s.Else, _ = p.inner("endif")
		}
		return first
	}
}

func (p *parser) loop() *Stmt {
	s := &Stmt{Kind: For, Target: p.target()}
	p.expect("in")
	s.Expr = p.tuple((*parser).or)
	if p.accept("if") {
		s.Where = p.expression()
	}
	s.Recursive = p.accept("recursive")
	var ender string
	if s.Body, ender = p.inner("else", "endfor"); ender == "else" {
		s.Else, _ = p.inner("endfor")
	}
	return s
}

func (p *parser) assignment() *Stmt {
	s := &Stmt{Kind: Set, Target: p.target()}
	if p.accept("=") {
		s.Expr = p.tuple((*parser).expression)
		return s
	}
	s.Kind, s.Expr = SetBlock, p.filters(node(Body, ""))
	s.Body, _ = p.inner("endset")
	return s
}

func (p *parser) filters(e *Expr) *Expr {
	for p.accept("|") {
		e = p.filter(e)
	}
	return e
}

// target reads what a statement assigns to: a name, a namespace's attribute,
// or a tuple of them.
func (p *parser) target() *Expr {
	return p.tuple(func(p *parser) *Expr {
		if p.atPair(".") {
			owner := named(p.name())
			p.next()
			return node(Attr, p.name(), owner)
		}
		e := p.primary()
		e.Walk(func(part *Expr) {
			if part.Kind != Name && part.Kind != Tuple {
				p.fail("only names can be assigned to")
			}
		})
		return e
	})
}

func (p *parser) signature() (params []Param) {
	p.expect("(")
	p.separated(")", func() {
		param := Param{Target: named(p.name())}
		if p.accept("=") {
			param.Value = p.expression()
		}
		params = append(params, param)
	})
	return params
}

func (p *parser) with() *Stmt {
	s := &Stmt{Kind: With}
	for p.peek().kind != tokenTagEnd {
		if s.Params != nil {
			p.expect(",")
		}
		target := p.target()
		p.expect("=")
		s.Params = append(s.Params, Param{target, p.expression()})
	}
	s.Body, _ = p.inner("endwith")
	return s
}

// context passes "with context" or "without context".
func (p *parser) context() bool {
	found := p.at("with", "without") && p.atPair("context")
	if found {
		p.tokens = p.tokens[2:]
	}
	return found
}

func (p *parser) importNames() *Stmt {
	s := &Stmt{Kind: Import, Expr: p.expression()}
	p.expect("import")
	for !p.context() {
		name := p.name()
		if p.accept("as") {
			name = p.name()
		}
		s.Params = append(s.Params, Param{Target: named(name)})
		if p.context() || !p.accept(",") {
			break
		}
	}
	return s
}
