package density

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

const statsTimeout = 20 * time.Second

// reading is one cgroup's use at one moment. The counter is CPU seconds.
type reading struct {
	measure.Reading
	memoryBytes float64
}

// inUse is false of a cgroup that nothing runs in.
// Its zeros are a true start for a counter, as on a node with no pods yet, but no measurement.
func (r *reading) inUse() bool { return r != nil && r.Value > 0 && r.memoryBytes > 0 }

// series picks, from one cgroup's readings, those that bound the steady state. It compares
// the kubelet's timestamps only with each other, so that its clock need not agree with ours.
type series struct {
	// idle was served before the first pod was sent, and stale when the last was ready.
	idle, stale *reading
	// first is the first one taken after that, and last the newest.
	first, last *reading
	err         error
}

func (s *series) add(r reading) {
	for _, earlier := range []*reading{s.idle, s.stale, s.last} {
		if earlier != nil && r.Value < earlier.Value {
			s.err = measure.ErrRestarted
		}
	}
	switch {
	case s.stale == nil:
		s.stale = &r
	case s.first == nil && !r.At.Equal(s.stale.At):
		s.first = &r
		s.last = &r
	case s.first != nil:
		s.last = &r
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

// summary is what one kubelet says at one moment.
type summary struct {
	components   map[string]*reading
	pods         map[types.NamespacedName]*reading
	kubeletStart time.Time
}

// sharesCgroup tells whether the kubelet and the runtime are given the very same reading, to the nanosecond of CPU.
func (s summary) sharesCgroup() bool {
	kubelet, runtime := s.components[kubeletComponent], s.components[runtimeComponent]
	return kubelet.inUse() && runtime.inUse() && kubelet.Value == runtime.Value
}

func readingOf(c measure.Cgroup) *reading {
	return &reading{c.CPUSeconds(), float64(c.Memory.WorkingSetBytes)}
}

func (r *run) askKubelet(nodeName string, path ...string) *rest.Request {
	return r.api.Get().Resource("nodes").Name(nodeName).SubResource("proxy").Suffix(path...)
}

func (r *run) readSummary(ctx context.Context, nodeName string) (summary, error) {
	// The caller polls, so it does the retrying.
	ctx, cancel := context.WithTimeout(retry.Within(ctx, usagePoll), statsTimeout)
	defer cancel()
	request := r.askKubelet(nodeName, "stats", "summary").Param("only_cpu_and_memory", "true").SetHeader("Accept", "application/json")
	var reply measure.Summary
	if err := tester.DecodeJSON(request.Do(ctx), &reply); err != nil {
		return summary{}, fmt.Errorf("reading its kubelet's /stats/summary: %w", err)
	}
	s := summary{components: map[string]*reading{}, pods: map[types.NamespacedName]*reading{}}
	for _, c := range reply.Node.SystemContainers {
		s.components[c.Name] = readingOf(c)
		if c.Name == kubeletComponent {
			s.kubeletStart = c.StartTime
		}
	}
	for _, pod := range reply.Pods {
		s.pods[types.NamespacedName(pod.PodRef)] = readingOf(pod)
	}
	return s, nil
}

// kubeletRanSince tells whether the kubelet's process is known to be older than a moment of the node's clock.
func (r *run) kubeletRanSince(ctx context.Context, nodeName string, moment time.Time) bool {
	ctx, cancel := context.WithTimeout(ctx, statsTimeout)
	defer cancel()
	body, err := r.askKubelet(nodeName, "metrics").SetHeader("Accept", "text/plain").Stream(ctx)
	if err != nil {
		return false
	}
	defer body.Close()
	metrics, err := measure.ParseMetrics(body)
	return err == nil && !metrics.Started().IsZero() && metrics.Started().Before(moment)
}
