package jinja

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/logic"
)

// Choice is a value that depends on conditions. Its cases are exclusive and
// together exhaustive; their values differ, and none is a Choice.
type Choice struct {
	Cases   []Case
	key     string
	assumed memo
}

// Case is a value, and the condition under which it is taken.
type Case struct {
	When  *logic.Cond
	Value Value
}

// Cases returns the cases of a Choice, and for any other value one that always holds.
func Cases(v Value) []Case {
	if choice, ok := v.(*Choice); ok {
		return choice.Cases
	}
	return []Case{{logic.True, v}}
}

// Choose returns the value that is each case's under its condition. One case
// gives its value, and none an Undefined.
func Choose(cases ...Case) Value {
	merged := caseSet{cases: make([]Case, 0, len(cases))}
	for _, c := range cases {
		if c.When == logic.False {
			continue
		}
		value := force(c.Value)
		if inner, ok := value.(*Choice); ok {
			for _, nested := range inner.Cases {
				merged.add(logic.And(c.When, nested.When), nested.Value)
			}
		} else {
			merged.add(c.When, value)
		}
	}
	switch len(merged.cases) {
	case 0:
		return Undefined{}
	case 1:
		return merged.cases[0].Value
	}
	return &Choice{Cases: merged.cases}
}

type caseSet struct {
	cases []Case
	// scalars finds the cases past the first maxCases, so that a value for
	// each of many hosts does not cost their number squared.
	scalars map[Value]int
}

func (s *caseSet) add(when *logic.Cond, v Value) {
	if when == logic.False {
		return
	}
	at := slices.IndexFunc(s.cases[:min(len(s.cases), maxCases)], func(c Case) bool { return identical(c.Value, v) })
	if at < 0 && len(s.cases) >= maxCases && isScalar(v) {
		if s.scalars == nil {
			s.scalars = map[Value]int{}
		}
		if at = s.scalars[v] - 1; at < 0 {
			s.scalars[v] = len(s.cases) + 1
		}
	}
	if at < 0 {
		s.cases = append(s.cases, Case{when, v})
	} else {
		s.cases[at].When = logic.Or(s.cases[at].When, when)
	}
}

// identical reports whether two values are plainly the same. It forces nothing,
// and gives up on large values.
func identical(a, b Value) bool {
	budget := 500
	return alike(a, b, &budget)
}

func alike(a, b Value, budget *int) bool {
	if *budget--; *budget < 0 {
		return false
	}
	switch a := a.(type) {
	case nil, bool, int, float64, string, *thunk, *Choice:
		return a == b
	case List:
		b, ok := b.(List)
		return ok && allAlike(a, b, budget)
	case Tuple:
		b, ok := b.(Tuple)
		return ok && allAlike(a, b, budget)
	case *Dict:
		b, ok := b.(*Dict)
		return ok && (a == b || allAlike(a.keys, b.keys, budget) && allAlike(a.values, b.values, budget))
	case Undefined:
		b, ok := b.(Undefined)
		return ok && a.Name == b.Name && alike(a.Owner, b.Owner, budget)
	case *Failure:
		b, ok := b.(*Failure)
		return ok && a.Message == b.Message && (a.Undefined == nil) == (b.Undefined == nil) &&
			(a.Undefined == nil || alike(*a.Undefined, *b.Undefined, budget))
	case *Symbol:
		b, ok := b.(*Symbol)
		return ok && (a == b || a.Op == b.Op && a.Name == b.Name && a.variable == b.variable &&
			a.kind == b.kind && slices.Equal(a.keywords(), b.keywords()) && allAlike(a.operands(), b.operands(), budget))
	case Object:
		b, ok := b.(Object)
		return ok && a.Key() == b.Key()
	}
	return false
}

func allAlike(a, b []Value, budget *int) bool {
	if len(a) != len(b) {
		return false
	}
	return len(a) == 0 || &a[0] == &b[0] || slices.EqualFunc(a, b, func(x, y Value) bool { return alike(x, y, budget) })
}

func isChoice(v Value) bool {
	_, ok := v.(*Choice)
	return ok
}

// fromCond is the boolean that is true where c holds.
func fromCond(c *logic.Cond) Value {
	if c == logic.True || c == logic.False {
		return c == logic.True
	}
	return &Choice{Cases: []Case{{c, true}, {logic.Not(c), false}}}
}

func either(c *logic.Cond, then, otherwise Value) Value {
	return bounded(Choose(Case{c, then}, Case{logic.Not(c), otherwise}))
}

// largeChoice names the symbol that stands for a Choice past the limits.
const largeChoice = "choice"

// bounded turns a Choice that is past the limits into a Symbol.
func bounded(v Value) Value {
	choice, ok := v.(*Choice)
	if !ok || !isTooLarge(choice.Cases) {
		return v
	}
	return deferred(largeChoice, []Value{v}, func(args []Value) Value { return bounded(args[0]) })
}

func isTooLarge(cases []Case) bool {
	open := 0
	for _, c := range cases {
		if c.When.HasAtoms() {
			open++
		}
		if open > maxOpenCases || c.When.Size() > maxConditionSize {
			return true
		}
	}
	return len(cases) > maxCases
}

// eachCase converts every case of v.
func eachCase(v Value, convert func(Value) Value) Value {
	choice, ok := v.(*Choice)
	if !ok {
		return convert(v)
	}
	var cases []Case
	for i, c := range choice.Cases {
		if converted := convert(c.Value); !identical(converted, c.Value) {
			if cases == nil {
				cases = slices.Clone(choice.Cases)
			}
			cases[i].Value = converted
		}
	}
	if cases == nil {
		return v
	}
	return bounded(Choose(cases...))
}

// combination is one way to pick a case of each of several values.
type combination struct {
	when   *logic.Cond
	values []Value
}

// combinations lists those that may hold, or returns nil past the limits.
func combinations(values []Value) []combination {
	all := []combination{{logic.True, values}}
	for i, v := range values {
		choice, ok := v.(*Choice)
		if !ok {
			continue
		}
		if isTooLarge(choice.Cases) {
			return nil
		}
		next := make([]combination, 0, max(len(all), len(choice.Cases)))
		for _, partial := range all {
			for _, c := range choice.Cases {
				when := logic.And(partial.when, c.When)
				if when == logic.False {
					continue
				}
				if len(next) == maxCases || len(next) >= 2*maxOpenCases && when.HasAtoms() || when.Size() > maxConditionSize {
					return nil
				}
				picked := slices.Clone(partial.values)
				picked[i] = c.Value
				next = append(next, combination{when, picked})
			}
		}
		all = next
	}
	return all
}

// distribute computes a result for each combination of the cases of values.
func distribute(values []Value, compute func([]Value) Value) (Value, bool) {
	all := combinations(values)
	if len(all) == 0 {
		return nil, false
	}
	cases := make([]Case, len(all))
	for i, c := range all {
		cases[i] = Case{c.when, compute(c.values)}
	}
	return bounded(Choose(cases...)), true
}

// lift moves the choices inside a container to the outside, so that every case
// of the result is known. It fails if anything else is unknown.
func (w *walk) lift(v Value, depth int) (Value, bool) {
	if v = force(v); !w.within(depth) {
		return nil, false
	}
	if choice, ok := v.(*Choice); ok {
		cases := slices.Clone(choice.Cases)
		for i := range cases {
			if cases[i].Value, ok = w.lift(cases[i].Value, depth+1); !ok {
				return nil, false
			}
		}
		return Choose(cases...), true
	}
	if len(children(v)) == 0 {
		return v, isConcrete(v)
	}
	lifted := slices.Clone(children(v))
	for i := range lifted {
		var ok bool
		if lifted[i], ok = w.lift(lifted[i], depth+1); !ok {
			return nil, false
		}
	}
	return distribute(lifted, func(values []Value) Value { return withChildren(v, values) })
}

// Failures returns the cases of v that raise when it is used. Each value is a
// *Failure.
func Failures(v Value) []Case {
	var failures []Case
	for _, c := range Cases(v) {
		if failure := asFailure(c.Value); failure != nil {
			failures = append(failures, Case{c.When, failure})
		}
	}
	return failures
}

func asFailure(v Value) *Failure {
	switch v := v.(type) {
	case *Failure:
		return v
	case Undefined:
		return v.used()
	}
	return nil
}
