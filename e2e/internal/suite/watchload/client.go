package watchload

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/relay"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

const (
	clientCase = "The client was measured"
	wokenCase  = "Unrelated writes left the client alone"
)

const (
	clientPoll = 100 * time.Millisecond
	// quietSpan without a request or an event means that the client has caught up.
	quietSpan = time.Second
)

var clientKind = kind{
	name:     client,
	flags:    slices.Concat(oneEachFlags, unrelatedFlags, []string{"client-command", "client-timeout"}),
	defaults: map[string]string{"watchers": "10", "rate": "10"},
	gate:     []string{"client_events_unrelated", "client_bytes_unrelated", "client_requests_caused"},
	start:    func(r *run) scenario { return &clientScenario{unrelatedLoad: unrelatedLoad{run: r}} },
}

// clientScenario runs the user's program through a counting relay. It leaves the program idle, then writes
// in another namespace, and last in the program's own, so that what each costs can be told apart.
type clientScenario struct {
	unrelatedLoad
	relay *relay.Relay

	// idle and woken are what passed in the first two phases, and beforeOwn the totals as the third began.
	idle, woken, beforeOwn relay.Counts
	wokenSpan              time.Duration
}

// populate starts the client first, so that one that cannot work is found before any load.
func (s *clientScenario) populate(ctx context.Context) error {
	var err error
	s.relay, err = relay.Start(s.session.Client.Config, s.unrelatedPrefix())
	if err != nil {
		return fmt.Errorf("starting the relay: %w", err)
	}
	s.closers = append(s.closers, s.relay.Close)
	program, err := s.startClient(ctx, s.relay)
	if err != nil {
		return fmt.Errorf("starting --client-command: %w", err)
	}
	s.closers = append(s.closers, program.stop)
	if err := s.awaitFirstWatch(ctx, program); err != nil {
		return err
	}
	return s.unrelatedLoad.populate(ctx)
}

func (s *clientScenario) awaitFirstWatch(ctx context.Context, program *clientProgram) error {
	for began := time.Now(); time.Since(began) < s.clientTimeout; {
		if watches, _ := s.relay.Watches(); len(watches) > 0 {
			return nil
		}
		if err := measure.Sleep(ctx, clientPoll); err != nil {
			return err
		}
	}
	if s.relay.Counts().Requests == 0 {
		return program.failure(fmt.Sprintf("the client did not connect in %s (--client-timeout); it must use $KUBECONFIG", s.clientTimeout))
	}
	s.session.Warnf("the client opened no watch in %s (--client-timeout), so only its requests can be counted", s.clientTimeout)
	return nil
}

// awaitQuiet gives a client that is never quiet no longer than patience.
func (s *clientScenario) awaitQuiet(ctx context.Context, patience time.Duration) error {
	for began := time.Now(); time.Since(began) < patience; {
		before := s.relay.Counts()
		if err := measure.Sleep(ctx, quietSpan); err != nil || s.relay.Counts() == before {
			return err
		}
	}
	return nil
}

func (s *clientScenario) watch(ctx context.Context, target watcher.Target) (watchers, error) {
	if err := s.awaitQuiet(ctx, s.clientTimeout); err != nil {
		return nil, err
	}
	return s.run.watch(ctx, target)
}

func (s *clientScenario) precede(ctx context.Context) error {
	s.session.Logf("leaving the client idle for %s", s.idleSpan().Round(time.Millisecond))
	before := s.relay.Counts()
	if err := measure.Sleep(ctx, s.idleSpan()); err != nil {
		return err
	}
	s.idle = s.relay.Counts().Since(before)

	s.session.Logf("writing in %s, which is none of the client's business, for %s", s.unrelated.Namespace, s.duration)
	before = s.relay.Counts()
	began := time.Now()
	s.writeUnrelated(ctx)
	err := s.awaitQuiet(ctx, s.drain)
	s.beforeOwn = s.relay.Counts()
	s.woken = s.beforeOwn.Since(before)
	s.wokenSpan = time.Since(began)
	return err
}

func (s *clientScenario) judge(ctx context.Context, _ outcome) error {
	if err := s.awaitQuiet(ctx, s.drain); err != nil {
		return err
	}
	s.judgeUnrelated()
	watches, unreadable := s.relay.Watches()
	var uncounted error
	if unreadable != "" {
		uncounted = errors.New("the relay cannot read a watch over " + unreadable)
	}
	everywhere := 0
	var lines []string
	for _, watch := range watches {
		if watch.Scope == relay.ClusterWide {
			everywhere++
		}
		lines = append(lines, describeWatch(watch))
		s.session.Logf("the client watches %s", describeWatch(watch))
	}
	own := s.relay.Counts().Since(s.beforeOwn)
	anyway := float64(s.idle.Requests) * s.wokenSpan.Seconds() / s.idleSpan().Seconds()
	caused := max(0, math.Round(float64(s.woken.Requests)-anyway))
	costs := []result.Figure{
		result.MeasuredUnless(uncounted, "client_events_unrelated", "", result.Higher, float64(s.woken.MarkedEvents)),
		result.MeasuredUnless(uncounted, "client_bytes_unrelated", "", result.Higher, float64(s.woken.MarkedBytes)),
		result.Measured("client_requests_caused", "", result.Higher, caused),
	}
	s.session.Record(func(out *result.Run) {
		out.ClientWatches = watches
		out.Check(clientCase, nil,
			count("client_watches", result.Higher, len(watches)),
			count("client_watches_cluster_wide", result.Higher, everywhere),
			count("client_requests_idle", result.Higher, s.idle.Requests),
			result.MeasuredUnless(uncounted, "client_events_own", "", result.Neither, float64(own.Events-own.MarkedEvents)))
		out.SetCase(result.Case{Name: clientCase, Output: strings.Join(lines, "\n")})
		if slices.ContainsFunc(costs, func(f result.Figure) bool { return s.session.Limits(f.Name) }) {
			out.SetFigures(costs...)
		} else {
			tester.CheckLimits(out, wokenCase, "--limit=client_events_unrelated=0", costs...)
		}
	})
	return nil
}

// describeWatch gives, say, "configmaps in namespace a, with labels app=b: 12 events".
func describeWatch(w result.ClientWatch) string {
	text := w.Resource + " " + relay.ClusterWide
	if w.Scope == relay.OneNamespace {
		text = w.Resource + " in namespace " + w.Namespace
	}
	if w.LabelSelector != "" {
		text += fmt.Sprintf(", with labels %q", w.LabelSelector)
	}
	if w.FieldSelector != "" {
		text += fmt.Sprintf(", with fields %q", w.FieldSelector)
	}
	return fmt.Sprintf("%s: %d events", text, w.Events)
}
