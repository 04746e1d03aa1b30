package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// TestList names the file in which a suite lists its tests, for some jobs.
type TestList struct {
	Pos   diag.Pos
	Where Where `json:"where" doc:"The jobs that run this suite. Default: all. Of the lists that match a job, the last wins."`
	File  Text  `json:"file" doc:"Ginkgo's JSON report, a JUnit file, or the output of --list-tests; relative to the project."`
}

// Unrun excuses tests that no periodic selects.
type Unrun struct {
	Pos    diag.Pos
	Tests  shape.OneOrMore[Text] `json:"tests" doc:"A part of the tests' names, or a regular expression; or a list of them."`
	Where  Where                 `json:"where" doc:"The jobs that need not run them, such as those of old releases. Default: all."`
	Reason Text                  `json:"reason" doc:"Why they need not run."`
}

func (l *loader) resolveTests(words vocabulary) {
	l.words = words
	for i := range l.TestLists {
		list := &l.TestLists[i]
		list.Where.bind(words, l.problems)
		if isBlank(list.File) {
			l.problems.Add(diag.Error(list.Pos, diag.CheckSpec, "a test list needs a file").Hintf("write {where: SELECTOR, file: PATH}"))
		}
	}
	l.TestLists = slices.DeleteFunc(l.TestLists, func(list TestList) bool { return isBlank(list.File) })
	for i := range l.Unrun {
		unrun := &l.Unrun[i]
		unrun.Where.bind(words, l.problems)
		if len(unrun.Tests) == 0 || isBlank(unrun.Reason) {
			l.problems.Add(diag.Error(unrun.Pos, diag.CheckSpec, "an item of unrun needs tests and a reason").
				Hintf("write {tests: PATTERN, reason: WHY}"))
		}
	}
}

// ParseWhere reads the values of --where, each KEY=VALUE. A job must match each key, in one of the values given for it.
func (s *Spec) ParseWhere(arguments []string) (Where, error) {
	var selector Selector
	for _, argument := range arguments {
		at := strings.IndexAny(argument, "=<>!")
		if at < 1 {
			return Where{}, fmt.Errorf("--where %s: write AXIS=VALUE", argument)
		}
		key := argument[:at]
		if !selector.Names(key) {
			selector.Terms = append(selector.Terms, Term{Key: Text{Value: key}})
		}
		term := &selector.Terms[slices.IndexFunc(selector.Terms, func(t Term) bool { return t.Key.Value == key })]
		for value := range strings.SplitSeq(strings.TrimPrefix(argument[at:], "="), ",") {
			term.Written = append(term.Written, Text{Value: strings.TrimSpace(value)})
		}
	}
	var problems diag.List
	if !selector.bind(s.words, &problems) {
		first := problems.Sorted()[0]
		return Where{}, errors.New("--where: " + first.Message + "; " + first.Hint)
	}
	return Where{Selectors: []Selector{selector}}, nil
}
