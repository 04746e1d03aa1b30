// Package stats has the tests and intervals behind a verdict. It knows nothing of figures or runs.
package stats

import (
	"math"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"
)

// mostExactSteps bounds the work of an exact p. It allows 70 values a side, or 6 against 1,600.
const mostExactSteps = 2e8

// RankSumP is the two-sided p of the Mann-Whitney test: twice the smaller tail. Swapping the sides does not change it.
// It is exact, ties included, up to the size that mostExactSteps allows, and the normal approximation beyond.
func RankSumP(a, b []float64) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 1
	}
	if len(b) < len(a) {
		a, b = b, a
	}
	pooled := slices.Concat(a, b)
	slices.Sort(pooled)
	observed := 0
	for _, value := range a {
		observed += doubledRank(pooled, value)
	}
	ranks := make([]int, len(pooled))
	for i, value := range pooled {
		ranks[i] = doubledRank(pooled, value)
	}
	if !exactIsCheap(len(a), len(b)) {
		return approximateP(ranks, len(a), observed)
	}
	ways := waysToSum(ranks, len(a))
	smallerTail := min(sum(ways[:observed+1]), sum(ways[observed:]))
	return min(1, 2*smallerTail/sum(ways))
}

// LeastRankSumP is the smallest p that sides of these sizes can give: 2 over (m+n choose m).
func LeastRankSumP(m, n int) float64 {
	p := 2.0
	for i := 1; i <= m; i++ {
		p *= float64(i) / float64(n+i)
	}
	return min(1, p)
}

func exactIsCheap(m, n int) bool {
	cells := float64(min(m, n)) * float64(m+n)
	return 2*cells*cells <= mostExactSteps
}

// doubledRank is twice a value's rank, which keeps the mean rank of tied values a whole number.
func doubledRank(sorted []float64, value float64) int {
	below, _ := slices.BinarySearch(sorted, value)
	upTo, _ := slices.BinarySearch(sorted, math.Nextafter(value, math.Inf(1)))
	return below + 1 + upTo
}

// waysToSum counts, for each sum, the ways to pick so many of the ascending ranks.
func waysToSum(ranks []int, picks int) []float64 {
	// ways[k][s] counts the ways in which k of the ranks so far add up to s.
	ways := make([][]float64, picks+1)
	for k := range ways {
		ways[k] = make([]float64, k*ranks[len(ranks)-1]+1)
	}
	ways[0][0] = 1
	for _, rank := range ranks {
		for k := picks; k > 0; k-- {
			for s, count := range ways[k-1][:(k-1)*rank+1] {
				ways[k][s+rank] += count
			}
		}
	}
	return ways[picks]
}

func approximateP(ranks []int, picks, observed int) float64 {
	total := float64(len(ranks))
	meanRank := total + 1
	var squares float64
	for _, rank := range ranks {
		squares += math.Pow(float64(rank)-meanRank, 2)
	}
	if squares == 0 {
		return 1
	}
	m := float64(picks)
	deviation := math.Sqrt(squares * m * (total - m) / (total * (total - 1)))
	distance := math.Abs(float64(observed)-m*meanRank) - 1
	return min(1, 2*moremath.StdNormal.CDF(-distance/deviation))
}

func sum(values []float64) float64 { return moremath.Sample{Xs: values}.Sum() }

// mostRatios bounds the memory of RatioInterval: larger sides are thinned evenly, which only widens the interval.
const mostRatios = 1000

// RatioInterval is the Hodges-Lehmann interval for the ratio of B to A. Its upper end is infinite if A has many zeros.
// There is none if the sides are too small for that confidence, or a value is negative.
func RatioInterval(a, b []float64, confidence float64) (interval [2]float64, ok bool) {
	if len(a) == 0 || len(b) == 0 || slices.Min(a) < 0 || slices.Min(b) < 0 {
		return interval, false
	}
	a = thin(a)
	b = thin(b)
	cut := ratiosToCut(len(a), len(b), (1-confidence)/2)
	if cut < 0 {
		return interval, false
	}
	ratios := make([]float64, 0, len(a)*len(b))
	for _, x := range a {
		for _, y := range b {
			if x == y {
				ratios = append(ratios, 1)
			} else {
				ratios = append(ratios, y/x)
			}
		}
	}
	slices.Sort(ratios)
	return [2]float64{ratios[cut], ratios[len(ratios)-1-cut]}, true
}

// ratiosToCut is the largest U whose lower tail is at most the given one, or -1.
func ratiosToCut(m, n int, tail float64) int {
	if !exactIsCheap(m, n) {
		product := float64(m * n)
		deviation := math.Sqrt(product * float64(m+n+1) / 12)
		return int(math.Floor(product/2 - 0.5 + deviation*moremath.StdNormal.InvCDF(tail)))
	}
	ranks := make([]int, m+n)
	for i := range ranks {
		ranks[i] = i + 1
	}
	picks := min(m, n)
	waysOfU := waysToSum(ranks, picks)[picks*(picks+1)/2:]
	allowed := tail * sum(waysOfU)
	for u, ways := range waysOfU {
		allowed -= ways
		if allowed < 0 {
			return u - 1
		}
	}
	return -1
}

func thin(values []float64) []float64 {
	if len(values) <= mostRatios {
		return values
	}
	picked := make([]float64, mostRatios)
	for i := range picked {
		picked[i] = values[i*len(values)/mostRatios]
	}
	return picked
}
