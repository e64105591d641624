package logic

// Recent remembers the latest conjunctions by the identity of their terms. Tasks
// that stand side by side then share their conditions, and with them each
// negation and [View]. Its zero value is ready.
type Recent struct {
	entries [256]struct {
		terms  [maxRecentTerms]*Cond
		result *Cond
	}
}

const maxRecentTerms = 4

// And is [And], remembered for a few terms.
func (r *Recent) And(terms ...*Cond) *Cond {
	if len(terms) > maxRecentTerms {
		return And(terms...)
	}
	var key [maxRecentTerms]*Cond
	var hash uint64
	count := 0
	for _, term := range terms {
		if term != True {
			key[count], hash, count = term, mix(hash+term.hash), count+1
		}
	}
	if count <= 1 {
		return And(terms...)
	}
	entry := &r.entries[hash%uint64(len(r.entries))]
	if entry.terms != key {
		entry.terms, entry.result = key, And(terms...)
	}
	return entry.result
}
