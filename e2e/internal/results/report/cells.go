package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/report/series"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	maxMatrixFigures = 120
	// sparkLevels are the letters of a cell's small chart, from half the middle of its range to twice that.
	sparkLevels = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxy"
)

// A figureName is a figure that the matrix can show.
type figureName struct {
	Name     string           `json:"name"`
	Title    string           `json:"title"`
	Unit     string           `json:"unit,omitempty"`
	Worse    result.Direction `json:"worse,omitempty"`
	Headline bool             `json:"headline,omitempty"`
}

// A cellFigure is one figure in one job's recent runs. The keys are short because a page has thousands.
type cellFigure struct {
	Median float64 `json:"m"`
	// Low and High are the least and the most of the Runs that the median is of.
	Low  float64 `json:"lo"`
	High float64 `json:"hi"`
	Runs int     `json:"n"`
	// Before is the median of the earlier runs, if there are any.
	Before *float64 `json:"b,omitempty"`
	// Verdict is the gate's, for a headline figure.
	Verdict series.Verdict `json:"v,omitempty"`
	// Missing counts the latest runs that did not measure it.
	Missing int    `json:"x,omitempty"`
	Spark   string `json:"s"`
}

// nameFigures lists the headline figures first, and then those that most jobs have.
func nameFigures(byJob [][]figureView) []figureName {
	isHeadline := func(view figureView) bool { return view.Headline }
	weight := func(views []figureView) int {
		if slices.ContainsFunc(views, isHeadline) {
			return len(views) + len(byJob)
		}
		return len(views)
	}
	groups := lists.GroupBy(slices.Concat(byJob...), func(view figureView) string { return view.Name })
	slices.SortStableFunc(groups, func(a, b []figureView) int { return cmp.Compare(weight(b), weight(a)) })
	return lists.Map(groups[:min(len(groups), maxMatrixFigures)], func(views []figureView) figureName {
		first := views[0]
		return figureName{Name: first.Name, Title: first.Title, Unit: first.Unit, Worse: first.direction, Headline: slices.ContainsFunc(views, isHeadline)}
	})
}

func (r *Report) cellFigures(j *job, views []figureView, names []figureName) map[int]cellFigure {
	cells := map[int]cellFigure{}
	for _, view := range views {
		at := slices.IndexFunc(names, func(name figureName) bool { return name.Name == view.Name })
		values, missing := j.trusted(view)
		if at < 0 || len(values) == 0 {
			continue
		}
		cell := cellFigure{Missing: missing, Runs: min(r.in.Gate.Recent, len(values))}
		if i := j.headlineIndex(view.Name); i >= 0 {
			g := j.gate[i]
			cell.Verdict = g.Verdict
			if g.Verdict != series.TooFew {
				cell.Before = new(rounded(g.Standing.Before))
			}
			// A median across a step would be neither the old level nor the new.
			if g.Verdict == series.Worse || g.Verdict == series.Better {
				cell.Runs = min(cell.Runs, len(g.runs)-g.Standing.At)
			}
			cell.Runs = min(cell.Runs, len(g.runs))
		}
		earlier, recent := values[:len(values)-cell.Runs], values[len(values)-cell.Runs:]
		cell.Median = rounded(series.Median(recent))
		cell.Low = slices.Min(recent)
		cell.High = slices.Max(recent)
		if cell.Before == nil && len(earlier) > 0 {
			cell.Before = new(rounded(series.Median(earlier)))
		}
		cell.Spark = spark(values[max(0, len(values)-historyRuns):])
		cells[at] = cell
	}
	return cells
}

// trusted gives a figure from the runs whose value can be judged, and counts the latest ones that lack it.
func (j *job) trusted(view figureView) (values []float64, missing int) {
	for i, value := range view.Values {
		run := &j.Runs[i]
		if !run.Settled() {
			continue
		}
		missing++
		if value != nil && run.Untrusted(view.Name) == "" {
			values = append(values, *value)
			missing = 0
		}
	}
	return values, missing
}

// spark has one scale for every cell, so that a flat line means a steady figure.
func spark(values []float64) string {
	middle := slices.Min(values)/2 + slices.Max(values)/2
	letters := make([]byte, len(values))
	for i, value := range values {
		doublings := 0.0
		if middle > 0 {
			doublings = max(-1, min(1, math.Log2(max(0, value)/middle)))
		}
		letters[i] = sparkLevels[int(math.Round((doublings+1)/2*float64(len(sparkLevels)-1)))]
	}
	return string(letters)
}
