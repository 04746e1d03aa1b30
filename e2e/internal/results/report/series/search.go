package series

import (
	"cmp"
	"math"
	"slices"
)

// bestStep finds the run at which a step fits best. Its cost is infinite if no step will do.
func bestStep(scores []float64) (cut int, best fit) {
	best.cost = math.Inf(1)
	// Fitting is slow, so a simple measure picks the cuts to try. Strays mislead it, and smoothing blurs the place, so it looks at both.
	cuts := slices.Concat(likelyCuts(smoothed(scores), 4), likelyCuts(scores, 2))
	slices.Sort(cuts)
	for _, at := range slices.Compact(cuts) {
		tried, levels := fitSteps(scores, at)
		before, after := levels[0], levels[at]
		if tried.cost < best.cost && twoAreNearer(scores[:at], before, after) && twoAreNearer(scores[at:], after, before) {
			cut = at
			best = tried
		}
	}
	return cut, best
}

// twoAreNearer keeps one wild run from making a level of its own, halfway between itself and its neighbour.
func twoAreNearer(scores []float64, own, other float64) bool {
	nearer := 0
	for _, score := range scores {
		if math.Abs(score-own) < math.Abs(score-other) {
			nearer++
		}
	}
	return nearer >= 2
}

// smoothed gives each run the median of three.
func smoothed(scores []float64) []float64 {
	medians := make([]float64, len(scores))
	for i := range scores {
		from := min(max(0, i-1), len(scores)-3)
		a, b, c := scores[from], scores[from+1], scores[from+2]
		medians[i] = max(min(a, b), min(max(a, b), c))
	}
	return medians
}

// likelyCuts gives those at which the means of the two sides differ most, for the number of runs that they rest on.
func likelyCuts(scores []float64, count int) []int {
	sums := make([]float64, len(scores)+1)
	for i, score := range scores {
		sums[i+1] = sums[i] + score
	}
	contrast := make([]float64, len(scores))
	var cuts []int
	for at := leastBefore; at <= len(scores)-leastAfter; at++ {
		before, after := float64(at), float64(len(scores)-at)
		difference := (sums[len(scores)]-sums[at])/after - sums[at]/before
		contrast[at] = difference * difference * before * after
		cuts = append(cuts, at)
	}
	slices.SortFunc(cuts, func(a, b int) int { return cmp.Compare(contrast[b], contrast[a]) })
	return cuts[:min(count, len(cuts))]
}

// sharpestEdges finds where two runs stand furthest above the two before them, and furthest below.
func sharpestEdges(scores []float64) (rise, fall int) {
	var highest, deepest float64
	rise = len(scores)
	for at := leastBefore; at <= len(scores)-leastAfter; at++ {
		before, after := scores[at-2:at], scores[at:at+2]
		if up := slices.Min(after) - slices.Max(before); up > highest {
			highest = up
			rise = at
		}
		if down := slices.Min(before) - slices.Max(after); down > deepest {
			deepest = down
			fall = at
		}
	}
	return rise, fall
}

// bestDip finds the runs from start up to end that lie furthest below those on both sides. Its cost is infinite if there are none.
func bestDip(scores []float64) (start, end int, best fit) {
	level := Median(scores)
	// The first search finds how deep the dip is, and the second its edges, which are where half that depth is crossed.
	start, end = lowestSpan(smoothed(scores), level-2*noiseOf(scores))
	if end > start {
		start, end = lowestSpan(scores, level/2+Median(scores[start:end])/2)
	}
	if start < leastBefore || end-start < leastBefore || end > len(scores)-leastAfter {
		return 0, 0, fit{cost: math.Inf(1)}
	}
	best, _ = fitSteps(scores, start, end)
	return start, end, best
}

// lowestSpan gives the runs in a row whose distances below a line add up to the most.
func lowestSpan(scores []float64, line float64) (start, end int) {
	var most, sum float64
	from := 0
	for i, score := range scores {
		sum += line - score
		if sum <= 0 {
			sum = 0
			from = i + 1
		} else if sum > most {
			most = sum
			start = from
			end = i + 1
		}
	}
	return start, end
}

// noiseOf goes by the differences between neighbours, which steps and slopes hardly move.
func noiseOf(scores []float64) float64 {
	differences := make([]float64, len(scores)-1)
	for i := range differences {
		differences[i] = math.Abs(scores[i+1] - scores[i])
	}
	return max(leastNoise, madToNoise*Median(differences)/math.Sqrt2)
}

// placed finds how far to each side a step could be moved, and still be a hundredth as likely.
func (j judge) placed(step Change, before, after stretch) Change {
	const hundredth = 4.6 // ln(100)
	noise := noiseOf(j.scores)
	// forNew is the logarithm of how much likelier a run is on the new level than on the old.
	forNew := func(run int) float64 {
		middle := before.last/2 + after.first/2
		return (j.scores[run] - middle) * (after.first - before.last) / (noise * noise)
	}
	step.LastOld = step.At - 1
	for against := -forNew(step.LastOld); against < hundredth && step.LastOld > before.from; against -= forNew(step.LastOld) {
		step.LastOld--
	}
	step.FirstNew = step.At
	for against := forNew(step.FirstNew); against < hundredth && step.FirstNew < after.to-1; against += forNew(step.FirstNew) {
		step.FirstNew++
	}
	return step
}
