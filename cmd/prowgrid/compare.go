package main

import (
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/e2e"
)

func newCompareCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Tell a regression from noise, between two folders of runs",
		Long: `Compare the testers' results found at any depth under two folders, figure by figure.
Exits 1 if B is worse than A in a headline figure. Six runs a side can show that.
To take new runs of two sides, use ab: it takes them in turn, so that drift cancels.`,
		Example: `  prowgrid compare last-week/ this-week/
  prowgrid compare before after -o markdown`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	format := formatFlag(cmd, "text", "json", "markdown", "csv")
	leastChange := leastChangeFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		least, err := leastChange()
		if err != nil {
			return err
		}
		comparison, err := e2e.Compare(args[0], args[1], least)
		if err != nil {
			return err
		}
		err = a.printComparison(comparison, *format)
		if err == nil && comparison.Verdict == e2e.Worse {
			return errReported
		}
		return err
	}
	return cmd
}

func (a *app) printComparison(comparison *e2e.Comparison, format string) (err error) {
	switch format {
	case "json":
		err = writeJSON(a.stdout, comparison)
	case "markdown":
		_, err = io.WriteString(a.stdout, comparison.Markdown())
	case "csv":
		_, err = io.WriteString(a.stdout, comparison.CSV())
	default:
		_, err = io.WriteString(a.stdout, comparison.Text())
	}
	return err
}

// leastChangeFlag adds --least-change, in percent, and gives its value as a fraction.
func leastChangeFlag(cmd *cobra.Command) func() (float64, error) {
	percent := cmd.Flags().Float64("least-change", 100*e2e.DefaultLeastChange, "the smallest change that counts, in `percent`")
	return func() (float64, error) {
		if *percent < 0 || math.IsNaN(*percent) || math.IsInf(*percent, 0) {
			return 0, usagef("--least-change is a percentage, 0 or more, not %v", *percent)
		}
		return *percent / 100, nil
	}
}
