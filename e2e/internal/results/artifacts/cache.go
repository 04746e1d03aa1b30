package artifacts

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"
)

const (
	cacheFile = "prowgrid-runs-1.json.gz"
	// entryFormat rises whenever a run would be read differently.
	entryFormat  = 2
	maxCacheSize = 1 << 30
	// A job that no report has asked for in this long is dropped.
	cacheLifetime = 90 * 24 * time.Hour
	// mostSaveTries is how many other reports may save first.
	mostSaveTries = 20
)

// A Cache keeps finished runs between reports, in one file: reading it and writing it are one call each.
type Cache struct {
	store store
	key   string
	// version is the file's when it was read, or "" if there was none.
	version string
	// jobs are by source and name.
	jobs map[string]cachedJob
}

type cachedJob struct {
	Format int
	Used   time.Time
	// Listed is when all the job's builds were last listed.
	Listed     time.Time
	HasEarlier bool
	Runs       []ProwRun
	Older      []ProwRun
	Cases      map[uint32]CaseID
}

// ErrDamagedCache comes with an empty Cache that can be used.
var ErrDamagedCache = errors.New("damaged, so it is being rebuilt")

// OpenCache takes a folder, gs://BUCKET/PATH or s3://BUCKET/PATH, which need not hold a cache yet.
func OpenCache(ctx context.Context, location string) (*Cache, error) {
	s, dir, err := openStore(ctx, location, openBucketToWrite)
	if err != nil {
		return nil, err
	}
	c := &Cache{store: s, key: path.Join(dir, cacheFile)}
	err = c.load(ctx)
	if err != nil && !errors.Is(err, ErrDamagedCache) {
		return nil, errors.Join(err, s.Close())
	}
	return c, err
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

func (c *Cache) load(ctx context.Context) error {
	c.jobs = map[string]cachedJob{}
	packed, version, err := c.store.load(ctx, c.key)
	c.version = version
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	jobs, err := unpackCache(packed)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDamagedCache, err)
	}
	for key, job := range jobs {
		if job.Format != entryFormat {
			job = job.migrated()
		}
		c.jobs[key] = job
	}
	return nil
}

func unpackCache(packed []byte) (jobs map[string]cachedJob, err error) {
	content, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	// Reading to the end is what checks gzip's sum.
	data, err := io.ReadAll(&cappedReader{Reader: content, limit: maxCacheSize})
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &jobs)
	return jobs, err
}

// migrated keeps the figures that another release stored, since the source may have deleted their runs.
// Those that it still has are read again.
func (job cachedJob) migrated() cachedJob {
	kept := cachedJob{Format: entryFormat, Used: job.Used}
	for i, run := range slices.Concat(job.Older, job.Runs) {
		if len(run.Figures) == 0 {
			continue
		}
		run = figuresOnly(run)
		run.Final = false
		// The older ones were a sample.
		run.AfterGap = i <= len(job.Older)
		kept.Older = append(kept.Older, run)
	}
	return kept
}

// Save stores the jobs' finished runs, beside those of other jobs that the cache holds, even if those were saved meanwhile.
// needed says which older runs keep more than their figures, such as the first of a regression that still stands.
func (c *Cache) Save(ctx context.Context, jobs []Job, needed func(job, run string) bool) error {
	entries := map[string]cachedJob{}
	for _, job := range jobs {
		if job.Problem == "" {
			entries[job.cacheKey] = entryOf(job, needed)
		}
	}
	for range mostSaveTries {
		maps.DeleteFunc(c.jobs, func(_ string, job cachedJob) bool { return time.Since(job.Used) > cacheLifetime })
		maps.Copy(c.jobs, entries)
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		if err := errors.Join(json.NewEncoder(zipper).Encode(c.jobs), zipper.Close()); err != nil {
			return err
		}
		if err := c.store.replace(ctx, c.key, c.version, packed.Bytes()); !errors.Is(err, errChanged) {
			return err
		}
		if err := c.load(ctx); err != nil && !errors.Is(err, ErrDamagedCache) {
			return err
		}
	}
	return errChanged
}

func entryOf(job Job, needed func(job, run string) bool) cachedJob {
	entry := cachedJob{Format: entryFormat, Used: time.Now(), Listed: job.listed, HasEarlier: job.HasEarlier, Cases: job.caseIDs}
	for i, run := range job.Runs {
		// A problem may be the network's, and gone next time.
		if run.Final && len(run.Problems) == 0 {
			entry.Runs = append(entry.Runs, run)
		} else if i == 0 {
			// A listing from the oldest run that is kept would miss this one.
			entry.Listed = time.Time{}
		}
	}
	for _, run := range job.Older {
		switch {
		case len(run.Problems) > 0:
			entry.Listed = time.Time{}
		case needed(job.Name, run.ID):
			entry.Older = append(entry.Older, run)
		default:
			entry.Older = append(entry.Older, figuresOnly(run))
		}
	}
	return entry
}

// find gives a run that has been read before, and has not been replaced since.
func (job cachedJob) find(s store, b build) (ProwRun, bool) {
	i := slices.IndexFunc(job.Runs, func(run ProwRun) bool { return run.ID == b.id && (b.pointer || run.Key == b.key) })
	if i < 0 || job.Runs[i].Stamp != s.stamp(job.Runs[i].Key) {
		return ProwRun{}, false
	}
	return job.Runs[i], true
}

// before gives the runs that precede a build, in the order of their numbers.
func (job cachedJob) before(id string) []ProwRun {
	var older []ProwRun
	for _, run := range slices.Concat(job.Older, job.Runs) {
		if CompareIDs(run.ID, id) < 0 {
			older = append(older, withoutCases(run))
		}
	}
	slices.SortStableFunc(older, func(a, b ProwRun) int { return CompareIDs(a.ID, b.ID) })
	return older
}
