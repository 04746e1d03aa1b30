package observe

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

const (
	cpuMetric    = "process_cpu_seconds_total"
	memoryMetric = "process_resident_memory_bytes"
	criMetric    = "kubelet_runtime_operations_duration_seconds_sum"
	criLabel     = "operation_type"

	// Each scrape costs the server some CPU, which shows in the figures.
	usageEvery = 15 * time.Second
)

// usage follows one component's metrics.
type usage struct {
	session Session
	server  server
	// first and last are the scrapes that worked.
	first, last *measure.Metrics
	samples     []result.UsageSample
}

func (o *Observer) beginUsage(ctx context.Context, s server) *usage {
	u := &usage{session: o.session, server: s}
	u.sample(ctx)
	return u
}

func (u *usage) follow(ctx context.Context, loadEnded <-chan struct{}) {
	if u.first == nil {
		return
	}
	ticker := time.NewTicker(usageEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			u.sample(ctx)
		case <-loadEnded:
			if u.sample(ctx) {
				u.recordOperations()
			}
			return
		}
	}
}

// sample reports whether it got a reading.
func (u *usage) sample(ctx context.Context) bool {
	var metrics *measure.Metrics
	err := u.server.read(ctx, "/metrics", readTimeout, func(page io.Reader) (err error) {
		metrics, err = measure.ParseMetrics(page, cpuMetric, memoryMetric, criMetric)
		return err
	})
	if err != nil {
		return false
	}
	memory, err := metrics.Sum(memoryMetric, nil)
	if err != nil {
		return false
	}
	if u.first == nil {
		u.first = metrics
	}
	u.samples = append(u.samples, result.UsageSample{
		Seconds:   metrics.At.Sub(u.first.At).Round(time.Millisecond).Seconds(),
		CPUCores:  coresBetween(u.last, metrics),
		MemoryMiB: memory / (1 << 20),
	})
	u.last = metrics
	u.session.Record(func(r *result.Run) {
		r.SetUsage(result.Usage{Component: u.server.name, Samples: slices.Clone(u.samples)})
	})
	return true
}

func coresBetween(before, after *measure.Metrics) *float64 {
	if before == nil {
		return nil
	}
	first, firstErr := before.Counter(cpuMetric, nil)
	last, lastErr := after.Counter(cpuMetric, nil)
	cores, err := measure.Rate(first, last)
	if firstErr != nil || lastErr != nil || err != nil {
		return nil
	}
	return &cores
}

// recordOperations gives a figure for each CRI operation that took any time during the load. Only a kubelet has them.
func (u *usage) recordOperations() {
	var figures []result.Figure
	for _, operation := range u.last.LabelValues(criMetric, criLabel) {
		labels := measure.Labels{criLabel: operation}
		// A metric appears with its first event, so one that is missing counts as 0.
		first, _ := u.first.Counter(criMetric, labels)
		last, _ := u.last.Counter(criMetric, labels)
		seconds, err := measure.Increase(first, last)
		if err != nil || seconds > 0 {
			figures = append(figures, result.MeasuredUnless(err, result.CRIFigure(operation), "s", result.Higher, seconds))
		}
	}
	u.session.Record(func(r *result.Run) { r.SetFigures(figures...) })
}
