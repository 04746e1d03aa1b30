package run

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/search"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// The cases that ab and sweep give Prow.
const (
	ranCase     = "Both sides ran"
	verdictCase = "B is not worse than A"
	limitCase   = "Limit found"
)

// writeComparison keeps the comparison beside its runs, in each format.
func writeComparison(record *trials.Record) error {
	outcome := record.Comparison
	if outcome == nil {
		return nil
	}
	data, err := json.MarshalIndent(outcome, "", "  ")
	if err != nil {
		return err
	}
	return errors.Join(
		result.WriteFile(filepath.Join(record.Dir, "comparison.json"), append(data, '\n')),
		result.WriteFile(filepath.Join(record.Dir, "comparison.md"), []byte(outcome.Markdown())),
		result.WriteFile(filepath.Join(record.Dir, "comparison.txt"), []byte(outcome.Text())),
	)
}

// writeJUnit puts ab's table where Prow shows it. A verdict that is not conclusive is skipped, so that it does not look green.
func writeJUnit(file string, record *trials.Record, broke error) error {
	if file == "" {
		return nil
	}
	ran := result.Case{Name: ranCase}
	if broke != nil {
		ran.Failure = broke.Error()
	}
	verdict := result.Case{Name: verdictCase, Skipped: "nothing was run"}
	var ratios []result.Figure
	if record != nil {
		outcome := record.Comparison
		verdict = result.Case{Name: verdictCase, Output: outcome.Text()}
		whole := plaintext.Blanked(outcome.Summary()) + "\n\n" + outcome.Text()
		if outcome.Verdict == compare.Worse {
			verdict.Failure = whole
		} else if !outcome.Conclusive {
			verdict.Skipped = whole
		}
		for _, m := range outcome.Metrics {
			if m.Headline {
				ratios = append(ratios, result.Figure{Name: m.Name + "_ratio", Value: m.Ratio, Case: verdictCase})
			}
		}
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return result.WriteJUnit(file, result.Suite{Name: "ab", Cases: []result.Case{ran, verdict}, Figures: ratios})
}

var notInFigureName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// writeLimit writes a limit as a tester's result, with one figure, such as pods_per_node_limit, for the gate to follow.
func writeLimit(dir string, record *trials.Record, broke error) error {
	if dir == "" || record == nil {
		return nil
	}
	sweep := record.Sweep
	run := result.New(record.Tester, map[string]string{})
	name := notInFigureName.ReplaceAllString(sweep.Flag, "_") + "_limit"
	figure := result.Unmeasured(name, "", result.Lower, record.Summary)
	failure := errors.New(record.Summary)
	if sweep.Conclusive {
		// With no answer, the highest value held, and the limit is at least that.
		holds := record.Sides[len(record.Sides)-1].Value
		if sweep.Answer != nil {
			holds = sweep.Answer.Holds
		}
		number, err := search.NumberIn(holds)
		figure = result.MeasuredUnless(err, name, "", result.Lower, number)
		failure = err
		describeAs(run, record, holds)
	}
	run.Parameters["vary"] = record.Call.Vary
	run.Gate = []string{name}
	run.Check(limitCase, failure, figure)
	run.Cases[len(run.Cases)-1].Output = record.Text()
	run.End(broke)
	return errors.Join(os.MkdirAll(dir, 0o755), run.Write(dir))
}

// describeAs gives a result the cluster and the other flags of a value's run, so that a report can say what changed when the limit moves.
func describeAs(run *result.Result, record *trials.Record, value string) {
	i := slices.IndexFunc(record.Runs, func(r trials.Trial) bool { return r.Status == trials.Passed && record.Sides[r.Side].Value == value })
	measured, err := record.Result(record.Runs[i])
	if err != nil {
		return
	}
	run.Cluster = measured.Cluster
	maps.Copy(run.Parameters, measured.Parameters)
	delete(run.Parameters, record.Sweep.Flag)
}
