package logic

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A world answers every question: three switches, one three-way value, one host.
type world struct{ switches, value, host int }

func worlds() (all []world) {
	for switches := range 8 {
		for value := range 3 {
			for _, host := range []int{0, 1, 70, 500} {
				all = append(all, world{switches, value, host})
			}
		}
	}
	return all
}

// generate returns a random condition and, built apart from it, its meaning.
func generate(r *rand.Rand, depth int) (*Cond, func(world) bool) {
	kind := r.IntN(7)
	if depth == 0 {
		kind = r.IntN(3)
	}
	switch kind {
	case 0:
		n := r.IntN(3)
		return Is(&Atom{Subject: "abc"[n : n+1], Origin: func(w world) bool { return w.switches>>n&1 == 1 }}),
			func(w world) bool { return w.switches>>n&1 == 1 }
	case 1:
		n := r.IntN(2)
		return Is(&Atom{Subject: "v", Equals: "01"[n : n+1], Origin: func(w world) bool { return w.value == n }}),
			func(w world) bool { return w.value == n }
	case 2:
		pair := [][]int{{0}, {0, 1}, {1, 70}, {70}}[r.IntN(4)]
		return In(HostsOf(pair...)), func(w world) bool { return w.host == pair[0] || w.host == pair[len(pair)-1] }
	case 3:
		c, meaning := generate(r, depth-1)
		return Not(c), func(w world) bool { return !meaning(w) }
	}
	a, first := generate(r, depth-1)
	b, second := generate(r, depth-1)
	if kind == 4 {
		return Or(a, b), func(w world) bool { return first(w) || second(w) }
	}
	return And(a, b), func(w world) bool { return first(w) && second(w) }
}

func holds(c *Cond, w world) bool {
	answered := Substitute(c, func(a *Atom) *Cond { return Bool(a.Origin.(func(world) bool)(w)) })
	return answered.CertainHosts().Has(w.host)
}

func TestAgreesWithTruthTables(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		a, first := generate(r, 4)
		b, second := generate(r, 3)
		possible, implied := false, true
		for _, w := range worlds() {
			if holds(a, w) != first(w) {
				t.Fatalf("%v changed its meaning in %+v", a, w)
			}
			if first(w) && holds(Given(b, a), w) != second(w) {
				t.Fatalf("%v given %v is not %v", b, a, Given(b, a))
			}
			if first(w) && !a.PossibleHosts().Has(w.host) || !first(w) && a.CertainHosts().Has(w.host) {
				t.Fatalf("%v has the wrong hosts in %+v", a, w)
			}
			possible = possible || first(w) && second(w)
			implied = implied && (!first(w) || second(w))
		}
		if Possible(a, b) != possible || Implies(a, b) != implied {
			t.Fatalf("%v with %v: want possible %v, implied %v", a, b, possible, implied)
		}
	}
}

func TestBranchesJoinAgain(t *testing.T) {
	x, a, b := Is(&Atom{Subject: "x"}), Is(&Atom{Subject: "a"}), Is(&Atom{Subject: "b"})
	both := And(a, b)
	if got := Or(And(x, both), And(x, Not(both))); !Same(got, x) {
		t.Errorf("joined to %v, want x", got)
	}
}

func TestRecentConjunctionsAreThoseOfTheirOwnTerms(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	// Among them are some that are written alike, and differ in their origins.
	conds := []*Cond{True, False}
	for range 30 {
		c, _ := generate(r, 1)
		conds = append(conds, c)
	}
	var recent Recent
	for range 20000 {
		terms := make([]*Cond, r.IntN(maxRecentTerms+1))
		for i := range terms {
			terms[i] = conds[r.IntN(len(conds))]
		}
		got, want := recent.And(terms...), And(terms...)
		if got.String() != want.String() || !slices.Equal(atomsOf(got), atomsOf(want)) {
			t.Fatalf("%v gives %v, not %v", terms, got, want)
		}
		if recent.And(terms...) != got {
			t.Fatalf("%v is not remembered", terms)
		}
	}
}

func atomsOf(c *Cond) (atoms []*Atom) {
	for atom := range c.Literals() {
		atoms = append(atoms, atom)
	}
	return atoms
}

var (
	namesA = AnyAtom(func(atom *Atom) bool { return atom.Subject == "a" })
	namesV = AnyAtom(func(atom *Atom) bool { return atom.Subject == "v" })
)

func TestAnyAtomKeepsItsAnswersApart(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		a, _ := generate(r, 2)
		b, _ := generate(r, 2)
		for _, c := range []*Cond{a, And(a, b), b, Not(a), a} {
			names := func(subject string) bool {
				return slices.ContainsFunc(atomsOf(c), func(atom *Atom) bool { return atom.Subject == subject })
			}
			if namesA(c) != names("a") || namesV(c) != names("v") {
				t.Fatalf("%v: a %t, v %t", c, namesA(c), namesV(c))
			}
		}
	}
}
