package logic

import "sync"

// searchBudget bounds the branches that one question may try.
const searchBudget = 400

// Possible reports whether the conditions can hold together. A question too
// large to settle counts as possible.
func Possible(conds ...*Cond) bool {
	s := solvers.Get().(*solver)
	defer solvers.Put(s)
	defer s.backTo(assignment{hosts: AllHosts()})
	s.hosts, s.budget = AllHosts(), searchBudget
	return s.search(conds)
}

// Implies reports whether b is proven to hold wherever a does.
func Implies(a, b *Cond) bool {
	b = Given(b, a)
	return b == True || !Possible(a, Not(b))
}

// solver looks for answers to the atoms under which some conditions hold. It
// builds no condition, since the rules ask it millions of questions.
type solver struct {
	assignment
	// literals are the leaves that are taken to hold; the first count of them are in force.
	literals []*Cond
	budget   int
	// open is the smallest choice that the last pass left undecided, or nil.
	open *Cond
}

// assignment is how far a search has come.
type assignment struct {
	count int
	// mentions has the bits of the subjects that have an answer.
	mentions uint64
	hosts    HostSet
	// changes counts the literals and the narrowings of hosts.
	changes int
}

var solvers = sync.Pool{New: func() any { return new(solver) }}

func (s *solver) backTo(earlier assignment) {
	clear(s.literals[earlier.count:]) // or the pool would keep a whole walk alive
	s.assignment, s.literals, s.open = earlier, s.literals[:earlier.count], nil
}

func (s *solver) search(conds []*Cond) bool {
	for changes := -1; changes != s.changes; {
		changes, s.open = s.changes, nil
		if !s.requireAll(conds, false) {
			return false
		}
		if s.open == nil {
			return true
		}
	}
	pivot, forced := s.openLeaf(s.open), s.assignment
	// Nearly always, taking the first open way of each choice gets through.
	if s.budget--; s.budget < 0 || s.requireAll(conds, true) {
		return true
	}
	if s.backTo(forced); s.require(pivot, false) && s.search(conds) {
		return true
	}
	s.backTo(forced)
	return s.require(Not(pivot), false) && s.search(conds)
}

func (s *solver) requireAll(conds []*Cond, guess bool) bool {
	for _, c := range conds {
		if !s.require(c, guess) {
			return false
		}
	}
	return true
}

// require takes on all that c demands, and reports whether that is free of contradiction.
// Of a choice with several open ways it takes the first if it may guess, and else none.
func (s *solver) require(c *Cond, guess bool) bool {
	switch c.op {
	case opAnd:
		return s.requireAll(c.terms, guess)
	case opOr:
		return s.requireOne(c, guess)
	}
	if known := s.value(c); known != nil {
		return known == True
	}
	if s.changes++; c.op == opHosts {
		s.hosts = s.hosts.Intersect(*c.hosts)
	} else {
		s.literals, s.count = append(s.literals, c), s.count+1
	}
	s.mentions |= c.mentions
	return true
}

func (s *solver) requireOne(choice *Cond, guess bool) bool {
	var first *Cond
	several := false
	for _, term := range choice.terms {
		switch known := s.value(term); {
		case known == True:
			return true
		case known == False:
		case first == nil:
			first = term
		default:
			several = true
		}
	}
	if several && !guess {
		if s.open == nil || choice.size < s.open.size {
			s.open = choice
		}
		return true
	}
	return first != nil && s.require(first, guess)
}

// value returns True or False if the answers so far settle c, else nil.
func (s *solver) value(c *Cond) *Cond {
	switch {
	case c.op <= opFalse:
		return c
	case c.mentions&s.mentions == 0:
		return nil
	case c.op == opHosts:
		return decideHosts(*c.hosts, s.hosts)
	case c.isLeaf():
		for _, literal := range s.literals {
			if literal.subject == c.subject {
				if verdict := decide(c, literal); verdict != nil {
					return verdict
				}
			}
		}
		return nil
	}
	result := Bool(c.op == opAnd)
	absorbing := result.negation
	for _, term := range c.terms {
		switch s.value(term) {
		case absorbing:
			return absorbing
		case nil:
			result = nil
		}
	}
	return result
}

// openLeaf returns a leaf that an undecided condition still hangs on.
func (s *solver) openLeaf(c *Cond) *Cond {
	for _, term := range c.terms {
		if s.value(term) == nil {
			return s.openLeaf(term)
		}
	}
	return c
}
