package tests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// An excuse is one pattern of an item of unrun.
type excuse struct {
	spec.Unrun
	written spec.Text
	pattern selection.Pattern
	used    bool
	// holdsIn remembers where Where holds.
	holdsIn map[*Place]bool
}

type excuses []*excuse

func newExcuses(all []spec.Unrun) excuses {
	var e excuses
	for _, unrun := range all {
		for _, tests := range unrun.Tests {
			e = append(e, &excuse{Unrun: unrun, written: tests, pattern: selection.NewPattern(tests.Value), holdsIn: map[*Place]bool{}})
		}
	}
	return e
}

// of says why a test need not run, or gives "".
func (all excuses) of(test *row, place *Place) string {
	reason := ""
	if test.pending {
		reason = "marked pending in the suite"
	}
	for _, e := range slices.Backward(all) {
		if e.holdsFor(place) && e.pattern.Matches(test.name) {
			e.used = true
			reason = strings.Join(strings.Fields(e.Reason.Value), " ")
		}
	}
	return reason
}

// holdsFor is true if where matches each periodic that could run the tests. An excuse for old releases is none for master.
func (e *excuse) holdsFor(place *Place) bool {
	if holds, known := e.holdsIn[place]; known {
		return holds
	}
	var periodics []*job.Job
	for _, l := range place.listing {
		periodics = append(periodics, l.periodics...)
	}
	isOutside := func(j *job.Job) bool { return !e.Where.Matches(j.Value) }
	e.holdsIn[place] = e.Where.PicksAll() || len(periodics) > 0 && !slices.ContainsFunc(periodics, isOutside)
	return e.holdsIn[place]
}

// unused passes over an excuse with a where, which may be there for a check of only some jobs.
func (all excuses) unused() []string {
	var warnings []string
	for _, e := range all {
		if !e.used && e.Where.PicksAll() {
			warnings = append(warnings, fmt.Sprintf("%s: %s excuses no test; remove it from unrun", e.written.Pos, e.written.Value))
		}
	}
	return warnings
}
