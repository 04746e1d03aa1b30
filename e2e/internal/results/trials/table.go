package trials

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	moremath "github.com/aclements/go-moremath/stats"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// counted gives each side's runs that are believed. One whose result can no longer be read is left out.
func (r *Record) counted() [][]compare.Measurement {
	if r.read == nil {
		r.read = map[string]compare.Measurement{}
	}
	sides := make([][]compare.Measurement, len(r.Sides))
	for _, run := range r.Runs {
		if !run.Status.Counts() || run.Profiled {
			continue
		}
		if _, known := r.read[run.Dir]; !known {
			measured, err := r.Result(run)
			if err != nil {
				continue
			}
			r.read[run.Dir] = compare.NewMeasurement(r.Artifacts(run), measured)
		}
		sides[run.Side] = append(sides[run.Side], r.read[run.Dir])
	}
	return sides
}

// Tabulate works out a sweep's steps from its runs.
func (r *Record) Tabulate() {
	steps := make([]Step, len(r.Sides))
	for _, run := range r.Runs {
		if !run.Profiled {
			steps[run.Side].count(run.Status)
		}
	}
	for side, runs := range r.counted() {
		steps[side].Value = r.Sides[side].Value
		steps[side].Figures = medians(runs)
		for _, run := range runs {
			r.Sweep.addHeadlines(run)
		}
	}
	r.Sweep.Steps = slices.DeleteFunc(steps, func(step Step) bool { return step.Runs+len(step.LeftOut) == 0 })
}

func (s *Sweep) addHeadlines(run compare.Measurement) {
	for _, figure := range run.Figures {
		matters := figure.Breach() != nil || slices.Contains(compare.HeadlinesOf(run.Gate), figure.Name)
		if matters && figure.Value != nil && !slices.Contains(s.Headlines, figure.Name) {
			s.Headlines = append(s.Headlines, figure.Name)
		}
	}
}

func (s *Step) count(status Status) {
	switch {
	case status == Passed:
		s.Runs++
		s.Passed++
	case status == Failed:
		s.Runs++
	case s.LeftOut == nil:
		s.LeftOut = map[Status]int{status: 1}
	default:
		s.LeftOut[status]++
	}
}

func medians(runs []compare.Measurement) map[string]float64 {
	values := map[string][]float64{}
	for _, run := range runs {
		for _, figure := range run.Figures {
			if figure.Value != nil {
				values[figure.Name] = append(values[figure.Name], *figure.Value)
			}
		}
	}
	medians := map[string]float64{}
	for name, all := range values {
		medians[name] = moremath.Sample{Xs: all}.Quantile(0.5)
	}
	return medians
}

// CSV has a row for each run and figure.
func (r *Record) CSV() string {
	var names []string
	for _, side := range r.Sides {
		names = append(names, side.Value)
	}
	return compare.CSV(names, r.counted())
}

// Text is the outcome for a terminal. Its last line is the Summary.
func (r *Record) Text() string {
	var out strings.Builder
	if r.Sweep != nil {
		r.Sweep.stepsTable().WriteText(&out)
		if others := r.Sweep.figuresTable(); len(others) > 1 && r.Call.Find == "" {
			others.WriteText(&out)
		}
	}
	if r.Comparison != nil {
		out.WriteString("\n" + r.Comparison.Evidence())
	} else {
		out.WriteString("\n")
	}
	if r.Resume != "" {
		fmt.Fprintln(&out, "To add runs:", plaintext.Blanked(r.Resume))
	}
	return strings.TrimLeft(out.String(), "\n") + plaintext.Blanked(r.Summary) + "\n"
}

func (s *Sweep) stepsTable() compare.Table {
	table := compare.Table{slices.Concat([]string{"--" + s.Flag, "PASSED"}, s.Headlines, []string{"LEFT OUT"})}
	for _, step := range s.Steps {
		row := []string{step.Value, fmt.Sprintf("%d of %d", step.Passed, step.Runs)}
		for _, name := range s.Headlines {
			row = append(row, step.figure(name))
		}
		var leftOut []string
		for _, status := range slices.Sorted(maps.Keys(step.LeftOut)) {
			leftOut = append(leftOut, strconv.Itoa(step.LeftOut[status])+" "+string(status))
		}
		table = append(table, append(row, cmp.Or(strings.Join(leftOut, ", "), "-")))
	}
	return table
}

// figuresTable has the other figures, less the CRI operations and those that are zero throughout.
func (s *Sweep) figuresTable() compare.Table {
	heading := []string{"FIGURE"}
	names := map[string]bool{}
	for _, step := range s.Steps {
		heading = append(heading, step.Value)
		for name, value := range step.Figures {
			if _, isOperation := result.CRIOperation(name); value != 0 && !isOperation && !slices.Contains(s.Headlines, name) {
				names[name] = true
			}
		}
	}
	table := compare.Table{heading}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		row := []string{name}
		for _, step := range s.Steps {
			row = append(row, step.figure(name))
		}
		table = append(table, row)
	}
	return table
}

func (s Step) figure(name string) string {
	value, measured := s.Figures[name]
	if !measured {
		return "-"
	}
	return result.FormatValue(value)
}

// Trend sums up a sweep that searched for nothing: how the headline figures go from its first value to its last, and where checks fail.
func (s *Sweep) Trend() string {
	var measured []Step
	var failing, unmeasured []string
	for _, step := range s.Steps {
		if step.Runs == 0 {
			unmeasured = append(unmeasured, step.Value)
			continue
		}
		measured = append(measured, step)
		if step.Passed < step.Runs {
			failing = append(failing, step.Value)
		}
	}
	if len(measured) < 2 {
		return fmt.Sprintf("There is no trend to tell from %s.", english.Count(len(measured), "measured value"))
	}
	first, last := measured[0], measured[len(measured)-1]
	var moves []string
	for _, name := range s.Headlines {
		moves = append(moves, fmt.Sprintf("%s %s → %s", name, first.figure(name), last.figure(name)))
	}
	text := fmt.Sprintf("From --%s=%s to %s: %s.", s.Flag, first.Value, last.Value, strings.Join(moves, "; "))
	if len(failing) > 0 {
		text += " Checks fail at " + strings.Join(failing, ", ") + "."
	}
	if len(unmeasured) > 0 {
		text += " Nothing was measured at " + strings.Join(unmeasured, ", ") + "."
	}
	return text
}
