package tester

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

// CleanupCase fails, naming it, if something that the run made is left.
const CleanupCase = "Cleaned up"

const (
	// The wait between looks is a fifth of the time so far, within these bounds.
	quickestPoll = time.Second
	slowestPoll  = 3 * time.Second
	// A server that refuses connections for this long has been torn down, as kubetest2 does on a signal.
	// One that forbids a request for this long means it.
	hopelessAfter = 15 * time.Second
)

// Defer adds a step of clean-up. Steps run last first, before the namespaces go, within --cleanup-timeout
// however the run ended. An error should name what is left.
func (s *Session) Defer(step func(context.Context) error) {
	s.cleanupMu.Lock()
	defer s.cleanupMu.Unlock()
	s.cleanups = append(s.cleanups, step)
}

func (s *Session) cleanUp(ctx context.Context) {
	s.cleanupMu.Lock()
	steps := s.cleanups
	leftovers := slices.Clone(s.leftovers)
	s.cleanupMu.Unlock()
	// Owners go before their pods, which they would make again, and objects before their definitions.
	slices.Reverse(leftovers)
	if len(steps)+len(leftovers) == 0 && s.revoke == nil {
		return
	}
	s.Logf("cleaning up")
	began := time.Now()
	timedOut := fmt.Errorf("timed out after %s (--cleanup-timeout)", s.opts.cleanupTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, s.opts.cleanupTimeout, timedOut)
	defer cancel()

	var errs []error
	for _, step := range slices.Backward(steps) {
		errs = append(errs, step(ctx))
	}
	errs = append(errs, s.removeAll(ctx, leftovers))
	if s.revoke != nil {
		errs = append(errs, s.revoke(ctx))
	}
	c := result.Case{Name: CleanupCase, Seconds: time.Since(began).Round(time.Millisecond).Seconds()}
	if err := errors.Join(errs...); err != nil {
		c.Failure = err.Error()
	}
	s.Record(func(r *result.Result) { r.SetCase(c) })
}

// removeAll deletes the leftovers and waits until they have gone, whatever errors come meanwhile.
func (s *Session) removeAll(ctx context.Context, left []leftover) error {
	// This loop does the retrying, so that one leftover's errors do not hold up the others.
	ctx = retry.Within(ctx, 0)
	deleted := map[leftover]bool{}
	began := time.Now()
	lastHope := began
	var obstacle error
	for {
		left = slices.DeleteFunc(left, func(item leftover) bool {
			var err, heldBy error
			if !deleted[item] {
				err = s.delete(ctx, item)
				// A create that was under way, or a controller, may yet add to a collection.
				deleted[item] = err == nil && item.isNamespace()
			}
			if err == nil {
				heldBy, err = s.whyLeft(ctx, item)
			}
			if !utilnet.IsConnectionRefused(err) && !apierrors.IsForbidden(err) {
				lastHope = time.Now()
			}
			if apierrors.IsNotFound(err) || err == nil && heldBy == nil {
				return true
			}
			if err != nil {
				s.requests.Retried.Add(1)
			}
			if ctx.Err() == nil {
				obstacle = errors.Join(err, heldBy)
			}
			return false
		})
		if len(left) == 0 {
			return nil
		}
		stopped := measure.Sleep(ctx, min(max(time.Since(began)/5, quickestPoll), slowestPoll))
		if stopped != nil || time.Since(lastHope) > hopelessAfter {
			return s.leftError(left, errors.Join(stopped, obstacle))
		}
	}
}
