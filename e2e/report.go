package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const (
	progressEvery   = 2 * time.Second
	maxProblemLines = 10
)

// ReportOptions say what to read and what to write.
type ReportOptions struct {
	// Source is a folder, gs://BUCKET/PATH or s3://BUCKET/PATH.
	Source string
	// Out is the page's file.
	Out string
	// Runs is how many of each job's last runs are read.
	Runs int
	// Job, if set, picks the jobs whose names it matches.
	Job *regexp.Regexp
	// Prow is the address of Prow's pages, for runs that do not give their own.
	Prow string
	// Cells are the spec's, if there is one.
	Cells []Cell

	// Check turns the gate on, and JUnit names a file for its cases.
	Check bool
	JUnit string
	// Recent is how many of a job's last runs are set against the earlier ones.
	Recent      int
	LeastChange float64
}

// A Cell is a job of the spec, or else a combination that it leaves out, with the Reason.
type Cell struct {
	Job, Reason string
	Grid, Kind  string
	Axes        map[string]string
}

// allAxes adds the grid and the kind, which the page treats as axes too.
func (c Cell) allAxes() map[string]string {
	axes := map[string]string{artifacts.GridAxis: c.Grid, artifacts.KindAxis: c.Kind}
	maps.Copy(axes, c.Axes)
	return axes
}

// Report writes the page, and reports whether the gate, if it is on, found a regression.
func Report(ctx context.Context, options ReportOptions, stdout, stderr io.Writer) (regressed bool, err error) {
	in, err := read(ctx, options, stderr)
	if err != nil {
		// A gate that could not look must alert too.
		return false, errors.Join(err, writeJUnit(options.JUnit, report.Unread(err)))
	}
	printProblems(stderr, in.Jobs)
	r := report.New(in)
	page, err := r.Page()
	if err == nil {
		err = os.MkdirAll(in.PageDir, 0o755)
	}
	if err == nil {
		err = result.WriteFile(options.Out, page)
	}
	if err != nil {
		return false, err
	}
	fmt.Fprintln(stdout, strings.Join(r.Summary(), "\n"))
	fmt.Fprintf(stderr, "Wrote %s\n", options.Out)
	if !options.Check {
		return false, nil
	}
	check := r.Check()
	fmt.Fprintln(stdout, strings.Join(check.Lines, "\n"))
	return check.Worse > 0, errors.Join(check.Err, writeJUnit(options.JUnit, check.Suite))
}

func writeJUnit(file string, suite result.Suite) error {
	if file == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return result.WriteJUnit(file, suite)
}

func read(ctx context.Context, options ReportOptions, stderr io.Writer) (in report.Input, err error) {
	source, err := artifacts.Open(ctx, options.Source)
	if err != nil {
		return in, err
	}
	defer source.Close()
	// An S3 address can carry settings, which have no place on a published page.
	name, _, _ := strings.Cut(options.Source, "?")
	in = report.Input{Source: name, Live: source.Remote, Prow: options.Prow, Now: time.Now(),
		Gate: report.GateOptions{Recent: options.Recent, LeastChange: options.LeastChange}}
	if in.PageDir, err = filepath.Abs(filepath.Dir(options.Out)); err != nil {
		return in, err
	}
	in.Planned, in.Omitted = plan(options.Cells, options.Job)
	found := source.JobNames()
	names, err := choose(found, in.Planned, options.Job, source.Remote)
	if err != nil {
		return in, fmt.Errorf("%s: %w", name, err)
	}
	if options.Job == nil && len(names) < len(found) {
		fmt.Fprintf(stderr, "Reading only the spec's jobs, %d of the %d in %s; --job picks others\n", len(names), len(found), name)
	}
	shown := time.Now()
	in.Jobs, err = source.Read(ctx, names, options.Runs, func(done, total int) {
		if time.Since(shown) > progressEvery || done == total {
			shown = time.Now()
			fmt.Fprintf(stderr, "Read %d of %d runs\n", done, total)
		}
	})
	if err == nil && len(in.Jobs) == 0 && (len(names) > 0 || len(found) == 0) {
		err = fmt.Errorf("%s holds no runs: %s", name, artifacts.ExpectedLayout)
	}
	return in, err
}

// plan keeps the jobs that pattern picks, and the cells left out of their grids.
func plan(cells []Cell, pattern *regexp.Regexp) (planned []report.Planned, omitted []report.Omitted) {
	grids := map[string]bool{}
	for _, cell := range cells {
		if cell.Job != "" && (pattern == nil || pattern.MatchString(cell.Job)) {
			planned = append(planned, report.Planned{Name: cell.Job, Axes: cell.allAxes()})
			grids[cell.Grid] = true
		}
	}
	for _, cell := range cells {
		if cell.Job == "" && (pattern == nil || grids[cell.Grid]) {
			omitted = append(omitted, report.Omitted{Axes: cell.allAxes(), Reason: cell.Reason})
		}
	}
	return planned, omitted
}

// choose picks the jobs to read. A Prow bucket holds thousands, of which a spec wants its own.
func choose(found []string, planned []report.Planned, pattern *regexp.Regexp, remote bool) ([]string, error) {
	if pattern == nil && (!remote || len(planned) == 0) {
		return found, nil
	}
	inSpec := map[string]bool{}
	for _, job := range planned {
		inSpec[job.Name] = true
	}
	names := slices.DeleteFunc(slices.Clone(found), func(name string) bool {
		if pattern != nil {
			return !pattern.MatchString(name)
		}
		return !inSpec[name]
	})
	if len(names) == 0 && len(planned) == 0 && len(found) > 0 {
		wanted := strings.Trim(pattern.String(), "^$")
		nearest := slices.MinFunc(found, func(a, b string) int {
			return levenshtein.ComputeDistance(wanted, a) - levenshtein.ComputeDistance(wanted, b)
		})
		return nil, fmt.Errorf("no job matches %q; the nearest is %q", pattern, nearest)
	}
	return names, nil
}

func printProblems(stderr io.Writer, jobs []artifacts.Job) {
	var lines []string
	for _, job := range jobs {
		if job.Problem != "" {
			lines = append(lines, job.Name+": "+job.Problem)
		}
		for _, run := range job.Runs {
			for _, problem := range run.Problems {
				lines = append(lines, run.Address+": "+problem)
			}
		}
	}
	for _, line := range lines[:min(len(lines), maxProblemLines)] {
		fmt.Fprintln(stderr, "warning:", compare.Printable(line))
	}
	if more := len(lines) - maxProblemLines; more > 0 {
		fmt.Fprintf(stderr, "warning: and %d more, which the page marks\n", more)
	}
}
