package density

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/internal/english"
)

type tally struct {
	round round
	step  step
}

// tracker follows the run's pods from create to ready.
type tracker struct {
	schedulerName string
	// owns is set if the pods are made by the user's objects, and tells which are.
	owns func(*corev1.Pod) bool

	mu      sync.Mutex
	byName  map[types.NamespacedName]*timeline
	inOrder []*timeline
	// reached counts the pods of each round that have got to each step.
	reached map[tally]int
	failure error
	// adopting is the round that such a pod joins when it first shows.
	adopting round
	// progressed wakes await, and broke wakes firstFailure.
	progressed, broke chan struct{}
}

func newTracker(schedulerName string) *tracker {
	return &tracker{
		schedulerName: schedulerName,
		byName:        map[types.NamespacedName]*timeline{},
		reached:       map[tally]int{},
		progressed:    make(chan struct{}, 1),
		broke:         make(chan struct{}, 1),
	}
}

func nameOf(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}

// sending starts a pod's clock.
func (t *tracker) sending(name types.NamespacedName, in round) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.add(name, in, time.Now())
}

func (t *tracker) add(name types.NamespacedName, in round, now time.Time) *timeline {
	line := &timeline{name: name, round: in, state: "the watch has not shown it"}
	t.byName[line.name] = line
	t.inOrder = append(t.inOrder, line)
	t.reach(line, sent, now)
	return line
}

func (t *tracker) adoptInto(in round) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.adopting = in
}

func (t *tracker) refused(pod *corev1.Pod, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fail(t.byName[nameOf(pod)], "could not be created: "+err.Error())
}

// dismiss lets the pods of a round end without failing the run.
func (t *tracker) dismiss(in round) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, line := range t.inOrder {
		line.dismissed = line.dismissed || line.round == in
	}
}

// observe takes in a pod as it was shown at a moment.
func (t *tracker) observe(pod *corev1.Pod, now time.Time) {
	owned := t.owns != nil && t.owns(pod)
	t.mu.Lock()
	defer t.mu.Unlock()
	line := t.byName[nameOf(pod)]
	// A StatefulSet's pods have the same names in every round.
	if owned && t.adopting != noRound && pod.DeletionTimestamp == nil && (line == nil || line.reached(gone)) {
		line = t.add(nameOf(pod), t.adopting, now)
	}
	if line != nil && line.dismissed && pod.DeletionTimestamp != nil {
		t.reach(line, deleting, now)
	}
	if line == nil || line.failed || line.dismissed || line.ended {
		return
	}
	line.seen = true
	line.node = pod.Spec.NodeName
	status := t.statusOf(pod, line.round)
	line.ended = status.ended
	for s := scheduled; s <= status.step; s++ {
		t.reach(line, s, now)
	}
	if line.state != status.text {
		line.warning = ""
	}
	line.state = status.text
	switch {
	case status.fatal:
		t.fail(line, status.text)
	case !status.erring:
		line.erringSince = time.Time{}
	case line.erringSince.IsZero():
		line.erringSince = now
	}
}

func (t *tracker) statusOf(pod *corev1.Pod, in round) podStatus {
	switch {
	case t.owns == nil:
		return statusOf(pod, false)
	case in == prePulling:
		return pullStatus(pod)
	}
	return statusOf(pod, pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
}

// warned notes an event about a pod. A fatal one fails the pod, unless it has started meanwhile.
func (t *tracker) warned(name types.NamespacedName, text string, fatal bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := t.byName[name]
	if line == nil || line.failed || line.reached(ready) {
		return
	}
	line.warning = text
	if fatal && !line.reached(started) {
		t.fail(line, line.state)
	}
}

// deleting starts the clock of a pod's deletion.
func (t *tracker) deleting(name types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := t.byName[name]
	line.state = "being deleted"
	t.reach(line, deleting, time.Now())
}

// forget drops a round whose pods have gone, so that memory does not grow with the cycles.
func (t *tracker) forget(in round) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inOrder = slices.DeleteFunc(t.inOrder, func(line *timeline) bool { return line.round == in })
	maps.DeleteFunc(t.byName, func(_ types.NamespacedName, line *timeline) bool { return line.round == in })
}

func (t *tracker) deleted(pod *corev1.Pod, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if line := t.byName[nameOf(pod)]; line != nil {
		t.remove(line, now)
	}
}

// relisted takes in all the pods that there are, after the watch lost its place.
func (t *tracker) relisted(pods []corev1.Pod, now time.Time) {
	present := map[types.NamespacedName]bool{}
	for i := range pods {
		present[nameOf(&pods[i])] = true
		t.observe(&pods[i], now)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, line := range t.inOrder {
		if line.seen && !present[line.name] {
			t.remove(line, now)
		}
	}
}

func (t *tracker) remove(line *timeline, now time.Time) {
	if line.dismissed || line.ended {
		t.reach(line, deleting, now)
	} else {
		t.fail(line, "something else deleted it")
	}
	t.reach(line, gone, now)
}

func (t *tracker) reach(line *timeline, s step, now time.Time) {
	if !line.reached(s) {
		line.at[s] = now
		t.reached[tally{line.round, s}]++
		wake(t.progressed)
	}
}

func (t *tracker) fail(line *timeline, why string) {
	if line.failed {
		return
	}
	line.failed = true
	line.state = why
	if t.failure == nil {
		t.failure = errors.New("pod " + line.String())
		wake(t.broke)
	}
}

func wake(waiter chan struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

// await returns when all the pods sent in a round have reached a step. Otherwise it names those that have not.
func (t *tracker) await(ctx context.Context, in round, goal step) error {
	return t.awaitAtLeast(ctx, in, goal, 0)
}

// awaitAtLeast also waits until that many pods have shown.
func (t *tracker) awaitAtLeast(ctx context.Context, in round, goal step, pods int) error {
	for {
		t.mu.Lock()
		done := t.reached[tally{in, goal}] >= max(t.reached[tally{in, sent}], pods)
		failure := t.failure
		t.mu.Unlock()
		if failure != nil || done {
			return failure
		}
		select {
		case <-t.progressed:
		case <-ctx.Done():
			cause := context.Cause(ctx)
			behind := slices.DeleteFunc(t.timelines(in), func(line timeline) bool { return line.reached(goal) || line.failed })
			if len(behind) == 0 {
				return cause
			}
			return fmt.Errorf("%w\nstill waiting for %s:\n%s", cause, english.Count(len(behind), "pod"), describe(behind))
		}
	}
}

// firstFailure returns when a pod has failed or is stuck, or with nil when ctx ends.
func (t *tracker) firstFailure(ctx context.Context) error {
	ticker := time.NewTicker(stuckPoll)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticker.C:
			t.failStuck(now)
		case <-t.broke:
			t.mu.Lock()
			defer t.mu.Unlock()
			return t.failure
		}
	}
}

func (t *tracker) failStuck(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A misspelt scheduler's pods wait for ever, and nothing says why.
	ignored := t.schedulerName != corev1.DefaultSchedulerName && t.reached[tally{measured, scheduled}] == 0
	for _, line := range t.inOrder {
		switch {
		case line.dismissed:
		case !line.erringSince.IsZero() && now.Sub(line.erringSince) > stuckAfter:
			t.fail(line, line.state)
		case ignored && line.round == measured && now.Sub(line.at[sent]) > stuckAfter:
			t.fail(line, fmt.Sprintf("%s; no pod was scheduled in %s, so check --scheduler-name", line.state, stuckAfter))
		}
	}
}

// timelines is a copy of what is known of a round's pods, in the order that they were sent.
func (t *tracker) timelines(in round) []timeline {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := make([]timeline, 0, t.reached[tally{in, sent}])
	for _, line := range t.inOrder {
		if line.round == in {
			lines = append(lines, *line)
		}
	}
	return lines
}

// straggler is the oldest pod that has not reached the goal.
func (t *tracker) straggler(goal step) (timeline, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, line := range t.inOrder {
		if line.seen && !line.reached(goal) && !line.dismissed {
			return *line, true
		}
	}
	return timeline{}, false
}
