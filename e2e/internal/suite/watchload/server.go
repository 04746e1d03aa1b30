package watchload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

const (
	cpuMetric    = "process_cpu_seconds_total"
	memoryMetric = "process_resident_memory_bytes"
	cacheMetric  = "apiserver_watch_cache_initializations_total"

	// Reading the server is never worth holding a run up for longer.
	readTimeout = 30 * time.Second
)

// reading is one scrape of the API server, or why there is none.
type reading struct {
	metrics *measure.Metrics
	err     error
}

// readServer uses the session's connection, so that a load balancer sends every reading to the same server.
func (r *run) readServer(ctx context.Context) reading {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	metrics, err := r.session.Client.Metrics(ctx, cpuMetric, memoryMetric, cacheMetric)
	return reading{metrics, err}
}

func (s reading) memory(name string) result.Figure {
	bytes, err := 0.0, s.err
	if err == nil {
		bytes, err = s.metrics.Sum(memoryMetric, nil)
	}
	return result.MeasuredUnless(err, name, "MiB", result.Higher, bytes/mebibyte)
}

// watchCache is 1 if the server keeps ConfigMaps in its watch cache, and 0 if not.
func (s reading) watchCache() result.Figure {
	var on float64
	if s.err == nil {
		// A server with no cache at all lacks the metric.
		fills, _ := s.metrics.Sum(cacheMetric, measure.Labels{"resource": "configmaps"})
		on = min(fills, 1)
	}
	return result.MeasuredUnless(s.err, "apiserver_watch_cache", "", result.Neither, on)
}

func cpuBetween(before, after reading) (seconds, cores float64, err error) {
	if err := cmp.Or(before.err, after.err); err != nil {
		return 0, 0, err
	}
	first, firstErr := before.metrics.Counter(cpuMetric, nil)
	last, lastErr := after.metrics.Counter(cpuMetric, nil)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return 0, 0, err
	}
	seconds, err = measure.Increase(first, last)
	if errors.Is(err, measure.ErrRestarted) {
		return 0, 0, fmt.Errorf("%w, or two servers answered", err)
	}
	return seconds, seconds / last.At.Sub(first.At).Seconds(), err
}

func (r *run) judgeServer(ctx context.Context, before, after reading) {
	seconds, cores, err := cpuBetween(before, after)
	servers, countErr := r.session.Client.CountServers(ctx)
	figures := []result.Figure{
		result.MeasuredUnless(err, "apiserver_cpu_seconds", "s", result.Higher, seconds),
		result.MeasuredUnless(err, "apiserver_cpu_cores", "cores", result.Higher, cores),
		after.memory("apiserver_memory_mib"),
		after.watchCache(),
		result.MeasuredUnless(countErr, "apiservers", "", result.Neither, float64(servers)),
	}
	if err != nil {
		r.skip(serverCase, err.Error(), figures...)
		return
	}
	r.check(serverCase, nil, figures...)
	if servers > 1 {
		r.session.Warnf("%d API servers stand behind this address: the apiserver_ figures are those of one, which bore an unknown share of the load", servers)
	}
}
