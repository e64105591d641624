package effect

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScript is the size past which a script is opaque instead of parsed.
	maxScript = 64 << 10
	// maxNesting bounds `sh -c` within `sh -c`, and brackets within brackets.
	maxNesting = 8
	maxOpeners = 2000
)

func commandModule(a args) []Effect {
	var effects []Effect
	if argv, ok := a.Arg("argv").([]any); ok {
		words := make([]string, len(argv))
		for i, word := range argv {
			words[i] = textOf(word)
		}
		effects = ofWords(words, 0)
	} else {
		effects = ofScript(a.text(freeForm, "cmd", "command"))
	}
	return guardedByFiles(a, effects)
}

// guardedByFiles applies the options creates and removes.
func guardedByFiles(a args, effects []Effect) []Effect {
	creates, removes := a.value("creates") != nil, a.value("removes") != nil
	for i := range effects {
		effects[i].IfAbsent, effects[i].Creates = effects[i].IfAbsent || creates, a.text("creates")
		effects[i].Conditional = effects[i].Conditional || removes
	}
	return effects
}

func scriptModule(a args) []Effect {
	words := strings.Fields(a.text(freeForm, "cmd"))
	if len(words) == 0 {
		return one(Effect{Kind: Opaque})
	}
	if text, ok := a.Content("files", words[0]); ok && isShellScript(text) {
		return guardedByFiles(a, ofScript(text))
	}
	return guardedByFiles(a, newCommand(words, 0).opaque())
}

func isShellScript(text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	return strings.HasPrefix(first, "#!") && hasAnyWord(first, "sh bash dash ksh zsh")
}

// scripts caches the effects of each script by its text.
var scripts sync.Map

// ofScript returns a script's effects, in a slice that the caller owns.
func ofScript(text string) []Effect {
	cached, ok := scripts.Load(text)
	if !ok {
		cached, _ = scripts.LoadOrStore(text, parseScript(text, 0))
	}
	return slices.Clone(cached.([]Effect))
}

func parseScript(text string, depth int) []Effect {
	// The parser recurses at each bracket.
	if len(text) > maxScript || depth > maxNesting || strings.Count(text, "(") > maxOpeners {
		return one(Effect{Kind: Opaque, Tool: "sh", words: []string{text}})
	}
	if !strings.ContainsAny(text, "\"'`$\\|&;<>()#!\n") {
		return ofWords(strings.Fields(text), depth)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		// The command module takes text that no shell would.
		return ofWords(strings.Fields(text), depth)
	}
	s := script{text: text, depth: depth}
	s.statements(file.Stmts, false)
	return bouncedPods(s.effects, text)
}

// script collects the effects of parsed shell.
type script struct {
	text    string
	depth   int
	effects []Effect
	// values are the variables that the script has set.
	values map[string]string
	// mayBeDone says that the script may have ended, and with success.
	mayBeDone bool
}

func (s *script) add(effects []Effect, conditional bool) {
	for _, e := range effects {
		e.Conditional = e.Conditional || conditional || s.mayBeDone
		// A pipeline of filters is one read.
		if e.Kind == Probe && !e.Remote && e.Service == "" && len(s.effects) > 0 && s.effects[len(s.effects)-1].Kind == Probe {
			continue
		}
		s.effects = append(s.effects, e)
	}
}

func (s *script) statements(list []*syntax.Stmt, conditional bool) {
	for _, stmt := range list {
		s.statement(stmt, conditional)
	}
}

func (s *script) statement(stmt *syntax.Stmt, conditional bool) {
	first := len(s.effects)
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		s.call(cmd, inputOf(stmt), conditional)
	case *syntax.DeclClause:
		s.assign(cmd.Args, conditional)
	case *syntax.BinaryCmd:
		s.binary(cmd, conditional)
	case *syntax.Block:
		s.statements(cmd.Stmts, conditional)
	case *syntax.Subshell:
		s.statements(cmd.Stmts, conditional)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			s.statement(cmd.Stmt, conditional)
		}
	case *syntax.TestClause:
		s.add(one(Effect{Kind: Probe, Tool: "test"}), conditional)
	case *syntax.IfClause:
		s.statements(cmd.Cond, conditional)
		s.statements(cmd.Then, true)
		for branch := cmd.Else; branch != nil; branch = branch.Else {
			s.statements(branch.Cond, true)
			s.statements(branch.Then, true)
		}
	case *syntax.CaseClause:
		for _, item := range cmd.Items {
			s.statements(item.Stmts, true)
		}
	case *syntax.FuncDecl:
		s.statement(cmd.Body, true)
	case *syntax.WhileClause:
		s.loop(cmd.Cond, cmd.Do, conditional)
	case *syntax.ForClause:
		s.loop(nil, cmd.Do, conditional)
	}
	for _, redirect := range stmt.Redirs {
		s.redirect(redirect, conditional)
	}
	if stmt.Background {
		marked(s.effects[first:], func(e *Effect) { e.Hasty, e.Awaited = true, false })
	}
}

// inputOf returns the here-document or here-string that a command reads.
func inputOf(stmt *syntax.Stmt) (input []*syntax.Word) {
	for _, r := range stmt.Redirs {
		if r.Op == syntax.WordHdoc {
			input = append(input, r.Word)
		} else if r.Hdoc != nil {
			input = append(input, r.Hdoc)
		}
	}
	return input
}

func (s *script) binary(cmd *syntax.BinaryCmd, conditional bool) {
	first := len(s.effects)
	s.statement(cmd.X, conditional)
	switch cmd.Op {
	case syntax.OrStmt:
		if then, ok := cmd.Y.Cmd.(*syntax.CallExpr); ok && len(then.Args) == 1 && among(then.Args[0].Lit(), "true : /bin/true") {
			marked(s.effects[first:], func(e *Effect) { e.Forgiven = true })
		}
		conditional = true
	case syntax.AndStmt:
		// After a change, && only stops at an error; after a read, it is an if.
		conditional = conditional || len(s.effects) > first && s.effects[len(s.effects)-1].Kind == Probe
	default:
		// What is echoed into a client is its request.
		from, isCall := cmd.X.Cmd.(*syntax.CallExpr)
		if to, ok := cmd.Y.Cmd.(*syntax.CallExpr); ok && isCall && len(from.Args) > 1 && from.Args[0].Lit() == "echo" {
			s.call(to, from.Args[1:], conditional)
			for _, redirect := range cmd.Y.Redirs {
				s.redirect(redirect, conditional)
			}
			return
		}
	}
	s.statement(cmd.Y, conditional)
}

// loop turns the sleep of a loop into a wait for what the loop asks about.
func (s *script) loop(condition, body []*syntax.Stmt, conditional bool) {
	first := len(s.effects)
	s.statements(condition, conditional)
	s.statements(body, true)
	inside := s.effects[first:]
	wait := Effect{Kind: Wait, Tool: "sh", Conditional: conditional}
	for _, e := range inside {
		if (e.Kind == Probe || e.Kind == Use) && wait.Service == "" && wait.Port == 0 {
			wait.Service, wait.Port, wait.Remote = e.Service, e.Port, e.Remote
		}
	}
	// A loop that restarts things and sleeps between them asks nothing.
	if len(condition) == 0 && !slices.ContainsFunc(inside, func(e Effect) bool { return !e.Changes() && e.Kind != Sleep || e.Kind == Opaque }) {
		return
	}
	if slices.ContainsFunc(inside, func(e Effect) bool { return e.Kind == Sleep }) {
		poll(inside, wait)
	}
}

// poll puts a wait in place of a loop's sleeps, and ahead of the request that it repeats, which is then no use of a server that is not ready.
func poll(inside []Effect, wait Effect) {
	for i, e := range inside {
		if e.Kind == Sleep {
			inside[i] = wait
		}
	}
	ask := slices.IndexFunc(inside, func(e Effect) bool { return e.Remote })
	sleep := slices.IndexFunc(inside, func(e Effect) bool { return e.Kind == Wait })
	if ask >= 0 && sleep > ask && (inside[ask].Kind == Probe || inside[ask].Kind == Use) {
		copy(inside[ask+1:sleep+1], inside[ask:sleep])
		inside[ask] = wait
	}
}

func (s *script) call(cmd *syntax.CallExpr, input []*syntax.Word, conditional bool) {
	s.assign(cmd.Assigns, conditional)
	words := make([]string, len(cmd.Args))
	for i, arg := range cmd.Args {
		words[i] = s.word(arg, conditional)
	}
	c := newCommand(words, s.depth)
	for _, word := range input {
		c.input += " " + s.word(word, conditional)
	}
	s.add(c.effects(), conditional)
	s.mayBeDone = s.mayBeDone || c.name == "exit" && (len(c.args) == 0 || c.args[0] == "0")
}

func (s *script) assign(assigns []*syntax.Assign, conditional bool) {
	for _, assign := range assigns {
		if assign.Name == nil || assign.Value == nil {
			continue
		}
		if s.values == nil {
			s.values = map[string]string{}
		}
		// The bound keeps x=$x$x from doubling without end.
		if value := s.word(assign.Value, conditional); len(value) < 1024 {
			s.values[assign.Name.Value] = value
		}
	}
}

func (s *script) redirect(r *syntax.Redirect, conditional bool) {
	switch r.Op {
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
		if file := s.word(r.Word, conditional); !strings.HasPrefix(file, "/dev/") {
			e := onFile(Write, file)
			e.Tool, e.Edit = "sh", r.Op == syntax.AppOut || r.Op == syntax.AppAll
			s.add(one(e), conditional)
		}
	}
}

// word returns a word without its quotes, and records the commands inside it.
func (s *script) word(word *syntax.Word, conditional bool) string {
	if word == nil {
		return ""
	}
	var text strings.Builder
	s.parts(&text, word.Parts, conditional)
	return text.String()
}

func (s *script) parts(text *strings.Builder, parts []syntax.WordPart, conditional bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			s.parts(text, part.Parts, conditional)
		case *syntax.CmdSubst:
			s.statements(part.Stmts, conditional)
			text.WriteString("$(...)")
		case *syntax.ParamExp:
			if part.Param == nil {
				text.WriteString("$_")
			} else if value, ok := s.values[part.Param.Value]; ok {
				text.WriteString(value)
			} else {
				text.WriteString("$" + part.Param.Value)
			}
		default:
			text.WriteString("$_")
		}
	}
}
