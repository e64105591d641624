package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/config"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a first .interlock.yml from what the project holds",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path, err := check.Init(a.files, a.workDir())
			if err != nil {
				return err
			}
			fmt.Fprintf(a.out, "Wrote %s. Read it, then run `interlock lint`.\n", a.style().Path(path))
			return nil
		},
	}
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of .interlock.yml, for editors",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.out.WriteString(config.Schema)
			return err
		},
	}
}
