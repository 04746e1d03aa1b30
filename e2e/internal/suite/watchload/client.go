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
	"github.com/prowgrid/prowgrid/internal/english"
)

const (
	clientCase = "The client was measured"
	wokenCase  = "Unrelated writes left the client alone"
)

const (
	clientPoll = 100 * time.Millisecond
	// quietSpan without a request or an event means that the client has caught up.
	quietSpan = time.Second
	// restlessWait lets the last events reach a client that is never quiet.
	restlessWait = 3 * time.Second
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

	// idle and woken are what passed in the first two phases.
	idle, woken relay.Counts
	wokenSpan   time.Duration
	// beforeUnrelated and beforeOwn are the totals as the second and the third began.
	beforeUnrelated, beforeOwn relay.Counts
	// restless is true of a client that has been found never to go quiet.
	restless bool
}

// populate starts the client first, so that one that cannot work is found before any load.
func (s *clientScenario) populate(ctx context.Context) error {
	var err error
	markers := relay.Markers{RunID: s.session.ID, Stem: watcher.NameStem, UnrelatedPrefix: s.unrelatedPrefix()}
	s.relay, err = relay.Start(s.session.Client.Config, markers)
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
	s.session.Warnf("the client opened no watch in %s (--client-timeout), so only its lists and other requests can be counted", s.clientTimeout)
	return nil
}

// awaitQuiet gives a client that is never quiet no longer than patience, and says so.
func (s *clientScenario) awaitQuiet(ctx context.Context, patience time.Duration) error {
	if s.restless {
		return measure.Sleep(ctx, min(patience, restlessWait))
	}
	for began := time.Now(); time.Since(began) < patience; {
		before := s.relay.Counts()
		if err := measure.Sleep(ctx, quietSpan); err != nil || s.relay.Counts() == before {
			return err
		}
	}
	s.restless = true
	busiest := s.relay.Requests()[0]
	s.session.Warnf("the client never went quiet in %s, so client_requests_caused is rough; its commonest request is %s %s",
		patience, busiest.Verb, busiest.Resource)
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
	s.beforeUnrelated = s.relay.Counts()
	began := time.Now()
	s.writeUnrelated(ctx)
	err := s.awaitQuiet(ctx, s.drain)
	s.beforeOwn = s.relay.Counts()
	s.woken = s.beforeOwn.Since(s.beforeUnrelated)
	s.wokenSpan = time.Since(began)
	return err
}

func (s *clientScenario) judge(ctx context.Context, _ outcome) error {
	if err := s.awaitQuiet(ctx, s.drain); err != nil {
		return err
	}
	s.judgeUnrelated()
	watches, unreadable := s.relay.Watches()
	// A client that polls may come by only after the unrelated writes have ended.
	loaded := s.relay.Counts().Since(s.beforeUnrelated)
	var unmeasured, uncounted error
	switch {
	case unreadable != "":
		uncounted = errors.New("the relay cannot read a watch over " + unreadable)
	case loaded.OwnEvents+loaded.OwnRead+loaded.Unrelated == 0:
		unmeasured = fmt.Errorf("the client met none of the load: it watched and read none of the run's %s. "+
			"Name its own resource with --resource or --manifest, and see that its selectors match", s.subject.GroupResource())
		uncounted = unmeasured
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
	requests := s.relay.Requests()
	for _, row := range requests {
		lines = append(lines, fmt.Sprintf("%s %s: %s", row.Verb, row.Resource, english.Count(int(row.Count), "request")))
		s.session.Logf("the client sent %s", lines[len(lines)-1])
	}
	own := s.relay.Counts().Since(s.beforeOwn)
	anyway := float64(s.idle.Requests) * s.wokenSpan.Seconds() / s.idleSpan().Seconds()
	caused := max(0, math.Round(float64(s.woken.Requests)-anyway))
	costs := []result.Figure{
		result.MeasuredUnless(uncounted, "client_events_unrelated", "", result.Higher, float64(loaded.Unrelated)),
		result.MeasuredUnless(uncounted, "client_bytes_unrelated", "", result.Higher, float64(loaded.UnrelatedBytes)),
		result.MeasuredUnless(unmeasured, "client_requests_caused", "", result.Higher, caused),
	}
	s.session.Record(func(out *result.Result) {
		out.ClientWatches = watches
		out.ClientRequests = requests
		out.Check(clientCase, unmeasured,
			count("client_watches", result.Higher, len(watches)),
			count("client_watches_cluster_wide", result.Higher, everywhere),
			count("client_requests_idle", result.Higher, s.idle.Requests),
			result.MeasuredUnless(uncounted, "client_events_own", "", result.Neither, float64(own.OwnEvents)))
		measured := result.Case{Name: clientCase, Output: strings.Join(lines, "\n")}
		if unmeasured != nil {
			measured.Failure = unmeasured.Error()
		}
		out.SetCase(measured)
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
