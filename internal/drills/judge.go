package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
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

// machineCase is the JUnit case that a tester fails in place of a limit, when the machine was busy.
const machineCase = "Machine was quiet enough to judge"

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
	Cases []testCase
}

type testCase struct{ Name, Failure string }

// wasDisturbed is true if the tester would not judge a limit that it missed, since the machine was busy.
func (t testerResult) wasDisturbed() bool {
	return slices.ContainsFunc(t.Cases, func(c testCase) bool { return c.Name == machineCase && c.Failure != "" })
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

// lastResult reads the side's last run. Runs are numbered from 1.
func (s *side) lastResult() (result testerResult, err error) {
	for _, suite := range contract.Suites {
		files, _ := fs.Glob(os.DirFS(s.folder), fmt.Sprintf("logs/*/%d/artifacts/%s", s.tries, contract.ResultFile(suite)))
		if len(files) > 0 {
			text, err := os.ReadFile(filepath.Join(s.folder, files[0]))
			return result, errors.Join(err, json.Unmarshal(text, &result))
		}
	}
	return result, errors.New("the tester did not run")
}

func judgeRun(s *side, figure string) verdict {
	result, err := s.lastResult()
	if err != nil {
		return verdict{broken, err.Error()}
	}
	return result.judge(figure)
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
		case *f.Value > *f.Limit && !t.wasDisturbed():
			return verdict{red, detail}
		}
	}
	return verdict{broken, cmp.Or(t.firstFailure(), "the job has no limit on "+figure)}
}

// comparison is the part of `prowgrid ab -o json` that a drill reads.
type comparison struct {
	Verdict   string
	Threshold float64
	Metrics   []comparedFigure
}

type comparedFigure struct {
	Name, Verdict string
	Headline      bool
	A, B, P       float64
	BRuns         int
}

func (c comparison) headline(figure string) (comparedFigure, bool) {
	i := slices.IndexFunc(c.Metrics, func(m comparedFigure) bool { return m.Name == figure && m.Headline })
	if i < 0 {
		return comparedFigure{}, false
	}
	return c.Metrics[i], true
}

func (c comparison) isUnclear(figure string) bool {
	m, _ := c.headline(figure)
	return m.Verdict == "unclear"
}

// judge takes only a conclusive verdict on the figure. To be green, no other figure may be worse either.
func (c comparison) judge(figure string) verdict {
	m, gated := c.headline(figure)
	if !gated {
		return verdict{broken, "the job does not gate " + figure}
	}
	detail := fmt.Sprintf("%s, %.4g to %.4g in %d pairs, p = %.2g", m.Verdict, m.A, m.B, m.BRuns, m.P)
	alarmsByDefault := m.P <= c.Threshold && m.B > 1.1*m.A
	switch {
	case m.Verdict == "worse":
		return verdict{red, detail}
	case m.Verdict == "same" && c.Verdict != "worse" && !alarmsByDefault:
		return verdict{green, detail}
	}
	return verdict{broken, fmt.Sprintf("%s; overall, %s", detail, c.Verdict)}
}
