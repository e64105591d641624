package simulate

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// candidates gathers a variable's values from the highest precedence down,
// until every host and branch has one.
type candidates struct {
	context   *logic.Cond
	remaining *logic.Cond
	cases     []jinja.Case
	// assuming decides conditions by their assumed values, which leaves few cases.
	assuming bool
	// mayGiveUp lets it stop, with gaveUp set, once the value is intricate.
	mayGiveUp, gaveUp bool
}

func (c *candidates) settled() bool { return c.remaining == logic.False || c.gaveUp }

// offer adds a value for the hosts and branches where when holds and nothing
// of higher precedence did.
func (c *candidates) offer(when *logic.Cond, value func() jinja.Value) {
	if c.settled() {
		return
	}
	if when = logic.Given(when, c.context); c.assuming {
		when = jinja.AssumeCond(when)
	}
	applies := logic.And(c.remaining, when)
	if applies == logic.False {
		return
	}
	c.cases = append(c.cases, jinja.Case{When: applies})
	if c.gaveUp = c.mayGiveUp && isIntricate(c.cases); !c.gaveUp {
		c.cases[len(c.cases)-1].Value = value()
		c.remaining = logic.Given(logic.And(c.remaining, logic.Not(when)), c.context)
	}
}

func (c *candidates) tooMany() bool {
	return len(c.cases) >= 2*maxAlternatives || c.remaining.Size() > maxConditionSize
}

// resolve finds a variable in Ansible's order of precedence, highest first.
func (e *env) resolve(name string) jinja.Value {
	if value, ok := e.values.find(name); ok {
		return value
	}
	if e.lacked != nil && isHostsOwn(name) {
		return e.lack(name)
	}
	if value, ok := e.builtin(name); ok {
		return value
	}
	if node, ok := e.w.options.Extra[name]; ok {
		return jinja.Eval(e.w.withoutSecrets(name, node), e)
	}
	if value, ok := e.parameter(name); ok {
		return value
	}
	found := &candidates{context: e.context, remaining: logic.True}
	if e.lacked != nil {
		return e.withoutHost(name, found)
	}
	return e.among(name, found)
}

// among joins the values that facts, declarations and the inventory give a variable.
func (e *env) among(name string, found *candidates) jinja.Value {
	found.mayGiveUp = !found.assuming && !e.w.facts.registered[name]
	e.offerAssigned(found, name, e.w.facts.set[name])
	e.offerAssigned(found, name, e.w.facts.included[name])
	if !e.ofOtherHost {
		e.offerDeclared(found, name)
	}
	e.offerInventory(found, name)
	found.offer(logic.True, func() jinja.Value { return e.fallback(name, len(found.cases) > 1) })
	if found.gaveUp {
		return e.w.namedFact(name, e.w.facts.lastChange(name, e.asOf), func() jinja.Value {
			return jinja.Assume(e.among(name, &candidates{context: e.context, remaining: logic.True, assuming: true}))
		})
	}
	if len(found.cases) == 1 {
		return found.cases[0].Value
	}
	return jinja.Choose(found.cases...)
}

// parameter looks in the parameters of includes, then of roles.
func (e *env) parameter(name string) (jinja.Value, bool) {
	if e.ofOtherHost {
		return nil, false
	}
	for l := e.scope.params; l != nil; l = l.below {
		if value, ok := l.values.find(name); ok {
			return value, true
		}
		if node, ok := l.nodes[name]; ok {
			return e.render(name, node), true
		}
	}
	for role := e.scope.role; role != nil; role = role.Parent {
		if node, ok := role.params[name]; ok {
			return e.render(name, node), true
		}
	}
	return nil, false
}

func (e *env) render(name string, node *source.Node) jinja.Value {
	return jinja.Eval(hideIfSecret(name, node), e)
}

func (e *env) offerAssigned(found *candidates, name string, assignments []assignment) {
	for _, a := range slices.Backward(assignments) {
		switch {
		case found.settled():
			return
		case a.version > e.asOf:
		case found.tooMany():
			found.offer(logic.True, func() jinja.Value { return e.w.runtimeValue(versioned(name, a.version)) })
		case a.node != nil:
			found.offer(a.when, func() jinja.Value { return e.render(name, a.node) })
		default:
			found.offer(a.when, a.value)
		}
	}
}

// offerDeclared looks in task and block variables, role variables, and those of the play.
func (e *env) offerDeclared(found *candidates, name string) {
	if found.settled() {
		return
	}
	offer := func(when *logic.Cond, node *source.Node) {
		found.offer(when, func() jinja.Value { return e.render(name, node) })
	}
	for l := e.scope.vars; l != nil; l = l.below {
		if node, ok := l.nodes[name]; ok {
			offer(logic.True, node)
			return
		}
	}
	if node := e.roleVariable(name); node != nil {
		offer(logic.True, node)
		return
	}
	play := e.scope.play
	conditional := play.varsFiles[name]
	for i := len(play.vars); i > 0; i-- {
		for last := len(conditional) - 1; last >= 0 && conditional[last].after >= i; last-- {
			offer(conditional[last].when, conditional[last].node)
			conditional = conditional[:last]
		}
		if node, ok := play.prompts[name]; ok && i == 1 {
			found.offer(logic.True, func() jinja.Value { return e.assumed(name, node, true) })
		} else if node, ok := play.vars[i-1][name]; ok {
			offer(logic.True, node)
		}
	}
}

func (e *env) offerInventory(found *candidates, name string) {
	inv := e.hosts.inventory
	if inv == nil || found.settled() {
		return
	}
	if inv.Spread(name) > 2*maxAlternatives {
		found.offer(logic.True, func() jinja.Value { return e.hosts.perHost(name) })
		return
	}
	for _, a := range inv.Variable(name) {
		found.offer(logic.In(a.Hosts), func() jinja.Value {
			if text := a.Value.Text(); strings.Contains(text, "${") && inventory.HasPlaceholder(text) {
				return e.w.symbol(jinja.Variable{Name: name, Defined: true}) // the inventory is still a template
			}
			return jinja.Eval(e.w.withoutSecrets(name, a.Value), e)
		})
	}
}

// fallback is the value of a variable that nothing fixed sets for this host:
// an assumed one, a fact, or none.
func (e *env) fallback(name string, setElsewhere bool) jinja.Value {
	var roleDefault *source.Node
	if !e.ofOtherHost {
		roleDefault = e.roleDefault(name)
	}
	if node := e.groupVariable(name); node != nil {
		return e.assumed(name, e.w.withoutSecrets(name, node), roleDefault != nil)
	}
	switch facts := &e.w.facts; {
	case roleDefault != nil:
		return e.assumed(name, roleDefault, true)
	case strings.HasPrefix(name, "ansible_"):
		return e.w.runtimeValue(name)
	case facts.registered[name] && !facts.tested[name]:
		return jinja.Undefined{Name: name}
	case e.hosts.inventory != nil && !e.hosts.inventory.Opaque() && !facts.opaque && !facts.tested[name] &&
		(setElsewhere || e.hosts.inventory.Spread(name) > 0 || facts.set[name] != nil):
		// The run sets it for other hosts, so it is not one that users pass in.
		return jinja.Undefined{Name: name}
	default:
		facts.tested[name] = facts.tested[name] || facts.set[name] == nil
		return e.w.unsetValue(name)
	}
}

// assumed is a variable that users can override: a symbol, with the project's value as its guess.
func (e *env) assumed(name string, node *source.Node, defined bool) jinja.Value {
	// A guess with no variable in it is the same wherever it is used.
	key := symbolKey{name: name, defined: defined, guess: node}
	if symbol := e.w.symbols[key]; symbol != nil {
		return symbol
	}
	variable := jinja.Variable{Name: name, Defined: defined}
	if node != nil {
		variable.Guess = func() jinja.Value { return e.render(name, node) }
	}
	symbol := jinja.NewVariable(variable)
	if node != nil && len(jinja.Names(node, false)) == 0 {
		e.w.symbols[key] = symbol
	}
	return symbol
}

// groupVariable finds a value in group_vars, for a run with no inventory:
// that of a group of the play, else that of all, else of any group.
func (e *env) groupVariable(name string) *source.Node {
	play := e.scope.play
	if len(play.groupVars) == 0 {
		return nil
	}
	if play.likelyGroups == nil || play.likelyFor != play.Hosts {
		play.likelyFor, play.likelyGroups, play.likelyValues = play.Hosts, nil, source.Vars{}
		order := append(Groups(play.Hosts), "all")
		for _, group := range order {
			for _, byGroup := range play.groupVars {
				play.likelyGroups = append(play.likelyGroups, byGroup[group])
			}
		}
		for _, byGroup := range play.groupVars {
			for _, group := range slices.Sorted(maps.Keys(byGroup)) {
				if !slices.Contains(order, group) {
					play.likelyGroups = append(play.likelyGroups, byGroup[group])
				}
			}
		}
		play.likelyGroups = nonEmpty(play.likelyGroups)
	}
	node, asked := play.likelyValues[name]
	if !asked {
		for _, vars := range play.likelyGroups {
			if value, ok := vars[name]; ok {
				node = value
				break
			}
		}
		play.likelyValues[name] = node
	}
	return node
}

// unsetValue stands for a variable that only the user could set.
func (w *walker) unsetValue(name string) *jinja.Symbol {
	return w.symbol(jinja.Variable{Name: name, Unset: true})
}

// runtimeValue stands for something that only a run finds out.
func (w *walker) runtimeValue(name string) *jinja.Symbol { return w.symbol(jinja.Variable{Name: name}) }

type symbolKey struct {
	name           string
	defined, unset bool
	guess          *source.Node
}

func (w *walker) symbol(v jinja.Variable) *jinja.Symbol {
	key := symbolKey{name: v.Name, defined: v.Defined, unset: v.Unset}
	symbol := w.symbols[key]
	if symbol == nil {
		symbol = jinja.NewVariable(v)
		w.symbols[key] = symbol
	}
	return symbol
}
