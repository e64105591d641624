package jinja

import (
	"slices"
	"strconv"
	"strings"
)

// The lookup plugins that need nothing but their terms, and the global functions.
func init() {
	lookups.add("list(*)", partial, func(c *call) Value { return List(c.args) })
	lookups.add("items(*)", partial, func(c *call) Value { return c.flattenOnce(c.args) })
	lookups.add("indexed_items(*)", partial, func(c *call) Value {
		items := c.flattenOnce(c.args)
		for i, item := range items {
			items[i] = Tuple{i, item}
		}
		return items
	})
	lookups.add("flattened(*)", partial, func(c *call) Value { return c.flatten(List{}, c.args, maxDepth+1, true, 0) })
	lookups.add("dict(*)", partial, func(c *call) Value {
		items := List{}
		for _, term := range c.args {
			items = append(items, entries(c.asDict(term), "key", "value")...)
		}
		return items
	})
	lookups.add("nested|cartesian(*)", partial, func(c *call) Value { return c.flattenRows(c.product(c.columns())) })
	lookups.add("together(*)", partial, func(c *call) Value { return c.flattenRows(c.zip(c.columns(), slices.Max, nil)) })
	lookups.add("subelements(*)", partial, func(c *call) Value {
		skipMissing := false
		if c.has(2) {
			flag, _ := c.dict(2).Get("skip_missing")
			skipMissing = c.isTrue(c.filter("bool", flag))
		}
		return c.subelements(skipMissing, true)
	})
	filters.add("subelements(subelements skip_missing)", partial, func(c *call) Value { return c.subelements(c.flag(2, false), false) })
	lookups.add("sequence(*)", exact, func(c *call) Value {
		items := List{}
		for _, term := range c.args {
			items = append(items, c.sequence(c.asString(term))...)
		}
		return items
	})

	functions.add("range(*)", exact, func(c *call) Value {
		c.allow()
		c.require(len(c.args) <= 3)
		if len(c.args) == 1 {
			return Tuple(c.count(0, c.integer(0, nil), 1))
		}
		return Tuple(c.count(c.integer(0, nil), c.integer(1, nil), c.integer(2, 1)))
	})
	functions.add("undef(*)", partial, func(*call) Value { return Undefined{Name: "undef()"} })
}

// Loop returns what with_<lookup> iterates over, given its rendered value.
func Loop(lookup string, terms Value, env Env) Value {
	m := &machine{env: env}
	op := operation{kind: opLookup, name: shortName(lookup), keywords: []string{"wantlist"}}
	later := func(terms Value) Value {
		redo := func(args []Value) Value { return Loop(lookup, args[0], env) }
		s := m.symbol(operation{name: op.name, redo: redo}, terms)
		s.Op = "call"
		return s
	}
	return eachCase(terms, func(terms Value) Value {
		if asFailure(terms) != nil {
			return terms
		}
		args, isList := Items(terms)
		if !isList {
			if args = []Value{terms}; isSymbol(terms) && !isText(terms) && lookups[op.name] != nil {
				return later(terms)
			}
		}
		// The items of these are left as they are, whatever each may be.
		if op.name == "list" {
			return List(args)
		}
		result := m.apply(op, append(slices.Clip(args), true)...)
		if s, ok := result.(*Symbol); ok && s.kind == opLookup && s.Name == op.name {
			return later(terms)
		}
		return result
	})
}

func (m *machine) lookup(op operation, args []Value) Value {
	c := &call{machine: m, op: op, operands: args}
	c.bind("*")
	wantList, options := c.isTrue(c.option("wantlist", false)), NewDict()
	for _, key := range c.options.Keys() {
		if key != "wantlist" {
			options.Set(key, c.option(key.(string), nil))
		}
	}
	result := unknown
	if fn := lookups[op.name]; fn != nil {
		if options.Len() == 0 {
			result = m.invoke(operation{kind: opLookup, name: op.name}, fn, c.args)
		}
	} else if m.env != nil {
		if v, ok := m.env.Call(op.name, c.args, options); ok {
			result = v
		}
	}
	if c.inexact || result == unknown {
		return unknown
	}
	return eachCase(result, func(v Value) Value {
		items, isList := Items(v)
		switch {
		case !isList && wantList && isConcrete(v):
			return List{v}
		case !isList || wantList || len(items) == 0:
			return v
		case len(items) == 1:
			return items[0]
		case slices.ContainsFunc(items, func(item Value) bool { return isConcrete(item) && !isText(item) }):
			return v
		case slices.ContainsFunc(items, func(item Value) bool { return !isText(item) }):
			return m.symbol(op, args...)
		}
		return m.filter("join", v, ",")
	})
}

// flattenOnce replaces each list among terms by its items.
func (c *call) flattenOnce(terms []Value) List {
	return c.flatten(List{}, terms, 1, false, 0)
}

func (c *call) columns() []Value {
	c.require(len(c.args) > 0)
	return mapped(c.args, func(term Value) Value {
		if text, ok := term.(string); ok {
			// The newest Ansible goes through its characters; older ones take it whole.
			c.require(len(text) == 1)
			return List{term}
		}
		c.require(!is[*Dict](term))
		return term
	})
}

func (c *call) flattenRows(rows List) List {
	return mapped(rows, func(row Value) Value { return c.flattenOnce(children(row)) })
}

// subelements pairs each parent with each item of one of its lists.
func (c *call) subelements(skipMissing, isLookup bool) Value {
	parents := c.arg(0)
	if d, ok := parents.(*Dict); ok {
		parents = List(d.values)
		c.require(d.find("skipped") < 0)
	}
	path := strings.Split(c.string(1), ".")
	pairs := List{}
	for _, parent := range c.asList(parents) {
		c.require(c.asDict(parent).find("skipped") < 0)
		v, found := parent, true
		for i := 0; i < len(path) && found; i++ {
			v, found = c.asDict(v).Get(path[i])
		}
		if !found && skipMissing {
			continue
		}
		c.require(is[List](v))
		if isLookup {
			parent = c.without(parent, path)
		}
		for _, item := range c.asList(v) {
			pairs = append(pairs, Tuple{parent, item})
		}
	}
	return pairs
}

// without copies a Dict, less the entry at the end of a path of keys.
func (c *call) without(v Value, path []string) *Dict {
	d, rest := c.asDict(v), NewDict()
	for i, key := range d.keys {
		if key != path[0] {
			rest.Set(key, d.values[i])
		} else if len(path) > 1 {
			rest.Set(key, c.without(force(d.values[i]), path[1:]))
		}
	}
	return rest
}

// count is Python's range.
func (c *call) count(start, stop, step int) List {
	length := (float64(stop) - float64(start)) / float64(step)
	small := func(n int) bool { return n > -exactFloats && n < exactFloats }
	if c.require(step != 0 && length <= maxItems && small(start) && small(stop) && small(step) && !c.exhausted()); c.inexact {
		return nil
	}
	items := make(List, 0, int(max(length, 0))+1)
	for n := start; step > 0 && n < stop || step < 0 && n > stop; n += step {
		items = append(items, n)
	}
	c.steps += len(items)
	return items
}

// sequence reads "start=1 end=5 stride=2 format=%02d", or "1-5/2:%02d".
func (c *call) sequence(term string) List {
	settings := map[string]string{"start": "1", "stride": "1", "format": "%d"}
	if strings.Contains(term, "=") {
		for _, field := range strings.Fields(term) {
			name, value, _ := strings.Cut(field, "=")
			c.require(slices.Contains([]string{"start", "end", "count", "stride", "format"}, name) && !strings.ContainsAny(value, `'"\`))
			settings[name] = value
		}
	} else {
		for _, part := range [...]struct{ name, mark string }{{"format", ":"}, {"stride", "/"}} {
			if before, value, found := strings.Cut(term, part.mark); found {
				term, settings[part.name] = before, value
			}
		}
		if start, end, found := strings.Cut(term, "-"); found {
			term, settings["start"] = end, start
		}
		settings["end"] = term
	}
	number := func(name string) int {
		n, err := strconv.ParseInt(settings[name], 10, 32)
		c.require(err == nil && strconv.Itoa(int(n)) == settings[name])
		return int(n)
	}
	start, stride := number("start"), number("stride")
	var stop int
	if _, counted := settings["count"]; counted {
		c.require(settings["end"] == "" && stride > 0)
		stop = start + number("count")*stride
	} else if stop = number("end") + 1; stride < 0 {
		stop -= 2
	}
	c.require(stop == start && settings["count"] != "" || stop != start && stop > start == (stride > 0))
	return mapped(c.count(start, stop, stride), func(n Value) Value {
		return c.sure(c.percent(c.op, nil, settings["format"], n))
	})
}
