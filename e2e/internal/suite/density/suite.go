// Package density is the node-density suite: it fills nodes with pods, and measures how they start and what they cost.
package density

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/workload"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/observe"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/english"
)

// The cases' names are TestGrid's rows, so they hold no parameter.
const (
	podsCase       = "Every pod measured"
	startupCase    = "Start-up latency"
	schedulingCase = "Scheduling latency"
	rateCase       = "Creation rate"
	usageCase      = "Node usage"
	churnCase      = "Every pod churned"
)

// A container that exits at once may be shown as running until its kubelet next looks, so every run waits this long.
const exitNoticedWithin = 2 * time.Second

// Suite is the node-density tester.
func Suite() tester.Suite {
	c := newConfig()
	return tester.Suite{
		Name:     contract.NodeDensity,
		Summary:  "node-density fills nodes with pods, and measures how they start and what they cost.",
		Flags:    c.flags,
		Needs:    c.needs,
		Access:   c.access,
		Gate:     c.gate,
		Timeout:  30 * time.Minute,
		Validate: c.validate,
		Run: func(ctx context.Context, s *tester.Session) error {
			return newRun(c, s).execute(ctx)
		},
		// perf-dash reads only files and metrics named as ClusterLoader2 names them.
		PerfDashFile:    "PodStartupLatency_PodStartupLatency_node-throughput_prowgrid.json",
		PerfDashMetrics: map[string]string{"startup": "pod_startup", "scheduling": "create_to_schedule", "launch": "schedule_to_watch"},
	}
}

// run is one run's state, filled in by the steps of execute.
type run struct {
	*config
	*workload.Run
	api     *rest.RESTClient
	tracker *tracker

	// goal is the step that every pod must reach.
	goal           step
	namespaceNames []string
	// cycle is the churn cycle that is under way, or 0.
	cycle atomic.Int64
}

func newRun(c *config, session *tester.Session) *run {
	r := &run{config: c, api: session.Client.Core, tracker: newTracker(c.SchedulerName)}
	r.Run = &workload.Run{Settings: c.Settings, Session: session, NamespaceOf: r.namespaceOf, Placed: r.placed}
	return r
}

func (r *run) execute(ctx context.Context) error {
	if err := r.chooseNodes(ctx); err != nil {
		return err
	}
	r.Session.Logf("%s: %s on %s", r.workloadName, english.Count(r.Total, "pod"), english.Count(len(r.Nodes), "node"))
	r.Session.Track(r.report)
	if err := r.prepare(ctx); err != nil {
		return err
	}

	ctx, fail := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer fail(nil)
	if err := r.watchPods(ctx, &watchers, fail); err != nil {
		return err
	}
	watchers.Go(func() { fail(r.tracker.firstFailure(ctx)) })
	watchers.Go(func() { r.followWarnings(ctx) })
	if err := r.load(ctx, fail); err != nil {
		return r.explain(ctx, err)
	}
	return nil
}

func (r *run) load(ctx context.Context, fail context.CancelCauseFunc) error {
	if err := r.prePull(ctx); err != nil {
		return fmt.Errorf("running one pod on each node, before any load: %w", err)
	}
	var observed observe.Load
	if r.goal >= started {
		for _, node := range r.Nodes {
			observed.Nodes = append(observed.Nodes, node.Name)
		}
	}
	// The last readings and the profiles need ctx, which ends before Run returns.
	finishObserving := r.Session.Observe(ctx, observed)
	defer finishObserving()
	usage := r.beginUsage(ctx)
	pacing, err := r.startRound(ctx, fail, measured)
	if pacing.Accepted == r.Total {
		r.Session.Record(func(out *result.Run) { judgeRate(out, pacing) })
	}
	if err != nil {
		return err
	}

	holding, holdCtx := errgroup.WithContext(ctx)
	holding.Go(func() error { return usage.finish(holdCtx) })
	holding.Go(func() error { return r.workload.Hold(holdCtx, r.Run) })
	if r.goal >= started {
		holding.Go(func() error { return measure.Sleep(holdCtx, exitNoticedWithin) })
	}
	if err := holding.Wait(); err != nil {
		return err
	}
	return r.churn(ctx, fail)
}

// prepare makes everything that the pods need, so that none of it is timed.
func (r *run) prepare(ctx context.Context) error {
	r.namespaceNames = make([]string, r.namespaces)
	err := workload.InParallel(ctx, r.namespaces, func(ctx context.Context, i int) error {
		name, err := r.Session.Namespace(ctx, fmt.Sprint(i))
		if err != nil {
			return err
		}
		r.namespaceNames[i] = name
		r.Session.AllowPods(ctx, name)
		return nil
	})
	if err != nil {
		return err
	}
	r.Session.Defer(r.deletePods)
	if err := r.createLinks(ctx); err != nil {
		return err
	}
	return r.workload.Prepare(ctx, r.Run)
}

// prePull runs the images on every node, so that no pull is timed.
func (r *run) prePull(ctx context.Context) error {
	if r.goal < started {
		return nil
	}
	err := workload.InParallel(ctx, len(r.Nodes), func(ctx context.Context, i int) error {
		return r.send(ctx, r.prePullPod(i), prePulling)
	})
	if err != nil {
		return err
	}
	if err := r.tracker.await(ctx, prePulling, started); err != nil {
		return err
	}
	r.tracker.dismiss(prePulling)
	err = workload.InParallel(ctx, len(r.Nodes), func(ctx context.Context, i int) error {
		pod := r.prePullPod(i)
		// A user's pod may ask for a long grace period, in which it would still run beside the load.
		err := r.api.Delete().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).Param("gracePeriodSeconds", "1").Do(ctx).Error()
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
	if err != nil || !r.roomIsTight() {
		return err
	}
	return r.tracker.await(ctx, prePulling, gone)
}

// startRound creates a round's pods at the rate, and waits for all of them to reach the goal.
func (r *run) startRound(ctx context.Context, fail context.CancelCauseFunc, in round) (measure.Pacing, error) {
	pacing := measure.Pace(ctx, r.Total, r.Rate, func(i int) error {
		err := r.send(ctx, r.pod(i, in), in)
		if err != nil {
			fail(err)
		}
		return err
	})
	if err := context.Cause(ctx); err != nil {
		return pacing, err
	}
	return pacing, r.tracker.await(ctx, in, r.goal)
}

func (r *run) send(ctx context.Context, pod *corev1.Pod, in round) error {
	r.tracker.sending(pod, in)
	err := r.Create(ctx, "pods", pod)
	if err != nil && ctx.Err() == nil {
		r.tracker.refused(pod, errors.Unwrap(err))
	}
	return err
}

// deletePods only saves time: the namespace controller waits five seconds before it does the same.
// So an error here is none, and what is left shows when the namespaces do not go.
func (r *run) deletePods(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(retry.Within(ctx, 0), 5*time.Second)
	defer cancel()
	_ = workload.InParallel(ctx, len(r.namespaceNames), func(ctx context.Context, i int) error {
		return r.api.Delete().Namespace(r.namespaceNames[i]).Resource("pods").Param("labelSelector", r.Session.Selector()).Do(ctx).Error()
	})
	return nil
}
