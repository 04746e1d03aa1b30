package trials

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// ReadUnrecorded makes a record for a folder of ab that has none, as the first release left them. It cannot be resumed.
func ReadUnrecorded(dir string) (*Record, error) {
	record := &Record{Version: Version, Call: Call{Command: ABCommand}, Dir: dir}
	record.Sides = []Side{{Value: "A", Dir: "a"}, {Value: "B", Dir: "b"}}
	for side := range record.Sides {
		record.findRuns(side, false)
		record.findRuns(side, true)
	}
	if len(record.Runs) == 0 {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoRecord)
	}
	slices.SortStableFunc(record.Runs, func(a, b Trial) int { return a.Started.Compare(b.Started) })
	// A run whose partner broke off was not judged.
	for i := 0; i+1 < len(record.Runs); i++ {
		first, second := &record.Runs[i], &record.Runs[i+1]
		if first.Status.Counts() && second.Status.Counts() && first.Side != second.Side {
			first.Against = second.Side
			second.Against = first.Side
			i++
		}
	}
	// Without a comparison that can be read, it is a call that did not finish.
	var outcome compare.Outcome
	if data, err := os.ReadFile(filepath.Join(dir, "comparison.json")); err == nil && json.Unmarshal(data, &outcome) == nil {
		record.setComparison(&outcome)
	}
	return record, nil
}

func (r *Record) findRuns(side int, profiled bool) {
	root := r.Sides[side].Dir
	if profiled {
		root = path.Join("profiled", root)
	}
	for _, tester := range contract.Suites {
		// The pattern is well formed.
		files, _ := fs.Glob(os.DirFS(r.Dir), path.Join(root, "logs/*/*/artifacts", contract.ResultFile(tester)))
		for _, file := range files {
			run := Trial{Side: side, Against: side, Dir: path.Dir(path.Dir(file)), Profiled: profiled, Status: BrokeOff}
			r.Tester = tester
			r.Job = path.Base(path.Dir(run.Dir))
			if measured, err := artifacts.ReadResult(filepath.Join(r.Dir, file)); err == nil {
				run.Started = measured.Started
				run.Seconds = measured.Seconds
				if measured.Finished {
					run.Status = map[bool]Status{true: Passed, false: Failed}[measured.Passed]
				}
			}
			r.Runs = append(r.Runs, run)
		}
	}
}

// setComparison takes one in which "same" stood for "unclear" too.
func (r *Record) setComparison(outcome *compare.Outcome) {
	if outcome.Verdict == compare.Same && !outcome.Conclusive {
		outcome.Verdict = compare.Unclear
	}
	for i, m := range outcome.Metrics {
		if m.Verdict == compare.Same && !m.Conclusive {
			outcome.Metrics[i].Verdict = compare.Unclear
		}
	}
	r.Sides[0].Flags = Conceal(outcome.A.Flags)
	r.Sides[1].Flags = Conceal(outcome.B.Flags)
	r.Comparison = outcome
	r.Summary = outcome.Summary()
	r.Finished = true
}
