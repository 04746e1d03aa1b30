// Package watcher holds the watchers of a run, and tallies what reaches them.
package watcher

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/link"
)

const drainPoll = 50 * time.Millisecond

// Target is the objects to be watched.
type Target struct {
	Place
	Objects int `json:"objects"`
	// Version is one at which all the objects had been created and none changed.
	Version uint64 `json:"version"`
	// CalmWrites is the number of the first write whose deliveries do not count as calm.
	CalmWrites uint64 `json:"calmWrites"`
}

// Tally is what became of some watchers. Tallies add up without loss.
type Tally struct {
	ledger.Counts
	// Ended counts watches that the server closed or that broke, and Expired the replies of 410.
	Ended   uint64 `json:"ended"`
	Expired uint64 `json:"expired"`
	// LastError is the last that a watcher met, to explain a failure.
	LastError string `json:"lastError,omitempty"`
	// Calm holds the delivery times of writes before Target.CalmWrites, and Later the others.
	Calm       *measure.Histogram `json:"calm"`
	Later      *measure.Histogram `json:"later"`
	Traffic    link.Traffic       `json:"traffic"`
	Reconciles Reconciles         `json:"reconciles"`
}

// NewTally returns an empty tally.
func NewTally() Tally {
	return Tally{Calm: new(measure.Histogram), Later: new(measure.Histogram)}
}

// Add adds a tally of watchers that are not informers.
func (t *Tally) Add(other Tally) {
	t.Counts.Add(other.Counts)
	t.Ended += other.Ended
	t.Expired += other.Expired
	if other.LastError != "" {
		t.LastError = other.LastError
	}
	t.Calm.Merge(other.Calm)
	t.Later.Merge(other.Later)
	t.Traffic.Add(other.Traffic)
}

// Delivery holds all the delivery times.
func (t *Tally) Delivery() *measure.Histogram {
	if t.Calm.Count() == 0 {
		return t.Later
	}
	all := new(measure.Histogram)
	all.Merge(t.Calm)
	all.Merge(t.Later)
	return all
}

// Group is the watchers in one process that are tallied together.
type Group struct {
	target Target
	origin time.Time
	pool   *link.Pool

	// ctx is the life of the watchers.
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	tally    Tally
	accounts []*ledger.Account
	caches   []cache.Store
}

// NewGroup returns a group with no watchers yet. origin is the moment from which the writer's stamps count.
func NewGroup(ctx context.Context, config *rest.Config, target Target, origin time.Time) *Group {
	g := &Group{target: target, origin: origin, pool: link.NewPool(config), tally: NewTally()}
	g.ctx, g.stop = context.WithCancel(retry.AsLoad(ctx))
	return g
}

// Close ends the watches.
func (g *Group) Close() {
	g.stop()
	g.running.Wait()
	g.pool.Close()
}

// SoFar is the tally without the ledger's counts, which need the writes to have ended.
func (g *Group) SoFar() Tally {
	g.mu.Lock()
	defer g.mu.Unlock()
	tally := g.tally
	tally.Traffic = g.pool.Traffic()
	return tally
}

// Settle waits until the watchers have all that they are owed, but no longer than drain, and gives the tally.
func (g *Group) Settle(ctx context.Context, owed ledger.Owed, drain time.Duration) (Tally, error) {
	deadline := time.Now().Add(drain)
	for _, account := range g.accounts {
		for !account.Balance(owed).Settled() && time.Now().Before(deadline) {
			if err := measure.Sleep(ctx, drainPoll); err != nil {
				return Tally{}, err
			}
		}
	}
	tally := g.SoFar()
	for _, account := range g.accounts {
		tally.Counts.Add(account.Balance(owed))
	}
	for _, store := range g.caches {
		tally.Reconciles.addCache(store)
	}
	return tally, nil
}

func (g *Group) newFollower(client rest.Interface, account *ledger.Account, selectors metav1.ListOptions) *follower {
	return &follower{
		group:     g,
		client:    client,
		selectors: selectors,
		account:   g.enrol(account),
		version:   g.target.Version,
	}
}

func (g *Group) enrol(account *ledger.Account) *ledger.Account {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.accounts = append(g.accounts, account)
	return account
}

func (g *Group) deliver(account *ledger.Account, stamp ledger.Stamp, version uint64) {
	delay := time.Since(g.origin) - stamp.Sent
	if !account.Deliver(ledger.State{Write: stamp.Write, Version: version}) {
		return
	}
	// A controller has changed an object that the tester had only created.
	if stamp.Write < uint64(g.target.Objects) {
		return
	}
	if stamp.Write < g.target.CalmWrites {
		g.tally.Calm.Record(delay)
	} else {
		g.tally.Later.Record(delay)
	}
}

// noteEnd counts a watch that ended with err.
func (g *Group) noteEnd(err error) {
	g.noteError(err)
	if !expired(err) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.tally.Ended++
	}
}

func (g *Group) noteError(err error) {
	if g.ctx.Err() != nil || errors.Is(err, io.EOF) {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tally.LastError = err.Error()
	if expired(err) {
		g.tally.Expired++
	}
}
