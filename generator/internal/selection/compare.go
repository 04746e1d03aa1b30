package selection

import (
	"fmt"
	"slices"
	"strings"
)

// Tests are those that a filter selects, of any suite that could be written. The zero value holds every test.
//
// They are a condition on facts about one test: "its name holds [Serial]", "it has the label DRA".
// Two patterns that are related in a way not seen here are taken to be unrelated, so a cover can be missed but not invented.
type Tests struct {
	Filter
	condition condition
}

// Parse reads a filter as Ginkgo does.
func Parse(filter Filter) (Tests, error) {
	var parts []condition
	if filter.Focus != "" {
		focus, err := parseRegex(filter.Focus)
		if err != nil {
			return Tests{}, fmt.Errorf("invalid focus: %w", err)
		}
		parts = append(parts, focus)
	}
	if filter.Skip != "" {
		skip, err := parseRegex(filter.Skip)
		if err != nil {
			return Tests{}, fmt.Errorf("invalid skip: %w", err)
		}
		parts = append(parts, not(skip))
	}
	if filter.LabelFilter != "" {
		labels, _, err := parseLabelFilter(filter.LabelFilter)
		if err != nil {
			return Tests{}, fmt.Errorf("invalid label filter: %w", err)
		}
		parts = append(parts, labels)
	}
	return Tests{filter, allOf(parts...)}, nil
}

// And gives the tests that are in both sets. They have no Filter.
func (t Tests) And(other Tests) Tests { return Tests{condition: allOf(t.condition, other.condition)} }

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

// Empty reports whether no test could be in the set.
func (t Tests) Empty() bool {
	_, outcome := findTest(t.condition)
	return outcome == impossible
}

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
