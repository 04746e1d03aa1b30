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

	// Each scrape costs the server some CPU, which shows in the figures.
	usageEvery = 15 * time.Second

	mebibyte = 1 << 20
)

// usage follows one component's metrics through a load.
type usage struct {
	session Session
	server  server
	// wanted is what the first and the last scrape keep.
	wanted measure.Wanted

	// first and last bound the load, unless err says why there are none.
	first, last *measure.Metrics
	err         error
	// charts are by component. A kubelet tells of the runtime and the pods too.
	charts map[string]*chart
}

// chart is one component's samples so far.
type chart struct {
	samples []result.UsageSample
	cpu     measure.Reading
}

func (o *Observer) newUsage(s server) *usage {
	wanted := o.metrics.wantedOf(s.name)
	wanted.Series = slices.Concat(wanted.Series, []string{cpuMetric, memoryMetric, criMetric}, etcdSizeMetrics)
	if s.name == APIServer {
		wanted.Histograms = slices.Concat(wanted.Histograms, sloMetrics, []string{etcdMetric})
	}
	return &usage{session: o.session, server: s, wanted: wanted, charts: map[string]*chart{}}
}

func (u *usage) begin(ctx context.Context) {
	u.first, u.err = u.scrape(ctx, u.wanted, nil)
	u.sample(ctx, u.first)
}

func (u *usage) follow(ctx context.Context, loadEnded <-chan struct{}) {
	if u.err != nil {
		return
	}
	ticker := time.NewTicker(usageEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			// A missed sample is only a gap in the chart.
			metrics, _ := u.scrape(ctx, measure.Wanted{Series: []string{cpuMetric, memoryMetric}}, nil)
			u.sample(ctx, metrics)
		case <-loadEnded:
			u.last, u.err = u.scrape(ctx, u.wanted, u.first)
			u.sample(ctx, u.last)
			if u.err == nil && !u.last.Started().Equal(u.first.Started()) {
				u.err = errOtherProcess
			}
			return
		}
	}
}

func (u *usage) scrape(ctx context.Context, wanted measure.Wanted, since *measure.Metrics) (metrics *measure.Metrics, err error) {
	err = u.server.read(ctx, "/metrics", readTimeout, func(page io.Reader) (err error) {
		metrics, err = measure.ScrapeSince(page, wanted, since)
		return err
	})
	return metrics, err
}

// sample adds a point to the charts. Memory has the meaning of the component's own figure:
// on a node that is the working set, and for a server what is resident.
func (u *usage) sample(ctx context.Context, metrics *measure.Metrics) {
	if metrics == nil {
		return
	}
	cpu, err := metrics.Counter(cpuMetric, nil)
	if err != nil {
		return
	}
	if u.server.name != Kubelet {
		if resident, err := metrics.Sum(memoryMetric, nil); err == nil {
			u.plot(u.server.name, metrics.At, cpu, resident)
		}
		return
	}
	var summary measure.NodeSummary
	_ = u.server.read(ctx, "/stats/summary?only_cpu_and_memory=true", readTimeout, decodeInto(&summary))
	for _, cgroup := range summary.Node.SystemContainers {
		workingSet := float64(cgroup.Memory.WorkingSetBytes)
		switch cgroup.Name {
		case Kubelet:
			// Its process's counter is fresh, where its cgroup's may be half a minute old.
			u.plot(Kubelet, metrics.At, cpu, workingSet)
		case "runtime", "pods":
			u.plot(cgroup.Name, metrics.At, cgroup.CPUSeconds(), workingSet)
		}
	}
}

func (u *usage) plot(component string, at time.Time, cpu measure.Reading, memoryBytes float64) {
	sample := result.UsageSample{Seconds: at.Sub(u.first.At).Round(time.Millisecond).Seconds(), MemoryMiB: memoryBytes / mebibyte}
	c := u.charts[component]
	if c == nil {
		c = &chart{}
		u.charts[component] = c
	} else if cores, err := measure.Rate(c.cpu, cpu); err == nil {
		sample.CPUCores = &cores
	}
	c.cpu = cpu
	c.samples = append(c.samples, sample)
	u.session.Record(func(r *result.Result) {
		r.SetUsage(result.Usage{Component: component, Node: u.server.node, Samples: slices.Clone(c.samples)})
	})
}

// increase is how much a counter grew over the load. One that is missing counts as 0, since it appears with its first event.
func (u *usage) increase(name string, labels measure.Labels) (float64, error) {
	if u.err != nil {
		return 0, u.err
	}
	first, _ := u.first.Counter(name, labels)
	last, _ := u.last.Counter(name, labels)
	return measure.Increase(first, last)
}
