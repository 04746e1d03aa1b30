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
)

// The cases of --limit and --gate.
const (
	LimitsCase = "Within --limit"
	GateCase   = "Figures of --gate exist"
)

// QueuedFigure is the time that requests waited in the API server's flow control.
const QueuedFigure = "queued_seconds"

// notableQueueing is how many seconds of waiting are worth naming beside a failure.
const notableQueueing = 1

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

// gate is the suite's own figures, and those of --gate.
func gate(suite Suite, opts options) []string {
	var names []string
	if suite.Gate != nil {
		names = suite.Gate()
	}
	for _, name := range opts.gate {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ReplaceGated gates one figure in place of others, if any of those was gated.
func ReplaceGated(run *result.Run, name string, others ...string) {
	before := len(run.Gate)
	run.Gate = slices.DeleteFunc(run.Gate, func(gated string) bool { return slices.Contains(others, gated) })
	if len(run.Gate) < before {
		run.Gate = append(run.Gate, name)
	}
}

// CheckLimits fails a case if a figure is past its limit. If none has a limit, nothing was checked, and the case is skipped.
func CheckLimits(run *result.Run, name, limitFlag string, figures ...result.Figure) {
	if slices.ContainsFunc(figures, func(f result.Figure) bool { return f.Limit != nil }) {
		run.Check(name, result.Breaches(figures...), figures...)
		return
	}
	run.Skip(name, "reported, not judged: "+limitFlag+" sets a limit", figures...)
}

// judgeFlags holds a run that did all its work to --limit and --gate.
func (s *Session) judgeFlags(run *result.Run) {
	var breaches []error
	for _, name := range slices.Sorted(maps.Keys(s.opts.limits)) {
		figure, ok := run.Figure(name)
		if !ok {
			breaches = append(breaches, unknownFigure("--limit", name))
			continue
		}
		limited := figure.WithLimit(s.opts.limits[name])
		breaches = append(breaches, limited.Breach())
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
			ungated = append(ungated, unknownFigure("--gate", name))
		case figure.Worse == result.Neither:
			ungated = append(ungated, fmt.Errorf("--gate=%s: that figure only describes the run, and cannot get worse", name))
		}
	}
	if len(s.opts.gate) > 0 {
		run.Check(GateCase, errors.Join(ungated...))
	}
}

func unknownFigure(flag, name string) error {
	return fmt.Errorf("%s=%s: this run has no such figure; its table of figures lists those that it has", flag, name)
}

func (s *Session) recordRequests(run *result.Run) {
	if s.Client == nil {
		return
	}
	run.SetFigures(
		result.Measured("throttled_requests", "", result.Higher, float64(s.requests.Throttled.Load())),
		result.Measured("retried_requests", "", result.Higher, float64(s.requests.Retried.Load())),
	)
}

// nameFlowControl warns that requests were held back, and says so in each failure, since that may be its cause.
func (s *Session) nameFlowControl(run *result.Run) {
	throttled := s.requests.Throttled.Load()
	queued, measured := run.Value(QueuedFigure)
	if throttled == 0 && queued < notableQueueing {
		return
	}
	note := fmt.Sprintf("the API server's flow control held requests back: throttled_requests is %d", throttled)
	if measured {
		note += ", and " + QueuedFigure + " is " + result.FormatValue(queued)
	}
	run.Warnings = append(run.Warnings, note)
	s.Logf("warning: %s", note)
	for i := range run.Cases {
		if run.Cases[i].Failure != "" {
			run.Cases[i].Failure += "\n" + note
		}
	}
}
