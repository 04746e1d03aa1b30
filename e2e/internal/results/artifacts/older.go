package artifacts

import (
	"context"
	"path"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// readOlder reads the figures of every run before the window, at one call each.
// A sample would not do: any few of them may hold the level that the job has since lost.
func (s *Source) readOlder(ctx context.Context, fetches []*jobFetch, options FetchOptions) error {
	var steps []func()
	read := make([][]ProwRun, len(fetches))
	for i, f := range fetches {
		files, measures := f.figureFiles(options.Gated)
		if !measures {
			f.Older = nil
		}
		if len(files) == 0 {
			continue
		}
		builds := f.unknownEarlier(s.store)
		read[i] = make([]ProwRun, len(builds))
		for at, b := range builds {
			steps = append(steps, func() { read[i][at] = figuresOnly(readRun(ctx, s.store, b, figuresIn(files))) })
		}
	}
	if err := sideBySide(ctx, steps, ReadingOlderRuns, options.Progress); err != nil {
		return err
	}
	for i, f := range fetches {
		f.addOlder(read[i])
	}
	return nil
}

// figureFiles says where the job's runs keep their figures, and whether it has any that the gate judges.
func (f *jobFetch) figureFiles(gated []string) (files []string, measures bool) {
	isGated := func(figure result.Figure) bool { return slices.Contains(gated, figure.Name) }
	runs := slices.Concat(f.Older, f.Runs)
	for _, run := range slices.Backward(runs) {
		measures = measures || len(run.Gate) > 0 || slices.ContainsFunc(run.Figures, isGated)
		if measures && len(run.FigureFiles) > 0 {
			return run.FigureFiles, true
		}
	}
	if len(f.Runs) == 0 || slices.ContainsFunc(f.Runs, func(run ProwRun) bool { return run.Outcome == Passed }) {
		return nil, measures
	}
	// No run in the window got far enough to show it.
	last := f.Runs[len(f.Runs)-1]
	for _, suite := range contract.Suites {
		if last.Tester == suite || last.Kind == "" {
			files = append(files, path.Join(artifactsDir, contract.ResultFile(suite)))
		}
	}
	return files, measures || len(files) > 0
}

// unknownEarlier gives the builds before the window that the cache cannot answer for.
func (f *jobFetch) unknownEarlier(s store) []build {
	known := map[string]bool{}
	for _, run := range f.Older {
		// One that had no figures may have been going still.
		settled := run.Final || !f.listedAll
		known[run.ID] = settled && run.Stamp == s.stamp(run.Key)
	}
	return slices.DeleteFunc(slices.Clone(f.earlier), func(b build) bool { return known[b.id] })
}

// addOlder puts the runs that were just read in place of the cache's.
func (f *jobFetch) addOlder(read []ProwRun) {
	if len(read) == 0 {
		return
	}
	f.Older = append(read, f.Older...)
	slices.SortStableFunc(f.Older, func(a, b ProwRun) int { return CompareIDs(a.ID, b.ID) })
	f.Older = slices.CompactFunc(f.Older, func(a, b ProwRun) bool { return a.ID == b.ID })
}

// figuresOnly drops all that the gate does not need.
func figuresOnly(run ProwRun) ProwRun {
	return ProwRun{
		ID: run.ID, Address: run.Address, Key: run.Key, Stamp: run.Stamp, Final: run.Final, Problems: run.Problems,
		Started: run.Started, Outcome: run.Outcome, Kubernetes: run.Kubernetes, Commit: run.Commit, Pins: run.Pins,
		Figures: run.Figures, FigureFiles: run.FigureFiles, Gate: run.Gate, Partial: run.Partial, Busy: run.Busy,
		AfterGap: run.AfterGap, FiguresOnly: true,
	}
}

// Complete reads the rest of those runs that have FiguresOnly, in place. One that the source has deleted stays as it is.
func (s *Source) Complete(ctx context.Context, runs []*ProwRun) {
	var steps []func()
	started := map[*ProwRun]bool{}
	for _, run := range runs {
		if !run.FiguresOnly || started[run] {
			continue
		}
		started[run] = true
		steps = append(steps, func() {
			read := readRun(ctx, s.store, build{id: run.ID, key: run.Key}, whole)
			if !read.foreign && len(read.Figures) > 0 {
				read.AfterGap = run.AfterGap
				read.Problems = run.Problems
				*run = withoutCases(read)
			}
		})
	}
	_ = sideBySide(ctx, steps, ReadingOlderRuns, nil) // If it is interrupted, the runs still have their figures.
}

// withoutCases keeps of an older run what says how it differed from the one before.
func withoutCases(run ProwRun) ProwRun {
	run.dropSamples()
	run.Failures = nil
	run.FailedNames = nil
	run.FailedHashes = nil
	run.Flakes = nil
	run.Skips = nil
	run.PassedHashes = nil
	run.caseIDs = nil
	return run
}
