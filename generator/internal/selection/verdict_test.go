package selection

import (
	"errors"
	"flag"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	// Set before the flags are parsed, so that -rapid.seed still picks another.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
}

func TestJudge(t *testing.T) {
	const suite = NodeSuite
	for want, filters := range map[Verdict][]Filter{
		SkipsEverything: {
			{Skip: `\[Flaky\]||\[Slow\]`}, {Skip: `a|`}, {Skip: `|a`}, {Skip: `.*`}, {Skip: `.`}, {Skip: `(Slow)?`}, {Skip: `x*`},
			{Skip: `^`}, {Suite: suite, Skip: `Node`},
		},
		SkipsTheFocus: {
			{Focus: `\[Serial\]`, Skip: `\[Flaky\]|\[Serial\]`},
			{Focus: `\[Feature:(A|B)\]`, Skip: `\[Feature:.+\]`},
			{Focus: `NodeConformance|\[Conformance\]`, Skip: `(?i)conformance`},
			{Focus: `Slow.*[a-z]+`, Skip: `Slow`},
			{LabelFilter: `Serial && Feature: isEmpty`, Skip: `\[Serial\]`},
			{LabelFilter: `!Serial`, Focus: `\[Serial\]`},
		},
		FocusesOnNothing: {{Suite: suite, Focus: `^\[sig-node\]`}},
		LeavesTests: {
			{}, {Focus: `a|`, Skip: `a`}, {Skip: `^$`}, {Focus: `(`, Skip: `.*`},
			{Focus: `Serial`, Skip: `\[Serial\]`},
			{Focus: `\[Feature:.+\]`, Skip: `\[Feature:A\]|\[Feature:.\]`},
			{Focus: `\[Serial\]|\[Slow\]`, Skip: `\[Serial\]`},
			{Focus: `a`, Skip: `a$`},
			{Focus: `[a-c]x`, Skip: `[ac]x`},
			{LabelFilter: `Serial || Slow`, Skip: `\[Serial\]`},
			{Suite: suite, Focus: `^.*Pods`}, {Suite: suite, Focus: `^E2eNode.Suite.\[sig`}, {Focus: `^a`},
			{Focus: strings.Repeat(`(ab|cd)`, 40), Skip: `ab|cd`},
		},
	} {
		for _, filter := range filters {
			if got := filter.Judge(); got != want {
				t.Errorf("%+v: got %d, want %d", filter, got, want)
			}
		}
	}
}

// A filter that is said to leave no test must leave none of any list.
func TestNoTestSurvivesAFilterThatLeavesNone(t *testing.T) {
	tags := []string{"[Serial]", "[Slow]", "[Feature:A]", "[Feature:BB]", "Pods"}
	parts := rapid.SampledFrom([]string{`\[Serial\]`, `Serial`, `\[Slow\]`, `\[Feature:.+\]`, `\[Feature:A\]`, `Pods.*Slow`, `Pods$`})
	patterns := rapid.Map(rapid.SliceOfN(parts, 1, 3), func(list []string) string { return strings.Join(list, "|") })
	rapid.Check(t, func(t *rapid.T) {
		filter := Filter{Focus: patterns.Draw(t, "focus"), Skip: patterns.Draw(t, "skip")}
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(tags), 1, 3).Draw(t, "test"), " ")
		runs := regexp.MustCompile(filter.Focus).MatchString(text) && !regexp.MustCompile(filter.Skip).MatchString(text)
		if runs && filter.Judge() != LeavesTests {
			t.Errorf("%+v runs %s", filter, text)
		}
	})
}
