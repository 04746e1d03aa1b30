package search

import (
	"math"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/stats"
)

const (
	fewestSortingPairs = 3
	// Below this many pairs, a side must be clear of the least change by a standard error.
	settledPairs      = 6
	sortingConfidence = 0.98
	// In a figure that is noisy, a side is like the first if it is within this share of the step.
	shareOfStep = 0.25
)

// A kind is what a side between the ends turns out to be.
type kind int

const (
	undecided kind = iota
	good
	bad
)

// A sorter tells whether a side is like the first or worse, in what the last one was worse in.
//
// It needs fewer pairs than a comparison, because it reuses what does not drift: which figures changed, by how much, and their noise.
type sorter struct {
	symptoms []*symptom
	// least is the logarithm of the least change.
	least float64
}

// A symptom is a figure that got worse, or a check that broke.
type symptom struct {
	// badness is higher for a worse run. For a figure it is a logarithm, so that drift cancels in a difference.
	badness func(compare.Measurement) (value float64, measured bool)
	// step is how much worse the last side is than the first.
	step float64
	// squares and degrees give the variance of a pair's difference, over all the sides so far.
	squares float64
	degrees int
}

func newSorter(ends Pairs, schedule compare.Schedule) *sorter {
	s := &sorter{least: math.Log1p(schedule.LeastChange)}
	for _, figure := range ends.Headlines(compare.Worse) {
		s.symptoms = append(s.symptoms, &symptom{badness: badnessIn(figure, slices.Concat(ends.Runs[:]...))})
	}
	for _, check := range ends.BrokenChecks {
		if check.Always() {
			s.symptoms = append(s.symptoms, &symptom{badness: failing(check.Name)})
		}
	}
	for _, symptom := range s.symptoms {
		symptom.step = moremath.Mean(symptom.differences(ends))
	}
	s.learnNoise(ends)
	return s
}

func badnessIn(figure compare.Metric, runs []compare.Measurement) func(compare.Measurement) (float64, bool) {
	// Zero has no logarithm, so it counts as half the smallest value that was seen.
	floor := math.Inf(1)
	for _, run := range runs {
		if value, _ := run.Value(figure.Name); value > 0 {
			floor = min(floor, value/2)
		}
	}
	sign := 1.0
	if figure.Worse == result.Lower {
		sign = -1
	}
	return func(run compare.Measurement) (float64, bool) {
		value, measured := run.Value(figure.Name)
		return sign * math.Log(max(value, floor)), measured
	}
}

func failing(check string) func(compare.Measurement) (float64, bool) {
	return func(run compare.Measurement) (float64, bool) {
		if run.Fails(check) {
			return 1, true
		}
		return 0, true
	}
}

// differences has how much worse B is than A, for each pair that measured it.
func (s *symptom) differences(pairs Pairs) []float64 {
	var differences []float64
	for i := range pairs.Runs[0] {
		a, inA := s.badness(pairs.Runs[0][i])
		b, inB := s.badness(pairs.Runs[1][i])
		if inA && inB {
			differences = append(differences, b-a)
		}
	}
	return differences
}

// pooled gives the noise so far, with that of one more side.
func (s *symptom) pooled(differences []float64) (squares float64, degrees int) {
	if len(differences) < 2 {
		return s.squares, s.degrees
	}
	degrees = len(differences) - 1
	return s.squares + moremath.Variance(differences)*float64(degrees), s.degrees + degrees
}

func (s *sorter) learnNoise(pairs Pairs) {
	for _, symptom := range s.symptoms {
		symptom.squares, symptom.degrees = symptom.pooled(symptom.differences(pairs))
	}
}

// sort calls a side bad if it has any symptom, and good if it has none.
func (s *sorter) sort(pairs Pairs) kind {
	var kinds []kind
	for _, symptom := range s.symptoms {
		kinds = append(kinds, symptom.sort(symptom.differences(pairs), s.least))
	}
	switch {
	case slices.Contains(kinds, bad):
		return bad
	case slices.Contains(kinds, undecided):
		return undecided
	}
	return good
}

func (s *symptom) sort(differences []float64, least float64) kind {
	pairs := len(differences)
	if pairs < fewestSortingPairs {
		return undecided
	}
	mean := moremath.Mean(differences)
	squares, degrees := s.pooled(differences)
	standardError := math.Sqrt(squares / float64(degrees*pairs))
	margin := stats.Margin(standardError, degrees, sortingConfidence)
	slack := standardError
	if pairs >= settledPairs {
		slack = 0
	}
	seemsWorse := mean > margin && mean >= least
	switch {
	case seemsWorse && mean-slack >= least:
		return bad
	case !seemsWorse && mean+margin < s.step && mean+slack < max(least, shareOfStep*s.step):
		return good
	}
	return undecided
}
