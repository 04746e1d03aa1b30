package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/e2e"
)

// What `git bisect run` makes of a status. It takes any other below 128 for a bad commit.
const (
	bisectSkip  = 125
	bisectAbort = 128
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
  prowgrid ab --b=--watch-cache=false -- kubetest2 local --test=watch-load -- --duration=4s
  prowgrid ab --resume=_artifacts/ab/1 --pairs=24`,
	}
	t := addTrialFlags(a, cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&t.call.A, "a", nil, "a `flag` for side A alone, as in --a=--scenario=by-name; repeatable")
	flags.StringArrayVar(&t.call.B, "b", nil, "a `flag` for side B alone; repeatable")
	flags.StringVar(&t.folders.JUnit, "junit", "", "also write the verdict and its table to this JUnit `file`, for Prow")
	forBisect := flags.Bool("for-bisect", false, "exit as git bisect run wants: 0 not worse, 1 worse, 125 unclear or did not start")
	format := formatFlag(cmd, "text", "json", "markdown", "csv")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := t.complete(a, cmd, args); err != nil {
			return err
		}
		record, err := t.run(a, cmd)
		if record != nil {
			err = errors.Join(err, a.printAB(record, *format))
		}
		switch {
		case *forBisect && cmd.Context().Err() != nil:
			return statusError{bisectAbort, err}
		case *forBisect:
			return bisectOutcome(record, err)
		case err == nil && record.Comparison.Verdict == e2e.Worse:
			return errReported
		}
		return err
	}
	return cmd
}

func (a *app) printAB(record *e2e.Record, format string) error {
	if format == "text" {
		_, err := io.WriteString(a.stdout, record.Text())
		return err
	}
	if record.Resume != "" {
		fmt.Fprintln(a.stderr, "To add runs:", record.Resume)
	}
	return a.printComparison(record.Comparison, format)
}

func bisectOutcome(record *e2e.Record, err error) error {
	switch {
	case errors.As(err, &usageError{}):
		return err
	case record == nil || !record.Finished:
		return statusError{bisectSkip, err}
	case record.Comparison.Verdict == e2e.Worse:
		return statusError{1, err}
	case record.Comparison.Verdict == e2e.Better, record.Comparison.RulesOutWorse():
		return statusError{0, err}
	}
	return statusError{bisectSkip, err}
}

// usageStatus keeps git bisect from taking a typo for a bad commit, and so blaming the first one.
func usageStatus(args []string) int {
	if slices.Contains(args, "--for-bisect") || slices.Contains(args, "--for-bisect=true") {
		return bisectAbort
	}
	return 2
}
