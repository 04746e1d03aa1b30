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
	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/workload"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// The kubelet's names for the cgroups that it accounts for.
const (
	kubeletComponent = "kubelet"
	runtimeComponent = "runtime"
	podsComponent    = "pods"
)

var components = []string{kubeletComponent, runtimeComponent, podsComponent}

// jointName begins the figures of a kubelet and a runtime that share a cgroup.
const jointName = "kubelet_and_runtime"

var errSharedCgroup = errors.New("the kubelet and the runtime share a cgroup, so only the " + jointName + " figures can be given")

const (
	// A kubelet takes a reading every 10 to 30 seconds, and serves the last one in between.
	// freshReadingWait allows for one such gap before the hold and one after.
	freshReadingWait = 75 * time.Second
	// Polling faster would show in the kubelet's CPU.
	usagePoll = 2 * time.Second
	// A kubelet's timestamps are whole seconds, and a probe runs only now and then, so a shorter hold gives rough CPU figures.
	shortestGatedHold = time.Minute
	// missesInARow is how many failed readings end the measurement of a node.
	missesInARow = 3
)

// usageFigures are taken for each component.
var usageFigures = []struct {
	suffix, unit string
	value        func(*series) (float64, error)
}{
	{"_cpu_cores", "cores", (*series).cores},
	{"_memory_mib", "MiB", (*series).mebibytes},
	{"_startup_cpu_seconds", "s", (*series).startupSeconds},
}

func isUsageFigure(name string) bool { return strings.HasSuffix(name, "cores") }

// nodeUsage is one node's readings.
type nodeUsage struct {
	name       string
	components map[string]*series
	// pods are the run's own, on this node.
	pods         map[types.NamespacedName]*series
	sharesCgroup bool
	// lost is why a kubelet that had answered no longer does.
	lost error
	// kubeletStart is what the kubelet last gave as its start, in its reading of startSeenAt.
	kubeletStart, startSeenAt time.Time
}

// usage measures what the pods cost each node.
type usage struct {
	*run
	// skipped says why nothing is measured.
	skipped error
	byNode  []*nodeUsage
}

// beginUsage takes the readings from before the pods.
func (r *run) beginUsage(ctx context.Context) *usage {
	u := &usage{run: r}
	switch {
	case r.goal == scheduled:
		u.skipped = errors.New("the nodes have no kubelet")
	case r.nodesHidden:
		u.skipped = r.whyNoNodes()
	case len(r.Nodes) == 0:
		u.skipped = errors.New("there are no nodes")
	case r.Hold == 0:
		u.skipped = errors.New("--hold is 0")
	default:
		u.byNode = make([]*nodeUsage, len(r.Nodes))
		// A failure here costs only the start-up figures.
		_ = workload.InParallel(ctx, len(r.Nodes), func(ctx context.Context, i int) error {
			n := &nodeUsage{name: r.Nodes[i].Name, components: map[string]*series{}, pods: map[types.NamespacedName]*series{}}
			idle, _ := r.readSummary(ctx, n.name)
			for _, component := range components {
				n.components[component] = &series{idle: idle.components[component]}
			}
			u.noteKubelet(ctx, n, idle)
			u.byNode[i] = n
			return nil
		})
	}
	return u
}

// finish holds the pods until every node has readings --hold apart, and records the figures.
func (u *usage) finish(ctx context.Context) error {
	if u.skipped == nil {
		// Figures that the kubelets are slow to give are left out, rather than failing a run whose pods all started.
		giveUp := time.Now().Add(u.Hold + freshReadingWait)
		if deadline, ok := ctx.Deadline(); ok && deadline.Add(-time.Second).Before(giveUp) {
			giveUp = deadline.Add(-time.Second)
		}
		waitCtx, cancel := context.WithDeadline(ctx, giveUp)
		defer cancel()
		lines := u.tracker.timelines(measured)
		var nodes sync.WaitGroup
		for _, n := range u.byNode {
			for _, line := range lines {
				if line.node == n.name && !line.ended {
					n.pods[line.name] = &series{}
				}
			}
			nodes.Go(func() { u.follow(waitCtx, n) })
		}
		nodes.Wait()
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if u.sharesCgroup() {
		u.Session.Warnf("%v", errSharedCgroup)
	}
	if u.needsNodes() || u.skipped == nil {
		u.Session.Record(u.judge)
	}
	return nil
}

// follow leaves each component's series either spanning the hold or with an error.
// Pods are read at their own times, so waiting for them too takes longer, and is done only if their figure is judged.
func (u *usage) follow(ctx context.Context, n *nodeUsage) {
	waitForPods := u.Session.Judges(workload.PodCPUFigure) || slices.Contains(u.subjects(), workload.PodCPUFigure)
	open := slices.Clone(components)
	misses := 0
	for {
		now, err := u.readSummary(ctx, n.name)
		if err == nil {
			misses = 0
		} else {
			misses++
		}
		unreadable := misses >= missesInARow || apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
		if misses >= missesInARow && ctx.Err() == nil && !n.startSeenAt.IsZero() {
			n.lost = err
		}
		u.noteKubelet(ctx, n, now)
		open = slices.DeleteFunc(open, func(component string) bool {
			s, r := n.components[component], now.components[component]
			switch {
			case r.inUse():
				s.add(*r)
			case ctx.Err() != nil:
				s.err = fmt.Errorf("%w in time: it needs two that are --hold=%s apart, within --timeout", measure.ErrStale, u.Hold)
			case err == nil && !s.idle.inUse() && s.stale == nil && (r == nil || component != podsComponent):
				s.err = fmt.Errorf("its kubelet does not account for %q; see its --runtime-cgroups and kubeletCgroups", component)
			case unreadable:
				s.err = err
			}
			return s.err != nil || s.spans(u.Hold)
		})
		podsDone := n.addPods(now, u.Hold)
		if len(open) == 0 && (podsDone || !waitForPods || unreadable || ctx.Err() != nil) {
			return
		}
		// If ctx has ended, the next round says so in each series.
		_ = measure.Sleep(ctx, usagePoll)
	}
}

// addPods tells whether every pod's readings now span the hold.
func (n *nodeUsage) addPods(now summary, hold time.Duration) bool {
	done := true
	for name, s := range n.pods {
		if r := now.pods[name]; r != nil && !r.At.IsZero() {
			s.add(*r)
		}
		done = done && (s.err != nil || s.spans(hold))
	}
	return done
}

// noteKubelet looks for a cgroup shared with the runtime, and for a restart that left the cgroup's counter running.
func (u *usage) noteKubelet(ctx context.Context, n *nodeUsage, now summary) {
	kubelet := now.components[kubeletComponent]
	if kubelet == nil {
		return
	}
	n.sharesCgroup = n.sharesCgroup || now.sharesCgroup()
	moved := !n.startSeenAt.IsZero() && !now.kubeletStart.Equal(n.kubeletStart)
	if moved && !u.kubeletRanSince(ctx, n.name, n.startSeenAt) {
		n.components[kubeletComponent].err = measure.ErrRestarted
	}
	n.kubeletStart = now.kubeletStart
	n.startSeenAt = kubelet.At
}

func (u *usage) sharesCgroup() bool {
	return slices.ContainsFunc(u.byNode, func(n *nodeUsage) bool { return n.sharesCgroup })
}

// judge fails only for a kubelet that restarted or was lost under the load.
func (u *usage) judge(out *result.Result) {
	var figures []result.Figure
	var absent []string
	add := func(name string, measureNode func(*nodeUsage, func(*series) (float64, error)) (float64, error)) {
		for _, kind := range usageFigures {
			mean, err := u.mean(func(n *nodeUsage) (float64, error) { return measureNode(n, kind.value) })
			figures = append(figures, result.MeasuredUnless(err, name+kind.suffix, kind.unit, result.Higher, mean))
			if err != nil && !errors.Is(err, errSharedCgroup) && !slices.Contains(absent, err.Error()) {
				absent = append(absent, err.Error())
			}
		}
	}
	for _, component := range components {
		add(component, func(n *nodeUsage, value func(*series) (float64, error)) (float64, error) {
			if n.sharesCgroup && component != podsComponent {
				return 0, errSharedCgroup
			}
			return n.value(component, value)
		})
	}
	if u.sharesCgroup() {
		add(jointName, (*nodeUsage).jointValue)
		tester.ReplaceGated(out, jointName+"_cpu_cores", "kubelet_cpu_cores", "runtime_cpu_cores")
	}
	millicores, err := u.podMillicores()
	figures = append(figures, result.MeasuredUnless(err, workload.PodCPUFigure, "millicores", result.Higher, millicores))
	if err != nil && len(absent) == 0 && slices.Contains(u.subjects(), workload.PodCPUFigure) {
		absent = append(absent, err.Error())
	}

	for _, n := range u.byNode {
		if n.lost != nil {
			out.Check(usageCase, fmt.Errorf("node %s stopped answering during the run: %w", n.name, n.lost), figures...)
			return
		}
		if errors.Is(n.components[kubeletComponent].err, measure.ErrRestarted) {
			out.Check(usageCase, fmt.Errorf("the kubelet on %s restarted during the run", n.name), figures...)
			return
		}
	}
	if len(absent) > 0 {
		out.Skip(usageCase, strings.Join(absent, "; "), figures...)
		return
	}
	out.Check(usageCase, nil, figures...)
}

func (n *nodeUsage) value(component string, value func(*series) (float64, error)) (float64, error) {
	s := n.components[component]
	if s.err != nil {
		return 0, s.err
	}
	return value(s)
}

// jointValue is the kubelet's and the runtime's together.
func (n *nodeUsage) jointValue(value func(*series) (float64, error)) (float64, error) {
	kubelet, err := n.value(kubeletComponent, value)
	if err != nil || n.sharesCgroup {
		return kubelet, err
	}
	runtime, err := n.value(runtimeComponent, value)
	return kubelet + runtime, err
}

// mean is over all the nodes, or an error: the nodes that answered need not be like the rest.
func (u *usage) mean(value func(*nodeUsage) (float64, error)) (float64, error) {
	if u.skipped != nil {
		return 0, u.skipped
	}
	var sum float64
	for _, n := range u.byNode {
		v, err := value(n)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", n.name, err)
		}
		sum += v
	}
	return sum / float64(len(u.byNode)), nil
}

// podMillicores is the mean over all the run's pods, each between its own first and last fresh reading.
func (u *usage) podMillicores() (float64, error) {
	if u.skipped != nil {
		return 0, u.skipped
	}
	var sum float64
	read := 0
	running := slices.DeleteFunc(u.tracker.timelines(measured), func(line timeline) bool { return line.ended })
	if len(running) == 0 {
		return 0, errors.New("no pod ran through the hold")
	}
	for _, n := range u.byNode {
		for _, s := range n.pods {
			if s.err != nil || s.first == nil {
				continue
			}
			if cores, err := s.cores(); err == nil {
				sum += cores
				read++
			}
		}
	}
	if read < len(running) {
		return 0, fmt.Errorf("only %d of %d pods had two fresh readings; a run waits for them if this figure is gated", read, len(running))
	}
	return 1000 * sum / float64(read), nil
}
