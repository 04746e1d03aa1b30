package tester

import (
	"context"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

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
	// Aim points a GET at the objects.
	Aim func(*rest.Request) *rest.Request
	// List takes in all the objects that there are, and gives the list's version.
	List func(rest.Result) (version string, err error)
	// Events reads a watch. It is nil for a resource of core/v1 that is to be read as its Go type.
	Events func(body io.ReadCloser) watch.Decoder
	// See takes in an event as it arrives.
	See func(event watch.Event, now time.Time)

	watcher *watcher
	// version is where to resume, or empty if the objects must be listed first.
	version string
}

// Follow returns once the watch is open. follow then keeps it going until ctx ends, or the server refuses it for good.
func (s *Session) Follow(ctx context.Context, feed Feed) (follow func() error, err error) {
	feed.watcher, err = newWatcher(s.Client.Config)
	if err != nil {
		return nil, err
	}
	stream, err := feed.open(ctx)
	if err != nil {
		return nil, err
	}
	return func() error { return s.follow(ctx, &feed, stream) }, nil
}

func (f *Feed) open(ctx context.Context) (stream watch.Decoder, err error) {
	if f.version == "" {
		f.version, err = f.List(f.Aim(f.watcher.api.Get()).Do(ctx))
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", f.Resource, err)
		}
	}
	stream, err = f.watcher.open(ctx, f)
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", f.Resource, err)
	}
	return stream, nil
}

// follow reopens the watch whenever it ends, backing off while that brings nothing new.
func (s *Session) follow(ctx context.Context, feed *Feed, stream watch.Decoder) error {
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

func (f *Feed) drain(stream watch.Decoder) error {
	defer stream.Close()
	for {
		change, read, err := stream.Decode()
		if err != nil {
			return err
		}
		now := time.Now()
		object, ok := read.(metav1.Object)
		if !ok || change == watch.Error {
			return apierrors.FromObject(read)
		}
		f.version = object.GetResourceVersion()
		if change != watch.Bookmark {
			f.See(watch.Event{Type: change, Object: read}, now)
		}
	}
}
