package compare

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// A gauge is one measure of how hard a machine was pressed. It is a share of the time.
type gauge struct {
	name string
	read func(result.Machine) *float64
	// Sides whose medians are further apart than unlike draw a warning.
	unlike float64
}

var gauges = []gauge{
	{"CPU pressure", func(m result.Machine) *float64 { return m.CPUPressure }, 0.15},
	{"memory pressure", func(m result.Machine) *float64 { return m.MemoryPressure }, 0.05},
	{"I/O pressure", func(m result.Machine) *float64 { return m.IOPressure }, 0.15},
	{"steal time", func(m result.Machine) *float64 { return m.Steal }, 0.05},
}

// A Warning is something that may have disturbed the figures.
type Warning struct {
	// Runs are the folders of the runs that it is about, if it is not about the sides as wholes.
	Runs []string `json:"runs,omitempty"`
	Text string   `json:"text"`
}

const runsNamed = 3

// String names the first few runs.
func (w Warning) String() string {
	if len(w.Runs) == 0 {
		return w.Text
	}
	named := strings.Join(w.Runs[:min(len(w.Runs), runsNamed)], ", ")
	if len(w.Runs) > runsNamed {
		named += fmt.Sprintf(" and %d more", len(w.Runs)-runsNamed)
	}
	return fmt.Sprintf("%s (in %s)", w.Text, named)
}

var number = regexp.MustCompile(`\d[\d.,]*`)

// warnings repeats what a side's runs warned of.
// Warnings that differ only in their numbers are one, in the words of the first.
func warnings(side string, runs []Measurement) []Warning {
	var found []Warning
	index := map[string]int{}
	for _, run := range runs {
		for _, text := range run.Warnings {
			kind := number.ReplaceAllString(text, "")
			if _, known := index[kind]; !known {
				index[kind] = len(found)
				found = append(found, Warning{Text: side + ": " + text})
			}
			w := &found[index[kind]]
			if len(w.Runs) == 0 || w.Runs[len(w.Runs)-1] != run.dir {
				w.Runs = append(w.Runs, run.dir)
			}
		}
	}
	return found
}

// unlikePressure is for sides that did not take turns.
func unlikePressure(a, b []Measurement) []Warning {
	var found []Warning
	for _, g := range gauges {
		inA := g.median(a)
		inB := g.median(b)
		if inA != nil && inB != nil && math.Abs(*inA-*inB) > g.unlike {
			found = append(found, Warning{Text: fmt.Sprintf("the sides ran under unlike %s, %.0f%% and %.0f%%. "+
				"Unless their own load explains that, take them in turn with prowgrid ab", g.name, 100**inA, 100**inB)})
		}
	}
	return found
}

func (g gauge) median(runs []Measurement) *float64 {
	var shares []float64
	for _, run := range runs {
		if share := g.read(*cmp.Or(run.Machine, &result.Machine{})); share != nil {
			shares = append(shares, *share)
		}
	}
	center, _ := median(shares)
	return center
}
