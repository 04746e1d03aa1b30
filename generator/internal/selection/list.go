package selection

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/prowgrid/prowgrid/internal/lists"
)

// A Test is one It of a suite.
type Test struct {
	// Suite is "" in a list that does not name it.
	Suite, Name string
	Labels      []string
	// Pending is set on a test that the suite itself keeps from running.
	Pending bool
}

// A List is what a suite says of itself. It remembers its answers, and is not safe for concurrent use.
type List struct {
	File string
	// Tests are sorted by name.
	Tests []Test
	// Suites names the suites that the file names.
	Suites []string
	// Lacks says what the file's format does not tell. It is "" for Ginkgo's JSON report.
	Lacks string

	// labelsAreTags is set if the labels were taken from the tags in the names.
	labelsAreTags bool
	// builtIn is the folder in which the suite was built, if the file says.
	builtIn string

	selected map[Filter]answer
	named    map[nameQuery]Picked
	labelled map[string]Picked
	texts    map[string][]string
	// labelSets holds each set of labels once, and labelSetOf says which one each test has.
	labelSets  [][]string
	labelSetOf []int
}

type answer struct {
	picked Picked
	err    error
}

type nameQuery struct{ suite, fact string }

// Picked says of each test of a list whether it is in a set. It may be shared, so it is never changed.
type Picked []bool

// Count is the size of the set.
func (p Picked) Count() int {
	count := 0
	for _, picked := range p {
		if picked {
			count++
		}
	}
	return count
}

// Or gives the tests that are in either set.
func (p Picked) Or(other Picked) Picked { return p.with(other, func(a, b bool) bool { return a || b }) }

// And gives the tests that are in both sets.
func (p Picked) And(other Picked) Picked {
	return p.with(other, func(a, b bool) bool { return a && b })
}

// Without gives the tests that are not in the other set.
func (p Picked) Without(other Picked) Picked {
	return p.with(other, func(a, b bool) bool { return a && !b })
}

func (p Picked) with(other Picked, combine func(a, b bool) bool) Picked {
	combined := make(Picked, len(p))
	for i := range p {
		combined[i] = combine(p[i], other[i])
	}
	return combined
}

// None is the empty set.
func (l *List) None() Picked { return make(Picked, len(l.Tests)) }

// Names lists the tests of a set.
func (l *List) Names(picked Picked) []string {
	var names []string
	for i, test := range l.Tests {
		if picked[i] {
			names = append(names, test.Name)
		}
	}
	return names
}

func (l *List) pick(isIn func(i int) bool) Picked {
	picked := l.None()
	for i := range picked {
		picked[i] = isIn(i)
	}
	return picked
}

// index makes a list that was just read ready for use.
func (l *List) index() {
	slices.SortStableFunc(l.Tests, func(a, b Test) int { return strings.Compare(a.Name, b.Name) })
	l.selected = map[Filter]answer{}
	l.named = map[nameQuery]Picked{}
	l.labelled = map[string]Picked{}
	l.texts = map[string][]string{}
	known := map[string]int{}
	for _, test := range l.Tests {
		if test.Suite != "" && !slices.Contains(l.Suites, test.Suite) {
			l.Suites = append(l.Suites, test.Suite)
		}
		key := strings.Join(test.Labels, ",")
		if _, seen := known[key]; !seen {
			known[key] = len(l.labelSets)
			l.labelSets = append(l.labelSets, test.Labels)
		}
		l.labelSetOf = append(l.labelSetOf, known[key])
	}
}

// Select gives the tests that Ginkgo runs under a filter. An error says why the list cannot tell.
func (l *List) Select(filter Filter) (Picked, error) {
	known, asked := l.selected[filter]
	if !asked {
		known.picked, known.err = l.apply(filter)
		l.selected[filter] = known
	}
	return known.picked, known.err
}

func (l *List) apply(filter Filter) (Picked, error) {
	if _, err := Parse(filter); err != nil {
		return nil, err
	}
	if err := l.canTell(filter); err != nil {
		return nil, err
	}
	picked, err := l.withLabels(filter.LabelFilter)
	if err != nil {
		return nil, err
	}
	picked = picked.And(l.pick(func(i int) bool { return !l.Tests[i].Pending }))
	if filter.Focus != "" {
		picked = picked.And(l.matching(filter.Suite, filter.Focus))
	}
	if filter.Skip != "" {
		picked = picked.Without(l.matching(filter.Suite, filter.Skip))
	}
	return picked, nil
}

// canTell refuses a filter that asks for what the list's format lacks.
func (l *List) canTell(filter Filter) error {
	anchored := func(pattern string) bool { return strings.Contains(strings.ReplaceAll(pattern, "[^", ""), "^") }
	if len(l.Suites) == 0 && filter.Suite == "" && anchored(filter.Focus+filter.Skip) {
		return fmt.Errorf("its ^ is matched against the suite's name, which %s lacks", l.File)
	}
	if !l.labelsAreTags {
		return nil
	}
	unknown := l.UnknownLabels(filter.LabelFilter)
	// Kubernetes' framework writes each of its other labels into the name, so no tag means no label.
	if isOfKubernetes(filter.Suite) && (len(l.Suites) == 0 || isOfKubernetes(l.Suites[0])) {
		unknown = slices.DeleteFunc(unknown, func(label string) bool { return !strings.EqualFold(label, "BetaOffByDefault") })
	}
	if len(unknown) > 0 {
		return fmt.Errorf("%s holds no labels, and no tag in a test's name stands for %q; use Ginkgo's JSON report", l.File, unknown[0])
	}
	return nil
}

// matching gives the tests that a pattern matches. It goes choice by choice, since jobs share most of their choices,
// and most are plain text. An invalid pattern matches none.
func (l *List) matching(suite, pattern string) Picked {
	picked := l.None()
	parsed, _ := parseRegex(pattern)
	for _, part := range parsed.parts {
		if part.op != opFact { // an empty choice
			return l.pick(func(int) bool { return true })
		}
		picked = picked.Or(l.having(suite, part.fact))
	}
	return picked
}

func (l *List) having(suite string, f *fact) Picked {
	query := nameQuery{suite, f.key}
	if l.named[query] == nil {
		texts := l.textsUnder(suite)
		l.named[query] = l.pick(func(i int) bool { return f.holdsOf(texts[i]) })
	}
	return l.named[query]
}

// textsUnder gives what Ginkgo matches patterns against. The suite's name stands in where the list has none.
func (l *List) textsUnder(suite string) []string {
	if l.texts[suite] == nil {
		texts := make([]string, len(l.Tests))
		for i, test := range l.Tests {
			texts[i] = cmp.Or(test.Suite, suite) + " " + test.Name
		}
		l.texts[suite] = texts
	}
	return l.texts[suite]
}

func (l *List) withLabels(filter string) (Picked, error) {
	if l.labelled[filter] != nil {
		return l.labelled[filter], nil
	}
	accepts, err := types.ParseLabelFilter(filter)
	if err != nil {
		// Ginkgo's own message is a coloured page.
		return nil, errors.New("invalid label filter: Ginkgo refuses it")
	}
	accepted := lists.Map(l.labelSets, accepts)
	l.labelled[filter] = l.pick(func(i int) bool { return accepted[l.labelSetOf[i]] })
	return l.labelled[filter], nil
}
