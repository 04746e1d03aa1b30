package check

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const noTests = "no-tests"

// jobTests is what a job shows of its tests, and what its list makes of that.
type jobTests struct {
	reading selection.Reading
	selection.Selection
}

// tests reads them once for all checks.
func (s *subject) tests() *jobTests {
	if s.ownTests != nil {
		return s.ownTests
	}
	reader := selection.Reader{PresetSets: prow.Presets(s.project.presets.loaded).Set}
	var containers []selection.Container
	for i := range s.containers {
		c := &s.containers[i]
		containers = append(containers, reader.Container(s.Job, c.Container, &c.Command))
	}
	reading := selection.Read(containers...)
	s.ownTests = &jobTests{reading, s.project.Lists.Select(s.Value, reading)}
	return s.ownTests
}

// startNoTests only warns of a job with no list, since it may be there just to bring a cluster up.
func startNoTests(*project) func(*subject) {
	judge := memo(selection.Filter.Judge)
	return func(s *subject) {
		tests := s.tests()
		if tests.Picked != nil {
			if !slices.Contains(tests.Picked, true) {
				reportNoneListed(s, tests.Selection, judge(tests.Runs[0].Filter()))
			}
			return
		}
		for _, run := range tests.reading.Runs {
			verdict := judge(run.Filter())
			// regex-class names that cause.
			isClass := verdict == selection.SkipsEverything && len(s.runs) > 0 && wordInClass.MatchString(run.Filter().Skip)
			if verdict == selection.LeavesTests || run.Hidden || isClass {
				continue
			}
			if at, problem := explainVerdict(run, verdict); at.Node != nil {
				problem.Warning = true
				s.report(at.Node, problem)
			}
		}
	}
}

func reportNoneListed(s *subject, tests selection.Selection, verdict selection.Verdict) {
	at, problem := explainVerdict(tests.Runs[0], verdict)
	if verdict == selection.LeavesTests {
		problem.Message = "the job selects no test of " + tests.List.File
		problem.Hint = "mend its focus, skip or label filter, or write the list again if the suite has changed"
	}
	if at.Node == nil {
		problem.Pos = tests.NamedAt
	}
	s.report(at.Node, problem)
}

// lastWritten is the last of some words that stands in the spec. It has no Node if all are defaults.
func lastWritten(words ...cmdline.Word) cmdline.Word {
	for _, word := range slices.Backward(words) {
		if word.Node != nil && word.Text != "" {
			return word
		}
	}
	return cmdline.Word{}
}

// explainVerdict gives the problem, and the word at which it stands.
func explainVerdict(run selection.Run, verdict selection.Verdict) (cmdline.Word, diag.Problem) {
	filter := run.Filter()
	focus := lastWritten(append([]cmdline.Word{run.Labels}, run.Focuses...)...)
	skip := lastWritten(run.Skips...)
	at := lastWritten(focus, skip)
	message := "every test that the job focuses on is also skipped"
	hint := "narrow the skip, or change the focus"
	switch {
	case verdict == selection.SkipsEverything && len(run.Skips) > 1 && strings.HasPrefix(filter.Skip, "|"):
		message = "Ginkgo joins this skip to the tester's empty one, and the two match every test"
		hint = "give it as --skip-regex"
	case verdict == selection.SkipsEverything:
		message = "the skip " + filter.Skip + " matches every test"
		hint = "look for an empty choice, such as || or a | at either end, and for a word of the suite's own name"
	case verdict == selection.FocusesOnNothing:
		at = focus
		message = "the focus " + filter.Focus + " matches no test"
		hint = "remove the ^: each test's text starts with the name of its suite"
	case verdict == selection.LeavesTests:
		at = lastWritten(skip, focus)
	case skip.Node == nil && filter.Skip != "":
		hint = "without --skip-regex the tester skips " + filter.Skip + "; give it another, or an empty one"
	}
	problem := diag.Error(at.Pos, noTests, "%s, so no test runs", message).Hintf("%s", hint).As(noTests)
	if verdict == selection.SkipsTheFocus && focus.Node != nil && focus.Pos != at.Pos {
		problem = problem.Notef(focus.Pos, "the focus is set here")
	}
	return at, problem
}
