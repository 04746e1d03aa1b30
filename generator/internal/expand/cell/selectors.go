package cell

import (
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// checkSelectors reports each of the grid's own selectors that matches no cell, judged before exclude and cover.
func (s *space) checkSelectors(problems *diag.List) {
	if s.noneMatches(s.grid.Where, nil, problems) {
		return
	}
	inGrid := []anyOf{s.where}
	for _, exclusion := range s.grid.Exclude {
		s.noneMatches(exclusion.Where, inGrid, problems)
	}
	s.checkRules(s.grid.Rules, inGrid, problems)
	for k, kind := range s.grid.Kinds {
		ofKind := anyOf{{kinds: map[string]bool{string(kind.Kind): true}}}
		if !s.noneMatches(kind.Where, []anyOf{s.where, ofKind}, problems) {
			s.checkRules(kind.Rules, []anyOf{s.where, ofKind, s.kinds[k]}, problems)
		}
	}
}

func (s *space) checkRules(rules []*spec.Rule, within []anyOf, problems *diag.List) {
	for _, rule := range rules {
		if !s.noneMatches(rule.Where, within, problems) {
			s.checkRules(rule.Rules, within, problems)
		}
	}
}

// noneMatches reports each selector of a where that matches no cell that all of within allow. It is true if they all fail.
func (s *space) noneMatches(where spec.Where, within []anyOf, problems *diag.List) bool {
	failed := 0
	for _, selector := range where.Selectors {
		if s.matchesNothing(selector, within, problems) {
			failed++
		}
	}
	return failed > 0 && failed == len(where.Selectors)
}

func (s *space) matchesNothing(selector spec.Selector, within []anyOf, problems *diag.List) bool {
	empty := func(selector spec.Selector) bool {
		t := s.fit(selector)
		return s.none(t, s.anyKind(func(r row, k int) bool {
			kind := s.grid.Kinds[k].Kind
			outside := slices.ContainsFunc(within, func(where anyOf) bool { return !where.may(r, kind) })
			return t.may(r, kind) && !outside && s.refusing(r, kind) < 0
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
		case s.matchesNothing(selector, []anyOf{s.where}, problems):
		case s.none(t, s.giving(t)):
			problems.Add(diag.Error(selector.Pos, diag.CheckSelector, "%s is required, but every such cell is left out", selector).
				Hintf("narrow the grid's exclude, or remove the requirement"))
		default:
			met = append(met, s.giving(t))
		}
	}
	return met
}

// checkPauses reports a pause that holds no job, since the job that it was meant for would go on running.
func (e *Expansion) checkPauses(problems *diag.List) {
	for _, pause := range e.Grid.Pause {
		e.checkMatchesAJob("pause", pause.Where, problems)
	}
}

func (e *Expansion) checkCanaries(problems *diag.List) {
	for _, canary := range e.Grid.Canaries {
		e.checkMatchesAJob("canary", canary.Where, problems)
	}
}

func (e *Expansion) checkMatchesAJob(what string, where spec.Where, problems *diag.List) {
	for _, selector := range where.Selectors {
		if !slices.ContainsFunc(e.Slots, func(slot Slot) bool { return selector.Matches(slot.Value) }) {
			problems.Add(diag.Error(selector.Pos, diag.CheckSelector,
				"the %s matches no job: none in the grid %s has %s", what, e.Grid.Name, selector).
				Hintf("`prowgrid list` shows each job's cell: correct the selector, or remove the %s", what))
		}
	}
}
