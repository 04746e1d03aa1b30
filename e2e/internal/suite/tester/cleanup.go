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
)

// RunLabel marks what a run made, with the session's ID as its value.
const RunLabel = "prowgrid/run"

// CleanupCase fails, naming it, if something that the run made is left.
const CleanupCase = "Cleaned up"

const (
	cleanupPoll = 250 * time.Millisecond
	// A server that refuses connections for this long has been torn down, as kubetest2 does on a signal.
	serverGoneAfter = 15 * time.Second
)

// Labels are the labels for an object of this run.
func (s *Session) Labels() map[string]string { return map[string]string{RunLabel: s.ID} }

// Selector picks the objects that carry Labels.
func (s *Session) Selector() string { return RunLabel + "=" + s.ID }

// Namespace makes the namespace SUITE-ID-suffix, which is removed when the run ends.
func (s *Session) Namespace(ctx context.Context, suffix string) (string, error) {
	name := s.suite.Name + "-" + s.ID + "-" + suffix
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: s.Labels()}}
	if err := context.Cause(ctx); err != nil {
		return "", err
	}
	// A create that we walked away from could land after the clean-up has looked, so it gets time to answer.
	createCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(5*time.Second, cancel) })()
	err := s.Client.Core.Post().Resource("namespaces").Body(namespace).Do(createCtx).Error()
	if !Refused(err) {
		s.cleanupMu.Lock()
		s.namespaces = append(s.namespaces, name)
		s.cleanupMu.Unlock()
	}
	if err != nil {
		return "", fmt.Errorf("making namespace %s: %w", name, err)
	}
	return name, nil
}

// Refused tells whether the server turned a request down for good, so that it had no effect and a retry would have none.
func Refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err) ||
		apierrors.IsBadRequest(err) || apierrors.IsAlreadyExists(err)
}

// Defer adds a step of clean-up. Steps run last first, before the namespaces go, within --cleanup-timeout
// however the run ended. An error should name what is left.
func (s *Session) Defer(step func(context.Context) error) {
	s.cleanupMu.Lock()
	defer s.cleanupMu.Unlock()
	s.cleanups = append(s.cleanups, step)
}

func (s *Session) cleanUp(ctx context.Context) {
	s.cleanupMu.Lock()
	steps, namespaces := s.cleanups, s.namespaces
	s.cleanupMu.Unlock()
	if len(steps)+len(namespaces) == 0 {
		return
	}
	s.Logf("cleaning up")
	began := time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, s.opts.cleanupTimeout, fmt.Errorf("timed out after %s (--cleanup-timeout)", s.opts.cleanupTimeout))
	defer cancel()
	var errs []error
	for _, step := range slices.Backward(steps) {
		errs = append(errs, step(ctx))
	}
	c := result.Case{Name: CleanupCase}
	if err := errors.Join(append(errs, s.removeNamespaces(ctx, namespaces))...); err != nil {
		c.Failure = err.Error()
	}
	c.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	s.Record(func(r *result.Run) { r.SetCase(c) })
}

func (s *Session) removeNamespaces(ctx context.Context, names []string) error {
	left := slices.Clone(names)
	deleted := map[string]bool{}
	lastAnswer := time.Now()
	var obstacle error
	for {
		left = slices.DeleteFunc(left, func(name string) bool {
			var namespace corev1.Namespace
			var err error
			if deleted[name] {
				err = s.Client.Core.Get().Resource("namespaces").Name(name).Do(ctx).Into(&namespace)
			} else {
				err = s.Client.Core.Delete().Resource("namespaces").Name(name).Do(ctx).Error()
				deleted[name] = err == nil
			}
			if !utilnet.IsConnectionRefused(err) {
				lastAnswer = time.Now()
			}
			if apierrors.IsNotFound(err) {
				return true
			}
			if ctx.Err() == nil {
				obstacle = errors.Join(err, heldBy(&namespace))
			}
			return false
		})
		if len(left) == 0 {
			return nil
		}
		var stop error
		if !Refused(obstacle) && time.Since(lastAnswer) < serverGoneAfter {
			if stop = measure.Sleep(ctx, cleanupPoll); stop == nil {
				continue
			}
		}
		return fmt.Errorf("namespaces are left: %s\n%w\nremove them with: kubectl delete namespace -l %s",
			strings.Join(left, ", "), errors.Join(stop, obstacle), s.Selector())
	}
}

// heldBy is the namespace controller's own word on why a namespace is still there.
func heldBy(namespace *corev1.Namespace) error {
	var errs []error
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			errs = append(errs, errors.New(condition.Message))
		}
	}
	return errors.Join(errs...)
}
