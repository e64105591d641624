package logic

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
)

// HostSet is an immutable set of hosts, by their index in the inventory. The
// zero value is empty. A complement also holds the hosts that are added later,
// so it has no end and cannot be listed.
type HostSet struct {
	words []uint64
	// rest is the value of every word past the end: all zeros or all ones.
	rest uint64
}

// AllHosts is the set that lacks no host.
func AllHosts() HostSet { return HostSet{rest: ^uint64(0)} }

// HostsOf returns the set of the given indexes.
func HostsOf(indexes ...int) HostSet {
	if len(indexes) == 0 {
		return HostSet{}
	}
	words := make([]uint64, slices.Max(indexes)/64+1)
	for _, index := range indexes {
		words[index/64] |= 1 << (index % 64)
	}
	return HostSet{words: words}
}

func (s HostSet) word(i int) uint64 {
	if i < len(s.words) {
		return s.words[i]
	}
	return s.rest
}

func (s HostSet) zip(other HostSet, op func(a, b uint64) uint64) HostSet {
	result := HostSet{rest: op(s.rest, other.rest)}
	length := max(len(s.words), len(other.words))
	for length > 0 && op(s.word(length-1), other.word(length-1)) == result.rest {
		length--
	}
	result.words = make([]uint64, length)
	for i := range result.words {
		result.words[i] = op(s.word(i), other.word(i))
	}
	return result
}

// Union returns the hosts in either set.
func (s HostSet) Union(other HostSet) HostSet {
	return s.zip(other, func(a, b uint64) uint64 { return a | b })
}

// Intersect returns the hosts in both sets.
func (s HostSet) Intersect(other HostSet) HostSet {
	// Each atom of a condition stands for all hosts, so these are the usual cases.
	switch {
	case other.isAll():
		return s
	case s.isAll():
		return other
	}
	return s.zip(other, func(a, b uint64) uint64 { return a & b })
}

// Without returns the hosts of s that other lacks.
func (s HostSet) Without(other HostSet) HostSet {
	return s.zip(other, func(a, b uint64) uint64 { return a &^ b })
}

// Complement returns every host that s lacks.
func (s HostSet) Complement() HostSet { return AllHosts().Without(s) }

// Empty reports whether the set has no host.
func (s HostSet) Empty() bool { return len(s.words) == 0 && s.rest == 0 }

func (s HostSet) isAll() bool { return len(s.words) == 0 && s.rest != 0 }

// Has reports whether a host is in the set.
func (s HostSet) Has(index int) bool { return s.word(index/64)&(1<<(index%64)) != 0 }

// Overlaps reports whether the sets share a host.
func (s HostSet) Overlaps(other HostSet) bool {
	for i := range max(len(s.words), len(other.words)) + 1 {
		if s.word(i)&other.word(i) != 0 {
			return true
		}
	}
	return false
}

// Covers reports whether s has every host of other.
func (s HostSet) Covers(other HostSet) bool {
	for i := range max(len(s.words), len(other.words)) + 1 {
		if other.word(i)&^s.word(i) != 0 {
			return false
		}
	}
	return true
}

// Len counts the hosts of a set that has an end.
func (s HostSet) Len() int {
	count := 0
	for _, word := range s.words {
		count += bits.OnesCount64(word)
	}
	return count
}

// All yields, in rising order, the indexes of a set that has an end.
func (s HostSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func (s HostSet) hash() uint64 {
	h := s.rest ^ 0x5bd1e995
	for _, word := range s.words {
		h = mix(mix(h) + word)
	}
	return h
}

func (s HostSet) String() string {
	if len(s.words) > 2 {
		return fmt.Sprintf("#%x", s.hash())
	}
	if s.rest != 0 {
		return "all but " + s.Complement().String()
	}
	return fmt.Sprint(slices.Collect(s.All()))
}
