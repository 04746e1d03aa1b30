package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
)

func newInitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write a small working spec and the stock templates; replace no file",
		Example: "  prowgrid -C my-grid init",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			written, err := generator.Init(cmd.Context(), a.dir)
			if err != nil {
				return err
			}
			for _, name := range written {
				fmt.Fprintln(a.stdout, "wrote", name)
			}
			fmt.Fprintf(a.stderr, "Next, in %s: read matrix/grid.yaml, then run `prowgrid generate`.\n", folderName(a.dir))
			return nil
		},
	}
}

func folderName(dir string) string {
	if dir == "." {
		return "this folder"
	}
	return dir
}
