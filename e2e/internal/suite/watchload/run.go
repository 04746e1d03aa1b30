package watchload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/observe"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/link"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/usage"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/worker"
)

// watchers are in this process or in workers.
type watchers interface {
	Settle(ctx context.Context, owed ledger.Owed, drain time.Duration) (watcher.Tally, error)
}

// outcome is what the load came to.
type outcome struct {
	pacing measure.Pacing
	stock  stock
	tally  watcher.Tally
}

// run is what every scenario shares. By itself it is the scenarios by-name and by-label.
type run struct {
	*options
	session *tester.Session
	// origin is the zero of the clock in the writes' stamps.
	origin time.Time
	// pool makes the clients that write and list.
	pool *link.Pool
	// abort breaks the run off.
	abort context.CancelCauseFunc
	// subject is the resource that the run writes.
	subject manifest.Resource
	writer  *writer
	// firstScrape picks the API server that all readings are of.
	firstScrape *measure.Metrics
	team        *worker.Team
	// closers end what a scenario started, last first.
	closers []func()
}

func execute(ctx context.Context, session *tester.Session, opts *options) error {
	if err := opts.readEnvironment(); err != nil {
		return err
	}
	r := &run{options: opts, session: session, origin: time.Now(), pool: link.NewPool(session.Client.Config)}
	ctx, r.abort = context.WithCancelCause(ctx)
	defer r.close()
	err := r.perform(ctx, r.kind.start(r))
	if cause := context.Cause(ctx); err != nil && cause != nil && !errors.Is(err, cause) {
		return cause
	}
	return err
}

func (r *run) close() {
	r.abort(nil)
	for _, closer := range slices.Backward(r.closers) {
		closer()
	}
	r.pool.Close()
}

func (r *run) perform(ctx context.Context, s scenario) error {
	namespace, err := r.session.Namespace(ctx, "load")
	if err != nil {
		return err
	}
	if err := r.findSubject(ctx, namespace); err != nil {
		return err
	}
	place := watcher.Place{Resource: r.subject.GroupVersionResource, Namespace: namespace, Prefix: r.session.Name("")}
	if r.session.GivenNamespace() != "" {
		place.Selector = r.session.Selector()
	}
	r.writer, err = r.newWriter(ctx, place, r.objects)
	if err != nil {
		return err
	}
	r.session.Logf("%s: creating %d %s in %s", r.scenario, r.objects, r.subject.GroupResource(), namespace)
	if err := s.populate(ctx); err != nil {
		return err
	}
	created, err := r.writer.takeStock(ctx)
	if err != nil {
		return err
	}
	r.session.Logf("opening %d watches", r.watchers)
	watching, err := s.watch(ctx, watcher.Target{Place: place, Objects: r.objects, Version: created.owed.FinalVersion})
	if err != nil {
		return err
	}

	if err := s.precede(ctx); err != nil {
		return err
	}

	r.session.Logf("writing %s times a second for %s", result.FormatValue(r.rate), r.duration)
	r.trackProgress(watching)
	finishObserving := r.session.Observe(ctx, observe.Load{Length: r.duration})
	before := r.readServer(ctx)
	used := usage.Start()
	seen, err := r.load(ctx, s, watching)
	if err != nil {
		return err
	}
	own := used()
	after := r.readServer(ctx)
	finishObserving()

	r.session.Track(nil)
	r.judgeWrites(seen.pacing)
	r.judgeEvents(seen.tally)
	r.judgeServer(ctx, before, after)
	r.judgeTester(own, seen.pacing)
	if r.team != nil {
		if err := r.judgeWorkers(ctx); err != nil {
			return err
		}
	}
	if err := s.judge(ctx, seen); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// load makes the timed writes, and waits for their events.
func (r *run) load(ctx context.Context, s scenario, watching watchers) (seen outcome, err error) {
	var beside sync.WaitGroup
	var besideErr error
	beside.Go(func() {
		besideErr = s.accompany(ctx)
		if besideErr != nil {
			r.abort(besideErr)
		}
	})
	seen.pacing = r.write(ctx, r.writer, r.rate)
	beside.Wait()
	if besideErr != nil {
		return seen, besideErr
	}
	seen.stock, err = r.writer.takeStock(ctx)
	if err != nil {
		return seen, err
	}
	seen.tally, err = watching.Settle(ctx, seen.stock.owed, r.drain)
	return seen, err
}

// write paces a writer for the whole duration. A refusal that will not pass breaks the run off.
func (r *run) write(ctx context.Context, w *writer, rate float64) measure.Pacing {
	return measure.Pace(ctx, r.writesAt(rate), rate, func(n int) error {
		err := w.update(ctx, n)
		// Without etcd, the server's own look-ups can fail in any of these ways.
		if !r.kind.stopsEtcd && (tester.Refused(err) || apierrors.IsNotFound(err)) {
			r.abort(err)
		}
		return err
	})
}

func (r *run) trackProgress(watching watchers) {
	total := r.writesAt(r.rate)
	r.session.Track(func(out *result.Result) string {
		line := fmt.Sprintf("%d of %d writes acknowledged", r.writer.latency.Count(), total)
		group, local := watching.(*watcher.Group)
		if !local {
			return line
		}
		tally := group.SoFar()
		delivery := tally.Delivery()
		out.SetFigures(measure.Latencies("delivery", delivery, r.deliveryLimit)...)
		out.SetHistogram(delivery.Result("delivery"))
		return fmt.Sprintf("%s, %d events delivered", line, delivery.Count())
	})
}

func (r *run) newGroup(ctx context.Context, target watcher.Target) *watcher.Group {
	group := watcher.NewGroup(ctx, r.session.Client.Config, target, r.origin)
	r.closers = append(r.closers, group.Close)
	return group
}

func (r *run) populate(ctx context.Context) error {
	return r.writer.create(ctx, 0, r.objects)
}

func (r *run) watch(ctx context.Context, target watcher.Target) (watchers, error) {
	share := watcher.Share{Count: r.watchers, Connections: r.connections, ByLabel: r.scenario == byLabel}
	if r.workers == 0 {
		group := r.newGroup(ctx, target)
		return group, group.WatchOneEach(share)
	}
	r.session.Logf("starting %d workers from %s", r.workers, r.workerImage)
	deadline, _ := ctx.Deadline()
	plan := worker.Plan{
		Namespace: target.Namespace,
		Resource:  r.subject.GroupResource(),
		Image:     r.workerImage,
		Workers:   r.workers,
		Patience:  r.workerTimeout,
		Lifetime:  time.Until(deadline),
	}
	var err error
	r.team, err = worker.Start(ctx, r.session.Client, plan, r.origin, r.abort)
	if err != nil {
		return nil, err
	}
	return r.team, r.team.WatchOneEach(ctx, target, share)
}

func (r *run) precede(context.Context) error { return nil }

func (r *run) accompany(context.Context) error { return nil }

func (r *run) judge(context.Context, outcome) error { return nil }
