// Package series finds where a figure changed over a job's runs, and judges whether it is worse now.
//
// It sets one level for all the runs against a step at each run, and against a steady creep.
// A change counts when its likelihood ratio passes a bar that shares the chance of a false alarm among all the series judged.
package series

import (
	"math"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/stats"
)

const (
	// FalseAlarms is the chance that any series of a quiet grid is called worse.
	FalseAlarms = 0.05
	// A step needs this many runs on each side.
	leastBefore = 3
	leastAfter  = 2
	// LeastLevel is the fewest runs whose level a job is held to.
	LeastLevel = leastBefore
	// LeastRuns is the fewest that are judged.
	LeastRuns = 6
	// searchCost pays for trying every run as the step. TestQuietSeries holds it to FalseAlarms.
	searchCost = 2.2
	// excuseCost is for each run that a change must call a stray. Without it, noisy runs can be picked over until they fit.
	excuseCost = 1.3
	// creepRuns is the fewest in which a creep is told from a step.
	creepRuns  = 12
	confidence = 0.95
	// usualRuns is the length of history for which searchCost was set.
	usualRuns = 30
	// mostRunsNeeded is where an estimate of the runs needed stops being useful.
	mostRunsNeeded = 100
)

// Verdict is how a figure stands now.
type Verdict string

const (
	Worse  Verdict = "worse"
	Better Verdict = "better"
	// Same means that a change of LeastChange has been ruled out. Unclear means that it has been neither shown nor ruled out.
	Same    Verdict = "same"
	Unclear Verdict = "unclear"
	TooFew  Verdict = "too-few"
)

// Options say what counts as a change.
type Options struct {
	// LeastChange is a fraction.
	LeastChange float64
	// Recent is how many of the last runs must be shown to be the same as the earlier ones. It is never more than half.
	Recent int
	// Series is how many share FalseAlarms.
	Series       int
	LowerIsWorse bool
}

// A Change is a move from one level to another.
type Change struct {
	// At is the first run on the new level. In a creep it is the first that has drifted by LeastChange.
	At int
	// From is the first run of the old level.
	From int
	// A step came after LastOld and no later than FirstNew. The runs between the two could be on either level.
	LastOld, FirstNew int

	Before, After float64
	Worse, Creep  bool
}

// A Judgement is what the runs show.
type Judgement struct {
	Verdict Verdict
	// Changes are in the order of their runs.
	Changes []Change
	// Standing sets the present level against the earlier one. Its At is the first bad run if the verdict is Worse.
	Standing Change
	// Stray says that the verdict is Unclear because the last run is far from the rest.
	Stray bool
	// MoreRuns is about how many more would settle any other Unclear verdict, or 0 if no likely number would.
	MoreRuns int
}

// A stretch is some runs on one level, or on one slope.
type stretch struct {
	from, to int
	// first and last are the levels at its ends.
	first, last float64
}

type judge struct {
	values []float64
	// scores are the values' logarithms, turned so that higher is worse.
	scores  []float64
	bar     float64
	least   float64
	options Options
}

// Judge takes a figure's values, oldest first.
func Judge(values []float64, options Options) Judgement {
	if len(values) < LeastRuns {
		return Judgement{Verdict: TooFew}
	}
	j := judge{
		values:  values,
		scores:  scoresOf(values, options.LowerIsWorse),
		bar:     math.Log(float64(max(1, options.Series))/FalseAlarms) + searchCost,
		least:   math.Log1p(options.LeastChange),
		options: options,
	}
	stretches := j.divide(0, len(values))
	judgement := Judgement{Changes: j.changes(stretches)}
	if regression, found := j.regression(stretches); found {
		judgement.Verdict = Worse
		judgement.Standing = regression
		return judgement
	}
	j.settle(&judgement, stretches)
	return judgement
}

// scoresOf makes ratios into differences. Where a count is 0, all are moved up by a fraction of the least that is not.
func scoresOf(values []float64, lowerIsWorse bool) []float64 {
	lowest := slices.Min(values)
	shift := 0.0
	if lowest <= 0 {
		gap := math.Inf(1)
		for _, value := range values {
			if value > lowest {
				gap = min(gap, value-lowest)
			}
		}
		if math.IsInf(gap, 1) {
			gap = 1
		}
		shift = gap/4 - lowest
	}
	scores := make([]float64, len(values))
	for i, value := range values {
		scores[i] = math.Log(min(max(value+shift, math.SmallestNonzeroFloat64), math.MaxFloat64))
		if lowerIsWorse {
			scores[i] = -scores[i]
		}
	}
	return scores
}

// divide cuts the runs at their clearest step, and then each part in the same way.
func (j judge) divide(from, to int) []stretch {
	scores := j.scores[from:to]
	flat, flatLevels := fitSteps(scores)
	undivided := []stretch{{from: from, to: to, first: flatLevels[0], last: flatLevels[0]}}
	if len(scores) < leastBefore+leastAfter {
		return undivided
	}
	cut, step := bestStep(scores)
	evidence := func(f fit) float64 {
		// The levels are fitted to the same runs, which flatters a short series.
		return (flat.cost - f.cost - excuseCost*float64(f.strays)) * float64(len(scores)-2) / float64(len(scores))
	}
	// A good spell that came and went is no single step, and in a long history it is few of the runs.
	start, end, dip := bestDip(scores)
	if evidence(dip) <= j.bar+searchCost+math.Log(max(1, float64(len(scores))/usualRuns)) {
		dip.cost = math.Inf(1)
	}
	if len(scores) >= creepRuns {
		line, levels := fitLine(scores)
		if line.cost < min(step.cost, dip.cost) && evidence(line) > j.bar-searchCost/2 {
			return []stretch{{from: from, to: to, first: levels[0], last: levels[len(levels)-1]}}
		}
	}
	if evidence(step) > j.bar {
		return append(j.divide(from, from+cut), j.divide(from+cut, to)...)
	}
	if !math.IsInf(dip.cost, 1) {
		return slices.Concat(j.divide(from, from+start), j.divide(from+start, from+end), j.divide(from+end, to))
	}
	// A regression that came and went is no single step, and would pass for noise.
	rise, fall := sharpestEdges(scores)
	if fall-rise >= leastAfter {
		if bump, _ := fitSteps(scores, rise, fall); evidence(bump) > j.bar+searchCost {
			return slices.Concat(j.divide(from, from+rise), j.divide(from+rise, from+fall), j.divide(from+fall, to))
		}
	}
	return undivided
}

// head and tail give the figure at the ends of a stretch. On a slope, a few runs stand for each end.
func (j judge) head(s stretch) float64 { return Median(j.values[s.from : s.from+s.endRuns()]) }
func (j judge) tail(s stretch) float64 { return Median(j.values[s.to-s.endRuns() : s.to]) }

func (s stretch) endRuns() int {
	if s.first == s.last {
		return s.to - s.from
	}
	return max(leastBefore, (s.to-s.from)/6)
}

func (s stretch) levelAt(run int) float64 {
	return s.first + (s.last-s.first)*float64(run-s.from)/float64(max(1, s.to-s.from-1))
}

// firstBeyond gives the first run whose level has left base by the least change, in the way that the stretch slopes.
func (j judge) firstBeyond(s stretch, base float64) int {
	way := math.Copysign(1, s.last-base)
	run := s.from
	for run < s.to-1 && way*(s.levelAt(run)-base) < j.least {
		run++
	}
	return max(1, run)
}

func (j judge) changes(stretches []stretch) []Change {
	var changes []Change
	for i, s := range stretches {
		if i > 0 && j.matters(s.first-stretches[i-1].last) {
			before := stretches[i-1]
			step := Change{At: s.from, From: before.from, Before: j.tail(before), After: j.head(s), Worse: s.first > before.last}
			changes = append(changes, j.placed(step, before, s))
		}
		if j.matters(s.last - s.first) {
			at := j.firstBeyond(s, s.first)
			creep := Change{At: at, From: s.from, Before: j.head(s), After: j.tail(s), Worse: s.last > s.first, Creep: true}
			creep.LastOld = min(s.from, at-1)
			creep.FirstNew = at
			changes = append(changes, creep)
		}
	}
	return changes
}

func (j judge) matters(difference float64) bool {
	return difference != 0 && math.Abs(difference) >= j.least
}

// regression sets the present level against the best one that the job has held, however long ago.
func (j judge) regression(stretches []stretch) (Change, bool) {
	present := stretches[len(stretches)-1]
	best, bestLevel := 0, math.Inf(1)
	for i, s := range stretches {
		if level := min(s.first, s.last); s.to-s.from >= leastBefore && level < bestLevel {
			best = i
			bestLevel = level
		}
	}
	if present.last <= bestLevel || !j.matters(present.last-bestLevel) {
		return Change{}, false
	}
	// A fix counts as soon as a regression would: when the last two runs are back.
	if slices.Max(j.scores[len(j.scores)-leastAfter:]) < bestLevel+(present.last-bestLevel)/4 {
		return Change{}, false
	}
	// The first bad run follows the last time that the figure was good.
	bad := len(stretches) - 1
	isBad := func(level float64) bool { return level > bestLevel && j.matters(level-bestLevel) }
	for bad > best && isBad(stretches[bad].first) && isBad(stretches[bad-1].last) {
		bad--
	}
	change := Change{At: stretches[bad].from, From: stretches[best].from, After: j.tail(present), Worse: true}
	change.Before = j.tail(stretches[best])
	if stretches[best].first < stretches[best].last {
		change.Before = j.head(stretches[best])
	}
	if bad > 0 && isBad(stretches[bad].first) {
		return j.placed(change, stretches[bad-1], stretches[bad]), true
	}
	change.At = j.firstBeyond(stretches[bad], bestLevel)
	change.LastOld = min(change.From, change.At-1)
	change.FirstNew = change.At
	change.Creep = true
	return change, true
}

// settle tells Same from Better and Unclear, by the interval of the recent runs' ratio to the earlier ones.
func (j judge) settle(judgement *Judgement, stretches []stretch) {
	present := stretches[len(stretches)-1]
	if n := len(judgement.Changes); n > 0 && !judgement.Changes[n-1].Worse && judgement.Changes[n-1].At >= len(j.scores)-j.options.Recent {
		judgement.Verdict = Better
		judgement.Standing = judgement.Changes[n-1]
		return
	}
	from := min(present.from, len(j.scores)-LeastRuns)
	scores := j.scores[from:]
	recent := max(leastAfter, min(j.options.Recent, len(scores)/2))
	cut := len(scores) - recent
	fitted, levels := fitSteps(scores, cut)
	judgement.Standing = Change{At: from + cut, From: from, Before: Median(j.values[from : from+cut]), After: Median(j.values[from+cut:])}

	counts := [2]float64{}
	for i, score := range scores {
		if !isStray(score-levels[i], fitted.noise) {
			counts[min(1, i/cut)]++
		}
	}
	freedom := max(1, counts[0]+counts[1]-2)
	noise := fitted.noise * math.Sqrt((freedom+2)/freedom)
	margin := stats.Margin(noise*math.Sqrt(1/max(1, counts[0])+1/max(1, counts[1])), int(freedom), confidence)
	room := j.least - math.Abs(levels[cut]-levels[0])
	last := scores[len(scores)-1] - levels[0]
	judgement.Stray = last > j.least && isStray(last, noise)
	if margin < room && !judgement.Stray {
		judgement.Verdict = Same
		return
	}
	judgement.Verdict = Unclear
	if more := float64(recent) * (margin*margin/(room*room) - 1); room > 0 && more < mostRunsNeeded {
		judgement.MoreRuns = max(1, int(math.Ceil(more)))
	}
}
