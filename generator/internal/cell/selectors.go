package cell

import (
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// checkSelectors reports each of the grid's own selectors that matches no cell, judged before exclude and cover.
func (s *space) checkSelectors(problems *diag.List) {
	if s.matchesNothing(s.grid.Where, test{}, problems) {
		return
	}
	for _, exclusion := range s.grid.Exclude {
		s.matchesNothing(exclusion.Where, s.where, problems)
	}
	s.checkRules(s.grid.Rules, s.where, problems)
	for k, kind := range s.grid.Kinds {
		within := test{kinds: map[string]bool{string(kind.Kind): true}, axes: s.where.axes}
		if !s.matchesNothing(kind.Where, within, problems) {
			within.axes = slices.Concat(within.axes, s.kinds[k].axes)
			s.checkRules(kind.Rules, within, problems)
		}
	}
}

func (s *space) checkRules(rules []*spec.Rule, within test, problems *diag.List) {
	for _, rule := range rules {
		if !s.matchesNothing(rule.Where, within, problems) {
			s.checkRules(rule.Rules, within, problems)
		}
	}
}

func (s *space) matchesNothing(selector spec.Selector, within test, problems *diag.List) bool {
	empty := func(selector spec.Selector) bool {
		t := s.fit(selector)
		return s.none(t, s.anyKind(func(r row, k int) bool {
			kind := s.grid.Kinds[k].Kind
			return t.may(r, kind) && within.may(r, kind) && s.refusing(r, kind) < 0
		}))
	}
	if len(selector.Terms) == 0 || !empty(selector) {
		return false
	}
	problem := diag.Error(selector.Pos, diag.CheckSelector, "no cell of the grid %s has %s", s.grid.Name, selector).
		Hintf("the grid's kinds, its where, or a value's only rules them all out: correct the selector, or remove it")
	for _, term := range selector.Terms {
		if !s.has(term.Key.Value) {
			problems.Add(problem.Hintf("the grid is not over %s", term.Key.Value))
			return true
		}
	}
	// Releases come and go, so a range may rightly wait for one.
	rest := spec.Selector{Terms: slices.DeleteFunc(slices.Clone(selector.Terms), spec.Term.HasRange)}
	if len(rest.Terms) < len(selector.Terms) && !empty(rest) {
		problem = problem.Hintf("no release of the grid is in this range")
		problem.Warning = true
	}
	problems.Add(problem)
	return true
}

// requirements returns a test for each `require` that some job can meet, and reports the others.
func (s *space) requirements(problems *diag.List) []func(row) bool {
	var met []func(row) bool
	for _, selector := range s.grid.Require {
		switch t := s.fit(selector); {
		case s.matchesNothing(selector, s.where, problems):
		case s.none(t, s.giving(t)):
			problems.Add(diag.Error(selector.Pos, diag.CheckSelector, "%s is required, but every such cell is left out", selector).
				Hintf("narrow the grid's exclude, or remove the requirement"))
		default:
			met = append(met, s.giving(t))
		}
	}
	return met
}
