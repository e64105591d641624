package logic

import "slices"

// fewTerms is the room that a list of terms starts with. Most are dropped at
// once, and a constant size keeps them on the stack.
const fewTerms = 16

// And returns the condition that all terms hold.
func And(terms ...*Cond) *Cond { return combine(opAnd, terms) }

// Or returns the condition that some term holds.
func Or(terms ...*Cond) *Cond { return combine(opOr, terms) }

// Given simplifies c for a place where context is known to hold. It is quick,
// and uses only what context states outright.
func Given(c, context *Cond) *Cond {
	if c.mentions&context.mentions == 0 {
		return c
	}
	if context.op == opAnd {
		return c.given(context.terms, context.mentions)
	}
	return c.given([]*Cond{context}, context.mentions)
}

func (c *Cond) given(facts []*Cond, mentioned uint64) *Cond {
	if c.mentions&mentioned == 0 {
		return c
	}
	for _, fact := range facts {
		if verdict := decide(c, fact); verdict != nil {
			return verdict
		}
	}
	if c.isLeaf() {
		return c
	}
	return c.mapTerms(func(term *Cond) *Cond { return term.given(facts, mentioned) })
}

// decide returns True or False if one fact settles c, else nil.
func decide(c, fact *Cond) *Cond {
	switch {
	case c.hash == fact.hash:
		return True
	case c.atom != nil && fact.atom != nil:
		if c.hash == ^fact.hash {
			return False
		}
		if c.subject == fact.subject && fact.op == opAtom && c.atom.Equals != "" && fact.atom.Equals != "" {
			return Bool(c.op == opNotAtom)
		}
	case c.op == opHosts && fact.op == opHosts:
		return decideHosts(*c.hosts, *fact.hosts)
	case fact.negation != nil && c.hash == fact.negation.hash:
		return False
	}
	return nil
}

// decideHosts says whether a host that is among some is among those asked for, or returns nil.
func decideHosts(asked, among HostSet) *Cond {
	switch {
	case !asked.Overlaps(among):
		return False
	case asked.Covers(among):
		return True
	}
	return nil
}

// combine builds a conjunction or a disjunction, simplified enough that the
// usual joins, such as "x and a, or x and not a", shrink again.
func combine(op operator, terms []*Cond) *Cond {
	neutral := Bool(op == opAnd)
	absorbing := Not(neutral)
	only, count := neutral, 0
	for _, term := range terms {
		if term == absorbing {
			return absorbing
		}
		if term != neutral && term != only {
			only, count = term, count+1
		}
	}
	if count <= 1 {
		return only
	}
	flat, absorbed := flatten(op, terms, make([]*Cond, 0, fewTerms))
	switch {
	case absorbed:
		return absorbing
	case len(flat) == 1:
		return flat[0]
	case propagate(op, flat):
		return combine(op, flat)
	}
	if op == opOr {
		if factored := factor(flat); factored != nil {
			return factored
		}
	}
	return compound(op, append(make([]*Cond, 0, len(flat)), flat...))
}

// asFact is what a term tells its siblings: in a disjunction they matter only
// where it is false.
func asFact(op operator, term *Cond) *Cond {
	if op == opOr {
		return Not(term)
	}
	return term
}

// flatten appends to flat the terms, and the parts of those that have the same operator.
func flatten(op operator, terms, flat []*Cond) (_ []*Cond, absorbed bool) {
	var mentioned uint64
	for i, term := range terms {
		parts := terms[i : i+1]
		if term.op == op {
			parts = term.terms
		}
		for _, part := range parts {
			switch {
			case part.op <= opFalse:
			case part.mentions&mentioned == 0:
				flat = append(flat, part)
			default:
				if flat, absorbed = merge(op, flat, part); absorbed {
					return nil, true
				}
			}
		}
		mentioned |= term.mentions
	}
	return flat, false
}

func merge(op operator, flat []*Cond, term *Cond) (merged []*Cond, absorbed bool) {
	for i, other := range flat {
		switch {
		case other.hash == term.hash:
			return flat, false
		case other.op == opHosts && term.op == opHosts:
			if op == opAnd {
				flat[i] = In(other.hosts.Intersect(*term.hosts))
			} else {
				flat[i] = In(other.hosts.Union(*term.hosts))
			}
			return flat, flat[i].op != opHosts
		case other.atom != nil && term.atom != nil && other.subject == term.subject:
			older, newer := asFact(op, other), asFact(op, term)
			if verdict := decide(newer, older); verdict != nil {
				return flat, verdict == False
			}
		}
	}
	return append(flat, term), false
}

// propagate simplifies compound terms, in place, by their leaf siblings.
func propagate(op operator, flat []*Cond) (changed bool) {
	var leaves, compounds uint64
	for _, term := range flat {
		if term.isLeaf() {
			leaves |= term.mentions
		} else {
			compounds |= term.mentions
		}
	}
	if leaves&compounds == 0 {
		return false
	}
	facts := make([]*Cond, 0, fewTerms)
	for _, term := range flat {
		if term.isLeaf() && term.mentions&compounds != 0 {
			facts = append(facts, asFact(op, term))
		}
	}
	for i, term := range flat {
		if !term.isLeaf() {
			flat[i] = term.given(facts, leaves)
			changed = changed || flat[i] != term
		}
	}
	return changed
}

// factor pulls out what all alternatives share, or returns nil.
func factor(alternatives []*Cond) *Cond {
	shared := make([]*Cond, 0, fewTerms)
	for _, candidate := range alternatives[0].Conjuncts() {
		lacks := func(other *Cond) bool { return !containsSame(other.Conjuncts(), candidate) }
		if !slices.ContainsFunc(alternatives[1:], lacks) {
			shared = append(shared, candidate)
		}
	}
	if len(shared) == 0 {
		return nil
	}
	rests := make([]*Cond, 0, fewTerms)
	for _, alternative := range alternatives {
		terms := append(make([]*Cond, 0, fewTerms), alternative.Conjuncts()...)
		rests = append(rests, And(slices.DeleteFunc(terms, func(term *Cond) bool { return containsSame(shared, term) })...))
	}
	return And(append(shared, Or(rests...))...)
}

func containsSame(terms []*Cond, wanted *Cond) bool {
	return slices.ContainsFunc(terms, func(term *Cond) bool { return Same(term, wanted) })
}
