package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
)

func newSchemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Write the JSON Schemas that editors use into schema/",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			names, err := generator.WriteSchemas(cmd.Context(), a.dir)
			if err != nil {
				return err
			}
			for _, name := range names {
				fmt.Fprintln(a.stdout, "wrote", name)
			}
			return nil
		},
	}
}
