package importer

import (
	"fmt"
	"slices"
	"unique"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// What makes a value worth having as a template's default.
const (
	// leastSpared is how many tests must be spared a setting, beyond those that would have to override it.
	leastSpared = 2
	// nullCost is how many tests a null counts for, since it is harder to read than an override.
	nullCost = 4
)

// placeSettings moves every setting of the team's jobs into a layer, going from the widest layer to the narrowest.
// It returns the layers below the base, in the order in which they apply.
func (t *team) placeSettings(axes []*axis) []*draft {
	t.base = &draft{jobs: t.jobs()}
	for _, m := range t.base.jobs {
		m.noteWanted()
	}
	if len(t.families) > 1 {
		t.base.takeDefaults(scopes(t.base.jobs, nil), isUsualInTeam)
	}
	var layers []*draft
	for _, f := range t.families {
		f.defaults = &draft{jobs: f.jobs}
		f.defaults.takeDefaults(scopes(f.jobs, append([]*axis{gridAxis}, axes...)), isUsualInFamily)
		layers = append(layers, f.defaults.withRules()...)
		for _, g := range f.grids {
			for _, test := range g.tests {
				g.placeTest(test)
				layers = append(layers, test.withRules()...)
			}
		}
	}
	return layers
}

func (m *member) noteWanted() {
	m.wanted = map[string]setting{}
	m.parents = map[string]bool{"": true, "vars": true, annotationsPath: true}
	for _, s := range m.settings {
		m.wanted[s.path] = s
		m.parents[s.parent()] = true
	}
}

// scopes lists the selectors that a template's rules can have, the widest first: a kind, a value, a range of releases, or a kind
// with one of the others.
func scopes(jobs []*member, axes []*axis) []selector {
	termsOf := func(a *axis) []term {
		values := spanOf(a, jobs).values
		var terms []term
		for i := range values {
			terms = append(terms, term{span{a, values[i : i+1]}, values})
			if a.isOrdered() && i >= 2 {
				terms = append(terms, term{span{a, values[:i]}, values}, term{span{a, values[i-1:]}, values})
			}
		}
		return terms
	}
	kinds := termsOf(kindAxis)
	selectors := mapSlice(kinds, func(kind term) selector { return selector{kind} })
	for _, t := range slices.Concat(mapSlice(axes, termsOf)...) {
		selectors = append(selectors, selector{t})
		for _, kind := range kinds {
			selectors = append(selectors, selector{kind, t})
		}
	}
	return selectors
}

// takeDefaults gives the layer what is usual among its jobs, and a rule for what is usual in each scope.
func (d *draft) takeDefaults(scopes []selector, isUsual func(tally) bool) {
	d.takeUsual(isUsual)
	rules := mapSlice(scopes, func(s selector) *draft { return &draft{where: []selector{s}, jobs: filter(d.jobs, s.matches)} })
	slices.SortStableFunc(rules, func(a, b *draft) int { return len(b.jobs) - len(a.jobs) })
	for _, rule := range rules {
		if len(rule.jobs) < 2 || len(rule.jobs) == len(d.jobs) {
			continue
		}
		rule.takeUsual(isUsual)
		if len(rule.settings) > 0 {
			d.rules = append(d.rules, rule)
		}
	}
}

// takeUsual tries, for each path, the value that most jobs still lack.
func (d *draft) takeUsual(isUsual func(tally) bool) {
	lacking := slices.Concat(mapSlice(d.jobs, func(m *member) []setting { return m.settings })...)
	for _, atPath := range groupBy(lacking, func(s setting) string { return s.path }) {
		if atPath[0].isItem {
			d.takeItems(atPath[0].path, isUsual)
			continue
		}
		usual := commonest(atPath)[0]
		if d.canGive(usual) && isUsual(d.tally(usual)) {
			d.give(usual)
		}
	}
}

// commonest returns the largest group of equal settings, and of two such the first.
func commonest(settings []setting) []setting {
	alike := groupBy(settings, func(s setting) unique.Handle[string] { return s.id })
	return slices.MaxFunc(alike, func(a, b []setting) int { return len(a) - len(b) })
}

// takeItems takes the start that a merged list has in every job. A later layer can only add to its end.
func (d *draft) takeItems(path string, isUsual func(tally) bool) {
	for {
		item, found := d.jobs[0].lacks(path)
		isNext := func(m *member) bool {
			next, _ := m.lacks(path)
			return next.id == item.id
		}
		if !found || !all(d.jobs, isNext) || !isUsual(tally{spared: d.jobs, having: d.jobs}) {
			return
		}
		d.give(item)
	}
}

// lacks returns the first setting at a path that no layer gives the job yet.
func (m *member) lacks(path string) (setting, bool) {
	i := slices.IndexFunc(m.settings, func(s setting) bool { return s.path == path })
	if i < 0 {
		return setting{}, false
	}
	return m.settings[i], true
}

// neverNull holds the keys where null means more than absent: it stops the generator from filling the field in.
var neverNull = []string{"branches", "cron", "interval", "testgrid-dashboards"}

// canGive is true if each job of the layer has the setting, or could undo it.
func (d *draft) canGive(s setting) bool {
	if s.isVar() {
		return true
	}
	if s.value.Kind == tree.Null {
		return all(d.jobs, func(m *member) bool { return m.parents[s.parent()] })
	}
	canUndo := func(m *member) bool {
		own, has := m.wanted[s.path]
		if !has {
			// A null in a map that the job lacks would leave that map empty.
			return m.parents[s.parent()] && !s.isWaiver() && !slices.Contains(neverNull, s.key())
		}
		return own.id == s.id || !own.isItem && tree.Equal(s.strategy().Merge(s.value, own.value), own.value)
	}
	// A field of presubmits belongs in their rule, however few periodics there are.
	kindOf := func(m *member) string { return m.on(kindAxis) }
	having := filter(d.jobs, func(m *member) bool { return m.wanted[s.path].value != nil })
	return all(d.jobs, canUndo) && len(distinct(having, kindOf)) == len(distinct(d.jobs, kindOf))
}

// give adds a setting to the layer. The jobs that want something else there now lack that.
func (d *draft) give(s setting) {
	d.settings = append(d.settings, s)
	for _, m := range d.jobs {
		if i := slices.IndexFunc(m.settings, func(own setting) bool { return own.path == s.path }); i >= 0 {
			m.settings = slices.Delete(m.settings, i, i+1)
		}
		own, has := m.wanted[s.path]
		switch {
		case s.isItem, own.id == s.id:
		case has:
			m.settings = append(m.settings, own)
		case !s.isVar() && s.value.Kind != tree.Null:
			m.settings = append(m.settings, newSetting(s.path, &tree.Node{}))
		}
	}
}

// tally says what giving a setting would do to a layer's jobs.
type tally struct {
	// spared jobs would no longer need it. The next two would newly need an override, or a null.
	spared, overriding, nulling []*member
	// having holds all for which the path matters.
	having []*member
	// mustSuitAll is set for a command line or a var. Their defaults belong in a template of that command.
	mustSuitAll bool
}

func (d *draft) tally(s setting) tally {
	t := tally{mustSuitAll: s.isVar() || s.isCommandLine()}
	for _, m := range d.jobs {
		lacked, isLacking := m.lacks(s.path)
		own, has := m.wanted[s.path]
		if s.isVar() && !has {
			continue // a var that a job does not read does it no harm
		}
		t.having = append(t.having, m)
		switch {
		case isLacking && lacked.id == s.id:
			t.spared = append(t.spared, m)
		case isLacking, own.id == s.id:
		case has:
			t.overriding = append(t.overriding, m)
		case s.value.Kind != tree.Null:
			t.nulling = append(t.nulling, m)
		}
	}
	return t
}

// testKey tells a test from all others.
type testKey struct {
	grid *grid
	test string
}

func (m *member) testKey() testKey { return testKey{m.grid, m.test} }

func countTests(jobs []*member) int { return len(distinct(jobs, (*member).testKey)) }

func countFamilies(jobs []*member) int {
	return len(distinct(jobs, func(m *member) *family { return m.family }))
}

func isUsualInTest(t tally) bool { return len(t.spared) > len(t.overriding)+2*len(t.nulling) }

// isUsualInFamily counts tests, since one line of a test serves all its jobs.
func isUsualInFamily(t tally) bool {
	if t.mustSuitAll && len(t.spared) < len(t.having) {
		return false
	}
	spared := countTests(t.spared)
	gain := spared - countTests(t.overriding) - nullCost*countTests(t.nulling)
	return gain >= leastSpared && 3*spared > countTests(t.having)
}

// isUsualInTeam keeps one large family from setting the defaults of all.
func isUsualInTeam(t tally) bool {
	families := countFamilies(t.spared)
	isMajority := 2*countTests(t.spared) > countTests(t.having) && 2*families > countFamilies(t.having)
	return families > 1 && isMajority && isUsualInFamily(t)
}

// placeTest gives a test what is left of its jobs' settings.
func (g *grid) placeTest(test *draft) {
	test.takeDefaults(scopes(test.jobs, nil), isUsualInTest)
	// Whatever the same jobs lack goes into one rule.
	type need struct {
		job      *member
		settings []setting
	}
	var needs []need
	for _, m := range test.jobs {
		// What is left of a merged list stays in one piece, and so in order.
		for _, atPath := range groupBy(m.settings, func(s setting) string { return s.path }) {
			needs = append(needs, need{m, atPath})
		}
		m.settings = nil
	}
	ids := func(n need) string {
		return pathOf(mapSlice(n.settings, func(s setting) string { return s.id.Value() })...)
	}
	jobsOf := func(alike []need) []*member { return mapSlice(alike, func(n need) *member { return n.job }) }
	places := func(alike []need) string {
		return fmt.Sprint(mapSlice(jobsOf(alike), func(m *member) int { return slices.Index(test.jobs, m) }))
	}
	for _, together := range groupBy(groupBy(needs, ids), places) {
		rule := &draft{jobs: jobsOf(together[0])}
		rule.where = g.selectAmong(rule.jobs, test.jobs)
		for _, alike := range together {
			rule.settings = append(rule.settings, alike[0].settings...)
		}
		test.rules = append(test.rules, rule)
	}
}
