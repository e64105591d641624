package check

import (
	_ "embed" // for the page
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/rules"
)

// Rule describes a kind of finding: one of the package rules, or one of the
// two about suppressions, which only the driver can judge.
type Rule struct {
	Name, Summary string
	Severity      rules.Severity
	Page          func() string
}

var (
	//go:embed invalid-suppression.md
	invalidSuppressionPage string
	//go:embed stale-suppression.md
	staleSuppressionPage string

	invalidSuppression = Rule{"invalid-suppression", "A suppression lacks its reason, or names no known rule", rules.Warning, func() string { return invalidSuppressionPage }}
	staleSuppression   = Rule{"stale-suppression", "A suppression has no finding left to ignore", rules.Warning, func() string { return staleSuppressionPage }}
)

// Rules returns every rule, by name.
func Rules() []Rule {
	all := []Rule{invalidSuppression, staleSuppression}
	for _, rule := range rules.All() {
		all = append(all, Rule{rule.Name, rule.Summary, rule.Severity, rule.Page})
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
