package tester

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

const (
	shortestBackoff = 50 * time.Millisecond
	longestBackoff  = 5 * time.Second
)

// A Feed is the objects of one resource, and what to do with them.
// An informer would do, but it keeps every object, and queues events before they can be timed.
type Feed struct {
	Resource string
	// List takes in all the objects that there are, and gives the list's version.
	List func(context.Context) (version string, err error)
	// Watch opens a watch from a version.
	Watch func(ctx context.Context, version string) (watch.Interface, error)
	// See takes in an event as it arrives.
	See func(event watch.Event, now time.Time)

	// version is where to resume, or empty if the objects must be listed first.
	version string
}

// Follow returns once the watch is open. follow then keeps it going until ctx ends, or the server refuses it for good.
func (s *Session) Follow(ctx context.Context, feed Feed) (follow func() error, err error) {
	stream, err := feed.open(ctx)
	if err != nil {
		return nil, err
	}
	return func() error { return s.follow(ctx, &feed, stream) }, nil
}

func (f *Feed) open(ctx context.Context) (stream watch.Interface, err error) {
	if f.version == "" {
		f.version, err = f.List(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", f.Resource, err)
		}
	}
	stream, err = f.Watch(ctx, f.version)
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", f.Resource, err)
	}
	return stream, nil
}

// follow reopens the watch whenever it ends, backing off while that brings nothing new.
func (s *Session) follow(ctx context.Context, feed *Feed, stream watch.Interface) error {
	backoff := shortestBackoff
	var err error
	for {
		if err == nil {
			before := feed.version
			err = feed.drain(stream)
			if feed.version != before {
				backoff = shortestBackoff
			}
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case Refused(err):
			return err
		case apierrors.IsResourceExpired(err), apierrors.IsGone(err):
			feed.version = ""
		}
		s.Warnf("the watch on %s broke off and was opened again, so some times may be too long", feed.Resource)
		if measure.Sleep(ctx, backoff) != nil {
			return nil
		}
		backoff = min(2*backoff, longestBackoff)
		stream, err = feed.open(ctx)
	}
}

func (f *Feed) drain(stream watch.Interface) error {
	defer stream.Stop()
	for event := range stream.ResultChan() {
		now := time.Now()
		object, ok := event.Object.(metav1.Object)
		if !ok || event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		f.version = object.GetResourceVersion()
		if event.Type != watch.Bookmark {
			f.See(event, now)
		}
	}
	return nil
}
