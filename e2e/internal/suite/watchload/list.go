package watchload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/wire"
)

const (
	cachedList     = "cached"
	consistentList = "consistent"
	pagedList      = "paged"
	streamedList   = "streamed"
)

var listKinds = [...]string{cachedList, consistentList, pagedList, streamedList}

const (
	growthSteps = 4
	// listTimeout is the API server's own limit on a request, which does not cover a streamed list.
	listTimeout = time.Minute
)

var listKind = kind{
	name:     list,
	flags:    slices.Concat(oneEachFlags, []string{"list-rate", "page-size"}),
	defaults: map[string]string{"objects": "2000"},
	gate: []string{
		"list_cached_p50_ms", "list_consistent_p50_ms", "list_paged_p50_ms",
		"apiserver_memory_mib", "apiserver_cpu_seconds", "events_missed",
	},
	start: func(r *run) scenario { return &listScenario{run: r} },
}

// listScenario grows the objects in steps, reading the server's memory at each, and
// then lists them while they are written and watched.
type listScenario struct {
	*run
	client rest.Interface
	// notStreamed is why the server cannot stream a list.
	notStreamed error

	mu    sync.Mutex
	kinds [len(listKinds)]listResults
}

type listResults struct {
	latency      measure.Histogram
	failed       int
	firstFailure error
}

func listCase(kind string) string {
	return "Lists were whole: " + kind
}

func (s *listScenario) populate(ctx context.Context) error {
	client, err := s.pool.Client()
	if err != nil {
		return err
	}
	s.client = client.RESTClient()
	if _, err := s.listOnce(retry.AsLoad(ctx), streamedList); unsupported(err) {
		s.notStreamed = err
	}
	made := 0
	for step := range growthSteps + 1 {
		end := s.objects * step / growthSteps
		if err := s.writer.create(ctx, made, end); err != nil {
			return err
		}
		made = end
		// Without the watch cache, objects cost the server memory only while it lists them.
		if _, err := s.listOnce(ctx, consistentList); err != nil {
			return fmt.Errorf("listing %d objects: %w", made, err)
		}
		s.note(s.readServer(ctx).memory(fmt.Sprintf("apiserver_memory_at_%dpct_mib", 100*step/growthSteps)))
	}
	return nil
}

// unsupported knows the answers of a server that has the feature off, and of one whose etcd is too old for it.
func unsupported(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err)
}

// accompany takes the kinds in turn, so that all meet the same load.
func (s *listScenario) accompany(ctx context.Context) error {
	ctx = retry.AsLoad(ctx)
	measure.Pace(ctx, max(1, s.writesAt(s.listRate))*len(listKinds), s.listRate*float64(len(listKinds)), func(n int) error {
		kind := listKinds[n%len(listKinds)]
		results := &s.kinds[n%len(listKinds)]
		if kind == streamedList && s.notStreamed != nil {
			return nil
		}
		began := time.Now()
		listed, err := s.listOnce(ctx, kind)
		if err == nil && listed != s.objects {
			err = fmt.Errorf("it held %d of the %d objects", listed, s.objects)
		}
		if err == nil {
			results.latency.Record(time.Since(began))
			return nil
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		results.failed++
		if results.firstFailure == nil {
			results.firstFailure = err
		}
		return err
	})
	return nil
}

// listOnce lists the namespace, and counts the run's objects in it.
func (s *listScenario) listOnce(ctx context.Context, kind string) (listed int, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	visit := func(object wire.Object) {
		if object.Stamped {
			listed++
		}
	}
	options := metav1.ListOptions{LabelSelector: s.writer.Selector}
	switch kind {
	case cachedList:
		options.ResourceVersion = "0"
	case pagedList:
		options.Limit = int64(s.pageSize)
	case streamedList:
		for {
			listed = 0
			err := s.stream(ctx, visit)
			// A cache that lags asks for a retry in an event, where client-go's own retries do not look.
			seconds, asked := apierrors.SuggestsClientDelay(err)
			if !asked || measure.Sleep(ctx, time.Duration(max(seconds, 1))*time.Second) != nil {
				return listed, err
			}
		}
	}
	for {
		page, err := watcher.List(ctx, s.client, s.writer.Place, options, visit)
		switch {
		case apierrors.IsResourceExpired(err) && options.Continue != "":
			// A compaction came between two pages. Any client would start again, and wait that much longer.
			listed = 0
			options.Continue = ""
		case err != nil || page.Continue == "":
			return listed, err
		default:
			options.Continue = page.Continue
		}
	}
}

func (s *listScenario) stream(ctx context.Context, visit func(wire.Object)) error {
	body, err := watcher.Stream(ctx, s.client, s.writer.Place, metav1.ListOptions{
		LabelSelector:        s.writer.Selector,
		Watch:                true,
		AllowWatchBookmarks:  true,
		SendInitialEvents:    new(true),
		ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	})
	if err != nil {
		return err
	}
	defer body.Close()
	for events := wire.NewEvents(body); ; {
		event, err := events.Next()
		switch {
		case err != nil:
			return fmt.Errorf("before the end of a streamed list: %w", err)
		case event.EndsInitialEvents:
			return nil
		case event.Type == watch.Added:
			visit(event.Object)
		}
	}
}

func (s *listScenario) judge(context.Context, outcome) error {
	for i, kind := range listKinds {
		results := &s.kinds[i]
		name := "list_" + kind
		figures := append(measure.Latencies(name, &results.latency, 0), count(name+"_count", result.Neither, results.latency.Count()))
		switch {
		case kind == streamedList && s.notStreamed != nil:
			s.skip(listCase(kind), "this server does not stream lists: "+s.notStreamed.Error(), figures...)
		case results.failed > 0:
			s.check(listCase(kind), fmt.Errorf("%d failed; the first: %w", results.failed, results.firstFailure), figures...)
		case results.latency.Count() == 0:
			s.check(listCase(kind), errors.New("none was made"), figures...)
		default:
			s.check(listCase(kind), nil, figures...)
			s.session.Record(func(out *result.Result) { out.SetHistogram(results.latency.Result(name)) })
		}
	}
	return nil
}
