package schedule

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Set before the flags are parsed, so that -rapid.seed still picks another.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "25"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A mix is the periods, in hours, and the timeouts, in minutes, that a grid draws from.
type mix struct{ periods, timeouts []int }

var everyKind = mix{[]int{1, 2, 3, 4, 6, 8, 12, 24, 168}, []int{30, 45, 60, 90, 120, 240, 300}}

func (m mix) grow(jobs []Job, n, clusters int, r *rand.Rand) []Job {
	for range n {
		jobs = append(jobs, Job{
			Name: fmt.Sprint(len(jobs)), Cluster: fmt.Sprint(r.IntN(clusters)), Start: Unplaced,
			Period:  time.Duration(m.periods[r.IntN(len(m.periods))]) * time.Hour,
			Timeout: time.Duration(m.timeouts[r.IntN(len(m.timeouts))]) * time.Minute,
		})
	}
	return jobs
}

// peakAndBound counts minute by minute, apart from the code under test.
func peakAndBound(jobs []Job) (peak, bound int) {
	running, total := make([]int, week), 0
	for _, job := range jobs {
		for start := job.Start; start < week; start += int(job.Period.Minutes()) {
			for m := range int(job.Timeout.Minutes()) {
				running[(start+m)%week]++
				total++
			}
		}
	}
	return slices.Max(running), (total + week - 1) / week
}

// checkGrowth places jobs in steps. Each pool's peak may pass its bound by what slack gives.
func checkGrowth(t *rapid.T, m mix, slack func(bound int) int) {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	clusters := rapid.IntRange(1, 2).Draw(t, "clusters")
	var jobs []Job
	for _, n := range append([]int{200}, rapid.SliceOfN(rapid.IntRange(1, 60), 0, 3).Draw(t, "steps")...) {
		before := slices.Clone(jobs)
		jobs = m.grow(jobs, n, clusters, r)
		Place(jobs, nil)
		if !slices.Equal(before, jobs[:len(before)]) {
			t.Fatal("a placed job moved")
		}
		pools := map[string][]Job{"all": jobs}
		for _, job := range jobs {
			pools[job.Cluster] = append(pools[job.Cluster], job)
		}
		for name, pool := range pools {
			peak, bound := peakAndBound(pool)
			if got := Peak(pool, nil); got != peak {
				t.Fatalf("Peak = %d, want %d", got, peak)
			}
			if peak > bound+slack(bound) {
				t.Fatalf("%s, at %d jobs: the peak is %d and its bound %d", name, len(jobs), peak, bound)
			}
		}
	}
}

func TestPeakIsWithinATenthOfItsBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := rapid.SampledFrom([]mix{everyKind, {[]int{4, 6, 8, 12, 24}, []int{60, 90, 120, 240}}}).Draw(t, "mix")
		checkGrowth(t, m, func(bound int) int { return bound / 10 })
	})
}

// Where a tenth of the bound is less than two jobs, periods that do not divide each other may not fit within it.
func TestLightLoadIsWithinTwoJobsOfItsBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := rapid.SampledFrom([]mix{{[]int{24}, []int{60}}, {[]int{8, 24}, []int{90}}, {[]int{6, 8, 24}, []int{20, 45, 70}}}).Draw(t, "mix")
		checkGrowth(t, m, func(bound int) int { return max(2, bound/10) })
	})
}

func TestInputOrderDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		jobs := everyKind.grow(nil, 30, 3, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		shuffled := rapid.Permutation(jobs).Draw(t, "shuffled")
		Place(jobs, nil)
		Place(shuffled, nil)
		for _, job := range shuffled {
			if !slices.Contains(jobs, job) {
				t.Fatalf("%v starts elsewhere when the jobs come in another order", job)
			}
		}
	})
}

func TestStartsSpreadOverThePeriodAndShareNoMinute(t *testing.T) {
	for _, n := range []int{40, 480} {
		for _, timeout := range []int{1, 7, 60, 90, 120, 240, 480, 600} {
			jobs := mix{[]int{8}, []int{timeout}}.grow(nil, n, 1, rand.New(rand.NewPCG(0, 0)))
			Place(jobs, nil)
			slices.SortFunc(jobs, func(a, b Job) int { return a.Start - b.Start })
			for i, job := range jobs {
				if gap := wrap(jobs[(i+1)%n].Start-job.Start, 480); gap == 0 || gap > 36 {
					t.Errorf("%d jobs of %d minutes: a gap of %d after minute %d", n, timeout, gap, job.Start)
				}
			}
		}
	}
}

func TestFixedLoadIsAvoidedAndCounted(t *testing.T) {
	starts, _ := Starts("0 2 * * *")
	fixed := []Fixed{{Cluster: "other", Starts: starts, Timeout: 23 * time.Hour}}
	jobs := []Job{
		{Name: "daily", Period: 24 * time.Hour, Timeout: time.Hour, Start: Unplaced},
		{Name: "uneven", Period: 7 * time.Hour, Timeout: time.Hour, Start: Unplaced},
	}
	Place(jobs, fixed)
	if jobs[0].Start != 60 || jobs[1].Start != Unplaced {
		t.Errorf("placed %v, want minute 60 and no start", jobs)
	}
	if got := Peak(jobs, fixed); got != 2 {
		t.Errorf("Peak = %d, want 2", got)
	}
}

func BenchmarkPlace(b *testing.B) {
	for _, n := range []int{2500, 25000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				Place(everyKind.grow(nil, n, 3, rand.New(rand.NewPCG(0, 0))), nil)
			}
		})
	}
}
