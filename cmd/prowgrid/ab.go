package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/e2e"
)

func newABCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ab JOB --a=FLAG --b=FLAG [-- TESTER-FLAGS]",
		Short: "Run two sides of a job in turn, and say whether B is worse and why",
		Long: `Run a density or watch job as two sides, in turn, until it is clear whether B is worse than A.
--a and --b each take a flag of the tester or of the deployer, and repeat. Flags after -- go to both sides' tester.
With no job, what follows -- is a whole kubetest2 command, for the deployer local or vm.
Exits 1 if B is worse, and then names the functions and phases that grew.`,
		Example: `  prowgrid ab JOB --a=--scenario=by-name --b=--scenario=by-label -- --duration=4s
  prowgrid ab JOB --a=--kubernetes-bin-dir=base/bin --b=--kubernetes-bin-dir=mine/bin
  prowgrid ab --b=--watch-cache=false -- kubetest2 local --test=watch-load -- --duration=4s`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || wordsBeforeDash(cmd, args) > 1 {
				return errors.New("name one job, and put the tester's flags after --")
			}
			return nil
		},
		ValidArgsFunction: a.completeJob,
	}
	var options e2e.ABOptions
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Sides[0], "a", nil, "a `flag` for side A alone, as in --a=--scenario=by-name; repeatable")
	flags.StringArrayVar(&options.Sides[1], "b", nil, "a `flag` for side B alone; repeatable")
	flags.IntVar(&options.MostPairs, "pairs", e2e.DefaultPairs, "take at most `N` pairs of runs")
	flags.StringVar(&options.Out, "out", "_artifacts", "the `folder` for results, which go in ab/N under it")
	flags.StringVar(&options.JUnit, "junit", "", "also write the verdict and its table to this JUnit `file`, for Prow")
	addDeployerFlags(cmd, (*e2e.RunOptions)(&options.Options))
	format := formatFlag(cmd, "text", "json", "markdown")
	leastChange := leastChangeFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options.LeastChange, err = leastChange()
		if err != nil {
			return err
		}
		if options.MostPairs < 1 {
			return usagef("--pairs must be at least 1, not %d; a verdict takes %d", options.MostPairs, e2e.FewestPairs)
		}
		var job e2e.Job
		options.InPlace = wordsBeforeDash(cmd, args) == 0
		if options.InPlace {
			job, err = e2e.ParseCommand(args)
		} else {
			options.TesterArgs = args[1:]
			job, err = a.suiteJob(args[0])
		}
		var comparison *e2e.Comparison
		if err == nil {
			comparison, err = e2e.AB(cmd.Context(), job, options, a.stderr)
		}
		switch {
		case errors.Is(err, e2e.ErrFlags):
			return usageError{err}
		case comparison == nil:
			return err
		}
		printErr := a.printComparison(*comparison, *format)
		if err != nil {
			return err
		}
		return printErr
	}
	return cmd
}
