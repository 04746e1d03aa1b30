package search

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/internal/contract"
)

const (
	searches = 300
	noise    = 0.05
)

var schedule = compare.Schedule{MostPairs: 12, LeastChange: compare.DefaultLeastChange}

// A simulation is a Loop whose runs are made up.
type simulation struct {
	run   func(side, nth int) Sample
	taken []int
}

func (s *simulation) Take(side, _ int) (Sample, error) {
	sample := s.run(side, len(s.taken))
	sample.Side = side
	s.taken = append(s.taken, side)
	return sample, nil
}

func (*simulation) Progress(string, int, int) {}

func ended(status trials.Status) Sample {
	return Sample{Trial: trials.Trial{Status: status, Reason: "why"}}
}

func valuesOf(t *testing.T, list string) Values {
	t.Helper()
	vary, err := ParseVary("flag="+list, true)
	if err != nil {
		t.Fatal(err)
	}
	return vary.Values
}

// builds have four headline figures, on a machine that slows by drift with each run. cost scales the first figure.
func builds(random *rand.Rand, drift float64, cost func(side int) float64) *simulation {
	return &simulation{run: func(side, nth int) Sample {
		sample := ended(trials.Passed)
		for i, name := range compare.HeadlinesOf(nil)[:4] {
			value := 100 * math.Pow(1+drift, float64(nth)) * (1 + noise*random.NormFloat64())
			if i == 0 {
				value *= cost(side)
			}
			sample.Measured.Figures = append(sample.Measured.Figures, result.Measured(name, "", result.Higher, value))
		}
		return sample
	}}
}

func stepAt(firstBad int, size float64) func(int) float64 {
	return func(side int) float64 {
		if side >= firstBad {
			return size
		}
		return 1
	}
}

func TestAStepAmongSixteenBuildsIsPlacedExactly(t *testing.T) {
	for _, drift := range []float64{0, 0.01} {
		random := rand.New(rand.NewPCG(1, 2))
		var exact, wrong int
		var runs []int
		for i := range searches {
			firstBad := 1 + i%15
			loop := builds(random, drift, stepAt(firstBad, 1.3))
			change, _ := FindChange(loop, valuesOf(t, "1..16"), schedule)
			runs = append(runs, len(loop.taken))
			switch {
			case !change.Found():
			case change.LastGood == firstBad-1 && change.FirstBad == firstBad:
				exact++
			case change.LastGood >= firstBad || change.FirstBad < firstBad:
				wrong++
			}
		}
		slices.Sort(runs)
		t.Logf("drift %v: %d exact and %d wrong of %d, in %d runs at the median", drift, exact, wrong, searches, runs[searches/2])
		if 100*exact < 95*searches || 100*wrong > searches || runs[searches/2] > 60 {
			t.Error("want 95% exact and at most 1% wrong, in at most 60 runs")
		}
	}
}

func TestWithNoStepNoBuildIsNamed(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	named := 0
	for range searches {
		// With no least change, this is the rule's own error rate.
		change, _ := FindChange(builds(random, 0.01, stepAt(0, 1)), valuesOf(t, "1..16"), compare.Schedule{MostPairs: 12})
		if change.Found() {
			named++
		}
	}
	t.Logf("%d of %d", named, searches)
	if 100*named > 5*searches {
		t.Error("too many builds were named")
	}
}

func TestOfTwoStepsTheFirstIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	found := 0
	for range 100 {
		cost := func(side int) float64 { return stepAt(3, 1.3)(side) * stepAt(11, 2)(side) }
		if change, _ := FindChange(builds(random, 0, cost), valuesOf(t, "1..16"), schedule); change.Found() && change.FirstBad == 3 {
			found++
		}
	}
	t.Logf("%d of 100", found)
	if found < 90 {
		t.Error("too few")
	}
}

func TestBuildsThatDoNotStartAreSteppedAround(t *testing.T) {
	for broken, want := range map[int][2]int{0: {4, 5}, 3: {4, 5}, 4: {3, 5}, 5: {4, 6}, 7: {4, 5}} {
		loop := builds(rand.New(rand.NewPCG(7, 8)), 0, stepAt(5, 2))
		healthy := loop.run
		loop.run = func(side, nth int) Sample {
			if side == broken {
				return ended(trials.DidNotStart)
			}
			return healthy(side, nth)
		}
		change, err := FindChange(loop, valuesOf(t, "1..8"), schedule)
		if err != nil || !change.Found() || [2]int{change.LastGood, change.FirstBad} != want || change.Untold[broken] != "did not start" {
			t.Errorf("with %d broken: %s, untold %v, %v", broken, change.Ends(valuesOf(t, "1..8")), change.Untold, err)
		}
	}
}

func TestAChangeInACountOrACheckIsFound(t *testing.T) {
	for name, spoil := range map[string]func(run *result.Result, nth int){
		"a count": func(run *result.Result, nth int) {
			run.SetFigures(result.Measured("events_missed", "", result.Higher, float64(40+nth%5)))
		},
		"a check": func(run *result.Result, _ int) { run.Check("Events came in order", errors.New("they did not")) },
	} {
		loop := &simulation{run: func(side, nth int) Sample {
			run := result.New(contract.WatchLoad, nil)
			run.SetFigures(result.Measured("events_missed", "", result.Higher, 0))
			if side >= 6 {
				spoil(run, nth)
			}
			run.End(nil)
			sample := ended(trials.Passed)
			sample.Measured = compare.NewMeasurement("", run)
			return sample
		}}
		if change, _ := FindChange(loop, valuesOf(t, "1..9"), schedule); !change.Found() || change.LastGood != 5 || change.FirstBad != 6 {
			t.Errorf("%s: got %d to %d: %s", name, change.LastGood, change.FirstBad, change.Pairs.Summary())
		}
	}
}

// node passes while its start-up time, which grows with the pods and is noisy, is within what it is at capacity.
func node(random *rand.Rand, values Values, capacity float64) *simulation {
	return &simulation{run: func(side, _ int) Sample {
		if values[side].size*(1+noise*random.NormFloat64()) > capacity {
			return ended(trials.Failed)
		}
		return ended(trials.Passed)
	}}
}

func TestALimitIsFoundWithinATenth(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	values := valuesOf(t, "10..1000")
	var within int
	var runs []int
	for range searches {
		capacity := 20 * math.Pow(40, random.Float64())
		loop := node(random, values, capacity)
		limit, _ := FindLimit(loop, values)
		runs = append(runs, len(loop.taken))
		if math.Abs(values[limit.Holds].size/capacity-1) <= 0.1 {
			within++
		}
	}
	slices.Sort(runs)
	t.Logf("%d of %d, in %d runs at the median", within, searches, runs[searches/2])
	if 100*within < 95*searches {
		t.Error("too few")
	}
}

func TestNoOneRunDecidesALimit(t *testing.T) {
	values := valuesOf(t, "10..1000")
	for odd := range 16 {
		loop := &simulation{run: func(side, nth int) Sample {
			if (values[side].size > 140) != (nth == odd) {
				return ended(trials.Failed)
			}
			return ended(trials.Passed)
		}}
		if limit, _ := FindLimit(loop, values); limit.Ends(values) != "it holds at 140, and breaks at 145" {
			t.Errorf("with run %d the wrong way, %s", odd+1, limit.Ends(values))
		}
	}
}

func TestALimitOutsideTheRangeOrOnABusyMachineIsNoAnswer(t *testing.T) {
	values := valuesOf(t, "10..40")
	for status, want := range map[trials.Status]string{
		trials.Passed: `it holds at 40 after 4 runs, busy ""`,
		trials.Failed: `it breaks at 10 after 2 runs, busy ""`,
		trials.Busy:   `nothing is known after 1 runs, busy "why"`,
	} {
		loop := &simulation{run: func(int, int) Sample { return ended(status) }}
		limit, _ := FindLimit(loop, values)
		if got := fmt.Sprintf("%s after %d runs, busy %q", limit.Ends(values), len(loop.taken), limit.Busy); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDriftFallsOnEachValueAlike(t *testing.T) {
	loop := &simulation{run: func(int, int) Sample { return ended(trials.Passed) }}
	if _, err := Each(loop, 5, 4); err != nil {
		t.Fatal(err)
	}
	places := make([]int, 5)
	for nth, side := range loop.taken {
		places[side] += nth
	}
	if len(loop.taken) != 20 || slices.Min(places) != slices.Max(places) || slices.IsSorted(loop.taken[:5]) {
		t.Errorf("the order was %v", loop.taken)
	}
}

func TestParseVary(t *testing.T) {
	for text, want := range map[string]string{
		"rate=1,2":                        "rate: 1|2",
		"--rate= 1, 2 ":                   "rate: 1|2",
		"dir=a\nb\r\nc\n":                 "dir: a|b|c",
		"dir=../a,../b":                   "dir: ../a|../b",
		"pods=10..50":                     "pods: 10|20|30|40|50",
		"pods=1..3":                       "pods: 1|2|3",
		"hold=0.5s..2.5s":                 "hold: 0.5s|1.0s|1.5s|2.0s|2.5s",
		"kubelet-setting=maxPods=5,9":     "kubelet-setting=maxPods: 5|9",
		"kubelet-setting=maxPods=1..2":    "kubelet-setting=maxPods: 1|2",
		"kubelet-setting=a=1,b=2":         "kubelet-setting: a=1|b=2",
		`selector="a=1,b=2",a=3`:          "selector: a=1,b=2|a=3",
		"deployer-flag=--image=cos,linux": "deployer-flag=--image: cos|linux",
		"rate":                            "write it as",
		"rate=5":                          "one value",
		"rate=5..5":                       "one value",
		"rate=9..2":                       "runs backwards; write 2..9",
		"rate=1,,2":                       "value 2 is empty",
		"rate=1,2,1":                      "1 twice",
		"rate=1,2..8":                     "a range inside a list",
		"hold=1s..2m":                     "the same unit",
		"version=1.25.3..1.34.3":          "as a list",
		"rate=1..9999999999999999999":     "15 digits",
		`a=b"c,d`:                         "double quotes",
	} {
		vary, err := ParseVary(text, false)
		var texts []string
		for _, value := range vary.Values {
			texts = append(texts, value.Text)
		}
		if got := vary.Flag + ": " + strings.Join(texts, "|"); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestASearchesRangeHasNumbersAtMostATwentiethApart(t *testing.T) {
	values := valuesOf(t, "0..999999999")
	for i := 1; i < len(values); i++ {
		if gap := values[i].size - values[i-1].size; gap < 1 || gap > max(1, values[i-1].size/20) {
			t.Fatalf("%s follows %s", values[i].Text, values[i-1].Text)
		}
	}
}
