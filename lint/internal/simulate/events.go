package simulate

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

// call shows one item of a task to package effect. Where an option has several
// possible values it picks one, and the next round picks another.
type call struct {
	t  *taskRun
	it *iteration
	// defaults are the entries of module_defaults that apply.
	defaults []*source.Node

	// picks are this round's choices, in the order in which the options were first read.
	picks  []pick
	chosen *logic.Cond
	read   int
}

// option is an evaluated one that is no plain text.
type option struct {
	name  string
	cases []jinja.Case
}

type pick struct {
	name      string
	index, of int
}

func newCall(t *taskRun, it *iteration) *call {
	return &call{t: t, it: it, defaults: it.moduleDefaults(t.Task), chosen: logic.True}
}

// addEvents records the effects of one item, and returns how it reports changes.
func (w *walker) addEvents(t *taskRun, it *iteration) effect.Reporting {
	c := newCall(t, it)
	if effect.SetsFacts(c.Module()) {
		w.facts.opaque = true
	}
	reporting := effect.Reports(c)
	var effects [][]effect.Effect
	var conditions []*logic.Cond
	for round := 0; round < maxAlternatives; round++ {
		found := effect.Of(c)
		if i := slices.IndexFunc(effects, func(other []effect.Effect) bool { return reflect.DeepEqual(found, other) }); i >= 0 {
			conditions[i] = logic.Or(conditions[i], c.chosen)
		} else {
			effects, conditions = append(effects, found), append(conditions, c.chosen)
		}
		if !c.nextRound() {
			break
		}
		if effect.Reports(c) != reporting {
			reporting = effect.MayChange
		}
	}
	if len(effects) == 1 {
		conditions[0] = logic.True
	}
	for i, found := range effects {
		if when := logic.And(it.when, conditions[i]); when != logic.False && len(found) > 0 {
			w.place(t, it, found, when)
		}
	}
	return reporting
}

// place puts effects on the timeline, on the hosts where they land.
func (w *walker) place(t *taskRun, it *iteration, effects []effect.Effect, when *logic.Cond) {
	event := Event{Step: t.step, When: when, On: when}
	k := &t.scope.keywords
	if k.DelegateTo != nil {
		if to := it.delegate(t); to.label != "" {
			event.Delegate, event.On = to.label, logic.And(WhateverHost(when), to.cond)
		}
	}
	event.Local = logic.Given(w.controller, event.On) == logic.True || it.text(k.Connection) == "local"
	for _, found := range effects {
		placed := event
		if found.OnOwnHost {
			placed = Event{Step: t.step, When: when, On: when}
		}
		placed.Effect, placed.Index, placed.run, placed.item = found, len(w.Events), t, it
		w.Events = append(w.Events, &placed)
		t.step.Events = append(t.step.Events, &placed)
	}
}

// delegate resolves delegate_to. Its label is "" where the task stays on its own host.
func (it *iteration) delegate(t *taskRun) target {
	value := it.likeliest(jinja.Eval(t.scope.keywords.DelegateTo, it.env))
	if value == nil || value == omitted || value == "" || isThisHost(value) {
		return target{cond: HostsOf(it.when)}
	}
	label := jinja.Show(value)
	if inventory.IsLocalhost(label) {
		return target{cond: it.w.controller, label: label}
	}
	if members := it.membership(it.byHost(value)); members != nil && members != logic.False {
		return target{cond: members, label: label}
	}
	return target{cond: logic.Is(&logic.Atom{Subject: "is " + label, Origin: Chosen{}}), label: label}
}

func (c *call) nextRound() bool {
	c.picks = c.picks[:c.read]
	for len(c.picks) > 0 {
		last := &c.picks[len(c.picks)-1]
		if last.index++; last.index < last.of {
			c.chosen, c.read = logic.True, 0
			return true
		}
		c.picks = c.picks[:len(c.picks)-1]
	}
	return false
}

// Module implements [effect.Call].
func (c *call) Module() (collection, name string) {
	if !jinja.IsTemplate(c.t.Module) {
		return c.t.Collection, c.t.Module
	}
	name = c.it.show(jinja.Render(c.t.Module, c.it.env))
	if strings.Contains(name, "pkg_mgr") {
		return "", "package"
	}
	return "", name[strings.LastIndexByte(name, '.')+1:]
}

// Arg implements [effect.Call].
func (c *call) Arg(name string) any {
	at := slices.IndexFunc(c.it.options, func(o option) bool { return o.name == name })
	if at < 0 {
		value := c.value(name)
		if value == nil {
			return nil
		}
		if text, ok := value.(string); ok && text != omitted {
			return value
		}
		at, c.it.options = len(c.it.options), append(c.it.options, option{name, c.it.alternatives(value, c.it.when)})
	}
	cases := c.it.options[at].cases
	if len(cases) == 0 {
		return nil
	}
	value := cases[0].Value
	if len(cases) > 1 {
		value = c.choose(name, cases)
	}
	if value == omitted {
		return nil
	}
	return jinja.Plain(value)
}

func (c *call) choose(name string, cases []jinja.Case) jinja.Value {
	i := slices.IndexFunc(c.picks[:c.read], func(p pick) bool { return p.name == name })
	if i < 0 {
		if i = c.read; i == len(c.picks) || c.picks[i].name != name {
			c.picks = append(c.picks[:i], pick{name: name, of: len(cases)})
		}
		c.read++
		c.chosen = logic.And(c.chosen, cases[c.picks[i].index].When)
	}
	return cases[c.picks[i].index].Value
}

// value evaluates an option; the task's own beats module_defaults.
func (c *call) value(name string) jinja.Value {
	if value := c.it.arg(c.t.Task, name); value != nil {
		return value
	}
	for _, entry := range c.defaults {
		if value := c.it.defaultOption(entry, name); value != nil {
			return value
		}
	}
	return nil
}

// Literal implements [effect.Call].
func (c *call) Literal(name string) bool {
	text := c.t.Args[name].Text()
	return text != "" && !jinja.IsTemplate(text)
}

// Keyword implements [effect.Call].
func (c *call) Keyword(name string) string {
	switch k := &c.t.scope.keywords; name {
	case "async":
		return c.it.text(c.t.Async)
	case "poll":
		return c.it.text(c.t.Poll)
	case "delegate_to":
		return c.it.text(k.DelegateTo)
	case "become_user":
		return c.it.text(k.BecomeUser)
	}
	return ""
}

// ArgNames implements [effect.Call].
func (c *call) ArgNames() []string {
	names := slices.Collect(maps.Keys(c.t.Args))
	if options := c.it.templatedArgs(c.t.Task); options != nil {
		for _, key := range options.Keys() {
			names = append(names, jinja.Show(key))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Content implements [effect.Call].
func (c *call) Content(kind, name string) (string, bool) {
	w := c.it.w
	path := w.loader.FindFile(kind, name, c.t.scope.search)
	if path == "" {
		return "", false
	}
	w.reached(path)
	text, err := w.loader.Files.Text(path)
	if err != nil || kind != "templates" {
		return text, err == nil
	}
	// Line by line, so that one unknown branch or loop does not hide the rest.
	var rendered strings.Builder
	for line := range strings.Lines(statement.ReplaceAllString(text, "")) {
		if jinja.IsTemplate(line) {
			line = c.it.show(jinja.Render(strings.TrimSuffix(line, "\n"), c.it.env)) + "\n"
		}
		rendered.WriteString(line)
	}
	return rendered.String(), true
}

var statement = regexp.MustCompile(`(?s)\{%.*?%\}|\{#.*?#\}`)
