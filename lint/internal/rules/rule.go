// Package rules finds hazards in timelines and inventories.
//
// A rule is one file that registers a [Rule], a page in pages/ whose examples
// the tests run, and cases in testdata/. It asks packages state and entity,
// never reads YAML, and knows no module by name. What it guesses it reports as a
// doubt, and package policy decides what is shown.
package rules

import (
	"embed"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/source"
)

// Severity says how bad a hazard is, not how sure the rule is of it.
type Severity uint8

const (
	// Warning is a hazard that needs a failure or bad timing.
	Warning Severity = iota + 1
	// Error is a run that will fail or do harm.
	Error
)

func (s Severity) String() string {
	if s == Error {
		return "error"
	}
	return "warning"
}

// Group is what some rules protect.
type Group uint8

// The groups, in the order in which they are listed.
const (
	Services Group = iota
	Handlers
	Clusters
	Order
	Inventories
	Suppressions
)

func (g Group) String() string {
	return [...]string{"Services", "Handlers and results", "Clusters", "Order and reruns", "Inventories", "Suppressions"}[g]
}

// Rule is one kind of hazard. It has at least one of the Check functions.
type Rule struct {
	Name, Summary string
	// Protects is the heading under which it is listed.
	Protects Group
	// Severity is that of its findings, unless they have their own.
	Severity Severity
	// RestsOnItsTasks says that a finding's story names all that makes the hazard. Other rules
	// also read variables, inventories, conditions further out or what a play lacks.
	RestsOnItsTasks bool
	// Check looks at one playbook's timeline.
	Check func(*Pass)
	// CheckInventory looks at one inventory; the pass has no timeline.
	CheckInventory func(*Pass)
	// CheckProject runs last, for hazards that span playbooks; the pass has
	// only the project.
	CheckProject func(*Pass)
}

// Finding is one hazard.
type Finding struct {
	Rule     string
	Severity Severity
	// Doubts are the guesses that it rests on.
	Doubts doubt.Set
	Pos    source.Pos
	// Hosts names where it happens, and may be "".
	Hosts         string
	Message, Help string
	// Trace tells the story in run order.
	Trace []Note
	// Cause tells apart findings of one rule at one place. Those that share
	// all three are one finding. It holds no line number.
	Cause string
	// Folded are the findings at other places that this one's trace stands for.
	Folded []Finding
	// Fix is the edit that `lint --fix` makes, if its Kind is set.
	Fix Fix
}

// Note is one place in a finding's story.
type Note struct {
	Pos  source.Pos
	Text string
}

var registry []*Rule

func register(rule *Rule) {
	at, _ := slices.BinarySearchFunc(registry, rule.Name, func(r *Rule, name string) int { return strings.Compare(r.Name, name) })
	registry = slices.Insert(registry, at, rule)
}

// All returns the rules, by name.
func All() []*Rule { return registry }

//go:embed pages/*.md
var pages embed.FS

// Page returns the rule's documentation, in Markdown.
func (r *Rule) Page() string {
	page, _ := pages.ReadFile("pages/" + r.Name + ".md") // a test sees to it that each rule has one
	return string(page)
}
