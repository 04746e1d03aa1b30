package compare

import (
	"cmp"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// defaultGate are the headline figures of a result that names none.
// Six runs a side cannot give a p below 0.002, so Alpha can be shared among only a few.
var defaultGate = []string{
	"startup_p50_ms", "startup_p99_ms", "kubelet_cpu_cores", "runtime_cpu_cores",
	"apiserver_cpu_seconds", "delivery_p50_ms", "delivery_p99_ms", "events_missed",
}

// HeadlinesOf gives the figures that can fail a comparison, for a result with this Gate.
func HeadlinesOf(gate []string) []string {
	if len(gate) == 0 {
		return slices.Clone(defaultGate)
	}
	return gate
}

// series is one figure's values on each side.
type series struct {
	tester, name string
	headline     bool
	worse        result.Direction
	sides        [2][]float64
	// runs has the index of the run that gave each value.
	runs [2][]int
}

func (s *series) onBothSides() bool { return len(s.sides[0]) > 0 && len(s.sides[1]) > 0 }

// pairs gives the values of those pairs in which both runs measured the figure.
func (s *series) pairs() (a, b []float64) {
	for i, run := range s.runs[0] {
		j, found := slices.BinarySearch(s.runs[1], run)
		if found {
			a = append(a, s.sides[0][i])
			b = append(b, s.sides[1][j])
		}
	}
	return a, b
}

// collect gives the usual headline figures first, then any others, and the rest as the tester ordered them.
func collect(a, b []Measurement) []*series {
	all := gather(a, b, func(run Measurement) []result.Figure { return run.Figures })
	for _, s := range all {
		if s.headline && s.worse != result.Lower {
			s.worse = result.Higher
		}
	}
	all = slices.DeleteFunc(all, func(s *series) bool { return s.worse != result.Higher && s.worse != result.Lower })
	place := func(s *series) int {
		switch usual := slices.Index(defaultGate, s.name); {
		case !s.headline:
			return len(defaultGate) + 1
		case usual < 0:
			return len(defaultGate)
		default:
			return usual
		}
	}
	slices.SortStableFunc(all, func(x, y *series) int { return cmp.Compare(place(x), place(y)) })
	return all
}

// gather makes a series of each measured figure. One that any run gates is a headline.
func gather(a, b []Measurement, figuresOf func(Measurement) []result.Figure) []*series {
	var all []*series
	known := map[[2]string]*series{}
	for side, runs := range [][]Measurement{a, b} {
		for i, run := range runs {
			gate := HeadlinesOf(run.Gate)
			for _, figure := range figuresOf(run) {
				if figure.Value == nil {
					continue
				}
				key := [2]string{run.Tester, figure.Name}
				if known[key] == nil {
					known[key] = &series{tester: run.Tester, name: figure.Name, worse: figure.Worse}
					all = append(all, known[key])
				}
				s := known[key]
				s.headline = s.headline || slices.Contains(gate, figure.Name)
				s.sides[side] = append(s.sides[side], *figure.Value)
				s.runs[side] = append(s.runs[side], i)
			}
		}
	}
	return all
}

// unmeasured names the headline figures that no run has a value for.
func unmeasured(runs []Measurement, measured []*series) []string {
	names := []string{}
	for _, run := range runs {
		for _, name := range run.expected() {
			isMeasured := slices.ContainsFunc(measured, func(s *series) bool { return s.name == name })
			if !isMeasured && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// expected gives the run's own headline figures. The default ones are of both suites, so only those that it lists count.
func (r Measurement) expected() []string {
	if len(r.Gate) > 0 {
		return r.Gate
	}
	return slices.DeleteFunc(HeadlinesOf(nil), func(name string) bool {
		return !slices.ContainsFunc(r.Figures, func(f result.Figure) bool { return f.Name == name })
	})
}
