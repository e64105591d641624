package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/display"
	"github.com/interlock/interlock/lint/internal/plan"
	"github.com/interlock/interlock/lint/internal/report"
)

func (a *app) planCommand() *cobra.Command {
	var run runFlags
	var format, service string
	var changes bool
	cmd := &cobra.Command{
		Use:   "plan PLAYBOOK",
		Short: "Show what a playbook would do, in order",
		Example: `  interlock plan upgrade.yml -i inventory/production
  interlock plan upgrade.yml --service etcd
  interlock plan upgrade.yml --format html > plan.html`,
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) != 1 {
				return errors.New("plan takes one playbook")
			}
			options, err := run.options(a, paths)
			if err != nil {
				return err
			}
			planned, err := check.Plan(a.files, options)
			if err != nil {
				return err
			}
			aside := report.Report{Result: planned.Result, Style: display.Style{WorkDir: a.workDir()}}
			aside.WriteProblems(os.Stderr)
			if run.verbose {
				aside.WriteDetails(os.Stderr)
			}
			if len(planned.Problems) > 0 {
				a.code = trouble
			}
			return plan.Plan{Timeline: planned.Timeline, Style: a.style(), Findings: planned.Findings, State: planned.State, Service: strings.TrimSuffix(service, ".service"), Changes: changes}.Write(format, a.out)
		},
	}
	run.add(cmd.Flags())
	addChoice(cmd, cmd.Flags(), &format, "format", "output `format`", plan.Formats...)
	cmd.Flags().StringVar(&service, "service", "", "show only the steps that start, stop or reconfigure the service of this `name`")
	cmd.Flags().BoolVar(&changes, "changes", false, "leave out checks, waits and facts")
	return cmd
}
