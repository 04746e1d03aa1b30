package watchload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

const (
	outageCase = "Writes stopped and recovered"
	retryCase  = "Retry-After was obeyed"
	lostCase   = "No acknowledged write was lost"
)

const (
	witnessLabel = "prowgrid/witness"
	// witnessReads at a time stay clear of flow control.
	witnessReads = 4
	witnessEvery = 100 * time.Millisecond
)

var outageKind = kind{
	name: outage,
	flags: slices.Concat(oneEachFlags,
		[]string{"etcd-stop-command", "etcd-start-command", "outage-duration", "recovery-timeout", "retry-early"}),
	defaults:  map[string]string{"request-timeout": "3s"},
	gate:      []string{"recovery_ms", "retries_too_early", "writes_lost"},
	stopsEtcd: true,
	start:     func(r *run) scenario { return &outageScenario{run: r} },
}

// outageScenario stops etcd a third of the way through the writes, and starts it again.
type outageScenario struct {
	*run
	// stopped is when the stop command ended, and starting when the start command began.
	stopped, starting time.Time

	mu        sync.Mutex
	witnesses []witness
}

// witness is an acknowledged create. Nothing overwrites it, so its loss cannot be hidden as that of an update can.
type witness struct {
	name               string
	sent, acknowledged time.Time
}

func (s *outageScenario) accompany(ctx context.Context) error {
	witnessing, stopWitnessing := context.WithCancel(ctx)
	var witnesses sync.WaitGroup
	witnesses.Go(func() { s.createWitnesses(ctx, witnessing) })
	defer witnesses.Wait()
	defer stopWitnessing()

	if err := measure.Sleep(ctx, s.duration/3); err != nil {
		return err
	}
	if err := s.interruptEtcd(ctx); err != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	for {
		if _, recovered := s.recovery(); recovered {
			return nil
		}
		if time.Since(s.starting) > s.recoveryTimeout {
			return fmt.Errorf("no write succeeded in the %s after etcd was started (--recovery-timeout)", s.recoveryTimeout)
		}
		if err := measure.Sleep(ctx, witnessEvery); err != nil {
			return err
		}
	}
}

// interruptEtcd runs the start command whatever became of the stop command or the run.
func (s *outageScenario) interruptEtcd(ctx context.Context) error {
	s.session.Logf("stopping etcd for %s", s.outageDuration.Round(time.Millisecond))
	var errs []error
	if err := runHook(ctx, s.stopCommand, s.recoveryTimeout); err != nil {
		errs = append(errs, fmt.Errorf("the command to stop etcd failed: %w", err))
	} else {
		s.stopped = time.Now()
		// An ended run is noticed once etcd is back.
		_ = measure.Sleep(ctx, s.outageDuration)
	}
	s.session.Logf("starting etcd")
	s.starting = time.Now()
	if err := runHook(ctx, s.startCommand, s.recoveryTimeout); err != nil {
		errs = append(errs, fmt.Errorf("the command to start etcd failed, so it may still be stopped: %w", err))
	}
	return errors.Join(errs...)
}

// createWitnesses begins creates until witnessing ends, and sees the last one through.
func (s *outageScenario) createWitnesses(ctx, witnessing context.Context) {
	for n := 0; measure.Sleep(witnessing, witnessEvery) == nil; n++ {
		sent := time.Now()
		meta := s.writer.meta(s.writer.Prefix+"witness-"+strconv.Itoa(n), witnessLabel, "")
		request, err := s.writer.post(meta)
		if err == nil {
			_, err = s.writer.send(ctx, request)
		}
		if err == nil {
			s.mu.Lock()
			s.witnesses = append(s.witnesses, witness{meta.Name, sent, time.Now()})
			s.mu.Unlock()
		}
	}
}

// recovery is the time from the start command's beginning to the first write acknowledged after it.
func (s *outageScenario) recovery() (time.Duration, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.witnesses {
		if w.acknowledged.After(s.starting) {
			return w.acknowledged.Sub(s.starting), true
		}
	}
	return 0, false
}

func (s *outageScenario) judge(ctx context.Context, seen outcome) error {
	traffic := s.pool.Traffic()
	traffic.Add(seen.tally.Traffic)
	recovery, _ := s.recovery()
	var unfelt error
	if slices.ContainsFunc(s.witnesses, func(w witness) bool { return w.sent.After(s.stopped) && w.acknowledged.Before(s.starting) }) {
		unfelt = errors.New("writes still succeeded after the stop command, so there was no outage")
	}
	s.check(outageCase, unfelt,
		result.MeasuredUnless(unfelt, "recovery_ms", "ms", result.Higher, measure.Milliseconds(recovery)),
		count("errors_429", result.Neither, traffic.Throttled),
		count("errors_5xx", result.Neither, traffic.ServerErrors),
		count("errors_unanswered", result.Neither, traffic.Unanswered))
	if s.writer.firstFailure != nil {
		s.session.Logf("the first error that a writer saw: %v", s.writer.firstFailure)
	}

	retries := []result.Figure{
		count("retry_after_replies", result.Neither, traffic.AskedToWait),
		count("retries_too_early", result.Higher, traffic.RetriedEarly).WithLimit(0),
	}
	if traffic.AskedToWait == 0 {
		s.skip(retryCase, "the server sent no Retry-After; it sends none to a user that flow control exempts, so try --as", retries...)
	} else {
		s.checkLimits(retryCase, retries...)
	}

	lost, err := s.lostWitnesses(ctx)
	if err != nil {
		return err
	}
	s.checkLimits(lostCase,
		count("writes_lost", result.Higher, lost+seen.stock.behind).WithLimit(0),
		count("versions_reused", result.Higher, s.writer.wentBack).WithLimit(0))
	return nil
}

// lostWitnesses reads each witness by name, because only that goes to etcd.
// A list may come from the watch cache, which still holds what etcd has lost.
func (s *outageScenario) lostWitnesses(ctx context.Context) (int, error) {
	var lost atomic.Int64
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(witnessReads)
	for _, w := range s.witnesses {
		reads.Go(func() error {
			err := s.writer.Aim(s.writer.client.Get()).Name(w.name).Do(ctx).Error()
			if apierrors.IsNotFound(err) {
				lost.Add(1)
				return nil
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return 0, fmt.Errorf("reading what was written around the outage: %w", err)
	}
	return int(lost.Load()), nil
}
