package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/generator"
)

func newExplainCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "explain JOB",
		Short:             "Show the file and line behind each field of a job",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJob,
	}
	format := formatFlag(cmd, "text", "json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		project, err := generator.Open(a.dir)
		if err != nil {
			return err
		}
		explanation, err := project.Explain(args[0])
		switch {
		case err != nil:
			return err
		case *format == "json":
			return writeJSON(a.stdout, explanation)
		}
		table := newTable(a.stdout)
		for _, field := range explanation.Fields {
			value := strings.ReplaceAll(strings.TrimSuffix(field.Value, "\n"), "\n", "\n\t    ")
			fmt.Fprintf(table, "%s:%d\t%s: %s\n", field.File, field.Line, field.Path, value)
			for _, origin := range field.Via {
				fmt.Fprintf(table, "%s:%d\t    from %s\n", origin.File, origin.Line, origin.Name)
			}
		}
		return table.Flush()
	}
	return cmd
}

// completeJob completes a command's first argument with the project's job names.
func (a *app) completeJob(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if project, err := generator.Open(a.dir); err == nil && len(args) == 0 {
		for _, name := range project.JobNames() {
			if strings.HasPrefix(name, typed) {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
