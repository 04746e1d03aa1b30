package overlap

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/english"
)

// So many tests are named in a sentence.
const testsNamed = 3

// A gap is the tests that one side runs and the other does not. The zero value has none.
type gap struct {
	said string
	// names are known only from a list.
	names []string
}

// A scale compares selections: by the tests of its list or, if it has none, by the tests that could exist.
type scale struct{ list *selection.List }

// scaleFor takes the list that the candidates share, if it can tell what the old job runs.
func scaleFor(wanted *work, candidates []*work) scale {
	list := candidates[0].list
	if list == nil || slices.ContainsFunc(candidates, func(w *work) bool { return w.list != list }) {
		return scale{}
	}
	if _, err := list.Select(wanted.tests.Filter); err != nil {
		return scale{}
	}
	return scale{list}
}

// missed gives the tests that are in each set of within, and in none of others.
func (s scale) missed(within, others []selection.Tests) gap {
	if s.list == nil {
		var all selection.Tests
		for _, tests := range within {
			all = all.And(tests)
		}
		return gap{said: all.Missed(others...)}
	}
	picked := s.pick(within[0])
	for _, tests := range within[1:] {
		picked = picked.And(s.pick(tests))
	}
	for _, tests := range others {
		picked = picked.Without(s.pick(tests))
	}
	return gapOf(s.list.Names(picked))
}

func (s scale) pick(tests selection.Tests) selection.Picked {
	picked, _ := s.list.Select(tests.Filter) // scaleFor has seen that the list can tell
	return picked
}

func gapOf(names []string) gap {
	if len(names) == 0 {
		return gap{}
	}
	shown := strings.Join(names[:min(len(names), testsNamed)], "; ")
	if len(names) > testsNamed {
		shown += "; and more, which -o json lists"
	}
	return gap{fmt.Sprintf("%s (%s)", english.Count(len(names), "test"), shown), names}
}

// share reports whether a test is in all of the sets.
func (s scale) share(sets ...selection.Tests) bool { return s.missed(sets, nil).said != "" }

func testsOf(some ...*work) []selection.Tests {
	tests := make([]selection.Tests, len(some))
	for i, w := range some {
		tests[i] = w.tests
	}
	return tests
}

// cover gives the fewest candidates that run the wanted tests. If some tests are missed, it gives the likeliest one, or none.
func (s scale) cover(wanted *work, candidates []*work) (by []*work, lost gap) {
	candidates = slices.Clone(candidates)
	slices.SortStableFunc(candidates, func(a, b *work) int { return likeness(wanted.tests, b.tests) - likeness(wanted.tests, a.tests) })
	if !s.share(wanted.tests) {
		return candidates[:1], gap{}
	}
	candidates = slices.DeleteFunc(candidates, func(w *work) bool { return !s.share(wanted.tests, w.tests) })
	lost = s.missed(testsOf(wanted), testsOf(candidates...))
	if lost.said != "" {
		return candidates[:min(1, len(candidates))], lost
	}
	for i := len(candidates) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(candidates), i, i+1)
		if s.missed(testsOf(wanted), testsOf(fewer...)).said == "" {
			candidates = fewer
		}
	}
	return candidates, gap{}
}

// gained says which tests a cover runs that the old job does not. Those that it skips on purpose are told apart.
func (s scale) gained(old *work, by []*work) (warnings, names []string) {
	withoutSkip := old.tests.Filter
	withoutSkip.Skip = ""
	focused, _ := selection.Parse(withoutSkip) // the whole filter has been read
	for _, w := range by {
		skipped := s.missed([]selection.Tests{w.tests, focused}, testsOf(old))
		if skipped.said != "" {
			warnings = append(warnings, "tests: it skips "+skipped.said+", which the spec's job runs")
		}
		beyond := s.missed(testsOf(w), []selection.Tests{focused})
		if beyond.said != "" {
			warnings = append(warnings, "tests: the spec's job also runs "+beyond.said)
		}
		names = slices.Concat(names, skipped.names, beyond.names)
	}
	return warnings, names
}

// likeness is high for filters that are written alike. It only orders candidates.
func likeness(a, b selection.Tests) int {
	score := 0
	wordsOfB := words(b.Focus + " " + b.LabelFilter)
	for _, word := range words(a.Focus + " " + a.LabelFilter) {
		if slices.Contains(wordsOfB, word) {
			score += 2
		}
	}
	if a.Focus == b.Focus && a.LabelFilter == b.LabelFilter {
		score++
	}
	return score
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`\[]|&(){}:,.+* `, r) })
}
