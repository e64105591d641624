package jinja

import (
	"slices"
	"sync/atomic"
)

// indexedFrom is the size from which an index pays. Most dicts are asked for a key or two.
const indexedFrom = 80

// Dict is a Python dict: ordered, with scalar keys. Its values may be lazy.
// The methods that read accept a nil Dict, which is empty.
type Dict struct {
	keys, values []Value
	// constant marks a Dict that is known throughout, and may be shared.
	constant bool
	index    atomic.Pointer[map[Value]int]
	key      atomic.Pointer[string]
	assumed  *Dict
}

// NewDict returns an empty Dict.
func NewDict() *Dict { return &Dict{} }

func dictOf(pairs ...Value) *Dict {
	half := len(pairs) / 2
	room := make([]Value, len(pairs))
	d := &Dict{keys: room[:0:half], values: room[half:half]}
	for i := 0; i < len(pairs); i += 2 {
		d.Set(pairs[i], pairs[i+1])
	}
	return d
}

// hashable maps keys that Python takes as one, such as 1, 1.0 and True, to one
// Go value.
func hashable(key Value) Value {
	switch k := key.(type) {
	case nil, string, int:
		return key
	case bool:
		n, _ := asInt(k)
		return n
	case float64:
		if n, ok := truncate(k); ok && float64(n) == k {
			return n
		}
		return key
	}
	return [1]string{keyOf(key)}
}

func (d *Dict) find(key Value) int {
	key = hashable(key)
	if d.Len() < indexedFrom {
		for i, other := range d.Keys() {
			if hashable(other) == key {
				return i
			}
		}
		return -1
	}
	index := d.index.Load()
	if index == nil {
		built := make(map[Value]int, len(d.keys))
		for i, other := range d.keys {
			built[hashable(other)] = i
		}
		index = &built
		d.index.Store(index)
	}
	if i, ok := (*index)[key]; ok {
		return i
	}
	return -1
}

// Set adds or replaces an entry. It is for building a Dict, before its first use.
func (d *Dict) Set(key, v Value) {
	if i := d.find(key); i >= 0 {
		d.values[i] = v
		return
	}
	if index := d.index.Load(); index != nil {
		(*index)[hashable(key)] = len(d.keys)
	}
	d.keys, d.values = append(d.keys, key), append(d.values, v)
}

// Get returns the value of a key.
func (d *Dict) Get(key Value) (Value, bool) {
	if i := d.find(key); i >= 0 {
		return force(d.values[i]), true
	}
	return nil, false
}

// Keys returns the keys in order. The caller must not change them.
func (d *Dict) Keys() []Value {
	if d == nil {
		return nil
	}
	return d.keys
}

// Len counts the entries.
func (d *Dict) Len() int { return len(d.Keys()) }

func (d *Dict) clone() *Dict {
	return &Dict{keys: slices.Clip(d.keys), values: slices.Clone(d.values)}
}

func (d *Dict) update(other *Dict) {
	for i, key := range other.keys {
		d.Set(key, other.values[i])
	}
}

func (d *Dict) pairs() List {
	pairs := make(List, len(d.keys))
	for i, key := range d.keys {
		pairs[i] = Tuple{key, d.values[i]}
	}
	return pairs
}
