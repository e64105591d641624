package check

import (
	_ "embed" // for the page
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/nearest"
	"github.com/interlock/interlock/lint/internal/rules"
)

// Rule describes a kind of finding: one of the package rules, or one of the
// two about suppressions, which only the driver can judge.
type Rule struct {
	Name, Summary string
	Protects      rules.Group
	Severity      rules.Severity
	Page          func() string
}

var (
	//go:embed invalid-suppression.md
	invalidSuppressionPage string
	//go:embed stale-suppression.md
	staleSuppressionPage string

	invalidSuppression = Rule{
		Name: "invalid-suppression", Summary: "A suppression lacks its reason, or names no known rule",
		Protects: rules.Suppressions, Severity: rules.Warning, Page: func() string { return invalidSuppressionPage },
	}
	staleSuppression = Rule{
		Name: "stale-suppression", Summary: "A suppression has no finding left to ignore",
		Protects: rules.Suppressions, Severity: rules.Warning, Page: func() string { return staleSuppressionPage },
	}
)

// Rules returns every rule, by name.
func Rules() []Rule {
	all := []Rule{invalidSuppression, staleSuppression}
	for _, rule := range rules.All() {
		all = append(all, Rule{rule.Name, rule.Summary, rule.Protects, rule.Severity, rule.Page})
	}
	slices.SortFunc(all, func(a, b Rule) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// RuleNames returns the names of [Rules].
func RuleNames() []string {
	var names []string
	for _, rule := range Rules() {
		names = append(names, rule.Name)
	}
	return names
}

// RulesByGroup returns the rules under each heading, in the order of the headings.
func RulesByGroup() (groups [][]Rule) {
	all := Rules()
	slices.SortStableFunc(all, func(a, b Rule) int { return int(a.Protects) - int(b.Protects) })
	for i, rule := range all {
		if i == 0 || rule.Protects != all[i-1].Protects {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], rule)
	}
	return groups
}

// RuleNamed returns the rule of a name that a user gave.
func RuleNamed(name string) (Rule, error) {
	for _, rule := range Rules() {
		if rule.Name == name {
			return rule, nil
		}
	}
	if near := nearest.Name(name, RuleNames()); near != "" {
		return Rule{}, fmt.Errorf("unknown rule %q; did you mean %q?", name, near)
	}
	return Rule{}, fmt.Errorf("unknown rule %q; `interlock explain` lists the rules", name)
}
