package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/e2e"
)

func newSweepCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep JOB --vary=FLAG=V1,V2,... [-- TESTER-FLAGS]",
		Short: "Run a job over a flag's values, to find its limit or the first bad build",
		Long: `Run a density or watch job over the values of one flag, of the tester or of the deployer.
--find=limit finds the largest value at which the job's checks hold. --find=change finds the first value that is worse than the first.
Without --find, it runs every value, and gives every figure against the flag.
With no job, what follows -- is a whole kubetest2 command, for the deployer local or vm.
Exits 1 if the runs cannot tell.`,
		Example: `  prowgrid sweep JOB --vary=watchers=100,500,1000 -- --duration=4s
  prowgrid sweep JOB --vary=pods-per-node=10..110 --find=limit -- --hold=0s
  prowgrid sweep JOB --vary=kubernetes-bin-dir=mon,tue,wed,thu --find=change
  prowgrid sweep --resume=_artifacts/sweep/1`,
	}
	t := addTrialFlags(a, cmd)
	flags := cmd.Flags()
	flags.StringVar(&t.call.Vary, "vary", "", "the flag and its values, as `FLAG=V1,V2,...` or FLAG=LOW..HIGH")
	flags.StringVar(&t.call.Find, "find", "", "search for the `limit` or the change, and run only the values that this takes")
	flags.IntVar(&t.call.Runs, "runs", e2e.DefaultRuns, "without --find: run each value `N` times")
	flags.StringVar(&t.folders.Result, "result-dir", "", "also write the limit to this `folder` as a tester's result, for the gate")
	format := formatFlag(cmd, "text", "json", "csv")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("find", cobra.FixedCompletions([]string{e2e.FindLimit, e2e.FindChange}, cobra.ShellCompDirectiveNoFileComp))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := t.complete(a, cmd, args); err != nil {
			return err
		}
		if err := checkSweep(t.call, flags.Changed); err != nil {
			return err
		}
		record, err := t.run(a, cmd)
		if record == nil {
			return err
		}
		err = errors.Join(err, a.printSweep(record, *format))
		if err == nil && !record.Sweep.Conclusive {
			return errReported
		}
		return err
	}
	return cmd
}

func checkSweep(call e2e.Call, given func(flag string) bool) error {
	switch {
	case call.Vary == "":
		return usagef("say what to vary, as in --vary=rate=5,10,20")
	case call.Find != "" && call.Find != e2e.FindLimit && call.Find != e2e.FindChange:
		return usagef("--find takes %s or %s, not %q", e2e.FindLimit, e2e.FindChange, call.Find)
	case call.Runs < 1:
		return usagef("--runs must be at least 1, not %d", call.Runs)
	case given("runs") && call.Find != "":
		return usagef("--runs does not go with --find: a search takes as many as it needs")
	case (given("pairs") || given("least-change")) && call.Find != e2e.FindChange:
		return usagef("--pairs and --least-change go with --find=%s", e2e.FindChange)
	case call.Pairs < e2e.FewestPairs:
		return usagef("--pairs must be at least %d, which a verdict takes", e2e.FewestPairs)
	case given("result-dir") && call.Find != e2e.FindLimit:
		return usagef("--result-dir goes with --find=%s", e2e.FindLimit)
	}
	return nil
}

func (a *app) printSweep(record *e2e.Record, format string) (err error) {
	switch format {
	case "json":
		return writeJSON(a.stdout, struct {
			*e2e.Sweep
			Summary    string          `json:"summary"`
			Comparison *e2e.Comparison `json:"comparison,omitempty"`
			Dir        string          `json:"dir"`
			Resume     string          `json:"resume,omitempty"`
		}{record.Sweep, record.Summary, record.Comparison, record.Dir, record.Resume})
	case "csv":
		_, err = io.WriteString(a.stdout, record.CSV())
	default:
		_, err = io.WriteString(a.stdout, record.Text())
	}
	return err
}
