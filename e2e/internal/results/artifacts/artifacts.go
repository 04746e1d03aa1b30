// Package artifacts reads and writes Prow's artifact layout, in a folder or a bucket.
//
// Whatever is wrong with a file becomes a problem of its own run, and spoils nothing else.
package artifacts

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/internal/document/source"
)

// A Source is a folder or a bucket, with its jobs listed.
type Source struct {
	// Remote is true of a bucket.
	Remote bool
	// AllPullsSearched says that a presubmit with no run here has none, not even one whose pod never started.
	AllPullsSearched bool

	store store
	root  string
	jobs  jobDirs
}

// A Job is a job's last runs, oldest first.
type Job struct {
	Name string
	Runs []ProwRun
	// Older are all the runs before Runs, if the job measures anything. They have no cases or pods, and most have FiguresOnly.
	Older []ProwRun
	// HasEarlier says that Runs are not the job's first.
	HasEarlier bool
	// CaseNames has the name of each case of Runs, by its hash.
	CaseNames map[uint32]string
	// Problem says why the runs could not be listed.
	Problem string

	// What the cache needs to know.
	cacheKey string
	listed   time.Time
	caseIDs  map[uint32]CaseID
}

// Open takes a folder, gs://BUCKET/PATH or s3://BUCKET/PATH.
func Open(ctx context.Context, address string) (*Source, error) {
	s, root, err := openStore(ctx, address, openBucket)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	_, remote := s.(bucket)
	if !remote {
		if info, err := os.Stat(address); err != nil {
			return nil, fmt.Errorf("%s: %w; %s", address, source.Cause(err), ExpectedLayout)
		} else if !info.IsDir() {
			return nil, fmt.Errorf("%s: not a folder; %s", address, ExpectedLayout)
		}
	}
	opened := &Source{Remote: remote, store: s, root: root, jobs: jobDirs{}}
	if err := opened.findJobs(ctx, root); err != nil {
		return nil, fmt.Errorf("%s: %w", address, errors.Join(err, s.Close()))
	}
	return opened, nil
}

func openStore(ctx context.Context, address string, connect func(context.Context, *url.URL) (store, error)) (s store, root string, err error) {
	if !strings.Contains(address, "://") {
		root, err = filepath.Abs(address)
		return disk{}, root, err
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "gs" && u.Scheme != "s3") {
		return nil, "", errors.New("not a place that prowgrid can read; give a folder, gs://BUCKET/PATH or s3://BUCKET/PATH")
	}
	s, err = connect(ctx, u)
	return s, strings.Trim(u.Path, "/"), err
}

// Close ends the source's connections.
func (s *Source) Close() error { return s.store.Close() }

// JobNames lists, in order, the folders that stand where jobs should.
func (s *Source) JobNames() []string { return slices.Sorted(maps.Keys(s.jobs)) }
