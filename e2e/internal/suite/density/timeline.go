package density

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// step is a point in a pod's life.
type step int

const (
	sent step = iota
	scheduled
	started
	ready
	deleting
	gone
)

// round is a set of pods that are made together. Each churn cycle adds one after measured.
type round int

const (
	noRound round = iota
	prePulling
	measured
)

const (
	// stuckAfter is how long an error may last before the run gives up. A registry gets two more tries in that time.
	stuckAfter = 35 * time.Second
	stuckPoll  = 5 * time.Second
)

// timeline is what is known of one pod. Its times are all from this process's monotonic clock:
// the API's are whole seconds, from several machines.
type timeline struct {
	name  types.NamespacedName
	round round
	node  string
	at    [gone + 1]time.Time
	// state is why the pod failed, or what it waits for.
	state  string
	failed bool
	// warning is the last event about it, while it has not got further.
	warning string
	// erringSince is when it began to wait on an error that may yet pass.
	erringSince time.Time
	// seen pods have appeared in the watch. Dismissed ones are ours to delete.
	seen, dismissed bool
	// ended is true of a pod that has done its work, as a Job's does.
	ended bool
}

func (t *timeline) reached(s step) bool { return !t.at[s].IsZero() }

func (t *timeline) String() string { return join(t.name.String(), t.state, t.warning) }

func describe(lines []timeline) string {
	var out []string
	for _, line := range lines {
		out = append(out, strings.ReplaceAll(line.String(), "\n", " | "))
	}
	return tester.FirstLines(out)
}
