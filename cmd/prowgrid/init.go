package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
)

func newInitCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Write a small working spec, for Kubernetes' node tests or for plain go test; replace no file",
		Example: "  prowgrid -C my-grid init\n  prowgrid -C my-grid init --plain",
		Args:    cobra.NoArgs,
	}
	plain := cmd.Flags().Bool("plain", false, "start with go test on some versions and branches, and no Kubernetes templates")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		initialize := generator.Init
		if *plain {
			initialize = generator.InitPlain
		}
		written, err := initialize(cmd.Context(), a.dir)
		if err != nil {
			return err
		}
		for _, name := range written {
			fmt.Fprintln(a.stdout, "wrote", name)
		}
		fmt.Fprintf(a.stderr, "Next, in %s: read matrix/grid.yaml, then run `prowgrid generate`.\n", folderName(a.dir))
		return nil
	}
	return cmd
}

func folderName(dir string) string {
	if dir == "." {
		return "this folder"
	}
	return dir
}
