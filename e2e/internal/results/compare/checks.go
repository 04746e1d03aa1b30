package compare

import (
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/internal/english"
)

// A BrokenCheck is one of the tester's checks that B failed, and A never did.
type BrokenCheck struct {
	Name string `json:"name"`
	// Failed counts those of B's Runs that failed it.
	Failed int `json:"failed"`
	Runs   int `json:"runs"`
}

func (b BrokenCheck) String() string {
	return fmt.Sprintf("B failed the check %q in %d of %s, and A in none.", b.Name, b.Failed, english.Count(b.Runs, "run"))
}

// Always is true if B failed the check in every run, and there were enough for a verdict.
func (b BrokenCheck) Always() bool { return b.Failed == b.Runs && b.Runs >= FewestPairs }

func brokenChecks(a, b []Measurement) []BrokenCheck {
	var names []string
	for _, run := range b {
		names = append(names, run.failedChecks...)
	}
	broken := []BrokenCheck{}
	for _, name := range distinct(names) {
		if len(a) > 0 && countFailing(a, name) == 0 {
			broken = append(broken, BrokenCheck{Name: name, Failed: countFailing(b, name), Runs: len(b)})
		}
	}
	return broken
}

func countFailing(runs []Measurement, check string) (failing int) {
	for _, run := range runs {
		if run.Fails(check) {
			failing++
		}
	}
	return failing
}

// breaksEveryPair is a verdict by itself: over four pairs, like sides would do it one time in 256 at most.
func (c Comparison) breaksEveryPair() bool {
	return c.Paired && slices.ContainsFunc(c.BrokenChecks, BrokenCheck.Always)
}
