package jinja

import (
	"slices"
	"strconv"
	"strings"
)

// The filters that take a list.
func init() {
	filters.add("list", partial, func(c *call) Value {
		if list, ok := c.args[0].(List); ok {
			return list
		}
		return List(c.list(0))
	})
	filters.add("first", partial, func(c *call) Value { return c.end(0) })
	filters.add("last", partial, func(c *call) Value { return c.end(-1) })
	filters.add("join(d attribute)", partial, filterJoin)
	filters.add("map(*)", partial, filterMap)
	filters.add("select(*)", partial, func(c *call) Value { return c.selection(false, true) })
	filters.add("reject(*)", partial, func(c *call) Value { return c.selection(false, false) })
	filters.add("selectattr(*)", partial, func(c *call) Value { return c.selection(true, true) })
	filters.add("rejectattr(*)", partial, func(c *call) Value { return c.selection(true, false) })
	filters.add("flatten(levels skip_nulls)", partial, func(c *call) Value {
		levels := maxDepth + 1
		if c.has(1) {
			levels = c.integer(1, nil)
		}
		return c.flatten(List{}, c.list(0), levels, c.flag(2, true), 0)
	})
	filters.add("reverse", partial, func(c *call) Value {
		if _, ok := c.args[0].(string); ok {
			return slice(c.args[0], nil, nil, -1)
		}
		return slice(List(c.list(0)), nil, nil, -1)
	})
	filters.add("sort(reverse case_sensitive attribute)", partial, func(c *call) Value {
		return c.sorted(c.list(0), c.sortKey(c.flag(2, false), 3), c.flag(1, false))
	})
	filters.add("min(case_sensitive attribute)", partial, func(c *call) Value { return c.extreme(false) })
	filters.add("max(case_sensitive attribute)", partial, func(c *call) Value { return c.extreme(true) })
	filters.add("unique(case_sensitive attribute)", partial, func(c *call) Value {
		// With a container among the items, Ansible minds case after all.
		items := c.list(0)
		hasContainer := !c.has(2) && slices.ContainsFunc(items, func(v Value) bool { return is[List](v) || is[*Dict](v) })
		return c.distinct(items, c.sortKey(c.flag(1, false) || hasContainer, 2))
	})
	filters.add("sum(attribute start)", partial, func(c *call) Value {
		total := c.argOr(2, 0)
		for _, item := range c.list(0) {
			if c.has(1) {
				item = c.path(item, c.args[1])
			}
			// Python sums floats with compensation.
			_, isFloat := item.(float64)
			c.require(!isFloat && !isText(item))
			total = c.apply(binary("+"), total, item)
		}
		c.require(!isSymbol(total))
		return total
	})
	filters.add("union(b)", exact, func(c *call) Value { return c.setOf(slices.Concat(c.list(0), c.list(1))) })
	filters.add("intersect(b)", exact, func(c *call) Value { return c.setOf(c.sift(c.list(0), c.list(1), true)) })
	filters.add("difference(b)", exact, func(c *call) Value { return c.setOf(c.sift(c.list(0), c.list(1), false)) })
	filters.add("symmetric_difference(b)", exact, func(c *call) Value {
		a, b := c.list(0), c.list(1)
		return c.setOf(slices.Concat(c.sift(a, b, false), c.sift(b, a, false)))
	})
	filters.add("batch(linecount)", partial, func(c *call) Value {
		size := c.integer(1, nil)
		if size < 1 {
			return unknown
		}
		return mapped(slices.Collect(slices.Chunk(c.list(0), size)), func(row []Value) Value { return List(row) })
	})
	filters.add("zip(*)", partial, func(c *call) Value {
		c.allow()
		return c.zip(c.args, slices.Min, nil)
	})
	filters.add("zip_longest(*)", partial, func(c *call) Value {
		c.allow("fillvalue")
		return c.zip(c.args, slices.Max, c.option("fillvalue", nil))
	})
	filters.add("product(*)", partial, func(c *call) Value {
		c.allow()
		return c.product(c.args)
	})
}

func (c *call) end(at int) Value {
	items, ok := elements(c.args[0])
	if !ok {
		items = c.list(0)
	}
	if len(items) == 0 {
		return Undefined{Name: c.op.name, Owner: c.args[0]}
	}
	return item(List(items), at)
}

// path follows an attribute argument such as "a.b.0".
func (c *call) path(v, attribute Value) Value {
	text, ok := attribute.(string)
	if !ok {
		c.require(isScalar(attribute))
		return c.item(v, attribute)
	}
	for part := range strings.SplitSeq(text, ".") {
		if n, err := strconv.Atoi(part); err == nil && isDigit(part[0]) {
			v = c.item(v, n)
		} else {
			v = c.item(v, part)
		}
	}
	return v
}

func filterJoin(c *call) Value {
	separator := c.argOr(1, "")
	var parts []Value
	for i, item := range c.list(0) {
		if c.has(2) {
			item = c.path(item, c.args[2])
		}
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, item)
	}
	if c.inexact {
		return unknown
	}
	return asVariable(c.apply(operation{kind: opConcat}, parts...))
}

func filterMap(c *call) Value {
	var convert func(Value) Value
	if attribute, ok := c.options.Get("attribute"); ok && len(c.args) == 1 {
		c.allow("attribute", "default")
		convert = func(item Value) Value {
			v := c.path(item, attribute)
			if fallback := c.option("default", nil); fallback != nil {
				c.require(!strings.Contains(scalarText(attribute), ".") || isScalar(fallback))
				return c.filter("default", v, fallback)
			}
			return v
		}
	} else if op := (operation{kind: opFilter, name: shortName(c.string(1)), keywords: c.op.keywords}); !c.inexact {
		convert = func(item Value) Value { return c.apply(op, slices.Concat([]Value{item}, c.operands[2:])...) }
	}
	return unlessFailed(mapped(c.list(0), convert), func(items []Value) Value { return List(items) })
}

// selection is select and reject, of the items or of an attribute of each.
func (c *call) selection(byAttribute, wanted bool) Value {
	testAt := 1
	if byAttribute {
		c.needed(1)
		testAt++
	}
	test := operation{kind: opTest, keywords: c.op.keywords}
	if len(c.args) > testAt {
		test.name = shortName(c.string(testAt))
	}
	result := c.subset(c.list(0), func(v Value) Value {
		if byAttribute {
			v = c.path(v, c.args[1])
		}
		if len(c.args) > testAt {
			v = c.apply(test, slices.Concat([]Value{v}, c.operands[testAt+1:])...)
		}
		if !wanted {
			return c.not(v)
		}
		return v
	})
	return asVariable(result)
}

func (c *call) flatten(flat List, items []Value, levels int, skipNulls bool, depth int) List {
	c.require(depth <= maxDepth)
	for _, item := range items {
		_, nested := elements(item)
		_, isObject := item.(Object)
		switch {
		case c.inexact:
			return nil
		case skipNulls && (item == nil || item == "None" || item == "null"):
		case nested && levels > 0:
			flat = c.flatten(flat, c.asList(item), levels-1, skipNulls, depth+1)
		default:
			c.require(isConcrete(item) || isObject || isText(item))
			flat = append(flat, item)
		}
	}
	return flat
}

// sortKey returns what items are compared by, given the place of the attribute argument.
func (c *call) sortKey(caseSensitive bool, attributeAt int) func(Value) Value {
	return func(v Value) Value {
		if c.has(attributeAt) {
			c.require(!strings.Contains(scalarText(c.args[attributeAt]), ","))
			v = c.path(v, c.args[attributeAt])
		}
		if text, ok := v.(string); ok && !caseSensitive {
			return c.lower(text)
		}
		c.require(isConcrete(v))
		return v
	}
}

func (c *call) sorted(items []Value, key func(Value) Value, reverse bool) List {
	pairs := make([][2]Value, len(items))
	for i, item := range items {
		pairs[i] = [2]Value{key(item), item}
	}
	slices.SortStableFunc(pairs, func(a, b [2]Value) int {
		if c.steps++; c.inexact {
			return 0
		}
		order, ok := c.order(a[0], b[0])
		if c.require(ok && !c.exhausted()); reverse {
			return -order
		}
		return order
	})
	return mapped(pairs, func(pair [2]Value) Value { return pair[1] })
}

func (c *call) extreme(largest bool) Value {
	sorted := c.sorted(c.list(0), c.sortKey(c.flag(1, false), 2), largest)
	if len(sorted) == 0 {
		return Undefined{Name: c.op.name, Owner: c.args[0]}
	}
	return sorted[0]
}

// valueSet finds scalars by hash, and containers by comparing.
type valueSet struct {
	scalars    map[Value]bool
	containers []Value
}

func (s *valueSet) add(v Value) {
	if !isScalar(v) {
		s.containers = append(s.containers, v)
		return
	}
	if s.scalars == nil {
		s.scalars = map[Value]bool{}
	}
	s.scalars[hashable(v)] = true
}

func (c *call) inSet(s *valueSet, v Value) bool {
	if isScalar(v) {
		return s.scalars[hashable(v)]
	}
	found, ok := c.among(s.containers, v)
	c.require(ok)
	return found
}

func (c *call) distinct(items []Value, key func(Value) Value) List {
	var seen valueSet
	result := List{}
	for _, item := range items {
		if k := key(item); !c.inSet(&seen, k) {
			seen.add(k)
			result = append(result, item)
		}
	}
	return result
}

// sift returns the items that are among others, or those that are not.
func (c *call) sift(items, others []Value, among bool) []Value {
	var set valueSet
	for _, other := range others {
		set.add(other)
	}
	return slices.DeleteFunc(slices.Clone(items), func(v Value) bool { return c.inSet(&set, v) != among })
}

// setOf is the result of a set filter. Ansible leaves its order open; this is
// the order of the input, which older versions kept.
func (c *call) setOf(items []Value) Value {
	set := c.distinct(items, force)
	// Numbers do come in a fixed order, that of Python's hash table.
	c.require(len(set) < 2 || slices.ContainsFunc(set, func(v Value) bool { return !isNumber(v) }))
	// Of equal members such as 1 and 1.0, which one is kept is open too.
	c.require(!slices.ContainsFunc(set, func(v Value) bool { return isNumber(v) && !is[int](v) }))
	return set
}

func (c *call) zip(lists []Value, pick func([]int) int, fill Value) List {
	columns, lengths := make([][]Value, len(lists)), make([]int, len(lists))
	for i, list := range lists {
		columns[i] = c.asList(list)
		lengths[i] = len(columns[i])
	}
	if c.require(len(lists) > 0 && pick(lengths)*len(lists) <= maxItems); c.inexact {
		return nil
	}
	rows := make(List, pick(lengths))
	c.steps += len(rows) * len(lists)
	for i := range rows {
		rows[i] = Tuple(mapped(columns, func(column []Value) Value {
			if i < len(column) {
				return column[i]
			}
			return fill
		}))
	}
	return rows
}

func (c *call) product(lists []Value) List {
	rows := List{Tuple{}}
	for i, list := range lists {
		items := c.asList(list)
		size := len(rows) * len(items) * (i + 1)
		if c.require(size <= maxItems); c.inexact {
			return nil
		}
		c.steps += size
		longer := make(List, 0, len(rows)*len(items))
		for _, row := range rows {
			for _, item := range items {
				longer = append(longer, append(slices.Clip(row.(Tuple)), item))
			}
		}
		rows = longer
	}
	return rows
}
