package jinja

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"github.com/interlock/interlock/lint/internal/logic"
)

var soundRounds = flag.Int("rounds", 1500, "how many generated templates to evaluate partly")

// TestPartialEvaluationIsSound hides some variables, evaluates, and puts their
// values back. What is then known must be what the values give directly.
func TestPartialEvaluationIsSound(t *testing.T) {
	actual := generatedEnv()
	names := append(slices.Sorted(maps.Keys(actual)), "missing")
	putBack := func(v Value) Value {
		return Replace(v, func(s *Symbol) (Value, bool) {
			if s.Name == "here" {
				return true, true
			}
			return actual.Lookup(s.Name), true
		})
	}
	ways := []struct {
		name    string
		hide    func(g *generator, name string) Value
		restore func(Value) Value
	}{
		{"Assume", func(g *generator, name string) Value {
			if name == "missing" {
				return NewVariable(Variable{Name: name, Unset: true})
			}
			return NewVariable(Variable{Name: name, Defined: g.IntN(2) == 0, Guess: func() Value { return actual[name] }})
		}, Assume},
		{"Replace", func(_ *generator, name string) Value {
			return NewVariable(Variable{Name: name})
		}, putBack},
		{"Choice", func(g *generator, name string) Value {
			here := Truth(NewVariable(Variable{Name: "here"}), nil)
			return Choose(Case{here, actual.Lookup(name)}, Case{logic.Not(here), actual.Lookup(names[g.IntN(len(names))])})
		}, putBack},
	}
	for _, way := range ways {
		t.Run(way.name, func(t *testing.T) {
			g := newGenerator(2)
			values, recovered := 0, 0
			for round := range *soundRounds {
				c := g.expression()
				if round%3 == 0 {
					c = g.template()
				}
				want := c.evaluate(actual)
				if !Known(want) {
					continue
				}
				hidden := maps.Clone(actual)
				for _, name := range names {
					if g.IntN(3) > 0 {
						hidden[name] = way.hide(g, name)
					}
				}
				partial := c.evaluate(hidden)
				got := way.restore(partial)
				if values++; Known(got) && repr(got) == repr(want) {
					recovered++
				} else if Known(got) || asFailure(got) != nil {
					t.Errorf("%s %q\n got %s\nwant %s\nfrom %s", c.Kind, c.Text, describe(got), repr(want), describe(partial))
				}
			}
			if t.Logf("%d of %d values recovered", recovered, values); recovered*100 < values*95 {
				t.Error("too few")
			}
		})
	}
}
