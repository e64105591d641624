package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/report"
	"github.com/interlock/interlock/lint/internal/revision"
)

func (a *app) diffCommand() *cobra.Command {
	var run runFlags
	var format string
	base := revision.Git{Name: "HEAD"}
	cmd := &cobra.Command{
		Use:   "diff [BASE]",
		Short: "Tell what a change does to the run",
		Long: `Tell what a change does to the run: the safety steps that it takes away, the
findings that it adds, and the services that merging it will restart.

The working tree is compared with BASE, which is a git revision or a folder;
the default is HEAD.

Exits 0 when nothing speaks against the change, 1 for a risky change or a new
finding, and 2 for a wrong call or a file that can no longer be read.`,
		Example: `  interlock diff
  interlock diff --merge-base origin/main -i inventory/production
  interlock diff HEAD~1 --format markdown`,
		RunE: func(_ *cobra.Command, args []string) error {
			switch from := os.Getenv("PRE_COMMIT_FROM_REF"); {
			case len(args) > 1:
				return errors.New("diff takes one BASE, and compares the working tree with it")
			case len(args) == 1 && args[0] == "":
				return errors.New("BASE is empty")
			case len(args) == 1:
				base.Name = args[0]
			case base.Tracked && from != "":
				base.Name, base.MergeBase = from, true
			case base.MergeBase:
				return errors.New("--merge-base needs the branch to merge into, as in `--merge-base origin/main`")
			}
			holdsTwoVersions.Store(true)
			options, err := run.options(a, nil)
			if err != nil {
				return err
			}
			compared, err := check.Compare(a.files, options, base)
			if base.Tracked && errors.Is(err, revision.ErrNoCommit) {
				fmt.Fprintln(a.out, "This is the first commit, so there is nothing to compare with.")
				return nil
			} else if err != nil {
				return err
			}
			if a.code = exitCode(compared.Result, "warning"); compared.Risky() > 0 {
				a.code = max(a.code, findings)
			}
			return report.NewReview(compared, base.Name, a.style(), run.verbose).Write(format, a.out)
		},
	}
	flags := cmd.Flags()
	run.add(flags)
	addChoice(cmd, flags, &format, "format", "output `format`", report.ReviewFormats...)
	flags.BoolVar(&base.MergeBase, "merge-base", false, "compare with the commit at which HEAD branched off from BASE")
	flags.BoolVar(&base.Tracked, "pre-commit", false, "judge a commit in the making: leave out untracked files, and let a first commit pass")
	return cmd
}
