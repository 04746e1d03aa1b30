package objects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	// stuckAfter is how long an error may last before the run gives up.
	stuckAfter = 35 * time.Second
	// A kind whose objects have had no status for this long has no controller.
	unreportedAfter = 15 * time.Second
	stuckPoll       = 5 * time.Second
)

// line is what is known of one object in a round.
type line struct {
	*item
	sent, created, readyAt time.Time
	readiness
	// seen is true once the watch has shown it, which is newer than the reply to its create.
	seen        bool
	erringSince time.Time
	// warning is the last event about it.
	warning string
	pods    int
}

func (i *item) isPod() bool { return i.resource.GroupResource().String() == "pods" }

func (l *line) String() string {
	text := fmt.Sprintf("%s (%s): %s", l.key, l.where, l.text)
	if l.warning != "" {
		text += "; its last warning: " + l.warning
	}
	return text
}

// board follows a round's objects from create to ready.
type board struct {
	session *tester.Session
	// changed wakes await.
	changed chan struct{}

	mu      sync.Mutex
	lines   []*line
	byKey   map[key]*line
	waiting int
	failure error
	// reported has the resources for which a controller has written a status.
	reported map[manifest.Resource]bool
	// measured are the lines of the first round, which the figures are of.
	measured []*line
}

func newBoard(session *tester.Session) *board {
	return &board{session: session, changed: make(chan struct{}, 1), reported: map[manifest.Resource]bool{}}
}

// begin starts a round.
func (b *board) begin(items []*item) []*line {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lines = nil
	b.byKey = map[key]*line{}
	b.waiting = len(items)
	for _, each := range items {
		b.byKey[each.key] = &line{item: each, readiness: readiness{text: "not made yet"}}
		b.lines = append(b.lines, b.byKey[each.key])
	}
	return b.lines
}

// measure makes these lines the ones that the figures are of, unless an earlier round's are.
func (b *board) measure(lines []*line) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.measured == nil {
		b.measured = lines
	}
}

func (b *board) sending(l *line) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l.sent = time.Now()
}

// created takes in the reply to a create, and tells whether the object is ready.
func (b *board) created(l *line, object *unstructured.Unstructured, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	l.created = now
	switch {
	case l.isPod():
		// The pods' own tracker waits for it.
		l.pods = 1
		b.reach(l, now)
	case !l.seen:
		b.update(l, object, now)
	}
	return !l.readyAt.IsZero()
}

func (b *board) see(resource manifest.Resource, change watch.EventType, object *unstructured.Unstructured, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.byKey[key{resource, types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}}]
	switch {
	case l == nil || l.sent.IsZero() || !l.readyAt.IsZero():
	case change != watch.Deleted:
		l.seen = true
		b.update(l, object, now)
	case l.seen:
		// An object that has not been seen is still that of the round before.
		l.text = "something else deleted it"
		b.fail(l)
	}
}

func (b *board) update(l *line, object *unstructured.Unstructured, now time.Time) {
	l.readiness = readinessOf(object, l.resource)
	l.pods = podsOf(object)
	b.reported[l.resource] = b.reported[l.resource] || !l.unreported
	switch {
	case l.ready:
		b.reach(l, now)
	case l.fatal:
		b.fail(l)
	case !l.erring:
		l.erringSince = time.Time{}
	case l.erringSince.IsZero():
		l.erringSince = now
	}
}

func (b *board) reach(l *line, at time.Time) {
	l.readyAt = at
	b.waiting--
	if b.waiting == 0 {
		b.wake()
	}
}

func (b *board) fail(l *line) {
	if b.failure == nil {
		b.failure = errors.New(l.String())
		b.wake()
	}
}

func (b *board) wake() {
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// await returns when all the round's objects are ready, with the number of their pods. Otherwise it names those that are not.
func (b *board) await(ctx context.Context) (pods int, err error) {
	ticker := time.NewTicker(stuckPoll)
	defer ticker.Stop()
	for {
		if pods, done, err := b.outcome(); done {
			return pods, err
		}
		select {
		case <-b.changed:
		case now := <-ticker.C:
			b.readWarning(ctx, now)
			b.settleStuck(now)
		case <-ctx.Done():
			b.mu.Lock()
			defer b.mu.Unlock()
			late := behind(b.lines)
			return 0, fmt.Errorf("%w\nstill waiting for %s:\n%s", context.Cause(ctx), english.Count(len(late), "object"), describe(late))
		}
	}
}

func (b *board) outcome() (pods int, done bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failure != nil || b.waiting > 0 {
		return 0, b.failure != nil, b.failure
	}
	for _, l := range b.lines {
		pods += l.pods
	}
	return pods, true, nil
}

// readWarning looks at the events of the oldest object that is behind. A StatefulSet or a Job tells only there that its pods are refused.
func (b *board) readWarning(ctx context.Context, now time.Time) {
	b.mu.Lock()
	late := behind(b.lines)
	b.mu.Unlock()
	if len(late) == 0 {
		return
	}
	oldest := late[0]
	warning, found := b.session.Client.LastWarning(ctx, oldest.resource.Kind, oldest.NamespacedName)
	if !found {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	oldest.warning = warning.String()
	// A status that moves on clears this again.
	if warning.Reason == "FailedCreate" && warning.Times > 1 && oldest.erringSince.IsZero() {
		oldest.erringSince = now
	}
}

func (b *board) settleStuck(now time.Time) {
	var uncontrolled []string
	b.mu.Lock()
	for _, l := range behind(b.lines) {
		switch {
		case !l.erringSince.IsZero() && now.Sub(l.erringSince) > stuckAfter:
			b.fail(l)
		case l.unreported && !b.reported[l.resource] && now.Sub(l.created) > unreportedAfter:
			b.reach(l, l.created)
			uncontrolled = append(uncontrolled, l.resource.Kind)
		}
	}
	b.mu.Unlock()
	for _, kind := range slices.Compact(uncontrolled) {
		b.session.Warnf("no controller wrote a status for any %s in %s, so each counts as ready once it was stored", kind, unreportedAfter)
	}
}

func behind(lines []*line) []*line {
	return slices.DeleteFunc(slices.Clone(lines), func(l *line) bool { return !l.readyAt.IsZero() })
}

func describe(lines []*line) string {
	return tester.FirstLines(lists.Map(lines, (*line).String))
}
