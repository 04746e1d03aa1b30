package search

import (
	"fmt"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
)

// Pairs are the runs of two sides that took turns, and their comparison.
type Pairs struct {
	Sides [2]int
	Runs  [2][]compare.Measurement
	compare.Comparison
}

// A pair is one run of each of two sides.
type pair [2]Sample

// takePair takes the nth pair, counted from 0.
func takePair(loop Loop, sides [2]int, nth int) (taken pair, err error) {
	for _, i := range compare.Order(nth) {
		taken[i], err = measure(loop, sides[i], sides[1-i])
		if err != nil {
			return taken, err
		}
	}
	return taken, nil
}

// busy says how the machine was loaded, if either run is not believed.
func (p pair) busy() string {
	for _, sample := range p {
		if sample.Status == trials.Busy {
			return sample.Reason
		}
	}
	return ""
}

func (p *Pairs) add(taken pair) {
	p.Runs[0] = append(p.Runs[0], taken[0].Measured)
	p.Runs[1] = append(p.Runs[1], taken[1].Measured)
}

// Compare runs two sides in turn until the schedule says to stop, or the machine stays busy.
// With an error, it gives the pairs so far.
func Compare(loop Loop, a, b int, schedule compare.Schedule) (Pairs, error) {
	p := Pairs{Sides: [2]int{a, b}}
	p.Comparison, _ = schedule.Judge(nil, nil)
	for nth := 0; ; nth++ {
		taken, err := takePair(loop, p.Sides, nth)
		if err != nil {
			return p, err
		}
		busy := taken.busy()
		// One pair is too few for a verdict, and still shows the figures.
		if busy == "" || nth == 0 {
			p.add(taken)
		}
		var stop bool
		p.Comparison, stop = schedule.Judge(p.Runs[0], p.Runs[1])
		if busy != "" {
			if !p.Conclusive {
				p.Busy = busy
			}
			return p, nil
		}
		pairs := nth + 1
		wantsMore := taken[0].Judged && taken[1].Judged && pairs < schedule.MostPairs
		if stop && !wantsMore {
			return p, nil
		}
		known := fmt.Sprintf("Pair %d: %s", pairs, ratios(p.Comparison))
		loop.Progress(known, 2*(schedule.NextLook(pairs)-pairs), 2*(schedule.MostPairs-pairs))
	}
}

func ratios(c compare.Comparison) string {
	var texts []string
	for _, m := range c.Metrics {
		if m.Headline && m.Ratio != nil {
			texts = append(texts, fmt.Sprintf("%s %.2f", m.Name, *m.Ratio))
		}
	}
	if len(texts) == 0 {
		return "no ratio yet"
	}
	return "B/A so far is " + strings.Join(texts, ", ")
}
