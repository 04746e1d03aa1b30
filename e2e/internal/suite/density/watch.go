package density

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

const (
	shortestBackoff = 50 * time.Millisecond
	longestBackoff  = 5 * time.Second
)

// podWatch feeds the tracker. An informer would do, but it keeps every pod, and queues events before we can time them.
type podWatch struct {
	*run
	// version is where to resume, or empty if the pods must be listed first.
	version string
}

// watchPods returns once the watch is open, so that no pod is made before it. It follows until ctx ends.
func (r *run) watchPods(ctx context.Context, done *sync.WaitGroup, fail context.CancelCauseFunc) error {
	w := &podWatch{run: r}
	stream, err := w.open(ctx)
	if err != nil {
		return err
	}
	done.Go(func() { fail(w.follow(ctx, stream)) })
	return nil
}

func (w *podWatch) ownPods() *rest.Request {
	return w.api.Get().Namespace(w.Session.GivenNamespace()).Resource("pods").Param("labelSelector", w.Session.Selector())
}

func (w *podWatch) open(ctx context.Context) (watch.Interface, error) {
	if w.version == "" {
		var list corev1.PodList
		if err := w.ownPods().Do(ctx).Into(&list); err != nil {
			return nil, fmt.Errorf("listing pods: %w", err)
		}
		w.tracker.relisted(list.Items, time.Now())
		w.version = list.ResourceVersion
	}
	stream, err := w.ownPods().
		Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", w.version).Watch(ctx)
	if err != nil {
		return nil, fmt.Errorf("watching pods: %w", err)
	}
	return stream, nil
}

// follow reopens the watch whenever it ends, backing off while that brings nothing new.
func (w *podWatch) follow(ctx context.Context, stream watch.Interface) error {
	backoff := shortestBackoff
	var err error
	for {
		if err == nil {
			before := w.version
			err = w.drain(stream)
			if w.version != before {
				backoff = shortestBackoff
			}
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case tester.Refused(err):
			return err
		case apierrors.IsResourceExpired(err), apierrors.IsGone(err):
			w.version = ""
		}
		w.Session.Warnf("the watch on pods broke off and was opened again, so some times may be too long")
		if measure.Sleep(ctx, backoff) != nil {
			return nil
		}
		backoff = min(2*backoff, longestBackoff)
		stream, err = w.open(ctx)
	}
}

func (w *podWatch) drain(stream watch.Interface) error {
	defer stream.Stop()
	for event := range stream.ResultChan() {
		now := time.Now()
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			return apierrors.FromObject(event.Object)
		}
		w.version = pod.ResourceVersion
		switch event.Type {
		case watch.Added, watch.Modified:
			w.tracker.observe(pod, now)
		case watch.Deleted:
			w.tracker.deleted(pod, now)
		}
	}
	return nil
}
