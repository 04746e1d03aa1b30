package tester

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// The cases of --limit, --gate and --metric.
const (
	LimitsCase = "Within --limit"
	GateCase   = "Figures of --gate exist"
	metricCase = "Figures of --metric are new"
)

var figureName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// parseLimits reads the values of --limit. An empty one lifts those before it.
func parseLimits(pairs []string) (map[string]float64, error) {
	limits := map[string]float64{}
	var problems []error
	for _, pair := range pairs {
		if pair == "" {
			clear(limits)
			continue
		}
		name, text, _ := strings.Cut(pair, "=")
		limit, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(limit) || math.IsInf(limit, 0) || !figureName.MatchString(name) {
			problems = append(problems, fmt.Errorf("--limit=%s: write it as FIGURE=NUMBER, in the unit that ends the figure's name", pair))
		}
		limits[name] = limit
	}
	return limits, errors.Join(problems...)
}

// Limits tells whether --limit names the figure.
func (s *Session) Limits(figure string) bool {
	_, limited := s.opts.limits[figure]
	return limited
}

// Judges tells whether --gate or --limit names the figure.
func (s *Session) Judges(figure string) bool {
	return s.Limits(figure) || slices.Contains(s.opts.gate, figure)
}

// CheckLimits fails a case if a figure is past its limit. If none has a limit, nothing was checked, and the case is skipped.
func CheckLimits(run *result.Result, name, limitFlag string, figures ...result.Figure) {
	if slices.ContainsFunc(figures, func(f result.Figure) bool { return f.Limit != nil }) {
		run.Check(name, result.Breaches(figures...), figures...)
		return
	}
	run.Skip(name, "reported, not judged: "+limitFlag+" sets a limit", figures...)
}

// judgeFlags holds a run that did all its work to --limit and --gate.
func (s *Session) judgeFlags(run *result.Result) {
	var breaches []error
	for _, name := range slices.Sorted(maps.Keys(s.opts.limits)) {
		figure, ok := run.Figure(name)
		if !ok {
			breaches = append(breaches, unknownFigure(run, "--limit", name))
			continue
		}
		limited := figure.WithLimit(s.opts.limits[name])
		breaches = append(breaches, limited.Breach())
		s.warnOfCoarseLimit(run, limited)
		if figure.Limit == nil {
			run.SetFigures(limited)
		}
	}
	if len(breaches) > 0 {
		run.Check(LimitsCase, errors.Join(breaches...))
	}

	var ungated []error
	for _, name := range s.opts.gate {
		figure, ok := run.Figure(name)
		switch {
		case !ok:
			ungated = append(ungated, unknownFigure(run, "--gate", name))
		case figure.Worse == result.Neither:
			ungated = append(ungated, fmt.Errorf("--gate=%s: that figure only describes the run, and cannot get worse", name))
		}
	}
	if len(s.opts.gate) > 0 {
		run.Check(GateCase, errors.Join(ungated...))
	}
}

func unknownFigure(run *result.Result, flag, name string) error {
	var names []string
	for _, figure := range run.Figures {
		names = append(names, figure.Name)
	}
	return fmt.Errorf("%s=%s: this run has no such figure; %s", flag, name, diag.Suggestion(name, names))
}

// recordMetrics adds the figures of --metric, last, so that none can take the place of one of the run's own.
func (s *Session) recordMetrics(run *result.Result) {
	var clashes []error
	for _, figure := range s.observer.MetricFigures() {
		if _, taken := run.Figure(figure.Name); taken {
			clashes = append(clashes, fmt.Errorf("--metric=%s: the run has a figure of that name; choose another", figure.Name))
			continue
		}
		run.SetFigures(figure)
	}
	if len(clashes) > 0 {
		run.Check(metricCase, errors.Join(clashes...))
	}
}

// warnOfCoarseLimit is for a limit that falls within a histogram's bucket, which cannot show on which side the truth lies.
func (s *Session) warnOfCoarseLimit(run *result.Result, figure result.Figure) {
	if figure.AtLeast != nil && *figure.AtLeast < *figure.Limit && (figure.AtMost == nil || *figure.Limit < *figure.AtMost) {
		s.warn(run, fmt.Sprintf("%s is known only to be %s, so its limit of %s was judged on an estimate",
			figure.Name, figure.Coarseness(), result.FormatValue(*figure.Limit)))
	}
}
