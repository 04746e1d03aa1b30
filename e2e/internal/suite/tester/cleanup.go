package tester

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

// CleanupCase fails, naming it, if something that the run made is left.
const CleanupCase = "Cleaned up"

const (
	// The wait between looks is an eighth of the time so far, within these bounds.
	quickestPoll = 250 * time.Millisecond
	slowestPoll  = 3 * time.Second
	// A server that refuses connections for this long has been torn down, as kubetest2 does on a signal.
	// One that forbids a request for this long means it.
	hopelessAfter = 15 * time.Second
)

// leftover is a namespace that the run made, or the run's objects of one resource in a borrowed namespace.
type leftover struct{ resource, namespace string }

func (l leftover) isNamespace() bool { return l.resource == "namespaces" }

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
	s.Record(func(r *result.Run) { r.SetCase(c) })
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
				deleted[item] = err == nil
			}
			if err == nil {
				heldBy, err = s.whyLeft(ctx, item)
			}
			if apierrors.IsNotFound(err) || err == nil && heldBy == nil {
				return true
			}
			if !utilnet.IsConnectionRefused(err) && !apierrors.IsForbidden(err) {
				lastHope = time.Now()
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
		stopped := measure.Sleep(ctx, min(max(time.Since(began)/8, quickestPoll), slowestPoll))
		if stopped != nil || time.Since(lastHope) > hopelessAfter {
			return s.leftError(left, errors.Join(stopped, obstacle))
		}
	}
}

func (s *Session) delete(ctx context.Context, item leftover) error {
	request := s.Client.Core.Delete().Resource(item.resource)
	if item.isNamespace() {
		return request.Name(item.namespace).Do(ctx).Error()
	}
	return request.Namespace(item.namespace).Param("labelSelector", s.Selector()).Do(ctx).Error()
}

// whyLeft gives what holds a deleted leftover, or nil if it has gone.
func (s *Session) whyLeft(ctx context.Context, item leftover) (heldBy, err error) {
	request := s.Client.Core.Get().Resource(item.resource)
	if !item.isNamespace() {
		var list metav1.PartialObjectMetadataList
		request.Namespace(item.namespace).Param("labelSelector", s.Selector()).Param("limit", "1").SetHeader("Accept", "application/json")
		if err := DecodeJSON(request.Do(ctx), &list); err != nil || len(list.Items) == 0 {
			return nil, err
		}
		return fmt.Errorf("%s/%s is still there", item.resource, list.Items[0].Name), nil
	}
	var namespace corev1.Namespace
	if err := request.Name(item.namespace).Do(ctx).Into(&namespace); err != nil {
		return nil, err
	}
	heldBy = fmt.Errorf("%s is still being deleted", item.namespace)
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			heldBy = errors.Join(heldBy, errors.New(condition.Message))
		}
	}
	return heldBy, nil
}

func (s *Session) leftError(left []leftover, why error) error {
	var names, commands []string
	for _, item := range left {
		if item.isNamespace() {
			names = append(names, item.namespace)
			commands = append(commands, "kubectl delete namespace -l "+s.Selector())
		} else {
			names = append(names, item.resource+" in "+item.namespace)
			commands = append(commands, fmt.Sprintf("kubectl delete %s -n %s -l %s", item.resource, item.namespace, s.Selector()))
		}
	}
	slices.Sort(commands)
	return fmt.Errorf("these are left: %s\n%w\nremove them with: %s", strings.Join(names, ", "), why,
		strings.Join(slices.Compact(commands), "; "))
}
