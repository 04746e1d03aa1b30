package importer

import (
	"fmt"
	"slices"
	"unique"

	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// placeSettings moves every setting of the grid's jobs into a layer, going from the widest layer to the narrowest.
func (g *grid) placeSettings() {
	for i, s := range g.spans {
		g.spans[i] = spanOf(s.axis, g.jobs) // it may have gained the next release
	}
	countTests := func(jobs []*member) int { return len(distinct(jobs, func(m *member) string { return m.test })) }
	g.defaults.jobs = g.jobs
	// One line of a test serves all its jobs, so it is tests that a default spares.
	g.defaults.takeDefaults(g.spans, func(spared, jobs []*member) bool {
		return countTests(spared) > 1 && 2*countTests(spared) >= countTests(jobs)
	})
	for _, jobs := range lists.GroupBy(g.jobs, func(m *member) string { return m.test }) {
		test := &draft{name: jobs[0].test, jobs: jobs, where: g.selectCells(jobs)}
		test.takeDefaults(nil, func(spared, jobs []*member) bool { return 3*len(spared) >= len(jobs) })
		test.rules = append(test.rules, g.rulesForTheRest(jobs)...)
		g.tests = append(g.tests, test)
	}
}

// scopes lists the selectors that a default can have: a kind, a value, a range of releases, or a kind with one of the others.
func scopes(jobs []*member, spans []span) []selector {
	termsOf := func(s span) []term {
		var terms []term
		for i, value := range s.values {
			if !s.isNext(value) {
				terms = append(terms, term{span{s.axis, []string{value}}, s.values})
			}
			if s.isOrdered() && i >= 2 {
				terms = append(terms, term{span{s.axis, s.values[:i]}, s.values}, term{span{s.axis, s.values[i-1:]}, s.values})
			}
		}
		return terms
	}
	kinds := termsOf(spanOf(kindAxis, jobs))
	selectors := lists.Map(kinds, func(kind term) selector { return selector{kind} })
	for _, t := range flatMap(spans, termsOf) {
		selectors = append(selectors, selector{t})
		for _, kind := range kinds {
			selectors = append(selectors, selector{kind, t})
		}
	}
	return selectors
}

// takeDefaults gives the layer what is usual among its jobs, and a rule for what is usual in each scope, the widest first.
func (d *draft) takeDefaults(spans []span, isUsual func(spared, jobs []*member) bool) {
	d.takeUsual(isUsual)
	rules := lists.Map(scopes(d.jobs, spans), func(s selector) *draft {
		return &draft{where: []selector{s}, jobs: lists.Filter(d.jobs, s.matches)}
	})
	slices.SortStableFunc(rules, func(a, b *draft) int { return len(b.jobs) - len(a.jobs) })
	for _, rule := range lists.Filter(rules, func(rule *draft) bool { return len(rule.jobs) > 1 && len(rule.jobs) < len(d.jobs) }) {
		if rule.takeUsual(isUsual); len(rule.settings) > 0 {
			d.rules = append(d.rules, rule)
		}
	}
}

// takeUsual looks at each path for which all the layer's jobs still lack a value, so that none ever has to undo a default.
func (d *draft) takeUsual(isUsual func(spared, jobs []*member) bool) {
	// Master's jobs decide, so that it is older releases that override.
	deciding := lists.Filter(d.jobs, func(m *member) bool { return !m.isOfBranch() })
	if len(deciding) == 0 {
		deciding = d.jobs
	}
	for _, first := range slices.Clone(d.jobs[0].settings) {
		if !lists.All(d.jobs, func(m *member) bool { return m.lacks(first.path).value != nil }) {
			continue
		}
		idOf := func(m *member) unique.Handle[string] { return m.lacks(first.path).id }
		usual := slices.MaxFunc(lists.GroupBy(deciding, idOf), func(a, b []*member) int { return len(a) - len(b) })[0].lacks(first.path)
		spared := lists.Filter(d.jobs, func(m *member) bool { return idOf(m) == usual.id })
		if !lists.All(d.jobs, func(m *member) bool { return m.lacks(first.path).canFollow(usual) }) || !isUsual(spared, d.jobs) {
			continue
		}
		d.settings = append(d.settings, usual)
		for _, m := range spared {
			i := slices.IndexFunc(m.settings, func(s setting) bool { return s.path == first.path })
			m.settings = slices.Delete(m.settings, i, i+1)
		}
	}
}

// lacks returns the first setting at a path that no layer gives the job yet. Its value is nil if there is none.
func (m *member) lacks(path string) setting {
	if i := slices.IndexFunc(m.settings, func(s setting) bool { return s.path == path }); i >= 0 {
		return m.settings[i]
	}
	return setting{}
}

// canFollow is true if the setting is the default, or replaces it whole. A list that merges can only be added to.
func (s setting) canFollow(usual setting) bool {
	return s.id == usual.id || !s.isItem && tree.Equal(s.strategy().Merge(usual.value, s.value), s.value)
}

// rulesForTheRest puts whatever the same jobs of a test still lack into one rule.
func (g *grid) rulesForTheRest(test []*member) []*draft {
	type need struct {
		job      *member
		settings []setting
	}
	var needs []need
	for _, m := range test {
		// What is left of a merged list stays in one piece, and so in order.
		for _, atPath := range lists.GroupBy(m.settings, func(s setting) string { return s.path }) {
			needs = append(needs, need{m, atPath})
		}
	}
	ids := func(n need) string {
		return pathOf(lists.Map(n.settings, func(s setting) string { return s.id.Value() })...)
	}
	jobsOf := func(alike []need) []*member { return lists.Map(alike, func(n need) *member { return n.job }) }
	places := func(alike []need) string {
		return fmt.Sprint(lists.Map(jobsOf(alike), func(m *member) int { return slices.Index(test, m) }))
	}
	return lists.Map(lists.GroupBy(lists.GroupBy(needs, ids), places), func(together [][]need) *draft {
		jobs := jobsOf(together[0])
		settings := flatMap(together, func(alike []need) []setting { return alike[0].settings })
		return &draft{jobs: jobs, where: g.selectAmong(jobs, test), settings: settings}
	})
}
