package artifacts

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// fetchers is how many runs are read side by side. A bucket's delay, not its bandwidth, is what limits us.
	fetchers = 32
	// RunsWithPods is how many of a job's newest runs keep their per-pod samples.
	RunsWithPods = 10
	// Of the builds before the window, the gate is given the first few, and some spread over the rest.
	oldestSampled = 5
	spreadSampled = 7
	// relistAfter bounds how long a change in how builds are numbered can go unseen.
	relistAfter = 7 * 24 * time.Hour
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
	// Runs is how many of each job's last runs are read.
	Runs int
	// Older adds a sample of earlier runs, for the jobs that have results of our testers.
	Older bool
	// Cache may be nil.
	Cache *Cache
	// Progress is told of each step. Its calls do not overlap.
	Progress func(stage Stage, done, total int)
}

// Read is Fetch of the last runs alone, with no cache.
func (s *Source) Read(ctx context.Context, names []string, lastRuns int, progress func(done, total int)) ([]Job, error) {
	return s.Fetch(ctx, names, FetchOptions{Runs: lastRuns, Progress: func(stage Stage, done, total int) {
		if stage == ReadingRuns {
			progress(done, total)
		}
	}})
}

// jobFetch is one job on its way in.
type jobFetch struct {
	Job
	cached cachedJob
	// window has a build for each of Runs, and earlier the builds before them that were listed.
	window, earlier []build
	// missing are the places in Runs that the cache could not fill.
	missing []int
}

// Fetch reads the last runs of the named jobs, and leaves out those that have none.
func (s *Source) Fetch(ctx context.Context, names []string, options FetchOptions) ([]Job, error) {
	fetches := make([]*jobFetch, len(names))
	listing := newWork(ctx, ListingJobs, len(names), options.Progress)
	for i, name := range names {
		key := path.Join(s.store.address(s.root), name)
		fetches[i] = &jobFetch{Job: Job{Name: name, cacheKey: key}, cached: options.Cache.job(key)}
		listing.start(func() { s.list(ctx, fetches[i], options) })
	}
	if err := listing.wait(); err != nil {
		return nil, err
	}
	if err := s.readWindows(ctx, fetches, options); err != nil {
		return nil, err
	}
	if options.Older {
		if err := s.sampleOlder(ctx, fetches, options); err != nil {
			return nil, err
		}
	}
	var jobs []Job
	for _, f := range fetches {
		sortRuns(f.Runs)
		for i := range len(f.Runs) - RunsWithPods {
			f.Runs[i].Pods = nil
		}
		if f.Problem != "" || slices.ContainsFunc(f.Runs, func(run ProwRun) bool { return !run.foreign }) {
			jobs = append(jobs, f.Job)
		}
	}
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
	if len(f.window) > 0 {
		f.Older = f.cached.before(f.window[0].id)
		f.sampled = f.cached.Sampled
	}
}

// builds lists from the oldest run in the cache, where that is sure to give the newest ones, and otherwise lists all.
func (s *Source) builds(ctx context.Context, f *jobFetch, options FetchOptions) ([]build, error) {
	cached := f.cached
	needsAll := !s.Remote || len(cached.Runs) == 0 || time.Since(cached.Listed) > relistAfter || (options.Older && !cached.Sampled)
	if !needsAll {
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

// readWindows reads a job's runs one by one, newest first, until one has passed. That shows how the rest are laid out.
func (s *Source) readWindows(ctx context.Context, fetches []*jobFetch, options FetchOptions) error {
	const tries = 3
	total := 0
	for _, f := range fetches {
		total += len(f.missing)
	}
	reading := newWork(ctx, ReadingRuns, total, options.Progress)
	models := make([]ProwRun, len(fetches))
	for i, f := range fetches {
		for _, cached := range f.Runs {
			if cached.Outcome == Passed && cached.TopLevelOnly {
				models[i] = cached
			}
		}
	}
	for try := range tries + 1 {
		for i, f := range fetches {
			isModel := try < tries && models[i].Outcome != Passed
			split := 0
			if isModel {
				split = max(0, len(f.missing)-1)
			}
			for _, at := range f.missing[split:] {
				read := like(models[i])
				reading.start(func() {
					f.Runs[at] = readRun(ctx, s.store, f.window[at], read)
					if at < len(f.Runs)-RunsWithPods {
						f.Runs[at].Pods = nil
					}
					if isModel && f.Runs[at].Outcome == Passed {
						models[i] = f.Runs[at]
					}
				})
			}
			f.missing = f.missing[:split]
		}
		if err := reading.wait(); err != nil {
			return err
		}
	}
	return nil
}

// sampleOlder lets the gate see a regression that began before the window. With a cache, it is done once for each job.
func (s *Source) sampleOlder(ctx context.Context, fetches []*jobFetch, options FetchOptions) error {
	type sample struct {
		job   *jobFetch
		build build
		read  method
		run   ProwRun
	}
	var samples []*sample
	for _, f := range fetches {
		if f.sampled || f.Problem != "" {
			continue
		}
		f.sampled = true
		model := slices.IndexFunc(f.Runs, func(run ProwRun) bool { return len(run.ResultFiles) > 0 })
		if model < 0 {
			continue
		}
		for _, b := range spread(f.earlier) {
			if !slices.ContainsFunc(f.Older, func(run ProwRun) bool { return run.ID == b.id }) {
				samples = append(samples, &sample{job: f, build: b, read: figuresLike(f.Runs[model])})
			}
		}
	}
	reading := newWork(ctx, ReadingOlderRuns, len(samples), options.Progress)
	for _, one := range samples {
		reading.start(func() { one.run = figuresOnly(readRun(ctx, s.store, one.build, one.read)) })
	}
	if err := reading.wait(); err != nil {
		return err
	}
	for _, one := range samples {
		if len(one.run.Figures) > 0 {
			one.job.Older = append(one.job.Older, one.run)
		}
	}
	for _, f := range fetches {
		slices.SortStableFunc(f.Older, func(a, b ProwRun) int { return CompareIDs(a.ID, b.ID) })
	}
	return nil
}

func spread(builds []build) []build {
	if len(builds) <= oldestSampled+spreadSampled {
		return builds
	}
	picked := slices.Clone(builds[:oldestSampled])
	rest := builds[oldestSampled:]
	for i := range spreadSampled {
		picked = append(picked, rest[(2*i+1)*len(rest)/(2*spreadSampled)])
	}
	return picked
}

// sortRuns goes by start time if every run has one, and otherwise leaves them in the order of their numbers.
func sortRuns(runs []ProwRun) {
	if !slices.ContainsFunc(runs, func(run ProwRun) bool { return run.Started.IsZero() }) {
		slices.SortStableFunc(runs, func(a, b ProwRun) int { return a.Started.Compare(b.Started) })
	}
}
