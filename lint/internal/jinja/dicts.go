package jinja

import "slices"

// The filters, methods and functions of dicts.
func init() {
	filters.add("combine(*)", partial, filterCombine)
	filters.add("dict2items(key_name value_name)", partial, func(c *call) Value {
		keyName, valueName := c.asString(c.argOr(1, "key")), c.asString(c.argOr(2, "value"))
		return entries(c.dict(0), keyName, valueName)
	})
	filters.add("items2dict(key_name value_name)", partial, func(c *call) Value {
		d := NewDict()
		for _, entry := range c.list(0) {
			key, hasKey := c.asDict(entry).Get(c.asString(c.argOr(1, "key")))
			v, hasValue := c.asDict(entry).Get(c.asString(c.argOr(2, "value")))
			if c.require(hasKey && hasValue && isScalar(key)); !c.inexact {
				d.Set(key, v)
			}
		}
		return d
	})
	filters.add("items", partial, func(c *call) Value { return c.dict(0).pairs() })
	filters.add("dictsort(case_sensitive by reverse)", partial, func(c *call) Value {
		at := slices.Index([]string{"key", "value"}, c.asString(c.argOr(2, "key")))
		c.require(at >= 0)
		key := c.sortKey(c.flag(1, false), len(c.args))
		return c.sorted(c.dict(0).pairs(), func(pair Value) Value { return key(item(pair, at)) }, c.flag(3, false))
	})
	filters.add("extract(container morekeys)", partial, func(c *call) Value {
		v := c.item(c.needed(1), c.args[0])
		if !c.has(2) {
			return v
		}
		keys, ok := Items(c.args[2])
		if !ok {
			c.require(!isSymbol(c.args[2]))
			keys = c.args[2:]
		}
		for _, key := range keys {
			v = c.item(v, key)
		}
		return v
	})

	methods.add("keys|iterkeys", partial, func(c *call) Value { return List(c.dict(0).keys) })
	methods.add("values|itervalues", partial, func(c *call) Value { return List(c.dict(0).values) })
	methods.add("items|iteritems", partial, func(c *call) Value { return c.dict(0).pairs() })
	methods.add("has_key(key)", partial, func(c *call) Value { return c.compare("in", c.needed(1), c.args[0]) })
	methods.add("get(key default)", partial, methodGet)
	methods.add("copy", partial, func(c *call) Value {
		c.require(isConcrete(c.args[0]) && !isScalar(c.args[0]))
		return c.args[0]
	})

	functions.add("dict(*)", partial, functionDict)
}

func entries(d *Dict, keyName, valueName string) List {
	list := make(List, d.Len())
	names := []Value{keyName, valueName}
	for i, key := range d.keys {
		list[i] = dictOf(names[0], key, names[1], d.values[i])
	}
	return list
}

func methodGet(c *call) Value {
	key, fallback := c.needed(1), c.argOr(2, nil)
	if _, isObject := c.args[0].(Object); isObject || isSymbol(c.args[0]) && isScalar(key) && !isAttribute(dictAttributes, key) {
		return c.filter("default", c.item(c.args[0], key), fallback)
	}
	d, ok := c.args[0].(*Dict)
	if !ok || !isScalar(key) {
		return unknown
	}
	if v, ok := d.Get(key); ok {
		return v
	}
	return fallback
}

func functionDict(c *call) Value {
	d := NewDict()
	c.require(len(c.args) <= 1)
	if from, ok := c.arg(0).(*Dict); ok {
		d = from.clone()
	} else if len(c.args) == 1 {
		for _, entry := range c.list(0) {
			pair, _ := elements(entry)
			if len(pair) != 2 || !isScalar(force(pair[0])) {
				return unknown
			}
			d.Set(force(pair[0]), pair[1])
		}
	}
	if c.options != nil {
		d.update(c.options)
	}
	return d
}

func filterCombine(c *call) Value {
	c.allow("recursive", "list_merge")
	how := merging{c.isTrue(c.option("recursive", false)), c.asString(c.option("list_merge", "replace"))}
	c.require(slices.Contains([]string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}, how.lists))
	dicts := c.flatten(nil, c.args, 1, true, 0)
	if len(dicts) == 0 {
		return NewDict()
	}
	// Ansible merges from the right, which matters when types differ.
	result := c.asDict(dicts[len(dicts)-1])
	for _, d := range slices.Backward(dicts[:len(dicts)-1]) {
		result = c.merge(c.asDict(d), result, how, 0)
	}
	return result
}

type merging struct {
	recursive bool
	lists     string
}

func (c *call) merge(low, high *Dict, how merging, depth int) *Dict {
	if c.steps += low.Len() + high.Len(); depth > maxDepth || c.exhausted() {
		c.giveUp()
		return low
	}
	if how.lists != "replace" || how.recursive && Known(low) {
		same, ok := c.equal(low, high)
		if c.require(ok); same {
			return high
		}
	}
	result := low.clone()
	for i, key := range high.keys {
		v := high.values[i]
		if at := low.find(key); at >= 0 && (how.recursive || how.lists != "replace") {
			v = c.mergeValues(force(low.values[at]), force(v), how, depth)
		}
		result.Set(key, v)
	}
	return result
}

func (c *call) mergeValues(low, high Value, how merging, depth int) Value {
	if isScalar(low) || isScalar(high) || isText(low) || isText(high) {
		return high
	}
	if !isConcrete(low) || !isConcrete(high) {
		// Only this entry is unknown.
		op := operation{kind: opFilter, name: "combine", keywords: []string{"recursive", "list_merge"}}
		// Equal dicts are not merged, so an entry on its own may miss being doubled.
		if depth == 0 && len(children(c.args[0])) == 1 || how.lists == "append" || how.lists == "prepend" {
			return c.giveUp()
		}
		return c.item(c.symbol(op, dictOf("entry", low), dictOf("entry", high), how.recursive, how.lists), "entry")
	}
	lowDict, lowIsDict := low.(*Dict)
	if highDict, ok := high.(*Dict); ok && lowIsDict && how.recursive {
		return c.merge(lowDict, highDict, how, depth+1)
	}
	older, lowIsList := Items(low)
	newer, highIsList := Items(high)
	if !lowIsList || !highIsList {
		return high
	}
	if how.lists == "append_rp" || how.lists == "prepend_rp" {
		c.require(Known(low) && Known(high))
		older = c.sift(older, newer, false)
	}
	c.steps += len(older) + len(newer)
	switch how.lists {
	case "keep":
		return low
	case "append", "append_rp":
		return List(slices.Concat(older, newer))
	case "prepend", "prepend_rp":
		return List(slices.Concat(newer, older))
	}
	return high
}
