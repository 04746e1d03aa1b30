package check

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const (
	testList = selection.ListCheck
	noMatch  = "no-match"
)

// startTestLists says where a list cannot be applied to a job, or seems not to be its own.
func startTestLists(p *project) func(*subject) {
	for _, unrun := range p.Spec.Unrun {
		selection.CheckExcuse(unrun, p.problems)
	}
	if p.Lists.Empty() {
		return nil
	}
	return func(s *subject) {
		tests := s.tests()
		if tests.Unread != "" {
			s.report(nil, diag.Warning(tests.NamedAt, testList, "cannot tell which of these tests the job runs: %s", tests.Unread).
				Hintf("write its filters out in the spec, or narrow the list's where if the job runs another suite"))
		}
		if tests.Misfit != "" {
			s.report(nil, diag.Warning(tests.NamedAt, testList, "%s", tests.Misfit).Hintf("give these jobs a list of their own, with where"))
		}
	}
}

// startNoMatch finds each choice of a focus or skip, and each label, that no listed test has.
func startNoMatch(p *project) func(*subject) {
	if p.Lists.Empty() {
		return nil
	}
	type written struct {
		list              *selection.List
		suite, flag, text string
	}
	tagsOf := memo((*selection.List).Tags)
	problemsOf := memo(func(w written) (problems []diag.Problem) {
		var choices []string
		if w.flag == labelFilter {
			choices = w.list.UnknownLabels(w.text)
		} else {
			choices = w.list.UnmatchedChoices(w.suite, w.text)
		}
		for _, choice := range choices {
			problems = append(problems, diag.Warning(diag.Pos{}, noMatch, "%s in the %s matches no test of %s", choice, w.flag, w.list.File).
				Hintf("%s", likelySlip(choice, tagsOf(w.list))).As(choice))
		}
		return problems
	})
	return func(s *subject) {
		tests := s.tests()
		if tests.Picked == nil {
			return
		}
		for _, run := range tests.Runs {
			look := func(flag string, words ...cmdline.Word) {
				for _, word := range words {
					if word.Node == nil || word.Text == "" {
						continue
					}
					for _, problem := range problemsOf(written{tests.List, run.Suite, flag, word.Text}) {
						problem.Pos = word.Pos
						s.report(word.Node, problem)
					}
				}
			}
			look("focus", run.Focuses...)
			look("skip", run.Skips...)
			look(labelFilter, run.Labels)
		}
	}
}

const labelFilter = "label filter"

var (
	tagsRunTogether = regexp.MustCompile(`\\?\] ?\\\[`)
	notOfTag        = strings.NewReplacer(`\[`, "", `\]`, "", `\`, "", ": containsAny ", ":")
)

func likelySlip(choice string, tags []string) string {
	if tagsRunTogether.MatchString(choice) {
		return "is a | missing between two tags?"
	}
	if nearest, ok := diag.Nearest(notOfTag.Replace(choice), tags); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "remove it, or write the list again if the suite has changed"
}
