package run

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// The cases of ab's JUnit file.
const (
	ranCase     = "Both sides ran"
	verdictCase = "B is not worse than A"
)

// writeOutcome keeps the comparison beside its runs, in each format.
func writeOutcome(dir string, outcome *compare.Outcome) error {
	data, err := json.MarshalIndent(outcome, "", "  ")
	if err != nil {
		return err
	}
	return errors.Join(
		result.WriteFile(filepath.Join(dir, "comparison.json"), append(data, '\n')),
		result.WriteFile(filepath.Join(dir, "comparison.md"), []byte(outcome.Markdown())),
		result.WriteFile(filepath.Join(dir, "comparison.txt"), []byte(outcome.Text())),
	)
}

// writeJUnit puts the table where Prow shows it. A verdict that is not conclusive is skipped, so that it does not look green.
func writeJUnit(file string, outcome *compare.Outcome, broke error) error {
	if file == "" {
		return nil
	}
	ran := result.Case{Name: ranCase}
	if broke != nil {
		ran.Failure = broke.Error()
	}
	verdict := result.Case{Name: verdictCase, Skipped: "nothing was run"}
	var ratios []result.Figure
	if outcome != nil {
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
