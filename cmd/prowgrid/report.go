package main

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/e2e"
	"github.com/prowgrid/prowgrid/generator"
)

func newReportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report SOURCE",
		Short: "Write a dashboard of the grid's results, and check them for regressions",
		Long: `Read Prow's artifact layout from a folder, gs://BUCKET/PATH or s3://BUCKET/PATH, and write one HTML file
that works offline. With a spec, the page also shows the jobs that are paused or never ran and the cells left out,
and the gate follows its accept entries.

SOURCE may also be a folder that ab or sweep left, or one tester's artifacts. The page is then of that alone.`,
		Example: `  prowgrid report _artifacts
  prowgrid report _artifacts/ab/1
  prowgrid report gs://kubernetes-ci-logs --job '^ci-node-' --cache ~/.cache/prowgrid --check --junit junit_regressions.xml`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	var options e2e.ReportOptions
	flags := cmd.Flags()
	flags.StringVar(&options.Out, "out", "report.html", "the page's `file`")
	flags.IntVar(&options.Runs, "runs", e2e.DefaultReportRuns, "show the last `N` runs of each job; the gate reads the figures of all")
	pattern := flags.String("job", "", "read only the jobs whose names match this `regex`")
	flags.StringVar(&options.Prow, "prow", "", "the `URL` of Prow, for runs in a bucket whose prowjob.json gives no link")
	flags.StringVar(&options.Cache, "cache", "", "keep finished runs in this `folder` or bucket's path, and read only new ones next time")
	flags.BoolVar(&options.Check, "check", false, "exit 1 if a job's figures are worse than they were")
	flags.StringVar(&options.JUnit, "junit", "", "with --check, write a test case for each job to this `file`")
	flags.IntVar(&options.Gate.Recent, "recent", 6, "take a job's last `N` runs as the present, in the matrix and in the gate's ratios")
	leastChange := leastChangeFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options.Source = args[0]
		options.Gate.LeastChange, err = leastChange()
		if err != nil {
			return err
		}
		if *pattern != "" {
			options.Job, err = regexp.Compile(*pattern)
			if err != nil {
				return usagef("--job: %w", err)
			}
		}
		if err := checkReportOptions(options); err != nil {
			return err
		}
		a.addSpec(&options)
		regressed, err := e2e.Report(cmd.Context(), options, a.stdout, a.stderr)
		if err == nil && regressed {
			return errReported
		}
		return err
	}
	return cmd
}

// addSpec adds the spec's jobs, the cells left out and the accepted regressions.
// The runs are worth seeing without them, so a broken spec only warns.
func (a *app) addSpec(options *e2e.ReportOptions) {
	if !generator.HasSpec(a.dir) {
		return
	}
	project, err := generator.Open(a.dir)
	if err != nil {
		fmt.Fprintf(a.stderr, "warning: the page leaves out the spec, which has %v; `prowgrid list` shows why\n", err)
		return
	}
	listing := project.List()
	for _, job := range listing.Jobs {
		options.Cells = append(options.Cells, e2e.Cell{Job: job.Name, Kind: job.Kind, Grid: job.Grid, Axes: job.Axes})
	}
	for _, job := range listing.Paused {
		paused := "Paused: " + job.Reason
		if job.Until != "" {
			paused = fmt.Sprintf("Paused until %s: %s", job.Until, job.Reason)
		}
		options.Cells = append(options.Cells, e2e.Cell{Job: job.Name, Kind: job.Kind, Grid: job.Grid, Axes: job.Axes, Paused: paused})
	}
	for _, cell := range listing.Omitted {
		options.Cells = append(options.Cells, e2e.Cell{Reason: cell.Reason, Grid: cell.Grid, Axes: cell.Axes})
	}
	options.Gate.Accepted = project.Accepted()
}

func checkReportOptions(options e2e.ReportOptions) error {
	prow, err := url.Parse(options.Prow)
	scheme, _, isBucket := strings.Cut(options.Cache, "://")
	switch {
	case options.Runs < 1:
		return usagef("--runs must be at least 1, not %d", options.Runs)
	case options.Gate.Recent < 1:
		return usagef("--recent must be at least 1, not %d", options.Gate.Recent)
	case options.Out == "":
		return usagef("--out needs a file's name")
	case isBucket && scheme != "gs" && scheme != "s3":
		return usagef("--cache takes a folder, gs://BUCKET/PATH or s3://BUCKET/PATH, not %q", options.Cache)
	case options.JUnit != "" && !options.Check:
		return usagef("--junit holds the results of --check; add that flag")
	case options.Prow != "" && (err != nil || prow.Host == "" || (prow.Scheme != "https" && prow.Scheme != "http")):
		return usagef("--prow must be a web address such as https://prow.k8s.io, not %q", options.Prow)
	}
	return nil
}
