package tester

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/observe"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

// Session is one run of a suite against a cluster. Its methods are safe for concurrent use.
type Session struct {
	Client *Client
	// ID is random, and is the value of RunLabel on everything that the run makes.
	ID string

	suite    Suite
	opts     options
	began    time.Time
	progress *progress
	requests retry.Counts
	observer *observe.Observer
	// finishObserving is set by Observe.
	finishObserving func()
	// exempt is true if flow control never holds the client back.
	exempt bool
	// revoke undoes --grant.
	revoke func(context.Context) error

	mu    sync.Mutex
	run   *result.Result
	track func(*result.Result) string

	cleanupMu sync.Mutex
	// leftovers are in the order that they were made. toRemove is the same, as a set.
	leftovers []leftover
	toRemove  map[leftover]bool
	cleanups  []func(context.Context) error
}

// Record changes the result, which reaches the disk within ten seconds. change must not call the session.
func (s *Session) Record(change func(*result.Result)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s.run)
}

// Track has update called before each write, and once more when Run has returned, to put the figures so far
// into the result and give the progress line. It replaces the last such function, and must not call the session.
func (s *Session) Track(update func(*result.Result) (progress string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.track = update
}

// Artifacts is the folder for results.
func (s *Session) Artifacts() string { return s.opts.artifacts }

// Logf prints a line to standard error, above the progress line.
func (s *Session) Logf(format string, args ...any) { s.progress.log(fmt.Sprintf(format, args...)) }

// Warnf prints a warning, once, and keeps it in the result.
func (s *Session) Warnf(format string, args ...any) {
	s.Record(func(r *result.Result) { s.warn(r, fmt.Sprintf(format, args...)) })
}

func (s *Session) warn(run *result.Result, warning string) {
	if !slices.Contains(run.Warnings, warning) {
		run.Warnings = append(run.Warnings, warning)
		s.Logf("warning: %s", warning)
	}
}

// execute runs the suite. Its error is for results that could not be written; all else is in the results.
func execute(suite Suite, opts options, stdout, stderr io.Writer) (passed bool, err error) {
	s := &Session{
		ID:       rand.String(8),
		suite:    suite,
		opts:     opts,
		began:    time.Now(),
		toRemove: map[leftover]bool{},
		progress: newProgress(stderr),
		run:      result.New(suite.Name, parameters(suite)),
	}
	s.finishObserving = func() {}
	s.run.Gate = gate(suite, opts)
	interrupted, abandoned, release := watchSignals(s.Logf)
	defer release()
	if err := os.MkdirAll(opts.artifacts, 0o755); err != nil {
		return false, fmt.Errorf("cannot make the folder for results (--artifacts or $ARTIFACTS): %w", err)
	}
	if err := s.flush(); err != nil {
		return false, err
	}

	stopFlushing := s.keepFlushing()
	runErr := s.load(retry.Counted(interrupted, &s.requests))
	stopFlushing()
	// The samples are on disk before clean-up, which a deployer may not wait for.
	s.flushOrWarn()
	s.Track(nil)
	if runErr != nil {
		s.Record(func(r *result.Result) { r.Check(result.EndCase, runErr) })
		s.flushOrWarn()
	}
	s.cleanUp(retry.Counted(abandoned, &s.requests))

	s.Record(func(r *result.Result) {
		s.recordRequests(r)
		if runErr == nil {
			s.recordMetrics(r)
			s.judgeFlags(r)
			s.gateMediansOfShortRuns(r)
		}
		r.End(cmp.Or(runErr, context.Cause(interrupted)))
		s.nameMachine(r)
		s.nameFlowControl(r)
	})
	err = s.flush()
	s.progress.clear()
	printTable(stdout, s.run, s.headline(), opts.artifacts)
	return s.run.Passed, err
}

func (s *Session) load(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.opts.timeout, fmt.Errorf("timed out after %s (--timeout)", s.opts.timeout))
	defer func() {
		// A run that broke off keeps what was observed, but waits for no profile.
		cancel()
		s.finishObserving()
	}()
	err := s.connect(ctx)
	if err == nil {
		go s.Client.keepConnection(ctx, keepAliveEvery)
		err = s.suite.Run(ctx, s)
	}
	if err == nil {
		s.finishObserving()
	}
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("%w\nif the user lacks a right, --print-role prints all that these flags need", err)
	}
	// "context canceled" tells nobody what happened.
	if cause := context.Cause(ctx); err != nil && cause != nil && !errors.Is(err, cause) {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
}

func (s *Session) connect(ctx context.Context) error {
	config, contextName, err := s.opts.loadKubeconfig()
	if err != nil {
		return err
	}
	s.Logf("loading the cluster at %s (context %s)", result.WithoutSecrets(config.Host), contextName)
	config.UserAgent = "prowgrid-" + s.suite.Name + "/" + s.run.TesterVersion
	config.WarningHandler = serverWarnings{s}
	// The observer is the kubeconfig's own user, so that it takes no share of what flow control gives to that of --as.
	s.observer, err = observe.New(s, config, s.describedCluster(),
		observe.Options{Profiled: s.opts.profile, Metrics: s.opts.metrics, Artifacts: s.opts.artifacts})
	if err != nil {
		return fmt.Errorf("using the kubeconfig: %w", err)
	}
	if err := s.logIn(ctx, config); err != nil {
		return err
	}
	cluster, err := s.describeCluster(ctx)
	if err != nil {
		return err
	}
	s.Record(func(r *result.Result) { r.Cluster = cluster })
	s.exempt = s.Client.isExempt(ctx)
	if err := result.MergeMetadata(s.opts.artifacts, metadata(s.run.TesterVersion, cluster)); err != nil {
		s.Warnf("%v", err)
	}
	return nil
}

// logIn makes the session's client, as the user of --as if there is one.
func (s *Session) logIn(ctx context.Context, config *rest.Config) error {
	owner, err := NewClient(config)
	if err != nil || s.opts.as == "" {
		s.Client = owner
		return err
	}
	config.Impersonate = rest.ImpersonationConfig{UserName: s.opts.as}
	s.Client, err = NewClient(config)
	if err != nil || !s.opts.grant {
		return err
	}
	return s.grant(ctx, owner)
}

func (s *Session) keepFlushing() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var flusher sync.WaitGroup
	flusher.Go(func() {
		for measure.Sleep(ctx, s.untilNextFlush()) == nil {
			s.flushOrWarn()
		}
	})
	return func() {
		cancel()
		flusher.Wait()
	}
}

// untilNextFlush grows with the run's age: writing every second would be a sixth of the tester's CPU.
func (s *Session) untilNextFlush() time.Duration {
	if s.progress.onTerminal() {
		return time.Second
	}
	return min(max(time.Since(s.began), time.Second), logEvery)
}

// flushOrWarn lets the run go on with a full disk: there may be room by the end.
func (s *Session) flushOrWarn() {
	if err := s.flush(); err != nil {
		s.progress.show(err.Error())
	}
}

func (s *Session) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.track != nil {
		s.progress.show(s.track(s.run))
	}
	s.run.Seconds = time.Since(s.began).Round(time.Millisecond).Seconds()
	perfDash := cmp.Or(s.suite.PerfDashFile, "perfdash_"+s.suite.Name+".json")
	return errors.Join(s.run.Write(s.opts.artifacts), s.run.WritePerfDash(s.opts.artifacts, perfDash, s.suite.PerfDashMetrics))
}

// serverWarnings passes on the API server's warnings, such as Pod Security's.
type serverWarnings struct{ s *Session }

func (w serverWarnings) HandleWarningHeader(_ int, _, text string) {
	w.s.Warnf("the API server says: %s", text)
}
