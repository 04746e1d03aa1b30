package compare

import (
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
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
		for _, failure := range run.Failures() {
			names = append(names, failure.Name)
		}
	}
	broken := []BrokenCheck{}
	for _, name := range distinct(names) {
		fails := func(run Measurement) bool { return run.Fails(name) }
		if name != result.MachineCase && len(a) > 0 && !slices.ContainsFunc(a, fails) {
			broken = append(broken, BrokenCheck{Name: name, Failed: len(lists.Filter(b, fails)), Runs: len(b)})
		}
	}
	return broken
}

// breaksEveryPair is a verdict by itself: over four pairs, like sides would do it one time in 256 at most.
func (c Comparison) breaksEveryPair() bool {
	return c.Paired && slices.ContainsFunc(c.BrokenChecks, BrokenCheck.Always)
}
