package watchload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

const (
	cpuMetric    = "process_cpu_seconds_total"
	memoryMetric = "process_resident_memory_bytes"
	queuedMetric = "apiserver_flowcontrol_request_wait_duration_seconds_sum"
	cacheMetric  = "apiserver_watch_cache_initializations_total"

	// Reading the server is never worth holding a run up for longer.
	readTimeout = 30 * time.Second
)

// reading is one scrape of the API server, or why there is none.
type reading struct {
	metrics *measure.Metrics
	err     error
}

// readServer takes every reading from the same server, if several stand behind the address.
func (r *run) readServer(ctx context.Context) reading {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	names := []string{cpuMetric, memoryMetric, cacheMetric, queuedMetric}
	if r.firstScrape != nil {
		metrics, err := r.session.Client.MetricsOfSame(ctx, r.firstScrape, names...)
		return reading{metrics, err}
	}
	metrics, err := r.session.Client.Metrics(ctx, names...)
	r.firstScrape = metrics
	return reading{metrics, err}
}

func (s reading) memory(name string) result.Figure {
	bytes, err := 0.0, s.err
	if err == nil {
		bytes, err = s.metrics.Sum(memoryMetric, nil)
	}
	return result.MeasuredUnless(err, name, "MiB", result.Higher, bytes/mebibyte)
}

// watchCache is 1 if the server keeps the resource in its watch cache, and 0 if not.
func (s reading) watchCache(resource schema.GroupResource) result.Figure {
	isOurs := func(label string) bool {
		// Kubernetes 1.25 gives the Go type: *core.ConfigMap.
		return label == resource.Resource || label == resource.String() || strings.EqualFold(label+"s", "*core."+resource.Resource)
	}
	var on float64
	if s.err == nil && slices.ContainsFunc(s.metrics.LabelValues(cacheMetric, "resource"), isOurs) {
		on = 1
	}
	return result.MeasuredUnless(s.err, "apiserver_watch_cache", "", result.Neither, on)
}

// increase is how much a counter grew, in all and a second.
func increase(metric string, before, after reading) (total, rate float64, err error) {
	if err := cmp.Or(before.err, after.err); err != nil {
		return 0, 0, err
	}
	first, firstErr := before.metrics.Counter(metric, nil)
	last, lastErr := after.metrics.Counter(metric, nil)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return 0, 0, err
	}
	total, err = measure.Increase(first, last)
	if errors.Is(err, measure.ErrRestarted) {
		return 0, 0, fmt.Errorf("%w, or two servers answered", err)
	}
	return total, total / last.At.Sub(first.At).Seconds(), err
}

func (r *run) judgeServer(ctx context.Context, before, after reading) {
	seconds, cores, err := increase(cpuMetric, before, after)
	queued, _, queuedErr := increase(queuedMetric, before, after)
	servers, countErr := r.session.Client.CountServers(ctx)
	figures := []result.Figure{
		result.MeasuredUnless(err, "apiserver_cpu_seconds", "s", result.Higher, seconds),
		result.MeasuredUnless(err, "apiserver_cpu_cores", "cores", result.Higher, cores),
		after.memory("apiserver_memory_mib"),
		after.watchCache(r.subject.GroupResource()),
		result.MeasuredUnless(queuedErr, tester.QueuedFigure, "s", result.Higher, queued),
		result.MeasuredUnless(countErr, "apiservers", "", result.Neither, float64(servers)),
	}
	if err != nil {
		r.skip(serverCase, err.Error(), figures...)
		return
	}
	r.check(serverCase, nil, figures...)
	if servers > 1 {
		r.session.Warnf("%d API servers stand behind this address: "+
			"the apiserver_ figures are those of one, which bore an unknown share of the load", servers)
	}
}
