package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/report"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// trialsPageFile is the page that ab and sweep leave in their folder.
const trialsPageFile = "report.html"

// errManyJobs marks a source that is neither one run nor a folder of trials.
var errManyJobs = errors.New("not one run, one A/B or one sweep")

// reportOnOne writes the page for one run, one A/B or one sweep. For any other source it gives errManyJobs.
func reportOnOne(ctx context.Context, options ReportOptions, stdout, stderr io.Writer) error {
	page, verdict, err := pageOfOne(ctx, options.Source)
	if err != nil {
		return err
	}
	if options.Check {
		return fmt.Errorf("--check follows jobs over their runs, and %s is one run, A/B or sweep; leave the flag out", options.Source)
	}
	fmt.Fprintln(stdout, plaintext.Blanked(verdict))
	return savePage(ctx, options.Out, page, stderr)
}

func pageOfOne(ctx context.Context, source string) (page []byte, verdict string, err error) {
	info, err := os.Stat(source)
	if err != nil {
		return nil, "", errManyJobs
	}
	if file, found := resultIn(source, info); found {
		run, err := artifacts.ReadResult(file)
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", file, err)
		}
		return report.RunPage(source, run, time.Now())
	}
	if !info.IsDir() {
		return nil, "", errManyJobs
	}
	record, err := trials.Read(source)
	if errors.Is(err, trials.ErrNoRecord) {
		record, err = trials.ReadUnrecorded(source)
	}
	if errors.Is(err, trials.ErrNoRecord) {
		return nil, "", errManyJobs
	}
	if err != nil {
		return nil, "", err
	}
	return trialsPage(ctx, record)
}

// resultIn finds a tester's result: the source itself, or a file in it or in its artifacts/.
// A folder that also has jobs' runs is a grid's.
func resultIn(source string, info fs.FileInfo) (file string, found bool) {
	if !info.IsDir() {
		_, found = artifacts.SuiteOfResult(source)
		return source, found
	}
	if exists(filepath.Join(source, "pr-logs")) || len(glob(source, "logs/*/*/started.json")) > 0 {
		return "", false
	}
	// Where both testers have run into one folder, the later one is meant.
	var newest time.Time
	for _, dir := range []string{source, filepath.Join(source, "artifacts")} {
		for _, suite := range contract.Suites {
			candidate := filepath.Join(dir, contract.ResultFile(suite))
			if info, err := os.Stat(candidate); err == nil && info.ModTime().After(newest) {
				file = candidate
				newest = info.ModTime()
			}
		}
	}
	return file, file != ""
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func glob(dir, pattern string) []string {
	found, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are constants.
	return found
}

// withTrialsInside points to the folders of trials in a source that has no jobs' runs.
func withTrialsInside(err error, source string) error {
	var folders []string
	for _, pattern := range []string{"*/", "*/*/", "artifacts/*/*/"} {
		for _, record := range glob(source, pattern+trials.RecordFile) {
			folders = append(folders, filepath.Join(source, filepath.Dir(record)))
		}
	}
	if len(folders) == 0 {
		return err
	}
	return fmt.Errorf("%s holds folders of ab or sweep, and no job's runs; name one:\n  %s", source, strings.Join(folders, "\n  "))
}

func trialsPage(ctx context.Context, record *trials.Record) (page []byte, verdict string, err error) {
	return report.TrialsPage(report.TrialsInput{Source: record.Dir, Record: record, History: historyBeside(ctx, record), Now: time.Now()})
}

// historyBeside reads the job's runs in OUT/logs, for trials in OUT/ab/N. The page is whole without them.
func historyBeside(ctx context.Context, record *trials.Record) []artifacts.ProwRun {
	if !filepath.IsLocal(record.Job) {
		return nil
	}
	source, err := artifacts.Open(ctx, filepath.Join(record.Dir, "..", "..", "logs", record.Job))
	if err != nil {
		return nil
	}
	defer source.Close()
	jobs, err := source.Fetch(ctx, []string{record.Job}, artifacts.FetchOptions{Runs: DefaultReportRuns})
	if err != nil || len(jobs) == 0 {
		return nil
	}
	return jobs[0].Runs
}

// leavePage puts the page of an A/B or a sweep in its folder. The verdict stands without it, so a failure only warns.
func leavePage(ctx context.Context, record *trials.Record, stderr io.Writer) {
	ctx = context.WithoutCancel(ctx)
	page, _, err := trialsPage(ctx, record)
	if err == nil {
		err = savePage(ctx, filepath.Join(record.Dir, trialsPageFile), page, stderr)
	}
	if err != nil {
		fmt.Fprintf(stderr, "warning: %s has no %s: %v\n", record.Dir, trialsPageFile, err)
	}
}

func savePage(ctx context.Context, file string, page []byte, stderr io.Writer) error {
	if err := artifacts.WriteFile(ctx, file, page); err != nil {
		return err
	}
	fmt.Fprintf(stderr, "Wrote %s\n", file)
	if err := writeLink(file); err != nil {
		fmt.Fprintf(stderr, "warning: Prow will not link to the page: %v\n", err)
	}
	return nil
}
