package density

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

const (
	eventPoll = 5 * time.Second
	// blockedAfter is how long a blocking warning may go on recurring before the run gives up.
	blockedAfter = 10 * time.Second
)

// blocking are the warnings that keep a pod from starting, and that its status does not tell.
var blocking = []string{"FailedCreatePodSandBox", "FailedMount"}

// followWarnings shows why the oldest pod that is not ready is late, and fails it if the same obstacle keeps coming back.
func (r *run) followWarnings(ctx context.Context) {
	var before tester.Warning
	var firstPod types.NamespacedName
	var firstSeen time.Time
	for measure.Sleep(ctx, eventPoll) == nil {
		line, ok := r.tracker.straggler(r.goal)
		if !ok || time.Since(line.at[sent]) < eventPoll/2 {
			continue
		}
		last, ok := r.Session.Client.LastWarning(ctx, "Pod", line.name)
		if !ok {
			continue
		}
		if line.name != firstPod || last.Reason != before.Reason {
			firstPod = line.name
			firstSeen = time.Now()
		}
		recurs := time.Since(firstSeen) >= blockedAfter && last.Times > before.Times
		before = last
		r.tracker.warned(line.name, last.String(), recurs && slices.Contains(blocking, last.Reason))
	}
}

// explain adds to err the last warning about a pod that is behind.
func (r *run) explain(ctx context.Context, err error) error {
	line, ok := r.tracker.straggler(r.goal)
	if !ok {
		return err
	}
	last, ok := r.Session.Client.LastWarning(context.WithoutCancel(ctx), "Pod", line.name)
	if !ok || last.String() == line.warning {
		return err
	}
	return errors.Join(err, fmt.Errorf("the last warning about %s: %s", line.name, last))
}
