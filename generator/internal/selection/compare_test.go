package selection

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2/types"
)

func parse(t *testing.T, flags Filter) Tests {
	t.Helper()
	tests, err := Parse(flags)
	if err != nil {
		t.Fatalf("%+v: %v", flags, err)
	}
	return tests
}

func TestMissed(t *testing.T) {
	serial := Filter{Focus: `\[Serial\]`}
	for _, c := range []struct {
		name   string
		old    Filter
		by     []Filter
		missed string
	}{
		{"order and grouping", Filter{Skip: `\[Slow\]|\[Serial\]`}, []Filter{{Skip: `\[(Serial|Slow)\]`}}, ""},
		{"one more skip", serial, []Filter{{Focus: `\[Serial\]`, Skip: `\[Slow\]`}}, "tests with [Serial] and [Slow]"},
		{"one skip fewer", Filter{Focus: `\[Serial\]`, Skip: `\[Slow\]`}, []Filter{serial}, ""},
		{"a label is its tag", Filter{LabelFilter: "Feature: containsAny HugePages"}, []Filter{{Focus: `\[Feature:HugePages\]`}}, ""},
		{"other labels are not", Filter{LabelFilter: "DRA"}, []Filter{{Focus: `\[DRA\]`}}, "tests with the label DRA"},
		{"a tag's case counts", Filter{LabelFilter: "slow"}, []Filter{{Focus: `\[slow\]`}}, "tests with the label slow"},
		{"any feature", Filter{Focus: `\[Feature:A\]`}, []Filter{{Focus: `\[Feature:.+\]`}}, ""},
		{"a bare word is wider", Filter{Focus: "Serial"}, []Filter{serial}, "tests with Serial"},
		{"a tag is narrower", serial, []Filter{{Focus: "Serial.*"}}, ""},
		{"an anchor", serial, []Filter{{Focus: `^\[Serial\]`}}, "tests with [Serial]"},
		{"an empty choice skips all", serial, []Filter{{Skip: `a||b`}}, "tests with [Serial]"},
		{"split in two", serial, []Filter{{Focus: `\[Serial\]`, Skip: `\[Slow\]`}, {Focus: `\[Serial\].*\[Slow\]|\[Slow\].*\[Serial\]`}}, ""},
		{"only some features", Filter{LabelFilter: "Feature: isSubsetOf {A}"}, []Filter{{Skip: `\[Feature:B\]`}}, ""},
		{"more features", Filter{Focus: `\[Feature:A\]`}, []Filter{{LabelFilter: "Feature: isSubsetOf {A}"}},
			"tests with [Feature:A] and another feature label"},
	} {
		var by []Tests
		for _, flags := range c.by {
			by = append(by, parse(t, flags))
		}
		if got := parse(t, c.old).Missed(by...); got != c.missed {
			t.Errorf("%s: missed %q, want %q", c.name, got, c.missed)
		}
	}
}

func TestInvalidFlagsAreRefused(t *testing.T) {
	filters := []string{"a &&", "(a", "a)", "a & b", "Feature: holds a", "Feature: containsAny {a,}", "Feature: isEmpty a", "/a"}
	for _, filter := range append(filters, strings.Repeat("(", 1<<20)) {
		if _, err := Parse(Filter{LabelFilter: filter}); err == nil {
			t.Errorf("%.40q was taken", filter)
		}
	}
	if _, err := Parse(Filter{Skip: "(a"}); err == nil {
		t.Error("an open bracket was taken")
	}
}

func TestAHardComparisonEndsAndCoversNothing(t *testing.T) {
	var pairs []string
	for i := range 60 {
		pairs = append(pairs, fmt.Sprintf("(a%d || b%d)", i, i))
	}
	old := parse(t, Filter{LabelFilter: strings.Join(pairs, " && ") + " && (y || z)"})
	if missed := old.Missed(parse(t, Filter{LabelFilter: "y || z"})); !strings.Contains(missed, "too involved") {
		t.Errorf("missed %q", missed)
	}
}

type sampleTest struct {
	name   string
	labels []string
}

// sampleSuite has a test for each set of a few labels, with its tags in two orders.
func sampleSuite() []sampleTest {
	labels := []string{"Serial", "Slow", "Flaky", "Feature:A", "Feature:B", "Feature:Unnamed", "DRA"}
	var suite []sampleTest
	for set := range 1 << len(labels) {
		var own []string
		var forwards, backwards string
		for i, label := range labels {
			if set&(1<<i) == 0 {
				continue
			}
			own = append(own, label)
			if label != "DRA" {
				forwards += " [" + label + "]"
				backwards = " [" + label + "]" + backwards
			}
		}
		suite = append(suite, sampleTest{"pods" + forwards, own}, sampleTest{"Serial port" + backwards + " works", own})
	}
	return suite
}

func randomFilter(r *rand.Rand) Filter {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	pattern := func() string {
		var parts []string
		for range r.IntN(3) {
			parts = append(parts, pick(`\[Serial\]`, `\[Slow\]`, `\[(Flaky|Slow)\]`, `\[Feature:A\]`, `\[Feature:B\]`, `\[Feature:.+\]`,
				`Serial`, `\[Serial\].*\[Slow\]`, `\[Slow\].*\[Serial\]`, `\[Slow\]$`, `^pods`, `^E2eNode Suite \[sig-node\] pods`, `Suite.*port`, `é`, `(?i)\[slow\]`, `\[Slow\] ?\[`, `[Slow]`))
		}
		return strings.Join(parts, "|")
	}
	var filter func(depth int) string
	filter = func(depth int) string {
		if depth == 0 {
			return pick("", "!") + pick("Serial", "slow", "Slow", "DRA", "Feature:A", "feature:b", "/^S/", "Feature: isEmpty ",
				"Feature: containsAny {A, B}", "Feature: containsAll { A,B }", "Feature: isSubsetOf A", "Feature: consistsOf {b}")
		}
		return fmt.Sprintf(pick("%s", "(%s)", "!(%s)"), filter(r.IntN(depth))+pick(" && ", " || ", ", ")+filter(r.IntN(depth)))
	}
	return Filter{Focus: pattern(), Skip: pattern(), LabelFilter: pick("", filter(r.IntN(4)))}
}

// byGinkgo says which tests Ginkgo would run.
func byGinkgo(flags Filter, suite []sampleTest) []bool {
	focus := regexp.MustCompile(flags.Focus)
	skip := regexp.MustCompile(flags.Skip)
	filter := types.MustParseLabelFilter(flags.LabelFilter)
	runs := make([]bool, len(suite))
	for i, test := range suite {
		runs[i] = focus.MatchString(test.name) && (flags.Skip == "" || !skip.MatchString(test.name)) && filter(test.labels)
	}
	return runs
}

func TestACoverLosesNoTestUnderGinkgo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	suite := sampleSuite()
	covers := 0
	for range 4000 {
		old, first, second := randomFilter(r), randomFilter(r), randomFilter(r)
		if parse(t, old).Missed(parse(t, first), parse(t, second)) != "" {
			continue
		}
		covers++
		inFirst := byGinkgo(first, suite)
		inSecond := byGinkgo(second, suite)
		for i, ran := range byGinkgo(old, suite) {
			if ran && !inFirst[i] && !inSecond[i] {
				t.Fatalf("%+v and %+v do not cover %+v: they miss %+v", first, second, old, suite[i])
			}
		}
	}
	if covers < 400 {
		t.Errorf("only %d covers were found, which shows little", covers)
	}
}
