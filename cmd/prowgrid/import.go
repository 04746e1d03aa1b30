package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
)

func newImportCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE...",
		Short: "Add spec that generates the same jobs as these hand-written files or folders",
		Long: "Add spec that generates the same jobs as these hand-written files or folders.\n\n" +
			"It only adds files, and none unless Prow reads the same jobs from both. Paths are relative to the current folder, not to -C.",
		Example: "  prowgrid -C sig-node import test-infra/config/jobs/kubernetes/sig-node",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			imported, err := generator.Import(cmd.Context(), a.dir, paths)
			if err != nil {
				return err
			}
			imported.Warnings.Print(a.stderr)
			for _, name := range imported.Written {
				fmt.Fprintln(a.stdout, "wrote", name)
			}
			fmt.Fprintln(a.stdout, imported.Summary)
			return nil
		},
	}
}
