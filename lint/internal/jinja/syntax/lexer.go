package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEOF tokenKind = iota
	tokenText
	tokenVariableStart
	tokenBlockStart
	tokenTagEnd
	tokenName
	tokenString
	tokenInteger
	tokenFloat
	tokenSign
)

type token struct {
	kind   tokenKind
	offset int32
	text   string
}

type lexer struct {
	settings
	// rawStrings keeps the backslashes of strings inside {{ }}.
	rawStrings bool
	source     string
	at         int
	tokens     []token
}

// bailout carries an error up to the parser's entry point.
type bailout struct{ err error }

func failAt(source string, offset int, format string, args ...any) {
	panic(bailout{&Error{1 + strings.Count(source[:offset], "\n"), fmt.Sprintf(format, args...)}})
}

func unsupported(format string, args ...any) {
	panic(bailout{fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))})
}

func (l *lexer) fail(format string, args ...any) { failAt(l.source, l.at, format, args...) }

func (l *lexer) emit(kind tokenKind, text string) {
	if kind != tokenText || text != "" {
		l.tokens = append(l.tokens, token{kind, int32(l.at), text})
	}
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) accept(prefix string) bool {
	found := strings.HasPrefix(l.rest(), prefix)
	if found {
		l.at += len(prefix)
	}
	return found
}

// IsSpace reports whether Python counts r as white space.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

func (l *lexer) skipSpace() { l.at = len(l.source) - len(strings.TrimLeftFunc(l.rest(), IsSpace)) }

func (l *lexer) template() {
	for {
		from := l.at
		opener := l.findTag()
		if opener == "" {
			l.emit(tokenText, l.source[from:])
			return
		}
		l.openTag(from, opener)
		switch {
		case opener == l.commentStart:
			l.comment()
		case opener == l.variableStart:
			l.emit(tokenVariableStart, opener)
			l.code(l.variableEnd, false)
		case l.rawStart():
			l.raw()
		default:
			l.emit(tokenBlockStart, opener)
			l.code(l.blockEnd, true)
		}
	}
}

// findTag moves to the next opening delimiter and returns it.
func (l *lexer) findTag() (opener string) {
	for ; l.at < len(l.source); l.at++ {
		if c := l.source[l.at]; c != l.variableStart[0] && c != l.blockStart[0] && c != l.commentStart[0] {
			continue
		}
		for _, candidate := range [...]string{l.variableStart, l.blockStart, l.commentStart} {
			if len(candidate) > len(opener) && strings.HasPrefix(l.rest(), candidate) {
				opener = candidate
			}
		}
		if opener != "" {
			break
		}
	}
	return opener
}

// openTag emits the text before a tag, less the white space that the tag takes.
func (l *lexer) openTag(from int, opener string) {
	text := l.source[from:l.at]
	l.at += len(opener)
	switch {
	case l.accept("-"):
		text = strings.TrimRightFunc(text, IsSpace)
	case l.accept("+"):
	case l.lstripBlocks && opener != l.variableStart:
		line := strings.LastIndexByte(text, '\n') + 1
		startsLine := line > 0 || from == 0 || l.source[from-1] == '\n'
		if startsLine && strings.TrimFunc(text[line:], IsSpace) == "" {
			text = text[:line]
		}
	}
	l.emit(tokenText, text)
}

// closeTag passes a closing delimiter, if one is next, and the white space it takes.
func (l *lexer) closeTag(closer string, block bool) bool {
	rest := l.rest()
	if rest != "" && (rest[0] == '-' || block && rest[0] == '+') && strings.HasPrefix(rest[1:], closer) {
		l.at += 1 + len(closer)
		if rest[0] == '-' {
			l.skipSpace()
		}
		return true
	}
	if !l.accept(closer) {
		return false
	}
	if block && l.trimBlocks {
		l.accept("\n")
	}
	return true
}

func (l *lexer) comment() {
	end := strings.Index(l.rest(), l.commentEnd)
	if end < 0 && l.rest() != "" {
		l.fail("the comment is not closed")
	}
	for l.at += max(end-1, 0); end >= 0 && !l.closeTag(l.commentEnd, true); {
		l.at++
	}
}

// wordTag passes the rest of a tag that holds only word, or does not move.
func (l *lexer) wordTag(word string, block bool) bool {
	from := l.at
	if l.skipSpace(); l.accept(word) {
		if l.skipSpace(); l.closeTag(l.blockEnd, block) {
			return true
		}
	}
	l.at = from
	return false
}

func (l *lexer) rawStart() bool { return l.wordTag("raw", false) }

func (l *lexer) raw() {
	for from := l.at; ; {
		next := strings.Index(l.rest(), l.blockStart)
		if next < 0 {
			failAt(l.source, from, "raw has no endraw")
		}
		tag := l.at + next
		l.at = tag + len(l.blockStart)
		_ = l.accept("-") || l.accept("+")
		if l.wordTag("endraw", true) {
			end := l.at
			l.at = tag
			l.openTag(from, l.blockStart)
			l.at = end
			return
		}
	}
}

// code reads the inside of a tag, or with no closer a bare expression.
func (l *lexer) code(closer string, block bool) {
	for depth := 0; ; {
		if l.skipSpace(); l.rest() == "" {
			return
		}
		if closer != "" && depth <= 0 && l.closeTag(closer, block) {
			l.emit(tokenTagEnd, closer)
			return
		}
		switch c, _ := utf8.DecodeRuneInString(l.rest()); {
		case c == '\'' || c == '"':
			l.string(l.rawStrings && !block)
		case c >= '0' && c <= '9':
			l.number()
		case c == '_' || unicode.IsLetter(c):
			l.take(tokenName, len(l.rest())-len(strings.TrimLeftFunc(l.rest(), isNamePart)))
		default:
			depth += l.sign()
		}
	}
}

func isNamePart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (l *lexer) take(kind tokenKind, length int) {
	l.emit(kind, l.rest()[:length])
	l.at += length
}

// sign reads an operator, and returns how it changes the depth of brackets.
func (l *lexer) sign() int {
	rest := l.rest()
	switch rest[:min(2, len(rest))] {
	case "//", "**", "==", "!=", ">=", "<=":
		l.take(tokenSign, 2)
		return 0
	}
	if strings.IndexByte("+-/*%~[](){}><=.:|,;", rest[0]) < 0 {
		c, _ := utf8.DecodeRuneInString(rest)
		l.fail("unexpected character %q", c)
	}
	l.take(tokenSign, 1)
	switch rest[0] {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

// digits returns the end of the digits at from, which single underscores may separate.
func digits(text string, from int, set string) int {
	end := from
	for i := from; i < len(text); i++ {
		if strings.IndexByte(set, text[i]) >= 0 {
			end = i + 1
		} else if text[i] != '_' || i != end || i == from {
			break
		}
	}
	return end
}

func (l *lexer) number() {
	const decimal = "0123456789"
	rest := l.rest()
	whole := digits(rest, 0, decimal)
	end := whole
	// After a dot, as in x.0.1, a number is an index.
	if l.at == 0 || l.source[l.at-1] != '.' {
		if strings.HasPrefix(rest[end:], ".") && digits(rest, end+1, decimal) > end+1 {
			end = digits(rest, end+1, decimal)
		}
		if end+1 < len(rest) && rest[end]|0x20 == 'e' {
			exponent := end + 1
			if rest[exponent] == '+' || rest[exponent] == '-' {
				exponent++
			}
			if after := digits(rest, exponent, decimal); after > exponent {
				end = after
			}
		}
	}
	if end > whole {
		l.take(tokenFloat, end)
		return
	}
	if rest[0] == '0' {
		end = digits(rest, 0, "0")
		if base := strings.IndexByte("box", rest[min(1, len(rest)-1)]|0x20); base >= 0 {
			from := len(rest) - len(strings.TrimPrefix(rest[2:], "_"))
			if after := digits(rest, from, [...]string{"01", "01234567", decimal + "abcdefABCDEF"}[base]); after > from {
				end = after
			}
		}
	}
	l.take(tokenInteger, end)
}

func (l *lexer) string(raw bool) {
	rest := l.rest()
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[0]:
			text := rest[1:i]
			if !raw && strings.Contains(text, `\`) {
				text = l.unescape(text)
			}
			l.emit(tokenString, text)
			l.at += i + 1
			return
		}
	}
	l.fail("the string is not closed")
}

// unescape reads Python's escapes. A backslash never ends text.
func (l *lexer) unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if out.WriteString(before); !found {
			return out.String()
		}
		text = after[1:]
		switch c := after[0]; c {
		case '\n':
		case '\\', '\'', '"', 'a', 'b', 'f', 'n', 'r', 't', 'v':
			out.WriteByte("\\'\"\a\b\f\n\r\t\v"[strings.IndexByte(`\'"abfnrtv`, c)])
		case '0', '1', '2', '3', '4', '5', '6', '7':
			width := min(3, len(after)-len(strings.TrimLeft(after, "01234567")))
			code, _ := strconv.ParseInt(after[:width], 8, 32)
			out.WriteRune(rune(code))
			text = after[width:]
		case 'x', 'u', 'U':
			width := 2 << strings.IndexByte("xuU", c)
			code, err := strconv.ParseUint(text[:min(width, len(text))], 16, 32)
			if err != nil || len(text) < width || code > unicode.MaxRune {
				l.fail(`the \%c escape is incomplete`, c)
			}
			if !utf8.ValidRune(rune(code)) {
				unsupported("a surrogate in a string")
			}
			out.WriteRune(rune(code))
			text = text[width:]
		default:
			if c == 'N' || c >= utf8.RuneSelf {
				unsupported("a named or non-ASCII escape in a string")
			}
			out.WriteByte('\\')
			text = after
		}
	}
}
