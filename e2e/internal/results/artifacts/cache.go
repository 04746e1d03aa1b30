package artifacts

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// cacheFormat is in the file's name, so that two releases can share a folder.
	cacheFormat  = 1
	maxCacheSize = 1 << 30
	// A job that no report has asked for in this long is dropped.
	cacheLifetime = 90 * 24 * time.Hour
	// Of the runs that have left the window, a job keeps its oldest, its newest, and those that the caller names.
	oldestKept = 8
	newestKept = 30
)

// A Cache keeps finished runs between reports, in one file: reading it and writing it are one call each.
type Cache struct {
	store store
	key   string
	// jobs are by source and name.
	jobs map[string]cachedJob
}

type cachedJob struct {
	Used time.Time
	// Listed is when all the job's builds were last listed, and Sampled says that older ones have been looked at.
	Listed  time.Time
	Sampled bool
	Runs    []ProwRun
	Older   []ProwRun
}

// ErrDamagedCache comes with an empty Cache that can be used.
var ErrDamagedCache = errors.New("damaged, so it is being rebuilt")

// OpenCache takes a folder, gs://BUCKET/PATH or s3://BUCKET/PATH, which need not hold a cache yet.
func OpenCache(ctx context.Context, location string) (*Cache, error) {
	s, dir, err := openCacheStore(ctx, location)
	if err != nil {
		return nil, err
	}
	c := &Cache{store: s, key: path.Join(dir, fmt.Sprintf("prowgrid-runs-%d.json.gz", cacheFormat))}
	var damage error
	err = stream(ctx, s, c.key, maxCacheSize, func(content io.Reader) error {
		// Reading to the end is what checks gzip's sum.
		data, err := io.ReadAll(content)
		damage = cmp.Or(err, json.Unmarshal(data, &c.jobs))
		return nil
	})
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF) {
		damage = err
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, s.Close())
	}
	if damage != nil || c.jobs == nil {
		c.jobs = map[string]cachedJob{}
	}
	if damage != nil {
		return c, fmt.Errorf("%w: %w", ErrDamagedCache, damage)
	}
	return c, nil
}

func openCacheStore(ctx context.Context, location string) (s store, dir string, err error) {
	if !strings.Contains(location, "://") {
		dir, err = filepath.Abs(location)
		return disk{}, dir, err
	}
	u, err := ParseBucket(location)
	if err != nil {
		return nil, "", err
	}
	s, err = openBucketToWrite(ctx, u)
	return s, strings.Trim(u.Path, "/"), err
}

// Close ends the cache's connections.
func (c *Cache) Close() error { return c.store.Close() }

// job is empty for a nil Cache.
func (c *Cache) job(key string) cachedJob {
	if c == nil {
		return cachedJob{}
	}
	return c.jobs[key]
}

// Save stores the jobs' finished runs, beside those of other jobs that the cache holds.
// needed says which old runs to keep for good, such as those from before a regression that still stands.
func (c *Cache) Save(ctx context.Context, jobs []Job, needed func(job, run string) bool) error {
	now := time.Now()
	maps.DeleteFunc(c.jobs, func(_ string, job cachedJob) bool { return now.Sub(job.Used) > cacheLifetime })
	for _, job := range jobs {
		if job.Problem != "" {
			continue
		}
		entry := cachedJob{Used: now, Listed: job.listed, Sampled: job.sampled}
		for _, run := range job.Runs {
			// A problem may be the network's, and gone next time.
			if run.Final && len(run.Problems) == 0 {
				entry.Runs = append(entry.Runs, run)
			}
		}
		for i, run := range job.Older {
			if i < oldestKept || i >= len(job.Older)-newestKept || needed(job.Name, run.ID) {
				entry.Older = append(entry.Older, run)
			}
		}
		c.jobs[job.cacheKey] = entry
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(zipper).Encode(c.jobs), zipper.Close()); err != nil {
		return err
	}
	return c.store.write(ctx, c.key, packed.Bytes())
}

// find gives a run that has been read before, and has not been replaced since.
func (job cachedJob) find(s store, b build) (ProwRun, bool) {
	i := slices.IndexFunc(job.Runs, func(run ProwRun) bool { return run.ID == b.id && (b.pointer || run.Key == b.key) })
	if i < 0 || job.Runs[i].Stamp != s.stamp(job.Runs[i].Key) {
		return ProwRun{}, false
	}
	return job.Runs[i], true
}

// before gives the measured runs that precede a build, without what only the page would show.
func (job cachedJob) before(id string) []ProwRun {
	var older []ProwRun
	for _, run := range slices.Concat(job.Older, job.Runs) {
		if CompareIDs(run.ID, id) < 0 && len(run.Figures) > 0 {
			older = append(older, figuresOnly(run))
		}
	}
	return older
}

func figuresOnly(run ProwRun) ProwRun {
	run.Pods = nil
	run.Failures = nil
	run.FailedNames = nil
	run.PassedHashes = nil
	return run
}
