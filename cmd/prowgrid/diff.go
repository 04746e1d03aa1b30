package main

import (
	"github.com/spf13/cobra"
)

func newDiffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff [REV]",
		Short:   "Show what the spec gives now, against the jobs committed at REV (default HEAD)",
		Example: "  prowgrid diff\n  prowgrid diff origin/main -o markdown",
		Args:    cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd, "text", "json", "markdown")
	from := fromFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		revision := "HEAD"
		if len(args) > 0 {
			revision = args[0]
		}
		project, err := openWithLists(a.dir, *from)
		if err != nil {
			return err
		}
		difference, err := project.Diff(cmd.Context(), revision)
		if err != nil {
			return err
		}
		switch *format {
		case "json":
			return writeJSON(a.stdout, difference)
		case "markdown":
			difference.WriteMarkdown(a.stdout)
		default:
			difference.WriteText(a.stdout)
		}
		return nil
	}
	return cmd
}
