// Package artifacts reads and writes Prow's artifact layout, in a folder or a bucket.
//
// Whatever is wrong with a file becomes a problem of its own run, and spoils nothing else.
package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	// fetchers is how many runs are read side by side. A bucket's delay, not its bandwidth, is what limits us.
	fetchers = 32
	// RunsWithPods is how many of a job's newest runs keep their per-pod samples.
	RunsWithPods = 10
)

// A Source is a folder or a bucket, with its jobs listed.
type Source struct {
	// Remote is true of a bucket.
	Remote bool

	store store
	jobs  jobDirs
}

// A Job is a job's last runs, oldest first.
type Job struct {
	Name string
	Runs []Run
	// Problem says why the runs could not be listed.
	Problem string
}

// Open takes a folder, gs://BUCKET/PATH or s3://BUCKET/PATH.
func Open(ctx context.Context, source string) (*Source, error) {
	s, root, err := openStore(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	jobs, err := findJobs(ctx, s, root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, errors.Join(err, s.Close()))
	}
	_, remote := s.(bucket)
	return &Source{Remote: remote, store: s, jobs: jobs}, nil
}

func openStore(ctx context.Context, source string) (s store, root string, err error) {
	if strings.Contains(source, "://") {
		u, err := url.Parse(source)
		if err != nil || u.Host == "" || (u.Scheme != "gs" && u.Scheme != "s3") {
			return nil, "", errors.New("not a source; give a folder, gs://BUCKET/PATH or s3://BUCKET/PATH")
		}
		s, err = openBucket(ctx, u)
		return s, strings.Trim(u.Path, "/"), err
	}
	if info, err := os.Stat(source); err != nil {
		return nil, "", fmt.Errorf("%w; %s", errors.Unwrap(err), ExpectedLayout)
	} else if !info.IsDir() {
		return nil, "", fmt.Errorf("not a folder; %s", ExpectedLayout)
	}
	root, err = filepath.Abs(source)
	return disk{}, root, err
}

// Close ends the source's connections.
func (s *Source) Close() error { return s.store.Close() }

// JobNames lists, in order, the folders that stand where jobs should.
func (s *Source) JobNames() []string { return slices.Sorted(maps.Keys(s.jobs)) }

// Read fetches the last runs of the named jobs, and leaves out those that have none. Calls to progress do not overlap.
func (s *Source) Read(ctx context.Context, names []string, lastRuns int, progress func(done, total int)) ([]Job, error) {
	jobs := make([]Job, len(names))
	builds := make([][]build, len(names))
	var group errgroup.Group
	group.SetLimit(fetchers)
	for i, name := range names {
		group.Go(func() (err error) {
			jobs[i].Name = name
			if builds[i], err = lastBuilds(ctx, s.store, s.jobs[name], lastRuns); err != nil {
				jobs[i].Problem = "Its runs could not be listed: " + err.Error()
			}
			jobs[i].Runs = make([]Run, len(builds[i]))
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	var counting sync.Mutex
	done, total := 0, 0
	for _, job := range jobs {
		total += len(job.Runs)
	}
	for i, job := range jobs {
		for j, b := range builds[i] {
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				job.Runs[j] = readRun(ctx, s.store, b)
				if j < len(job.Runs)-RunsWithPods {
					job.Runs[j].Pods = nil
				}
				counting.Lock()
				defer counting.Unlock()
				done++
				progress(done, total)
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, job := range jobs {
		sortRuns(job.Runs)
	}
	return slices.DeleteFunc(jobs, func(job Job) bool {
		return job.Problem == "" && !slices.ContainsFunc(job.Runs, func(run Run) bool { return !run.foreign })
	}), nil
}

// sortRuns goes by start time if every run has one, and otherwise leaves them in the order of their numbers.
func sortRuns(runs []Run) {
	if !slices.ContainsFunc(runs, func(run Run) bool { return run.Started.IsZero() }) {
		slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(a.Started.Unix(), b.Started.Unix()) })
	}
}
