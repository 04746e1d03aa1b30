package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/contract"
)

// What a side can come to. It is red only by the drill's own figure: any other failure proves nothing.
const (
	green  = "green"
	red    = "red"
	broken = "BROKEN"
	notRun = "not run"
)

type verdict struct{ colour, detail string }

func (v verdict) String() string {
	if v.detail == "" {
		return v.colour
	}
	return v.colour + ": " + v.detail
}

// testerResult is the part of a suite's result file that a drill reads.
type testerResult struct {
	Passed  bool
	Figures []struct {
		Name         string
		Value, Limit *float64
	}
	Cases []struct{ Name, Failure string }
}

func (t testerResult) firstFailure() string {
	for _, c := range t.Cases {
		if c.Failure != "" {
			line, _, _ := strings.Cut(c.Failure, "\n")
			return c.Name + ": " + line
		}
	}
	return ""
}

func (s *side) results() ([]testerResult, error) {
	var results []testerResult
	for _, suite := range contract.Suites {
		files, err := fs.Glob(os.DirFS(s.folder), "logs/*/*/artifacts/"+contract.ResultFile(suite))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(s.folder, file))
			var result testerResult
			if err := errors.Join(err, json.Unmarshal(text, &result)); err != nil {
				return nil, err
			}
			results = append(results, result)
		}
	}
	if len(results) == 0 {
		return nil, errors.New("the tester did not run")
	}
	return results, nil
}

func judgeRun(s *side, figure string) verdict {
	results, err := s.results()
	if err != nil {
		return verdict{broken, err.Error()}
	}
	return results[0].judge(figure)
}

// judge holds one run to the job's own limit on the figure.
func (t testerResult) judge(figure string) verdict {
	for _, f := range t.Figures {
		if f.Name != figure || f.Value == nil || f.Limit == nil {
			continue
		}
		detail := fmt.Sprintf("%.4g, limit %.4g", *f.Value, *f.Limit)
		switch {
		case t.Passed:
			return verdict{green, detail}
		case *f.Value > *f.Limit:
			return verdict{red, detail}
		}
	}
	return verdict{broken, cmp.Or(t.firstFailure(), "the job has no limit on "+figure)}
}

// comparison is the part of `prowgrid compare -o json` that a drill reads.
type comparison struct {
	Verdict string
	Metrics []comparedFigure
}

type comparedFigure struct {
	Name, Verdict string
	Headline      bool
	A, B, P       float64
}

func (r *runner) compare(ctx context.Context, baseline, s *side, figure string) verdict {
	results, err := s.results()
	if err != nil {
		return verdict{broken, err.Error()}
	}
	failed := slices.IndexFunc(results, func(t testerResult) bool { return !t.Passed })
	if s.role != "faulty" && failed >= 0 {
		return verdict{broken, results[failed].firstFailure()}
	}
	// It exits 1 for a regression, so only its output tells whether it worked.
	text, runErr := exec.CommandContext(ctx, r.prowgrid, "compare", "-o", "json", baseline.folder, s.folder).Output()
	var c comparison
	if err := json.Unmarshal(text, &c); err != nil {
		return verdict{broken, fmt.Sprintf("prowgrid compare: %v", cmp.Or(runErr, err))}
	}
	return c.judge(figure)
}

func (c comparison) judge(figure string) verdict {
	i := slices.IndexFunc(c.Metrics, func(m comparedFigure) bool { return m.Name == figure && m.Headline })
	if i < 0 {
		return verdict{broken, "the job does not gate " + figure}
	}
	m := c.Metrics[i]
	detail := fmt.Sprintf("%.4g to %.4g, p = %.3f", m.A, m.B, m.P)
	switch {
	case c.Verdict == "worse" && m.Verdict == "worse":
		return verdict{red, detail}
	case c.Verdict == "same" || c.Verdict == "better":
		return verdict{green, detail}
	}
	return verdict{broken, fmt.Sprintf("%s overall, though this figure is %s (%s)", c.Verdict, m.Verdict, detail)}
}
