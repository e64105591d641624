// Package logic keeps conditions symbolic.
//
// A [Cond] says when something holds for one host. It is a formula over
// [Atom]s, the questions that only a real run can answer, and over sets of
// inventory hosts. Because "which hosts" is part of the formula, a playbook is
// walked once for all of its hosts, and branches join instead of multiplying.
//
// Conditions are immutable, but cache their negation: apart from [True] and
// [False], share none between goroutines.
package logic

import (
	"iter"
	"strings"
	"sync/atomic"
)

// Atom is a question with an unknown answer: whether Subject is true or, when
// Equals is set, whether it has that value. Two atoms with one Subject and
// different Equals never hold together.
type Atom struct {
	Subject string
	Equals  string
	// Origin is what the atom asks about, for the package that made it. It
	// takes no part in the atom's identity.
	Origin any
}

type operator uint8

const (
	opTrue operator = iota
	opFalse
	opAtom
	opNotAtom
	opHosts
	opAnd
	opOr
)

// Cond is a condition in negation normal form.
type Cond struct {
	op         operator
	properties uint16 // what [AnyAtom] has found out
	size       int32
	hash       uint64
	subject    uint64 // of an atom: the hash of its Subject
	mentions   uint64 // one bit for each subject inside, to skip unrelated terms
	atom       *Atom
	hosts      *HostSet
	terms      []*Cond
	negation   *Cond
	derived    atomic.Pointer[[maxViews]atomic.Pointer[Cond]]
}

// True and False are the only conditions with those meanings that the
// constructors return, so they can be compared with ==.
var (
	True  = constants()
	False = True.negation
)

func constants() *Cond {
	yes := &Cond{op: opTrue, hash: 1}
	yes.negation = &Cond{op: opFalse, hash: 2, negation: yes}
	return yes
}

const hostsBit = 1 << 63

// hashOf is FNV-1a. Hashes show in the names of unknown values, so they must be the same in every run.
func hashOf(text string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	return mix(h)
}

func mix(h uint64) uint64 {
	h = (h ^ h>>31) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}

// Bool returns True or False.
func Bool(b bool) *Cond {
	if b {
		return True
	}
	return False
}

// Is returns the condition that an atom holds.
func Is(atom *Atom) *Cond {
	subject := hashOf(atom.Subject)
	identity := subject
	if atom.Equals != "" {
		identity = mix(subject) + hashOf(atom.Equals)
	}
	return &Cond{op: opAtom, size: 1, atom: atom, hash: identity, subject: subject, mentions: 1 << (subject % 63)}
}

// In returns the condition that the host is one of a set.
func In(hosts HostSet) *Cond {
	switch {
	case hosts.Empty():
		return False
	case hosts.isAll():
		return True
	}
	return &Cond{op: opHosts, size: 1, hosts: new(hosts), hash: hosts.hash(), mentions: hostsBit}
}

// Not returns the opposite condition.
func Not(c *Cond) *Cond {
	if c.negation != nil {
		return c.negation
	}
	var opposite *Cond
	switch c.op {
	case opAtom:
		flipped := Cond{op: c.op, size: c.size, hash: c.hash, subject: c.subject, mentions: c.mentions, atom: c.atom, hosts: c.hosts}
		flipped.op, flipped.hash = opNotAtom, ^c.hash
		opposite = &flipped
	case opHosts:
		opposite = In(c.hosts.Complement())
	default:
		terms := make([]*Cond, len(c.terms))
		for i, term := range c.terms {
			terms[i] = Not(term)
		}
		opposite = compound(dual(c.op), terms)
	}
	c.negation, opposite.negation = opposite, c
	return opposite
}

func dual(op operator) operator { return opAnd + opOr - op }

func compound(op operator, terms []*Cond) *Cond {
	c := &Cond{op: op, terms: terms, size: 1, hash: uint64(op)}
	for _, term := range terms {
		c.hash += mix(term.hash)
		c.mentions |= term.mentions
		c.size = min(c.size+term.size, 1<<29)
	}
	c.hash = mix(c.hash)
	return c
}

func (c *Cond) isLeaf() bool { return c.op < opAnd }

// Size counts the nodes of the formula.
func (c *Cond) Size() int { return int(c.size) }

// HasAtoms reports whether c depends on more than sets of hosts.
func (c *Cond) HasAtoms() bool { return c.mentions&^hostsBit != 0 }

// Hash is equal for conditions that are the [Same].
func (c *Cond) Hash() uint64 { return c.hash }

// Same reports whether two conditions are written alike, in any order.
func Same(a, b *Cond) bool { return a.hash == b.hash }

// Conjuncts returns the parts that must all hold.
func (c *Cond) Conjuncts() []*Cond {
	switch c.op {
	case opTrue:
		return nil
	case opAnd:
		return c.terms
	}
	return []*Cond{c}
}

// Literal returns the atom of a condition that is one atom or its negation,
// and nil for any other.
func (c *Cond) Literal() (atom *Atom, holds bool) { return c.atom, c.op == opAtom }

// Literals yields each use of an atom, with false where it is negated.
func (c *Cond) Literals() iter.Seq2[*Atom, bool] {
	return func(yield func(*Atom, bool) bool) { c.eachLiteral(yield) }
}

func (c *Cond) eachLiteral(yield func(*Atom, bool) bool) bool {
	if c.atom != nil {
		return yield(c.Literal())
	}
	for _, term := range c.terms {
		if !term.eachLiteral(yield) {
			return false
		}
	}
	return true
}

// Answer gives one answer to the atoms that are asked about.
func Answer(c *Cond, asked func(*Atom) bool, answer bool) *Cond {
	return Substitute(c, func(atom *Atom) *Cond {
		if asked(atom) {
			return Bool(answer)
		}
		return nil
	})
}

// Substitute replaces each atom by what answer returns for it; nil keeps it.
// It asks about every atom, even once the result is settled.
func Substitute(c *Cond, answer func(*Atom) *Cond) *Cond {
	return c.rewrite(func(leaf *Cond) *Cond {
		if leaf.atom == nil {
			return leaf
		}
		switch replacement := answer(leaf.atom); {
		case replacement == nil:
			return leaf
		case leaf.op == opNotAtom:
			return Not(replacement)
		default:
			return replacement
		}
	})
}

// Project keeps only what c says about some atoms and about hosts. The result
// holds whenever c does.
func Project(c *Cond, keep func(*Atom) bool) *Cond {
	return c.rewrite(func(leaf *Cond) *Cond {
		if leaf.atom == nil || keep(leaf.atom) {
			return leaf
		}
		return True
	})
}

// ReplaceHosts replaces each set of hosts in c.
func ReplaceHosts(c *Cond, replace func(HostSet) *Cond) *Cond {
	if c.mentions&hostsBit == 0 {
		return c
	}
	return c.rewrite(func(leaf *Cond) *Cond {
		if leaf.op != opHosts {
			return leaf
		}
		return replace(*leaf.hosts)
	})
}

func (c *Cond) rewrite(leaf func(*Cond) *Cond) *Cond {
	if c.isLeaf() {
		return leaf(c)
	}
	return c.mapTerms(func(term *Cond) *Cond { return term.rewrite(leaf) })
}

func (c *Cond) mapTerms(replace func(*Cond) *Cond) *Cond {
	for i, term := range c.terms {
		replaced := replace(term)
		if replaced == term {
			continue
		}
		terms := append(append(make([]*Cond, 0, fewTerms), c.terms[:i]...), replaced)
		for _, term := range c.terms[i+1:] {
			terms = append(terms, replace(term))
		}
		return combine(c.op, terms)
	}
	return c
}

// PossibleHosts returns the hosts for which c may hold.
func (c *Cond) PossibleHosts() HostSet { return c.hostsWithAtoms(AllHosts()) }

// CertainHosts returns the hosts for which c holds whatever the atoms' answers.
func (c *Cond) CertainHosts() HostSet { return c.hostsWithAtoms(HostSet{}) }

func (c *Cond) hostsWithAtoms(atoms HostSet) HostSet {
	switch {
	case c.op == opTrue:
		return AllHosts()
	case c.op == opFalse:
		return HostSet{}
	case c.op == opHosts:
		return *c.hosts
	case c.mentions&hostsBit == 0:
		return atoms
	}
	hosts := c.terms[0].hostsWithAtoms(atoms)
	for _, term := range c.terms[1:] {
		if c.op == opAnd {
			hosts = hosts.Intersect(term.hostsWithAtoms(atoms))
		} else {
			hosts = hosts.Union(term.hostsWithAtoms(atoms))
		}
	}
	return hosts
}

// String writes the condition in a Jinja-like form. Equal formulas built in
// the same order give equal strings.
func (c *Cond) String() string {
	switch c.op {
	case opTrue:
		return "true"
	case opFalse:
		return "false"
	case opHosts:
		return "host in " + c.hosts.String()
	case opAtom, opNotAtom:
		return c.literalString()
	}
	parts := make([]string, len(c.terms))
	for i, term := range c.terms {
		if parts[i] = term.String(); !term.isLeaf() {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	if c.op == opAnd {
		return strings.Join(parts, " and ")
	}
	return strings.Join(parts, " or ")
}

func (c *Cond) literalString() string {
	switch atom := c.atom; {
	case atom.Equals != "" && c.op == opAtom:
		return atom.Subject + " == " + atom.Equals
	case atom.Equals != "":
		return atom.Subject + " != " + atom.Equals
	case c.op == opAtom:
		return atom.Subject
	default:
		return "not " + atom.Subject
	}
}
