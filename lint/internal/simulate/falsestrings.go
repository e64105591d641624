package simulate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// FalseString is a condition that would come out otherwise if a variable were
// the boolean that its text spells.
type FalseString struct {
	Name, Text string
	Pos, SetAt source.Pos
	// AlsoText says that another host has a text in it, which `| bool` would make false.
	AlsoText bool
	// Declared says that a role or the play sets it, and not -e or the inventory.
	Declared bool
}

func (e *env) falseString(name string, usedAt source.Pos, setAt *source.Node) FalseString {
	return FalseString{Name: name, Text: setAt.Text(), Pos: usedAt, SetAt: setAt.Pos, AlsoText: e.holdsText(name), Declared: setAt == e.declaredNode(name)}
}

func spellsFalse(node *source.Node) bool {
	if node == nil {
		return false
	}
	text, _ := node.Value.(string)
	return slices.Contains([]string{"false", "no", "off"}, strings.ToLower(text))
}

// noteFalseStrings evaluates a task's conditions once more for each given
// variable that spells false, with a real false in its place.
func (w *walker) noteFalseStrings(t *taskRun, e *env) {
	for i, node := range t.scope.keywords.When {
		for _, name := range jinja.Names(node, !jinja.IsTemplate(node.Text())) {
			given := e.givenAsFalseString(name)
			for _, setAt := range slices.SortedFunc(maps.Keys(given), func(a, b *source.Node) int { return a.Pos.Line - b.Pos.Line }) {
				conditions := t.scope.keywords.When[i : i+1]
				where := logic.And(t.reached, given[setAt], e.all(t.scope.keywords.When[:i]), e.equals(e.Lookup(name), setAt.Text()))
				with := func(value jinja.Value) *logic.Cond {
					return e.with(name, value).all(conditions)
				}
				asText, asFalse, asTrue := with(setAt.Text()), with(false), with(true)
				// A comparison with the text is meant as it is; a test of its truth gives what true would.
				if logic.Same(asText, asTrue) && logic.Possible(where, logic.Or(logic.And(asText, logic.Not(asFalse)), logic.And(asFalse, logic.Not(asText)))) {
					w.FalseStrings = append(w.FalseStrings, e.falseString(name, node.Pos, setAt))
				}
			}
		}
	}
}

// holdsText reports whether some host has a value in a variable that is true as it stands, and spells no boolean.
func (e *env) holdsText(name string) bool {
	return slices.ContainsFunc(jinja.Cases(jinja.Assume(e.Lookup(name))), func(c jinja.Case) bool { return isText(c.Value) })
}

// HoldsText is the same question, for an inventory that is not the run's.
func HoldsText(inv *inventory.Inventory, name string) bool {
	return slices.ContainsFunc(inv.Variable(name), func(a inventory.Assignment) bool { return a.Value != nil && isText(a.Value.Value) })
}

func isText(value any) bool {
	text, isString := value.(string)
	return isString && !slices.Contains([]string{"", "false", "no", "off", "0", "true", "yes", "on", "1"}, strings.ToLower(text))
}

// givenAsFalseString returns the places where -e, the inventory or the playbook does so, and for which hosts.
func (e *env) givenAsFalseString(name string) map[*source.Node]*logic.Cond {
	if node := e.w.options.Extra[name]; spellsFalse(node) {
		return map[*source.Node]*logic.Cond{node: logic.True}
	}
	var given map[*source.Node]*logic.Cond
	if inv := e.hosts.inventory; inv != nil && inv.Spread(name) > 0 && inv.Spread(name) <= maxHostsOneByOne {
		for _, a := range inv.Variable(name) {
			if spellsFalse(a.Value) {
				if given == nil {
					given = map[*source.Node]*logic.Cond{}
				}
				given[a.Value] = logic.In(a.Hosts)
			}
		}
	}
	if given != nil {
		return given
	}
	if node := e.declaredNode(name); spellsFalse(node) {
		return map[*source.Node]*logic.Cond{node: logic.True}
	}
	return nil
}

// declaredNode returns the value that a role or the play writes down for a variable, or nil.
func (e *env) declaredNode(name string) *source.Node {
	node := e.roleVariable(name)
	for _, vars := range slices.Backward(e.scope.play.vars) {
		node = cmp.Or(node, vars[name])
	}
	return cmp.Or(node, e.roleDefault(name))
}
