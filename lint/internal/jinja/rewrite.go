package jinja

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/logic"
)

type memo struct {
	value Value
	set   bool
}

// Assume evaluates v again with each variable's guess. An operation that would
// fail on the guesses stays symbolic.
func Assume(v Value) Value { return new(assumer).value(v) }

// assumer counts the results that it goes on to assume in turn. Each may bring
// new symbols, so nothing else guarantees an end.
type assumer struct{ fetches int }

func (a *assumer) value(v Value) Value {
	switch v := force(v).(type) {
	case *Symbol:
		if !v.assumed.set {
			// Meanwhile, a guess that leads back here finds the symbol itself.
			v.assumed = memo{v, true}
			v.assumed.value = a.symbol(v)
		}
		return v.assumed.value
	case *Choice:
		if !v.assumed.set {
			v.assumed = memo{v, true}
			v.assumed.value = rewriteChoice(v, a.condition, a.value)
		}
		return v.assumed.value
	case *Dict:
		if v.constant || !slices.ContainsFunc(v.values, mayChange) {
			return v
		}
		if v.assumed == nil {
			v.assumed = rewriteContainer(v, Assume).(*Dict)
		}
		return v.assumed
	case List, Tuple:
		if !slices.ContainsFunc(children(v), mayChangeByGuess) {
			return v
		}
		return withChildren(v, mapped(children(v), assumedLazily))
	default:
		return v
	}
}

// mayChangeByGuess is mayChange for [Assume], which has nothing to add to its own results.
func mayChangeByGuess(v Value) bool {
	if t, ok := v.(*thunk); ok {
		return t.assumed != t
	}
	return mayChange(v)
}

// assumedLazily wraps an element only once, though a list that a loop extends is assumed again for each item.
func assumedLazily(v Value) Value {
	if !mayChange(v) {
		return v
	}
	lazy, isLazy := v.(*thunk)
	if isLazy && lazy.assumed != nil {
		return lazy.assumed
	}
	result := &thunk{compute: Assume, value: v}
	if result.assumed = result; isLazy {
		lazy.assumed = result
	}
	return result
}

func (a *assumer) symbol(s *Symbol) Value {
	if s.variable != nil {
		if s.variable.guess == nil {
			s.absent = s.variable.unset
			return s
		}
		return s.unlessRaised(a.value(s.variable.guess))
	}
	if len(s.operands()) == 0 {
		return s
	}
	if entry, ok := knownEntry(s, a.value); ok {
		return s.unlessRaised(a.value(entry))
	}
	operands := mapped(s.operands(), a.value)
	if s.Name == "default" && s.Op == "filter" || s.Name == "defined" && s.Op == "test" {
		operands[0] = eachCase(operands[0], func(v Value) Value {
			if isAbsent(v) {
				return Undefined{Name: rootName(v)}
			}
			return v
		})
	} else if isAbsent(operands[0]) && (s.Op == "item" || s.Op == "slice" || s.Op == "filter" || s.Op == "method") {
		s.absent = true
		return s
	}
	if allAlike(operands, s.operands(), new(len(operands))) {
		return s
	}
	result := s.unlessRaised(s.redo(operands))
	if s.operation().redo != nil || s.kind == opLookup || s.Op == "item" || s.Op == "filter" || s.Op == "method" {
		// These can bring in values that were not among the operands.
		return a.fetched(result, s.operation())
	}
	return result
}

// fetched assumes the result of op, unless that is op again.
func (a *assumer) fetched(result Value, op operation) Value {
	return eachCase(result, func(v Value) Value {
		if s, ok := v.(*Symbol); ok && s.variable == nil && !s.assumed.set {
			repeats := s.kind == op.kind && s.operation().name == op.name && !fetchedEntry(s)
			// A choice too large to take apart may hide op again in each of its cases.
			if a.fetches++; repeats || s.Op == "opaque" && s.Name == largeChoice || a.fetches > maxFetches {
				s.assumed = memo{s, true}
			}
		}
		return a.value(v)
	})
}

// fetchedEntry reports whether s indexes a symbol that Assume has not met, and
// so came out of an Object.
func fetchedEntry(s *Symbol) bool {
	return s.Op == "item" && slices.ContainsFunc(s.operands(), func(v Value) bool {
		operand, ok := v.(*Symbol)
		return ok && !operand.assumed.set
	})
}

func isAbsent(v Value) bool {
	s, ok := v.(*Symbol)
	return ok && s.absent
}

// unlessRaised returns result, with s in place of the cases that raise.
func (s *Symbol) unlessRaised(result Value) Value {
	if _, ok := result.(Undefined); ok {
		s.absent = true
	}
	return eachCase(result, func(v Value) Value {
		if asFailure(v) != nil {
			return s
		}
		return v
	})
}

func (s *Symbol) redo(operands []Value) Value {
	return (&machine{env: s.env}).apply(s.operation(), operands...)
}

// knownEntry evaluates a symbolic index into a Dict without rewriting the
// entries that are not asked for.
func knownEntry(s *Symbol, rewrite func(Value) Value) (Value, bool) {
	if s.Op != "item" {
		return nil, false
	}
	d, ok := s.operands()[0].(*Dict)
	if !ok {
		return nil, false
	}
	if key := rewrite(s.operands()[1]); isScalar(key) {
		return d.Get(key)
	}
	return nil, false
}

// AssumeCond decides the atoms of c that are about symbols by their guesses.
func AssumeCond(c *logic.Cond) *logic.Cond { return new(assumer).condition(c) }

func (a *assumer) condition(c *logic.Cond) *logic.Cond {
	assumed := logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
		question, ok := atom.Origin.(*Symbol)
		if !ok {
			return nil
		}
		if question.guard != nil && isAbsent(a.value(question.guard)) {
			return logic.False
		}
		return answer(question, a.value(question))
	})
	if assumed.Size() > max(maxRewrittenSize, c.Size()) {
		return c
	}
	return assumed
}

// answer returns the truth of a rewritten question, or nil if nothing changed.
func answer(question *Symbol, rewritten Value) *logic.Cond {
	if rewritten == Value(question) {
		return nil
	}
	env := question.env
	if s, ok := rewritten.(*Symbol); ok && env == nil {
		env = s.env
	}
	return Truth(rewritten, env)
}

func rewriteChoice(choice *Choice, condition func(*logic.Cond) *logic.Cond, rewrite func(Value) Value) Value {
	cases := make([]Case, 0, len(choice.Cases))
	changed := false
	for _, c := range choice.Cases {
		when := condition(c.When)
		if when == logic.True {
			return rewrite(c.Value)
		}
		if when != logic.False {
			value := rewrite(c.Value)
			changed = changed || when != c.When || !identical(value, c.Value)
			cases = append(cases, Case{when, value})
		}
	}
	if len(cases) == 0 || !changed && len(cases) == len(choice.Cases) {
		return choice
	}
	result := Choose(cases...)
	if all := Cases(result); len(all) > max(maxCases, len(cases)) || slices.ContainsFunc(all, func(c Case) bool { return c.When.Size() > maxRewrittenSize }) {
		return opaque(largeChoice, choice)
	}
	return result
}

// mayChange reports whether rewriting could alter v. It looks one level deep.
func mayChange(v Value) bool {
	if d, ok := v.(*Dict); ok && d.constant {
		return false
	}
	if isConcrete(v) {
		return slices.ContainsFunc(children(v), func(child Value) bool { return !isScalar(child) })
	}
	return isLazy(v) || isSymbol(v) || isChoice(v)
}

// rewriteContainer rewrites the values inside v, each when it is first read.
func rewriteContainer(v Value, rewrite func(Value) Value) Value {
	if !slices.ContainsFunc(children(v), mayChange) {
		return v
	}
	return withChildren(v, mapped(children(v), func(child Value) Value {
		if !mayChange(child) {
			return child
		}
		return &thunk{compute: rewrite, value: child}
	}))
}

// Replace evaluates v again with the values that leaf gives for some variables.
// It does not look into guesses.
func Replace(v Value, leaf func(*Symbol) (Value, bool)) Value {
	return (&replacer{leaf: leaf}).value(v)
}

type replacer struct {
	leaf func(*Symbol) (Value, bool)
	done map[Value]Value
}

func (r *replacer) value(v Value) Value {
	switch v = force(v); v := v.(type) {
	case *Symbol:
		if v.Op != "var" {
			return r.once(v, func() Value { return r.symbol(v) })
		}
		if replacement, ok := r.leaf(v); ok {
			return replacement
		}
	case *Choice:
		return r.once(v, func() Value { return rewriteChoice(v, r.condition, r.value) })
	case *Dict:
		if !v.constant {
			return r.once(v, func() Value { return rewriteContainer(v, r.value) })
		}
	case List, Tuple:
		return rewriteContainer(v, r.value)
	}
	return v
}

func (r *replacer) once(v Value, compute func() Value) Value {
	result, ok := r.done[v]
	if !ok {
		if r.done == nil {
			r.done = map[Value]Value{}
		}
		r.done[v] = v
		result = compute()
		r.done[v] = result
	}
	return result
}

func (r *replacer) symbol(s *Symbol) Value {
	if entry, ok := knownEntry(s, r.value); ok {
		return r.value(entry)
	}
	operands := mapped(s.operands(), r.value)
	if allAlike(operands, s.operands(), new(len(operands))) {
		return s
	}
	return s.redo(operands)
}

func (r *replacer) condition(c *logic.Cond) *logic.Cond {
	return logic.Substitute(c, func(atom *logic.Atom) *logic.Cond {
		if question, ok := atom.Origin.(*Symbol); ok {
			return answer(question, r.value(question))
		}
		return nil
	})
}
