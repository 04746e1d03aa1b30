package watcher

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
)

// oldestVersion stands for a client that was away for longer than the server remembers.
const oldestVersion = 1

// WatchSlowly adds watchers of all the objects, each on its own connection, and returns a function that stalls them.
// Every other one stops reading and leaves its watch open. The rest end theirs after the stall and resume from the oldest version.
func (g *Group) WatchSlowly(count int) (stall func(time.Duration), err error) {
	var until atomic.Pointer[time.Time]
	until.Store(new(time.Time))
	for n := range count {
		client, err := g.pool.NarrowClient()
		if err != nil {
			return nil, err
		}
		f := g.newFollower(client.RESTClient(), ledger.ForAll(g.target.Objects), metav1.ListOptions{LabelSelector: g.target.Own(NameLabel)})
		f.dawdle = func(ctx context.Context) error {
			remaining := time.Until(*until.Load())
			if remaining <= 0 {
				return nil
			}
			if err := measure.Sleep(ctx, remaining); err != nil || n%2 == 0 {
				return err
			}
			f.version = oldestVersion
			return errLeft
		}
		if err := f.start(g.ctx); err != nil {
			return nil, fmt.Errorf("opening slow watch %d: %w", n, err)
		}
	}
	return func(duration time.Duration) { until.Store(new(time.Now().Add(duration))) }, nil
}
