package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/nearest"
	"github.com/interlock/interlock/lint/internal/check"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "explain [RULE]",
		Short:     "Show a rule's documentation, or list the rules",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: check.RuleNames(),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.explain(args[0])
			}
			table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
			for _, rule := range check.Rules() {
				fmt.Fprintf(table, "%s\t%s\t%s\n", rule.Name, rule.Severity, rule.Summary)
			}
			return table.Flush()
		},
	}
}

func (a *app) explain(name string) error {
	for _, rule := range check.Rules() {
		if rule.Name == name {
			_, err := fmt.Fprintf(a.out, "%s\nTo accept one finding, comment on its task: `# interlock: ignore[%s] why it is safe`\n", rule.Page(), name)
			return err
		}
	}
	if near := nearest.Name(name, check.RuleNames()); near != "" {
		return fmt.Errorf("unknown rule %q; did you mean %q?", name, near)
	}
	return fmt.Errorf("unknown rule %q; `interlock explain` lists the rules", name)
}
