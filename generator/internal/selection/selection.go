// Package selection compares the tests that Ginkgo's focus, skip and label filter select, without knowing the suite.
//
// A selection becomes a condition on facts about one test: "its name holds [Serial]", "it has the label DRA".
// One selection covers another if no test could meet the second and not the first. Where two patterns are related in a way
// that this package does not see, it takes them to be unrelated, so it can miss a cover but not invent one.
package selection

import (
	"fmt"
	"slices"
	"strings"
)

// Flags are the values that reach Ginkgo. An empty one selects every test.
type Flags struct {
	Focus, Skip, LabelFilter string
}

// Tests is a set of tests. The zero value holds every test.
type Tests struct {
	Flags
	condition condition
}

// Parse reads the flags as Ginkgo does.
func Parse(flags Flags) (Tests, error) {
	var parts []condition
	if flags.Focus != "" {
		focus, err := parseRegex(flags.Focus)
		if err != nil {
			return Tests{}, fmt.Errorf("invalid focus: %w", err)
		}
		parts = append(parts, focus)
	}
	if flags.Skip != "" {
		skip, err := parseRegex(flags.Skip)
		if err != nil {
			return Tests{}, fmt.Errorf("invalid skip: %w", err)
		}
		parts = append(parts, not(skip))
	}
	if flags.LabelFilter != "" {
		filter, err := parseLabelFilter(flags.LabelFilter)
		if err != nil {
			return Tests{}, fmt.Errorf("invalid label filter: %w", err)
		}
		parts = append(parts, filter)
	}
	return Tests{flags, allOf(parts...)}, nil
}

// Missed describes tests of t that none of the others selects. It is "" if there can be none.
func (t Tests) Missed(others ...Tests) string {
	parts := []condition{t.condition}
	for _, other := range others {
		parts = append(parts, not(other.condition))
	}
	example, outcome := findTest(allOf(parts...))
	switch outcome {
	case impossible:
		return ""
	case gaveUp:
		return "some tests (the filters are too involved to say which)"
	}
	return describe(example)
}

// Meets reports whether a test could be in both sets.
func (t Tests) Meets(other Tests) bool {
	_, outcome := findTest(allOf(t.condition, other.condition))
	return outcome != impossible
}

// Empty reports whether the flags rule out every test.
func (t Tests) Empty() bool { return !t.Meets(Tests{}) }

// describe names the facts that make an example, leaving out those that follow from another.
func describe(example []*fact) string {
	var marks []string
	for _, f := range example {
		follows := slices.ContainsFunc(example, func(other *fact) bool { return other.literal != "" && other != f && other.implies(f) })
		if !follows {
			marks = append(marks, f.shown)
		}
	}
	if len(marks) == 0 {
		return "tests with none of the tags that the jobs name"
	}
	return "tests with " + strings.Join(marks, " and ")
}
