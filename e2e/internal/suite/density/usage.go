package density

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// The kubelet's names for the cgroups that it accounts for.
var components = []string{"kubelet", "runtime", "pods"}

const (
	// A kubelet takes a reading every 10 to 30 seconds, and serves the last one in between.
	// freshReadingWait allows for one such gap before the hold and one after.
	freshReadingWait = 75 * time.Second
	// Polling faster would show in the kubelet's CPU.
	usagePoll    = 2 * time.Second
	statsTimeout = 20 * time.Second
)

// reading is one component's use at one moment. The counter is CPU seconds.
type reading struct {
	measure.Reading
	memoryBytes float64
}

// inUse is false of a cgroup that nothing runs in. Its zeros are a true start for a counter, as on a node with no pods yet, but no measurement.
func (r *reading) inUse() bool { return r != nil && r.Value > 0 && r.memoryBytes > 0 }

// series picks, from one component's readings, those that bound the steady state. It compares
// the kubelet's timestamps only with each other, so that its clock need not agree with ours.
type series struct {
	// idle was served before the first pod was sent, and stale when the last was ready.
	idle, stale *reading
	// first is the first one taken after that, and last the newest.
	first, last *reading
	err         error
}

func (s *series) add(r reading) {
	switch {
	case s.stale == nil:
		s.stale = &r
	case s.first == nil && !r.At.Equal(s.stale.At):
		s.first, s.last = &r, &r
	case s.first != nil:
		s.last = &r
	}
	for _, earlier := range []*reading{s.idle, s.stale, s.first} {
		if earlier == nil {
			continue
		}
		if _, err := measure.Increase(earlier.Reading, r.Reading); errors.Is(err, measure.ErrRestarted) {
			s.err = err
		}
	}
}

func (s *series) spans(hold time.Duration) bool {
	return s.first != nil && s.last.At.Sub(s.first.At) >= hold
}

func (s *series) cores() (float64, error)     { return measure.Rate(s.first.Reading, s.last.Reading) }
func (s *series) mebibytes() (float64, error) { return s.last.memoryBytes / (1 << 20), nil }

func (s *series) startupSeconds() (float64, error) {
	if s.idle == nil {
		return 0, errors.New("there was no reading before the pods")
	}
	return measure.Increase(s.idle.Reading, s.first.Reading)
}

// usage measures what the pods cost each node.
type usage struct {
	*run
	// skipped says why nothing is measured.
	skipped error
	// byNode has a series for each component of each of the run's nodes.
	byNode []map[string]*series
}

// beginUsage takes the readings from before the pods.
func (r *run) beginUsage(ctx context.Context) *usage {
	u := &usage{run: r, byNode: make([]map[string]*series, len(r.nodes))}
	switch {
	case r.goal == scheduled:
		u.skipped = errors.New("the nodes have no kubelet")
	case r.hold == 0:
		u.skipped = errors.New("--hold is 0")
	default:
		// A failure here costs only the start-up figures.
		_ = inParallel(ctx, len(r.nodes), func(ctx context.Context, i int) error {
			readings, _ := u.read(ctx, r.nodes[i].name)
			u.byNode[i] = map[string]*series{}
			for _, component := range components {
				u.byNode[i][component] = &series{idle: readings[component]}
			}
			return nil
		})
	}
	return u
}

// finish holds the pods until every node has readings --hold apart, and records the figures.
func (u *usage) finish(ctx context.Context) error {
	if u.skipped == nil {
		// Figures that the kubelets are slow to give are left out, rather than failing a run whose pods all started.
		giveUp := time.Now().Add(u.hold + freshReadingWait)
		if deadline, ok := ctx.Deadline(); ok && deadline.Add(-time.Second).Before(giveUp) {
			giveUp = deadline.Add(-time.Second)
		}
		waitCtx, cancel := context.WithDeadline(ctx, giveUp)
		defer cancel()
		var nodes sync.WaitGroup
		for i, n := range u.nodes {
			nodes.Go(func() { u.follow(waitCtx, n.name, u.byNode[i]) })
		}
		nodes.Wait()
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	u.session.Record(u.judge)
	return nil
}

// follow leaves each series either spanning the hold or with an error.
func (u *usage) follow(ctx context.Context, nodeName string, all map[string]*series) {
	const triesInARow = 3
	open := slices.Clone(components)
	for misses := 0; len(open) > 0; {
		readings, err := u.read(ctx, nodeName)
		if misses++; err == nil {
			misses = 0
		}
		open = slices.DeleteFunc(open, func(component string) bool {
			s, r := all[component], readings[component]
			switch {
			case r.inUse():
				s.add(*r)
			case ctx.Err() != nil:
				s.err = fmt.Errorf("%w in time: it needs two that are --hold=%s apart, within --timeout", measure.ErrStale, u.hold)
			case err == nil && !s.idle.inUse() && s.stale == nil && (r == nil || component != "pods"):
				s.err = fmt.Errorf("its kubelet does not account for %q; see its --runtime-cgroups and kubeletCgroups", component)
			case misses >= triesInARow, apierrors.IsForbidden(err), apierrors.IsNotFound(err):
				s.err = err
			}
			return s.err != nil || s.spans(u.hold)
		})
		if len(open) > 0 {
			// If ctx has ended, the next round says so in each series.
			_ = measure.Sleep(ctx, usagePoll)
		}
	}
}

func (u *usage) read(ctx context.Context, nodeName string) (map[string]*reading, error) {
	ctx, cancel := context.WithTimeout(ctx, statsTimeout)
	defer cancel()
	reply := u.api.Get().Resource("nodes").Name(nodeName).SubResource("proxy").Suffix("stats", "summary").
		Param("only_cpu_and_memory", "true").SetHeader("Accept", "application/json").Do(ctx)
	var summary struct {
		Node struct {
			SystemContainers []struct {
				Name      string
				StartTime time.Time
				CPU       struct {
					Time                 time.Time
					UsageCoreNanoSeconds uint64
				}
				Memory struct{ WorkingSetBytes uint64 }
			}
		}
	}
	if err := tester.DecodeJSON(reply, &summary); err != nil {
		return nil, fmt.Errorf("reading its kubelet's /stats/summary: %w", err)
	}
	readings := map[string]*reading{}
	for _, c := range summary.Node.SystemContainers {
		cpu := measure.Reading{Value: float64(c.CPU.UsageCoreNanoSeconds) / 1e9, At: c.CPU.Time, Started: c.StartTime}
		readings[c.Name] = &reading{cpu, float64(c.Memory.WorkingSetBytes)}
	}
	return readings, nil
}

// judge fails only for a kubelet that restarted under the load.
func (u *usage) judge(out *result.Run) {
	var figures []result.Figure
	var absent []string
	add := func(component, suffix, unit string, value func(*series) (float64, error)) {
		mean, err := u.mean(component, value)
		figures = append(figures, result.MeasuredUnless(err, component+suffix, unit, result.Higher, mean))
		if err != nil && !slices.Contains(absent, err.Error()) {
			absent = append(absent, err.Error())
		}
	}
	for _, component := range components {
		add(component, "_cpu_cores", "cores", (*series).cores)
		add(component, "_memory_mib", "MiB", (*series).mebibytes)
		add(component, "_startup_cpu_seconds", "s", (*series).startupSeconds)
	}
	for i, all := range u.byNode {
		if kubelet := all["kubelet"]; kubelet != nil && errors.Is(kubelet.err, measure.ErrRestarted) {
			out.Check(usageCase, fmt.Errorf("the kubelet on %s restarted during the run", u.nodes[i].name), figures...)
			return
		}
	}
	if len(absent) > 0 {
		out.Skip(usageCase, strings.Join(absent, "; "), figures...)
		return
	}
	out.Check(usageCase, nil, figures...)
}

// mean is over all the nodes, or an error: the nodes that answered need not be like the rest.
func (u *usage) mean(component string, value func(*series) (float64, error)) (float64, error) {
	if u.skipped != nil {
		return 0, u.skipped
	}
	var sum float64
	for i, all := range u.byNode {
		s := all[component]
		v, err := 0.0, s.err
		if err == nil {
			v, err = value(s)
		}
		if err != nil {
			return 0, fmt.Errorf("%s: %w", u.nodes[i].name, err)
		}
		sum += v
	}
	return sum / float64(len(u.byNode)), nil
}
