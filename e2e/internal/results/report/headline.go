package report

import (
	"fmt"

	"github.com/prowgrid/prowgrid/internal/english"
)

// A headline is the answer at the top of a page.
type headline struct {
	Text string `json:"text"`
	Tone tone   `json:"tone"`
}

type tone string

const (
	goodTone  tone = "good"
	badTone   tone = "bad"
	plainTone tone = "neutral"
)

// headline is about every job, whatever the reader goes on to select.
func (r *Report) headline() headline {
	total := len(r.jobs)
	in := func(wanted ...state) int { return len(r.jobsIn(wanted...)) }
	some := func(n int, what string) string {
		if total == 1 {
			return "The job is " + what
		}
		if n == total {
			return allOf(total) + " jobs are " + what
		}
		return fmt.Sprintf("%d of %d jobs %s %s", n, total, english.Agree(n, "is", "are"), what)
	}
	switch {
	case in(failing, setup) > 0:
		text := some(in(failing, setup), "failing")
		if in(failing) > 0 && in(setup) > 0 {
			text += fmt.Sprintf(" (%d in setup)", in(setup))
		}
		if in(worse) > 0 {
			text += fmt.Sprintf(", and %d %s getting worse", in(worse), english.Agree(in(worse), "is", "are"))
		}
		return headline{text, badTone}
	case in(worse) > 0:
		return headline{some(in(worse), "getting worse"), badTone}
	case in(passing, flaky) == 0:
		return headline{"No job has a current result", plainTone}
	case in(unknown, stale) > 0:
		return headline{some(in(unknown, stale), "without a current result"), plainTone}
	case in(flaky) > 0:
		return headline{some(in(flaky), "flaky"), plainTone}
	}
	text := some(total, "passing")
	if in(passing) < total {
		text = fmt.Sprintf("%s %s, and none is failing", english.Count(in(passing), "job"), english.Agree(in(passing), "passes", "pass"))
	}
	if len(r.findings) > 0 {
		return headline{text + ", but not all is well", plainTone}
	}
	return headline{text, goodTone}
}
