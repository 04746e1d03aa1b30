package artifacts

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts/buckettest"
)

// fetchWith reads one job, and says how many of its runs the cache lacked.
func fetchWith(t *testing.T, cache *Cache, root, name string) (jobs []Job, read int) {
	t.Helper()
	s, err := Open(t.Context(), root)
	must(t, err)
	options := FetchOptions{Runs: 2, Cache: cache, Gated: []string{"f"}, Progress: func(stage Stage, _, _ int) {
		if stage != ListingJobs {
			read++
		}
	}}
	jobs, err = s.Fetch(t.Context(), []string{name}, options)
	must(t, err)
	return jobs, read
}

func openCache(t *testing.T, location string) *Cache {
	t.Helper()
	cache, err := OpenCache(t.Context(), location)
	must(t, err)
	t.Cleanup(func() { _ = cache.Close() })
	return cache
}

func noneNeeded(string, string) bool { return false }

func TestReportsThatShareACacheKeepEachOthersRuns(t *testing.T) {
	root := tree{}.addRun("logs/a/1", nil).addRun("logs/b/1", nil).addRun("logs/c/1", nil).addRun("logs/d/1", nil).write(t)
	server := &buckettest.Bucket{}
	server.Serve(t)
	for _, location := range []string{t.TempDir(), server.Address("gs", "one"), server.Address("s3", "two")} {
		// The first two find no file, and the next two find one.
		for _, pair := range [][]string{{"a", "b"}, {"c", "d"}} {
			caches := []*Cache{openCache(t, location), openCache(t, location)}
			for i, name := range pair {
				jobs, _ := fetchWith(t, caches[i], root, name)
				must(t, caches[i].Save(t.Context(), jobs, noneNeeded))
			}
		}
		for _, name := range []string{"a", "b", "c", "d"} {
			if jobs, read := fetchWith(t, openCache(t, location), root, name); read > 0 || !jobs[0].Runs[0].PassedCase("works") {
				t.Errorf("%s: %s was read again, or lost its cases", location, name)
			}
		}
	}
}

func TestWhatAKilledReportLeftIsRemoved(t *testing.T) {
	dir := tree{"." + cacheFile + ".123": "half", ".report.html.45": "half", ".report.html.swp": "an editor's"}.write(t)
	must(t, openCache(t, dir).Save(t.Context(), nil, noneNeeded))
	must(t, WriteFile(t.Context(), filepath.Join(dir, "report.html"), nil))
	if left, _ := filepath.Glob(filepath.Join(dir, ".*")); len(left) != 1 || filepath.Ext(left[0]) != ".swp" {
		t.Errorf("left: %q", left)
	}
}

func TestACacheOfTheFirstReleaseKeepsTheFiguresOfDeletedRuns(t *testing.T) {
	root := tree{}.addRun("logs/job/8", nil).addRun("logs/job/9", nil).write(t)
	stored := `{"` + root + `/job": {"Used": "2999-01-01T00:00:00Z", "Sampled": true,
		"Older": [{"ID": "1", "Outcome": "passed", "Figures": [{"name": "f", "value": 10}], "Flags": {"--token": "hunter2"}}],
		"Runs": [{"ID": "9", "Outcome": "failed", "Final": true, "Figures": [{"name": "f", "value": 20}]}]}}`
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, cacheFile), []byte(gzipped(stored)), 0o644))
	jobs, _ := fetchWith(t, openCache(t, dir), root, "job")
	older := jobs[0].Older
	if len(older) != 1 || *older[0].Figures[0].Value != 10 || older[0].Flags != nil || outline(jobs) != "job: 8 passed, 9 passed" {
		t.Errorf("got %s, after %+v", outline(jobs), older)
	}
}
