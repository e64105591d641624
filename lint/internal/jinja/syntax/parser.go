package syntax

import (
	"slices"
	"strings"
)

// ParseFile parses a template as the template module does.
func ParseFile(text string) (*Template, error) { return parseTemplate(text, false) }

// ParseString parses a template written in a YAML value, where Ansible keeps
// the backslashes of the strings inside {{ }}.
func ParseString(text string) (*Template, error) { return parseTemplate(text, true) }

// ParseExpression parses a bare expression, such as a condition.
func ParseExpression(text string) (e *Expr, err error) {
	defer catch(&err)
	l := newLexer(text)
	l.code("", true)
	p := newParser(l)
	e = p.expression()
	p.expectKind(tokenEOF, "the end of the expression")
	return e, nil
}

func parseTemplate(text string, rawStrings bool) (t *Template, err error) {
	defer catch(&err)
	l := newLexer(text)
	l.rawStrings = rawStrings
	if l.source, err = l.readHeader(l.source); err != nil {
		return nil, err
	}
	if !l.keepTrailingNewline {
		l.source = strings.TrimSuffix(l.source, "\n")
	}
	l.template()
	body, _ := newParser(l).body()
	return &Template{Body: body, Newlines: len(text) - len(strings.TrimRight(text, "\n"))}, nil
}

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case bailout:
		*err = caught.err
	default:
		panic(caught)
	}
}

func newLexer(text string) *lexer {
	if len(text) > MaxSource {
		unsupported("longer than %d bytes", MaxSource)
	}
	if strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	return &lexer{settings: ansibleSettings, source: text, tokens: make([]token, 0, min(4+len(text)/5, 256))}
}

type parser struct {
	source string
	// tokens are those not yet read. The last is tokenEOF, and stays.
	tokens  []token
	nesting int
}

func newParser(l *lexer) *parser {
	l.emit(tokenEOF, "")
	return &parser{source: l.source, tokens: l.tokens}
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (t token) is(text string) bool {
	return (t.kind == tokenSign || t.kind == tokenName) && t.text == text
}

func (p *parser) at(texts ...string) bool { return slices.ContainsFunc(texts, p.peek().is) }

// atPair reports whether a name is next, followed by second.
func (p *parser) atPair(second string) bool {
	return p.peek().kind == tokenName && p.tokens[1].is(second)
}

func (p *parser) accept(text string) bool {
	found := p.peek().is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) expectKind(kind tokenKind, what string) string {
	if p.peek().kind != kind {
		p.unexpected(what)
	}
	return p.next().text
}

func (p *parser) name() string { return p.expectKind(tokenName, "a name") }

func (p *parser) fail(format string, args ...any) {
	failAt(p.source, int(p.peek().offset), format, args...)
}

func (p *parser) unexpected(wanted string) {
	if p.peek().kind == tokenEOF {
		p.fail("expected %s, but the text ends", wanted)
	}
	if p.peek().kind == tokenString {
		// The string is not quoted, as it may be a secret.
		p.fail("expected %s, but found a string", wanted)
	}
	p.fail("expected %s, but found '%s'", wanted, p.peek().text)
}

func (p *parser) enter() {
	if p.nesting++; p.nesting > MaxNesting {
		unsupported("nested deeper than %d", MaxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }

// separated reads items with commas between them, up to and including closer.
func (p *parser) separated(closer string, item func()) {
	for !p.accept(closer) {
		if item(); !p.at(closer) {
			p.expect(",")
		}
	}
}
