package result

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/prowgrid/prowgrid/internal/lists"
)

// Direction is the way in which a figure gets worse.
type Direction string

const (
	// Neither is for figures that only describe the run, such as the number of pods asked for.
	Neither Direction = ""
	Higher  Direction = "higher"
	Lower   Direction = "lower"
)

// Figure is one named number. If it could not be measured, Value is nil and Absent says why.
type Figure struct {
	// Name ends in the unit where there is one, because TestGrid shows nothing else.
	Name   string    `json:"name"`
	Value  *float64  `json:"value,omitempty"`
	Absent string    `json:"absent,omitempty"`
	Unit   string    `json:"unit,omitempty"`
	Worse  Direction `json:"worse,omitempty"`
	// Limit is the worst value that passes: a floor if Worse is Lower, else a ceiling.
	Limit *float64 `json:"limit,omitempty"`
	// Samples is how many a percentile is of.
	Samples int64 `json:"samples,omitempty"`
	// AtLeast and AtMost are the ends of the bucket, if Value is placed within one of a component's own histograms.
	// The last bucket has no upper end.
	AtLeast *float64 `json:"atLeast,omitempty"`
	AtMost  *float64 `json:"atMost,omitempty"`
	// Case names the JUnit case that carries the figure as a property. The default is EndCase.
	Case string `json:"case,omitempty"`
}

// Measured is a figure with a value. NaN and the infinities are no measurements, so they make it absent.
func Measured(name, unit string, worse Direction, value float64) Figure {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return Unmeasured(name, unit, worse, fmt.Sprintf("it came out as %v", value))
	}
	return Figure{Name: name, Unit: unit, Worse: worse, Value: &value}
}

// Unmeasured is a figure with no value, and the reason.
func Unmeasured(name, unit string, worse Direction, reason string) Figure {
	return Figure{Name: name, Unit: unit, Worse: worse, Absent: reason}
}

// MeasuredUnless is Measured if err is nil, and otherwise Unmeasured with err as the reason.
func MeasuredUnless(err error, name, unit string, worse Direction, value float64) Figure {
	if err != nil {
		return Unmeasured(name, unit, worse, err.Error())
	}
	return Measured(name, unit, worse, value)
}

// WithLimit returns the figure with a limit.
func (f Figure) WithLimit(limit float64) Figure {
	f.Limit = &limit
	return f
}

// Breach says how the figure is past its limit, or is nil. A figure with a limit and no value is past it.
func (f Figure) Breach() error {
	switch {
	case f.Limit == nil:
		return nil
	case f.Value == nil:
		return fmt.Errorf("%s was not measured: %s", f.Name, f.Absent)
	case f.Worse == Lower && *f.Value < *f.Limit:
		return fmt.Errorf("%s is %s, below the limit of %s", f.Name, FormatValue(*f.Value), FormatValue(*f.Limit))
	case f.Worse != Lower && *f.Value > *f.Limit:
		return fmt.Errorf("%s is %s, above the limit of %s", f.Name, FormatValue(*f.Value), FormatValue(*f.Limit))
	}
	return nil
}

// Coarseness says how far a percentile from a component's histogram may be off, and is "" for other figures.
func (f Figure) Coarseness() string {
	switch {
	case f.AtLeast == nil:
		return ""
	case f.AtMost == nil:
		return "over " + FormatValue(*f.AtLeast)
	}
	return "between " + FormatValue(*f.AtLeast) + " and " + FormatValue(*f.AtMost)
}

// Breaches joins the breaches of all the figures, or is nil.
func Breaches(figures ...Figure) error {
	return errors.Join(lists.Map(figures, Figure.Breach)...)
}

// FormatValue keeps four significant digits, or all whole ones, and uses no exponent.
func FormatValue(v float64) string {
	if math.Abs(v) >= 1000 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 4, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
