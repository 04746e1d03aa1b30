package watcher

import (
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/link"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/wire"
)

// reconnect spaces out new watches. Without it, a server that ends each watch at once would have the client spin.
var reconnect = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: 2 * time.Second}

// errLeft ends a watch that the follower gave up by choice.
var errLeft = errors.New("the watcher left")

// follower keeps one watch going as a reflector does, without decoding or storing objects.
type follower struct {
	group     *Group
	client    rest.Interface
	selectors metav1.ListOptions
	account   *ledger.Account
	// version is where the next watch resumes.
	version uint64
	// dawdle, if set, runs after each event.
	dawdle func(context.Context) error
}

// start opens the first watch, which must succeed, and then follows in the background.
func (f *follower) start(ctx context.Context) error {
	ctx = link.AsCaller(ctx)
	body, err := f.open(ctx)
	if err != nil {
		return err
	}
	f.group.running.Go(func() { f.follow(ctx, body) })
	return nil
}

func (f *follower) open(ctx context.Context) (io.ReadCloser, error) {
	options := f.selectors
	options.Watch = true
	options.AllowWatchBookmarks = true
	options.ResourceVersion = strconv.FormatUint(f.version, 10)
	return Stream(ctx, f.client, f.group.target.Place, options)
}

func (f *follower) follow(ctx context.Context, body io.ReadCloser) {
	for backoff := reconnect; ; {
		from := f.version
		err := f.read(ctx, body)
		if ctx.Err() != nil {
			return
		}
		if !errors.Is(err, errLeft) {
			f.group.noteEnd(err)
		}
		if f.version > from {
			backoff = reconnect
		}
		for err != nil {
			seconds, _ := apierrors.SuggestsClientDelay(err)
			if measure.Sleep(ctx, max(backoff.Step(), time.Duration(seconds)*time.Second)) != nil {
				return
			}
			if expired(err) {
				if failure := f.relist(ctx); failure != nil {
					f.group.noteError(failure)
					continue
				}
			}
			body, err = f.open(ctx)
			if err != nil {
				f.group.noteError(err)
			}
		}
	}
}

// read takes events until the watch ends, and says why it did.
func (f *follower) read(ctx context.Context, body io.ReadCloser) error {
	defer body.Close()
	events := wire.NewEvents(body)
	for {
		event, err := events.Next()
		if err != nil {
			return err
		}
		f.version = max(f.version, event.Version)
		if !event.Stamped {
			continue
		}
		if event.Type == watch.Modified {
			f.group.deliver(f.account, event.Stamp, event.Version)
		}
		f.account.Hold(event.State())
		if f.dawdle != nil {
			if err := f.dawdle(ctx); err != nil {
				return err
			}
		}
	}
}

func (f *follower) relist(ctx context.Context) error {
	page, err := List(ctx, f.client, f.group.target.Place, f.selectors, func(object wire.Object) {
		if object.Stamped {
			f.account.Hold(object.State())
		}
	})
	if err != nil {
		return err
	}
	f.version = page.Version
	f.account.Relisted()
	return nil
}

func expired(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
}
