package jinja

import (
	"strings"
	"testing"
)

// FuzzEvaluate looks for panics, and for placeholders that would change how a
// shell command is read.
func FuzzEvaluate(f *testing.F) {
	g := newGenerator(3)
	for range 150 {
		f.Add(g.expression().Text)
		f.Add(g.template().Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		env := generatedEnv()
		for name, v := range sample() {
			env[name] = v
		}
		env["digits"], env["numbers"], env["other"] = guessed("digits", "7"), guessed("numbers", List{1, 2}), env["x"]
		node := scalar(text)
		Names(node, false)
		Names(node, true)
		for _, v := range []Value{Eval(node, env), Condition(node, env)} {
			Truth(v, env)
			Plain(Assume(v))
			Show(Replace(v, func(*Symbol) (Value, bool) { return "a", true }))
			Mentions(v, func(*Symbol) bool { return false })
			if s, ok := v.(*Symbol); ok && s.Op != "~" && strings.ContainsAny(Show(s), " \t\n/'\"`$;&|<>()*?\\") {
				t.Errorf("the placeholder is %s", Show(s))
			}
		}
	})
}
