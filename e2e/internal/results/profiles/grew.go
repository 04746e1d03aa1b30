package profiles

import (
	"cmp"
	"maps"
	"math"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"
)

const (
	mostFunctions = 5
	// leastDeviations is how far above its noise a growth must be. It is high because a profile has thousands of functions.
	leastDeviations = 4
	// A callee is named in its caller's place if it holds this share of the caller's growth.
	calleeShare = 0.75
)

// A Growth is a function's cost with its callees, as the mean of each side's profiles.
type Growth struct {
	Function string  `json:"function"`
	A        float64 `json:"a"`
	B        float64 `json:"b"`
}

// cost is one function's total in each run of each side.
type cost struct {
	runs [2][]float64
	// depth is the sum of its places in the stacks, weighted by their values.
	depth float64
}

// Grew names the few functions that grew most beyond noise, the largest growth first. The profiles must be of one kind.
//
// It takes the function that grew most, moves down to the innermost callee that holds most of that growth,
// sets that one's stacks aside, and looks again. So no cost is named twice.
func Grew(a, b []*Summary) []Growth {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	stacks := slices.Concat(stacksOf(a, 0), stacksOf(b, 1))
	runs := [2]int{len(a), len(b)}
	var found []Growth
	for len(found) < mostFunctions {
		grown := costs(stacks, runs)
		maps.DeleteFunc(grown, func(_ string, c *cost) bool { return !c.beyondNoise(b[0].grain) })
		if len(grown) == 0 {
			break
		}
		names := slices.Sorted(maps.Keys(grown))
		top := slices.MaxFunc(names, func(x, y string) int { return cmp.Compare(grown[x].growth(), grown[y].growth()) })

		underTop := costs(slices.DeleteFunc(slices.Clone(stacks), func(s stack) bool { return !s.has(top) }), runs)
		names = slices.DeleteFunc(names, func(name string) bool {
			return underTop[name] == nil || underTop[name].growth() < calleeShare*grown[top].growth()
		})
		cause := slices.MaxFunc(names, func(x, y string) int { return cmp.Compare(underTop[x].meanDepth(), underTop[y].meanDepth()) })

		found = append(found, Growth{Function: cause, A: grown[cause].mean(0), B: grown[cause].mean(1)})
		stacks = slices.DeleteFunc(stacks, func(s stack) bool { return s.has(cause) })
	}
	slices.SortStableFunc(found, func(x, y Growth) int { return cmp.Compare(y.B-y.A, x.B-x.A) })
	return found
}

func stacksOf(summaries []*Summary, side int) []stack {
	var stacks []stack
	for run, summary := range summaries {
		for _, s := range summary.stacks {
			stacks = append(stacks, stack{functions: s.functions, side: side, run: run, value: s.value})
		}
	}
	return stacks
}

func (s stack) has(function string) bool { return slices.Contains(s.functions, function) }

func costs(stacks []stack, runs [2]int) map[string]*cost {
	all := map[string]*cost{}
	for _, s := range stacks {
		for depth, function := range s.functions {
			if all[function] == nil {
				all[function] = &cost{runs: [2][]float64{make([]float64, runs[0]), make([]float64, runs[1])}}
			}
			all[function].runs[s.side][s.run] += s.value
			all[function].depth += float64(depth) * s.value
		}
	}
	return all
}

func (c *cost) mean(side int) float64 { return moremath.Mean(c.runs[side]) }

func (c *cost) growth() float64 { return c.mean(1) - c.mean(0) }

func (c *cost) meanDepth() float64 {
	return c.depth / moremath.Sample{Xs: slices.Concat(c.runs[0], c.runs[1])}.Sum()
}

// beyondNoise takes a side's noise from the spread of its runs, but never as less than that of counting samples.
func (c *cost) beyondNoise(grain float64) bool {
	var variance float64
	for side, runs := range c.runs {
		variance += max(moremath.Variance(runs), c.mean(side)*grain) / float64(len(runs))
	}
	return c.growth() > leastDeviations*math.Sqrt(variance)
}
