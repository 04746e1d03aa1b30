package watchload

import (
	"context"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

const (
	byName      = "by-name"
	byLabel     = "by-label"
	clusterWide = "cluster-wide"
	scoped      = "scoped"
	slowWatcher = "slow-watcher"
	list        = "list"
	outage      = "outage"
	client      = "client"
)

// kinds lists the scenarios. The first is the default.
var kinds = []kind{
	oneEachKind(byName),
	oneEachKind(byLabel),
	informerKind(clusterWide),
	informerKind(scoped),
	slowKind,
	listKind,
	outageKind,
	clientKind,
}

// kind is what a scenario says of itself before there is a cluster.
type kind struct {
	name string
	// flags are those that it reads, of the flags that not every scenario does.
	flags []string
	// defaults replace the flags' own.
	defaults map[string]string
	// gate names the figures that it is about. Only those can fail a comparison.
	gate []string
	// stopsEtcd is true if writes are meant to fail.
	stopsEtcd bool
	start     func(*run) scenario
}

func (k kind) reads(flag string) bool { return slices.Contains(k.flags, flag) }

// scenario is what differs between runs, in the order that it is called.
type scenario interface {
	// populate creates the objects.
	populate(ctx context.Context) error
	// watch returns once every watch is open.
	watch(ctx context.Context, target watcher.Target) (watchers, error)
	// precede runs before the timed writes, and accompany beside them.
	precede(ctx context.Context) error
	accompany(ctx context.Context) error
	// judge records the scenario's own checks.
	judge(ctx context.Context, seen outcome) error
}

var (
	// oneEachFlags shape watchers that follow one object each.
	oneEachFlags   = []string{"connections", "workers"}
	unrelatedFlags = []string{"unrelated-objects", "unrelated-rate", "unrelated-namespace"}
	deliveryGate   = []string{"apiserver_cpu_seconds", "delivery_p50_ms", "delivery_p99_ms", "events_missed"}
)

func oneEachKind(name string) kind {
	return kind{name: name, flags: oneEachFlags, gate: deliveryGate, start: func(r *run) scenario { return r }}
}

// scenarioNames lists the scenarios that read a flag, or all of them for "".
func scenarioNames(flag string) []string {
	var names []string
	for _, k := range kinds {
		if flag == "" || k.reads(flag) {
			names = append(names, k.name)
		}
	}
	return names
}

// idleSpan is how long a client is watched with no writes, to learn what it asks for anyway.
func (o *options) idleSpan() time.Duration { return o.duration / 3 }

// leastRunTime is how long the scenario's timed parts take.
func (o *options) leastRunTime() time.Duration {
	if o.scenario == client {
		return o.idleSpan() + 2*o.duration
	}
	return o.duration
}
