package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/display"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/report"
)

func (a *app) inventoryCommand() *cobra.Command {
	var given []string
	var pattern, limit, playbookDir string
	cmd := &cobra.Command{
		Use:   "inventory -i SOURCE",
		Short: "Print an inventory as `ansible-inventory --list` does, or the hosts of a pattern",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; give the inventory with -i, and a pattern with --hosts", args[0])
			}
			inv, err := a.loadInventory(given, playbookDir)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("hosts") && limit == "" {
				return inv.WriteJSON(a.out)
			}
			names, err := inv.ListHosts(pattern, limit)
			for _, name := range names {
				fmt.Fprintln(a.out, display.Line(name))
			}
			return err
		},
	}
	addInventoryFlag(cmd.Flags(), &given)
	cmd.Flags().StringVar(&pattern, "hosts", "all", "print the hosts that match a `pattern`, one a line")
	cmd.Flags().StringVarP(&limit, "limit", "l", "", "print only the hosts that also match this `pattern`")
	cmd.Flags().StringVar(&playbookDir, "playbook-dir", "", "add the group_vars and host_vars in this `folder`")
	cmd.Flags().Bool("list", false, "print the JSON, which is the default")
	cmd.MarkFlagsMutuallyExclusive("list", "hosts")
	cmd.MarkFlagsMutuallyExclusive("list", "limit")
	cmd.PostRun = func(*cobra.Command, []string) {
		if problems := a.files.Problems(); len(problems) > 0 {
			report.Report{Result: &check.Result{Problems: problems}, Style: display.Style{WorkDir: a.workDir()}}.WriteProblems(os.Stderr)
			a.code = trouble
		}
	}
	return cmd
}

func (a *app) loadInventory(given []string, playbookDir string) (*inventory.Inventory, error) {
	sources, err := check.InventorySources(a.files, a.workDir(), given)
	if err != nil {
		return nil, err
	}
	if sources == nil {
		sources = check.DefaultInventory(playbook.NewLoader(a.files, a.workDir(), a.workDir()), a.workDir())
	}
	if sources == nil {
		return nil, errors.New("no inventory: give one with -i, or name it in ansible.cfg")
	}
	inv := inventory.Load(a.files, sources)
	for i := range inv.Skipped {
		a.complain(&inv.Skipped[i])
	}
	switch {
	case playbookDir == "":
		return inv, nil
	case !a.files.IsDir(playbookDir):
		return nil, fmt.Errorf("--playbook-dir %s: no such folder", playbookDir)
	}
	return inv.ForPlaybook(a.files.Real(playbookDir)), nil
}
