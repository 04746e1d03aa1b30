package density

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

const (
	eventPoll    = 5 * time.Second
	eventTimeout = 5 * time.Second
	// blockedAfter is how long a blocking warning may go on recurring before the run gives up.
	blockedAfter = 10 * time.Second
)

// blocking are the warnings that keep a pod from starting, and that its status does not tell.
var blocking = []string{"FailedCreatePodSandBox", "FailedMount"}

// warning is the last that was published about a pod.
type warning struct {
	reason, message string
	// times is how often the pod has had warnings of that reason.
	times int32
}

func (w warning) String() string { return join(w.reason, w.message) }

// lastWarning reads a pod's events. They are a hint only, so a failure to read them is passed over.
func (r *run) lastWarning(ctx context.Context, pod types.NamespacedName) (warning, bool) {
	ctx, cancel := context.WithTimeout(retry.Within(ctx, 0), eventTimeout)
	defer cancel()
	// client-go would log a reply that was cut short.
	ctx = klog.NewContext(ctx, klog.Logger{})
	var events corev1.EventList
	_ = r.api.Get().Namespace(pod.Namespace).Resource("events").
		Param("fieldSelector", "type=Warning,involvedObject.name="+pod.Name).Do(ctx).Into(&events)
	if len(events.Items) == 0 {
		return warning{}, false
	}
	last := events.Items[len(events.Items)-1]
	found := warning{reason: last.Reason, message: last.Message}
	for _, event := range events.Items {
		if event.Reason == last.Reason {
			found.times += max(event.Count, 1)
		}
	}
	return found, true
}

// followWarnings shows why the oldest pod that is not ready is late, and fails it if the same obstacle keeps coming back.
func (r *run) followWarnings(ctx context.Context) {
	var before warning
	var firstPod types.NamespacedName
	var firstSeen time.Time
	for measure.Sleep(ctx, eventPoll) == nil {
		line, ok := r.tracker.straggler(r.goal)
		if !ok || time.Since(line.at[sent]) < eventPoll/2 {
			continue
		}
		last, ok := r.lastWarning(ctx, line.name)
		if !ok {
			continue
		}
		if line.name != firstPod || last.reason != before.reason {
			firstPod = line.name
			firstSeen = time.Now()
		}
		recurs := time.Since(firstSeen) >= blockedAfter && last.times > before.times
		before = last
		r.tracker.warned(line.name, last.String(), recurs && slices.Contains(blocking, last.reason))
	}
}

// explain adds to err the last warning about a pod that is behind.
func (r *run) explain(ctx context.Context, err error) error {
	line, ok := r.tracker.straggler(r.goal)
	if !ok {
		return err
	}
	last, ok := r.lastWarning(context.WithoutCancel(ctx), line.name)
	if !ok || last.String() == line.warning {
		return err
	}
	return errors.Join(err, fmt.Errorf("the last warning about %s: %s", line.name, last))
}
