package inventory

import (
	"errors"
	"strings"
	"unicode"

	"github.com/interlock/interlock/lint/internal/source"
)

// iniReader reads one INI file. Its messages never quote a line, which may hold
// a password.
type iniReader struct {
	*builder
	current *Group
	kind    string
	// waiting are the groups that were used before a section declared them.
	waiting map[string]*forwardUse
	uses    []*forwardUse
}

// forwardUse is a group under [parent:children], or with no parents in [group:vars].
type forwardUse struct {
	name    string
	parents []*Group
	pos     source.Pos
}

func (b *builder) readINI(path, text string) {
	r := iniReader{builder: b, current: b.groups[Ungrouped], kind: "hosts", waiting: map[string]*forwardUse{}}
	if hasStatements(text) {
		b.Template, b.opaque = true, true
	}
	for l := range templateLines(text) {
		if b.refusal != nil {
			return
		}
		text := strings.TrimSpace(l.text)
		if text == "" || isComment(text) {
			continue
		}
		b.Template = b.Template || strings.Contains(text, "${") || HasPlaceholder(text) && namedAsTemplate(path)
		r.readLine(text, source.Pos{Path: path, Line: l.number, Column: strings.Index(l.text, text) + 1}, l.repeated)
	}
	for _, use := range r.uses {
		if r.waiting[use.name] == use {
			r.undeclared(use)
		}
	}
}

func (r *iniReader) undeclared(use *forwardUse) {
	switch {
	case r.Template && (r.Dynamic || r.opaque): // The template may yet produce the section.
	case use.parents == nil:
		r.fail(use.pos, "[%s:vars] is for a group that has no section of its own", use.name)
	default:
		r.fail(use.pos, "[%s:children] lists %q, which has no section of its own", use.parents[0].Name, use.name)
	}
	r.declare(use.name, use.pos)
}

func (r *iniReader) readLine(text string, pos source.Pos, repeated bool) {
	if name, kind, ok := sectionHeader(text); ok {
		r.openSection(name, kind, pos)
		return
	}
	switch {
	case text[0] == '[' && text[len(text)-1] == ']':
		r.fail(pos, "a section must be [group], [group:vars] or [group:children], with no spaces")
	case r.kind == "hosts":
		r.readHost(text, pos, repeated)
	case r.kind == "vars":
		r.readVariable(text, pos)
	case r.kind == "children":
		r.readChild(text, pos)
	}
}

// sectionHeader reads "[name]" or "[name:kind]", which a comment may follow.
func sectionHeader(text string) (name, kind string, ok bool) {
	if text[0] != '[' {
		return "", "", false
	}
	name, rest := groupName(text[1:])
	kind = "hosts"
	if after, typed := strings.CutPrefix(rest, ":"); typed {
		rest = strings.TrimLeftFunc(after, isWordCharacter)
		kind = after[:len(after)-len(rest)]
	}
	rest, closed := strings.CutPrefix(rest, "]")
	return name, kind, closed && name != "" && kind != "" && isBlankOrComment(rest)
}

// groupName splits text after the group's name that it starts with.
func groupName(text string) (name, rest string) {
	skipTo := 0
	for i, r := range text {
		if i < skipTo {
			continue
		}
		if r == ':' || r == ']' || unicode.IsSpace(r) {
			return text[:i], text[i:]
		}
		skipTo = i + placeholderLength(text[i:])
	}
	return text, ""
}

func isBlankOrComment(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text[0] == '#'
}

func (r *iniReader) openSection(name, kind string, pos source.Pos) {
	if HasPlaceholder(name) {
		r.Template, r.Dynamic = true, true
	}
	switch r.kind = kind; kind {
	case "hosts", "children":
		r.current = r.declare(name, pos)
	case "vars":
		if r.groups[name] == nil {
			r.wait(name, pos)
		}
		r.current = r.group(name, pos)
	default:
		r.fail(pos, "[%s:%s] is no kind of section; there are :vars and :children", name, kind)
	}
}

func (r *iniReader) wait(name string, pos source.Pos) *forwardUse {
	use := r.waiting[name]
	if use == nil {
		use = &forwardUse{name: name, pos: pos}
		r.waiting[name], r.uses = use, append(r.uses, use)
	}
	return use
}

func (r *iniReader) declare(name string, pos source.Pos) *Group {
	g := r.group(name, pos)
	if use := r.waiting[name]; use != nil {
		g.Pos = pos
		for _, parent := range use.parents {
			r.addChild(parent, g, use.pos)
		}
		delete(r.waiting, name)
	}
	return g
}

func (r *iniReader) readChild(text string, pos source.Pos) {
	switch name, rest := groupName(text); {
	case HasPlaceholder(name):
		r.Template, r.Dynamic = true, true
	case name == "" || !isBlankOrComment(rest):
		r.fail(pos, "a line under [%s:children] must be one group's name", r.current.Name)
	case r.groups[name] != nil:
		r.addChild(r.current, r.groups[name], pos)
	default:
		use := r.wait(name, pos)
		use.parents = append(use.parents, r.current)
	}
}

func (r *iniReader) readVariable(text string, pos source.Pos) {
	switch name, value, ok := strings.Cut(text, "="); {
	case opensPlaceholder(text):
		r.Template, r.opaque = true, true
	case !ok:
		r.fail(pos, "a line under [%s:vars] must be name=value", r.current.Name)
	default:
		r.setGroupVariable(r.current, strings.TrimSpace(name), literal(strings.TrimSpace(value), pos))
	}
}

func (r *iniReader) readHost(text string, pos source.Pos, repeated bool) {
	host, err := parseHostLine(text, pos)
	if err != nil {
		r.fail(pos, "%v", err)
	}
	r.Template, r.opaque = r.Template || host.template, r.opaque || host.opaque
	if host.entry != "" || err == nil {
		r.addHosts(r.current, host.entry, host.vars, pos, repeated || len(host.vars) == 0 && isOnlyPlaceholders(host.entry))
	}
}

type hostLine struct {
	entry string
	vars  source.Vars
	// template says that the line only makes sense with its placeholders filled
	// in, and opaque that one of them stands for variables.
	template, opaque bool
}

// parseHostLine reads "name key=value ...". With an error it returns what it
// could read.
func parseHostLine(text string, pos source.Pos) (hostLine, error) {
	host, err := parseHostWords(text, pos, false)
	if HasPlaceholder(text) && (err != nil || strings.Contains(host.entry, "{")) {
		return parseHostWords(text, pos, true)
	}
	return host, err
}

func parseHostWords(text string, pos source.Pos, template bool) (hostLine, error) {
	words, err := shellWords(text, template)
	if len(words) == 0 {
		return hostLine{}, err
	}
	entry := words[0].text
	if entry == "---" || strings.HasSuffix(entry, ":") {
		return hostLine{}, errors.New(`this looks like YAML, but the file is read as INI; a host's name cannot end in ":" or be "---"`)
	}
	host := hostLine{entry: entry, template: template}
	if len(words) > 1 {
		host.vars = make(source.Vars, len(words)-1)
	}
	for _, word := range words[1:] {
		switch name, value, ok := strings.Cut(word.text, "="); {
		case template && opensPlaceholder(name):
			host.opaque = true
		case ok:
			host.vars[name] = literal(value, source.Pos{Path: pos.Path, Line: pos.Line, Column: pos.Column + word.offset})
		case strings.HasPrefix(name, ";"):
			return host, errors.New(`";" starts a comment only at the start of a line; use "#" after a host`)
		default:
			return host, errors.New("after a host's name only name=value may follow; quote a value that has spaces")
		}
	}
	return host, err
}

type word struct {
	text   string
	offset int
}

// shellWords splits a line as Python's shlex does: a "#" outside quotes ends it
// even within a word. In a template, placeholders are kept whole.
func shellWords(text string, template bool) (words []word, err error) {
	var current []byte
	var quote byte
	start := -1
	flush := func() {
		if start >= 0 {
			words = append(words, word{string(current), start})
		}
		current, start = current[:0], -1
	}
	for i := 0; i < len(text) && (quote != 0 || text[i] != '#'); i++ {
		c := text[i]
		if quote == 0 && (c == ' ' || c == '\t') {
			flush()
			continue
		}
		if start < 0 {
			start = i
		}
		switch {
		case template && placeholderLength(text[i:]) > 0:
			length := placeholderLength(text[i:])
			current = append(current, text[i:i+length]...)
			i += length - 1
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == '\\' && i+1 == len(text):
			return words, errors.New("a host's line cannot end in a backslash; put it all on one line")
		case c == '\\' && (quote == 0 || quote == '"' && (text[i+1] == '"' || text[i+1] == '\\')):
			i++
			current = append(current, text[i])
		default:
			current = append(current, c)
		}
	}
	if quote != 0 {
		return words, errors.New("a quote is never closed")
	}
	flush()
	return words, nil
}
