package generator

import (
	"errors"

	"github.com/prowgrid/prowgrid/generator/internal/command/tests"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// TestReport says which jobs run each test.
type TestReport = tests.Report

// ReadTestLists reads the spec's test lists or, if from names a file, that one for every job with a Ginkgo filter.
func (p *Project) ReadTestLists(from string) error {
	var problems diag.List
	files := p.plan.Files
	if from == "" {
		p.plan.Lists = selection.Load(files, p.plan.Spec, &problems)
	} else {
		files = source.Files{}
		p.plan.Lists = selection.LoadOne(from, p.plan.Spec, &problems)
	}
	_, err := outcome(files, &problems)
	return err
}

// Tests applies the jobs' filters to the lists that ReadTestLists has read. A pattern, unless it is "", keeps to some tests.
func (p *Project) Tests(pattern string) (*TestReport, error) {
	if p.plan.Lists.Empty() {
		return nil, errors.New("the spec has no testLists; add one, or name a list with --from FILE")
	}
	var problems diag.List
	for _, unrun := range p.plan.Spec.Unrun {
		selection.CheckExcuse(unrun, &problems)
	}
	if _, err := outcome(p.plan.Files, &problems); err != nil {
		return nil, err
	}
	return tests.Find(tests.Input{
		Jobs:     p.chosen(p.plan.Jobs),
		Reader:   p.plan.TestReader(),
		Lists:    p.plan.Lists,
		Unrun:    p.plan.Spec.Unrun,
		Pattern:  pattern,
		Narrowed: p.choice != nil,
	})
}
