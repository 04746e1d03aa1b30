package artifacts

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// fetchers is how many runs are read side by side. A bucket's delay, not its bandwidth, is what limits us.
	fetchers = 32
	// RunsWithPods is how many of a job's newest runs keep their samples: pods, histograms and usage.
	RunsWithPods = 10
	// relistAfter bounds how long a change in how builds are numbered can go unseen.
	relistAfter = 7 * 24 * time.Hour
	// mostAtOnce is more runs than one job has going at a time.
	mostAtOnce = 10
)

// Stage is what Fetch is busy with.
type Stage int

const (
	ListingJobs Stage = iota
	ReadingRuns
	ReadingOlderRuns
)

// FetchOptions say how much to read.
type FetchOptions struct {
	// Runs is how many of each job's last runs are read whole. Of the earlier ones, only the figures are.
	Runs int
	// Gated are the figures that the gate judges where a result names none.
	Gated []string
	// Cache may be nil.
	Cache *Cache
	// Progress, if set, is told of each step. Its calls do not overlap.
	Progress func(stage Stage, done, total int)
}

// jobFetch is one job on its way in.
type jobFetch struct {
	Job
	cached cachedJob
	// window has a build for each of Runs, and earlier the builds before them that were listed.
	window, earlier []build
	// missing are the places in Runs that the cache could not fill.
	missing   []int
	listedAll bool
	// unordered says that the builds' names do not tell which are the last, so the window has them all.
	unordered bool
	naming    sync.Mutex
}

// Fetch reads the runs of the named jobs, and leaves out those that have none.
func (s *Source) Fetch(ctx context.Context, names []string, options FetchOptions) ([]Job, error) {
	fetches := make([]*jobFetch, len(names))
	listings := make([]func(), len(names))
	for i, name := range names {
		key := path.Join(s.store.address(s.root), name)
		fetches[i] = &jobFetch{Job: Job{Name: name, cacheKey: key, caseIDs: map[uint32]CaseID{}}, cached: options.Cache.job(key)}
		listings[i] = func() { s.list(ctx, fetches[i], options) }
	}
	if err := sideBySide(ctx, listings, ListingJobs, options.Progress); err != nil {
		return nil, err
	}
	if err := s.readWindows(ctx, fetches, options); err != nil {
		return nil, err
	}
	if err := s.readOlder(ctx, fetches, options); err != nil {
		return nil, err
	}
	var jobs []Job
	for _, f := range fetches {
		f.finish(options.Runs)
		if f.Problem != "" || slices.ContainsFunc(f.Runs, func(run ProwRun) bool { return !run.foreign }) {
			jobs = append(jobs, f.Job)
		}
	}
	nameCases(jobs)
	return jobs, nil
}

// list finds a job's window, and fills it from the cache as far as it can.
func (s *Source) list(ctx context.Context, f *jobFetch, options FetchOptions) {
	builds, err := s.builds(ctx, f, options)
	if err != nil {
		f.Problem = "Its runs could not be listed: " + err.Error()
		return
	}
	split := max(0, len(builds)-options.Runs)
	f.HasEarlier = split > 0 || (!f.listedAll && f.cached.HasEarlier)
	f.unordered = f.listedAll && split > 0 && !s.inOrder(ctx, builds)
	if f.unordered {
		split = 0
		f.listed = time.Time{}
	}
	f.earlier = builds[:split]
	f.window = builds[split:]
	f.Runs = make([]ProwRun, len(f.window))
	for i, b := range f.window {
		run, found := f.cached.find(s.store, b)
		if !found {
			f.missing = append(f.missing, i)
		}
		f.Runs[i] = run
	}
	maps.Copy(f.caseIDs, f.cached.Cases)
	if len(f.window) > 0 && !f.unordered {
		f.Older = f.cached.before(f.window[0].id)
	}
}

// inOrder is false of builds that are not numbered, and of those whose numbers started again.
func (s *Source) inOrder(ctx context.Context, builds []build) bool {
	last := builds[len(builds)-1]
	if !isNumber(last.id) {
		return false
	}
	// A pull request's runs overlap too much for the mark to say anything.
	if last.pointer || strings.Contains(last.key, pullsDir+"/") {
		return true
	}
	// The mark is optional.
	latest, _ := stream(ctx, s.store, path.Join(path.Dir(last.key), latestFile), maxRecordSize, io.ReadAll)
	at := slices.IndexFunc(builds, func(b build) bool { return b.id == strings.TrimSpace(string(latest)) })
	return at < 0 || at >= len(builds)-mostAtOnce
}

// builds lists from the oldest run in the cache, where that is sure to give the newest ones, and otherwise lists all.
func (s *Source) builds(ctx context.Context, f *jobFetch, options FetchOptions) ([]build, error) {
	cached := f.cached
	if s.Remote && len(cached.Runs) > 0 && time.Since(cached.Listed) <= relistAfter {
		from := slices.MinFunc(cached.Runs, func(a, b ProwRun) int { return CompareIDs(a.ID, b.ID) }).ID
		builds, err := s.buildsFrom(ctx, f, from)
		if err != nil {
			return nil, err
		}
		// A bucket sorts 1000 before 999, so a number that starts with 9 may have later ones before it.
		if len(builds) >= options.Runs && !strings.HasPrefix(builds[len(builds)-1].id, "9") {
			f.listed = cached.Listed
			return builds, nil
		}
	}
	f.listed = time.Now()
	f.listedAll = true
	return listBuilds(ctx, s.store, s.jobs[f.Name], "")
}

func (s *Source) buildsFrom(ctx context.Context, f *jobFetch, from string) ([]build, error) {
	// A pull request's folder is not listed again while the cache has a run from it. Its new runs come by their pointers.
	var dirs []string
	var known []build
	hasPointers := slices.ContainsFunc(s.jobs[f.Name], isPointerDir)
	for _, dir := range s.jobs[f.Name] {
		before := len(known)
		for _, run := range f.cached.Runs {
			if hasPointers && path.Dir(run.Key) == dir {
				known = append(known, build{id: run.ID, key: run.Key})
			}
		}
		if len(known) == before {
			dirs = append(dirs, dir)
		}
	}
	listed, err := listBuilds(ctx, s.store, dirs, from)
	listed = slices.DeleteFunc(listed, func(b build) bool { return CompareIDs(b.id, from) < 0 })
	return withoutSparePointers(append(listed, known...)), err
}

func (s *Source) readWindows(ctx context.Context, fetches []*jobFetch, options FetchOptions) error {
	var steps []func()
	for _, f := range fetches {
		for _, at := range f.missing {
			steps = append(steps, func() { f.put(at, readRun(ctx, s.store, f.window[at], whole)) })
		}
	}
	return sideBySide(ctx, steps, ReadingRuns, options.Progress)
}

// sideBySide takes the steps of one stage, and counts them for progress, which may be nil.
func sideBySide(ctx context.Context, steps []func(), stage Stage, progress func(stage Stage, done, total int)) error {
	var group errgroup.Group
	group.SetLimit(fetchers)
	var counting sync.Mutex
	done := 0
	for _, step := range steps {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			step()
			counting.Lock()
			defer counting.Unlock()
			done++
			if progress != nil {
				progress(stage, done, len(steps))
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// put lets go at once of what would make memory grow with the runs.
func (f *jobFetch) put(at int, run ProwRun) {
	f.naming.Lock()
	defer f.naming.Unlock()
	maps.Copy(f.caseIDs, run.caseIDs)
	run.caseIDs = nil
	if at < len(f.Runs)-RunsWithPods && !f.unordered {
		run.dropSamples()
	}
	f.Runs[at] = run
}

func (f *jobFetch) finish(lastRuns int) {
	f.markGap()
	sortRuns(f.Runs)
	if extra := len(f.Runs) - lastRuns; extra > 0 {
		for _, run := range f.Runs[:extra] {
			f.Older = append(f.Older, withoutCases(run))
		}
		f.Runs = f.Runs[extra:]
	}
	for i := range len(f.Runs) - RunsWithPods {
		f.Runs[i].dropSamples()
	}
	f.caseIDs = casesOf(f.Runs, f.caseIDs)
}

// markGap notes that the source has deleted all the runs that the cache knows, and so perhaps some that it never saw.
func (f *jobFetch) markGap() {
	builds := slices.Concat(f.earlier, f.window)
	known := slices.Concat(f.cached.Older, f.cached.Runs)
	if len(builds) == 0 || len(known) == 0 {
		return
	}
	first := builds[0].id
	if slices.ContainsFunc(known, func(run ProwRun) bool { return CompareIDs(run.ID, first) >= 0 }) {
		return
	}
	for _, runs := range [][]ProwRun{f.Older, f.Runs} {
		if at := slices.IndexFunc(runs, func(run ProwRun) bool { return run.ID == first }); at >= 0 {
			runs[at].AfterGap = true
		}
	}
}

// sortRuns goes by start time. A run that has none keeps the place of its number.
func sortRuns(runs []ProwRun) {
	timed := slices.DeleteFunc(slices.Clone(runs), func(run ProwRun) bool { return run.Started.IsZero() })
	slices.SortStableFunc(timed, func(a, b ProwRun) int { return a.Started.Compare(b.Started) })
	for i := range runs {
		if !runs[i].Started.IsZero() {
			runs[i] = timed[0]
			timed = timed[1:]
		}
	}
}
