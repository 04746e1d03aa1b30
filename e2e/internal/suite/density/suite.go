// Package density is the node-density suite: it fills nodes with pods, and measures how they start and what they cost.
package density

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/objects"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/workload"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/observe"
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
		Summary:  "node-density fills nodes with pods, or a cluster with your own objects, and measures how they start and what they cost.",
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
	maker   maker
	// fail breaks the run off.
	fail context.CancelCauseFunc

	// goal is the step that every pod must reach.
	goal step
	// nodesHidden is true for a user who may not list nodes. One node with no name then stands for them all.
	nodesHidden    bool
	namespaceNames []string
	// cycle is the churn cycle that is under way, or 0.
	cycle atomic.Int64
}

func newRun(c *config, session *tester.Session) *run {
	r := &run{config: c, api: session.Client.Core, tracker: newTracker(c.SchedulerName)}
	r.Run = &workload.Run{Settings: c.Settings, Session: session, NamespaceOf: r.namespaceOf, Placed: r.placed}
	r.maker = podMaker{r}
	return r
}

func (r *run) execute(ctx context.Context) error {
	if err := r.chooseNodes(ctx); err != nil {
		return err
	}
	r.Session.Logf("%s: %s", r.workloadName, r.size())

	var followers sync.WaitGroup
	ctx, r.fail = context.WithCancelCause(ctx)
	defer followers.Wait()
	defer r.fail(nil)
	if survey := r.traits.Objects; survey != nil {
		load := objects.NewLoad(ctx, r.fail, r.Session, survey)
		r.maker = &objectMaker{run: r, objects: load}
		r.tracker.owns = func(pod *corev1.Pod) bool { return load.Owns(ctx, pod) }
	}
	r.Session.Track(r.report)
	if err := r.prepare(ctx); err != nil {
		return err
	}

	// No pod is made before the watch is open.
	followPods, err := r.Session.Follow(ctx, r.podFeed())
	if err != nil {
		return err
	}
	followers.Go(func() { r.fail(followPods()) })
	followers.Go(func() { r.fail(r.tracker.firstFailure(ctx)) })
	followers.Go(func() { r.fail(r.followNodes(ctx)) })
	followers.Go(func() { r.followWarnings(ctx) })
	if err := r.load(ctx); err != nil {
		return r.explain(ctx, err)
	}
	return r.lostNode(ctx)
}

// size gives, say, "100 pods on 2 nodes".
func (r *run) size() string {
	text := english.Count(r.Total, "pod")
	if survey := r.traits.Objects; survey != nil {
		text = english.Count(survey.Iterations, "iteration")
	}
	if r.nodesHidden || len(r.Nodes) == 0 {
		return text
	}
	return text + " on " + english.Count(len(r.Nodes), "node")
}

func (r *run) load(ctx context.Context) error {
	if err := r.prePull(ctx); err != nil {
		return fmt.Errorf("running one pod on each node, before any load: %w", err)
	}
	// The last readings and the profiles need ctx, which ends before Run returns.
	finishObserving := r.Session.Observe(ctx, observe.Load{Nodes: r.kubelets()})
	defer finishObserving()
	usage := r.beginUsage(ctx)
	pacing, err := r.maker.start(ctx, measured)
	if pacing.Accepted == r.maker.creates() {
		r.Session.Record(func(out *result.Result) { judgeRate(out, pacing) })
	}
	if err != nil {
		return err
	}

	holding, holdCtx := errgroup.WithContext(ctx)
	holding.Go(func() error { return usage.finish(holdCtx) })
	holding.Go(func() error { return r.workload.Hold(holdCtx, r.Run) })
	if r.goal >= started && len(r.tracker.timelines(measured)) > 0 {
		holding.Go(func() error { return measure.Sleep(holdCtx, exitNoticedWithin) })
	}
	if err := holding.Wait(); err != nil {
		return err
	}
	return r.churn(ctx)
}

// prepare makes everything that the pods need, so that none of it is timed.
func (r *run) prepare(ctx context.Context) error {
	var err error
	r.namespaces, err = r.maker.countNamespaces(ctx)
	if err != nil {
		return err
	}
	r.namespaceNames = make([]string, r.namespaces)
	err = workload.InParallel(ctx, r.namespaces, func(ctx context.Context, i int) error {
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
	if err := r.createLinks(ctx); err != nil {
		return err
	}
	return r.maker.prepare(ctx)
}

// prePull runs the images on every node, so that no pull is timed.
func (r *run) prePull(ctx context.Context) error {
	if r.goal < started || len(r.Nodes) == 0 || len(r.prePullPod(0).Spec.Containers) == 0 {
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
