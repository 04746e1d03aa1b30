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
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

const (
	progressEvery   = 2 * time.Second
	maxProblemLines = 10
	// manyJobs draws a warning. Reading a run takes about callsPerRun calls.
	manyJobs    = 1000
	callsPerRun = 6
)

// DefaultReportRuns is how many of each job's runs a report reads whole.
const DefaultReportRuns = 30

// ReportOptions say what to read and what to write.
type ReportOptions struct {
	// Source is a folder, gs://BUCKET/PATH or s3://BUCKET/PATH.
	Source string
	// Out is the page's file.
	Out string
	// Runs is how many of each job's last runs are read whole. The gate reads the figures of all.
	Runs int
	// Job, if set, picks the jobs whose names it matches.
	Job *regexp.Regexp
	// Prow is the address of Prow's pages, for runs that do not give their own.
	Prow string
	// Cells are the spec's, if there is one.
	Cells []Cell
	// Cache, if set, is a folder or a bucket's path that keeps finished runs between reports.
	Cache string

	// Check turns the gate on, and JUnit names a file for its cases.
	Check bool
	JUnit string
	Gate  report.GateOptions
}

// A Cell is a job of the spec, or else a combination that it leaves out, with the Reason.
type Cell struct {
	Job, Reason string
	Grid, Kind  string
	Axes        map[string]string
	// Paused says why a job is paused, if it is.
	Paused string
}

// allAxes adds the grid and the kind, which the page treats as axes too.
func (c Cell) allAxes() map[string]string {
	axes := map[string]string{artifacts.GridAxis: c.Grid, artifacts.KindAxis: c.Kind}
	maps.Copy(axes, c.Axes)
	return axes
}

// Report writes the page, and reports whether the gate, if it is on, found a regression.
func Report(ctx context.Context, options ReportOptions, stdout, stderr io.Writer) (regressed bool, err error) {
	// A gate that could not look must alert too.
	unread := func(err error) (bool, error) {
		return false, errors.Join(err, writeJUnit(options.JUnit, report.Unread(err)))
	}
	if err := reportOnOne(ctx, options, stdout, stderr); err == nil {
		return false, nil
	} else if !errors.Is(err, errManyJobs) {
		return unread(err)
	}
	source, err := artifacts.Open(ctx, options.Source)
	if err != nil {
		return unread(err)
	}
	defer source.Close()
	cache := openCache(ctx, options.Cache, stderr)
	if cache != nil {
		defer cache.Close()
	}
	in, err := read(ctx, source, cache, options, stderr)
	if err != nil {
		return unread(err)
	}
	printProblems(stderr, in.Jobs)

	r := report.New(in)
	for _, line := range r.IdleAcceptances() {
		fmt.Fprintln(stderr, "warning:", line)
	}
	page, err := r.Page()
	if err != nil {
		return false, err
	}
	fmt.Fprintln(stdout, strings.Join(slices.Concat(r.Summary(), r.Causes()), "\n"))
	if err := savePage(ctx, options.Out, page, stderr); err != nil {
		return false, err
	}
	if cache != nil {
		if err := cache.Save(ctx, in.Jobs, r.Evidence()); err != nil {
			fmt.Fprintf(stderr, "warning: --cache %s was not saved, so these runs will be read again: %v\n", plain(options.Cache), err)
		}
	}
	if !options.Check {
		return false, nil
	}
	check := r.Check()
	fmt.Fprintln(stdout, strings.Join(check.Lines, "\n"))
	return check.Worse > 0, errors.Join(check.Err, writeJUnit(options.JUnit, check.Suite))
}

// plain drops the settings that an S3 address can carry, which have no place on a published page or in a log.
func plain(address string) string {
	if !strings.Contains(address, "://") {
		return address
	}
	name, _, _ := strings.Cut(address, "?")
	return name
}

// openCache gives nil if there is none. A report is worth having without one, so a cache that fails only warns.
func openCache(ctx context.Context, location string, stderr io.Writer) *artifacts.Cache {
	if location == "" {
		return nil
	}
	cache, err := artifacts.OpenCache(ctx, location)
	if errors.Is(err, artifacts.ErrDamagedCache) {
		fmt.Fprintf(stderr, "warning: --cache %s is %v\n", plain(location), err)
	} else if err != nil {
		fmt.Fprintf(stderr, "warning: --cache %s cannot be used, so every run is read: %v\n", plain(location), err)
	}
	return cache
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

func read(
	ctx context.Context, source *artifacts.Source, cache *artifacts.Cache, options ReportOptions, stderr io.Writer,
) (report.Input, error) {
	in := report.Input{
		Source: plain(options.Source), Live: source.Remote, AllPullsSearched: source.AllPullsSearched, Prow: options.Prow, Now: time.Now(),
		Gate: options.Gate,
	}
	in.CPUProfile = func(run *artifacts.ProwRun, component string) (*profiles.Summary, error) {
		return source.CPUProfile(ctx, run, component)
	}
	in.Complete = func(runs []*artifacts.ProwRun) { source.Complete(ctx, runs) }
	var err error
	in.PageDir, err = filepath.Abs(filepath.Dir(options.Out))
	if err != nil {
		return in, err
	}
	in.Planned, in.Omitted = plan(options.Cells, options.Job)
	found := source.JobNames()
	names, err := choose(found, in.Planned, options.Job, source.Remote)
	if err != nil {
		return in, fmt.Errorf("%s: %w", in.Source, err)
	}
	if options.Job == nil && len(names) < len(found) {
		fmt.Fprintf(stderr, "Reading only the spec's jobs, %d of the %d in %s; --job picks others\n", len(names), len(found), in.Source)
	}
	if len(names) >= manyJobs {
		fmt.Fprintf(stderr, "warning: about to read %d jobs, which can take %d calls; --job picks fewer, and --cache keeps what was read\n",
			len(names), len(names)*options.Runs*callsPerRun)
	}
	in.Jobs, err = source.Fetch(ctx, names, artifacts.FetchOptions{
		Runs: options.Runs, Gated: compare.HeadlinesOf(nil), Cache: cache, Progress: printProgress(stderr, source.Remote),
	})
	if err == nil && len(in.Jobs) == 0 && (len(names) > 0 || len(found) == 0) {
		err = withTrialsInside(fmt.Errorf("%s holds no runs: %s", in.Source, artifacts.ExpectedLayout), in.Source)
	}
	return in, err
}

var progressLines = map[artifacts.Stage]string{
	artifacts.ListingJobs:      "Listed the runs of %d of %d jobs\n",
	artifacts.ReadingRuns:      "Read %d of %d runs\n",
	artifacts.ReadingOlderRuns: "Read %d of %d older runs, for the gate\n",
}

func printProgress(stderr io.Writer, remote bool) func(stage artifacts.Stage, done, total int) {
	shown := time.Now()
	return func(stage artifacts.Stage, done, total int) {
		ended := done == total && (remote || stage != artifacts.ListingJobs)
		if ended || time.Since(shown) > progressEvery {
			shown = time.Now()
			fmt.Fprintf(stderr, progressLines[stage], done, total)
		}
	}
}

// plan keeps the jobs that pattern picks, and the cells left out of their grids.
func plan(cells []Cell, pattern *regexp.Regexp) (planned []report.Planned, omitted []report.Omitted) {
	grids := map[string]bool{}
	for _, cell := range cells {
		if cell.Job != "" && (pattern == nil || pattern.MatchString(cell.Job)) {
			planned = append(planned, report.Planned{Name: cell.Job, Axes: cell.allAxes(), Paused: cell.Paused})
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
		for _, run := range slices.Concat(job.Runs, job.Older) {
			for _, problem := range run.Problems {
				lines = append(lines, run.Address+": "+problem)
			}
		}
	}
	for _, line := range lines[:min(len(lines), maxProblemLines)] {
		fmt.Fprintln(stderr, "warning:", plaintext.Blanked(line))
	}
	if more := len(lines) - maxProblemLines; more > 0 {
		fmt.Fprintf(stderr, "warning: and %d more; the page marks those of the runs that it shows\n", more)
	}
}
