// Package density is the node-density suite: it fills nodes with pods, and measures how they start and what they cost.
package density

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// The cases' names are TestGrid's rows, so they hold no parameter.
const (
	podsCase       = "Every pod measured"
	startupCase    = "Start-up latency"
	schedulingCase = "Scheduling latency"
	rateCase       = "Creation rate"
	usageCase      = "Node usage"
	configMapCase  = "ConfigMap reads"
	packingCase    = "Packing"
)

// A container that exits at once may be shown as running until its kubelet next looks, so every run waits this long.
const exitNoticedWithin = 2 * time.Second

// Suite is the node-density tester.
func Suite() tester.Suite {
	c := newConfig()
	return tester.Suite{
		Name:     result.NodeDensity,
		Summary:  "node-density fills nodes with pods, and measures how they start and what they cost.",
		Flags:    c.flags,
		Needs:    c.needs,
		Timeout:  30 * time.Minute,
		Validate: c.validate,
		Run: func(ctx context.Context, s *tester.Session) error {
			return (&run{config: c, session: s, api: s.Client.Core, password: rand.Text()}).execute(ctx)
		},
		// perf-dash reads only files and metrics named as ClusterLoader2 names them.
		PerfDashFile:    "PodStartupLatency_PodStartupLatency_node-throughput_prowgrid.json",
		PerfDashMetrics: map[string]string{"startup": "pod_startup", "scheduling": "create_to_schedule", "launch": "schedule_to_watch"},
	}
}

// run is one run's state, filled in by the steps of execute.
type run struct {
	*config
	session *tester.Session
	api     *rest.RESTClient

	nodes []node
	// total is the number of pods to measure.
	total int
	// goal is the step that every pod must reach.
	goal           step
	namespaceNames []string
	// serviceIPs has the address of each heavy pair's database.
	serviceIPs []string
	password   string
	tracker    *tracker
}

func (r *run) execute(ctx context.Context) error {
	if err := r.chooseNodes(ctx); err != nil {
		return err
	}
	r.session.Logf("%s: %s on %s", r.workload, count(r.total, "pod"), count(len(r.nodes), "node"))
	r.tracker = newTracker(r.schedulerName)
	r.session.Track(r.report)
	if err := r.prepare(ctx); err != nil {
		return err
	}

	ctx, fail := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer fail(nil)
	if err := r.watchPods(ctx, &watcher, fail); err != nil {
		return err
	}
	watcher.Go(func() { fail(r.tracker.firstFailure(ctx)) })

	if err := r.prePull(ctx); err != nil {
		return r.explain(ctx, fmt.Errorf("running %s once on each node, before timing: %w", r.image, err))
	}
	usage := r.beginUsage(ctx)
	if err := r.startPods(ctx, fail); err != nil {
		return r.explain(ctx, err)
	}
	if r.workload == burst {
		r.session.Record(r.judgePacking)
	}

	holding, holdCtx := errgroup.WithContext(ctx)
	holding.Go(func() error { return usage.finish(holdCtx) })
	if r.goal >= started {
		holding.Go(func() error { return measure.Sleep(holdCtx, exitNoticedWithin) })
	}
	if r.workload == configMap {
		holding.Go(func() error { return r.countConfigMapReads(holdCtx) })
	}
	return holding.Wait()
}

// prepare makes everything that the pods need, so that none of it is timed.
func (r *run) prepare(ctx context.Context) error {
	if r.workload == configMap {
		if _, err := r.configMapGets(ctx); err != nil {
			return fmt.Errorf("ConfigMap reads cannot be counted: %w", err)
		}
	}
	r.namespaceNames = make([]string, r.namespaces)
	err := inParallel(ctx, r.namespaces, func(ctx context.Context, i int) (err error) {
		if r.namespaceNames[i], err = r.session.Namespace(ctx, fmt.Sprint(i)); err != nil {
			return err
		}
		// Pods are refused until this account exists, and the controller that makes it may be behind.
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: r.namespaceNames[i]}}
		if err := r.create(ctx, "serviceaccounts", account).Error(); err != nil && !apierrors.IsAlreadyExists(err) {
			r.session.Warnf("pods may be refused, as their service account could not be made: %v", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.session.Defer(r.deletePods)
	switch r.workload {
	case heavy:
		return r.createServices(ctx)
	case configMap:
		return r.createConfigMaps(ctx)
	}
	return nil
}

// prePull runs the image on every node, so that no pull is timed.
func (r *run) prePull(ctx context.Context) error {
	if r.goal < started {
		return nil
	}
	err := inParallel(ctx, len(r.nodes), func(ctx context.Context, i int) error {
		return r.send(ctx, r.prePullPod(i), prePulling)
	})
	if err != nil {
		return err
	}
	if err := r.tracker.await(ctx, prePulling, started); err != nil {
		return err
	}
	r.tracker.dismiss(prePulling)
	err = inParallel(ctx, len(r.nodes), func(ctx context.Context, i int) error {
		pod := r.prePullPod(i)
		return r.api.Delete().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).Do(ctx).Error()
	})
	if err != nil || !r.roomIsTight() {
		return err
	}
	return r.tracker.await(ctx, prePulling, gone)
}

// startPods creates the pods at the rate, and waits for all of them to reach the goal.
func (r *run) startPods(ctx context.Context, fail context.CancelCauseFunc) error {
	pacing := measure.Pace(ctx, r.total, r.rate, func(i int) error {
		err := r.send(ctx, r.pod(i), measured)
		if err != nil {
			fail(err)
		}
		return err
	})
	if err := context.Cause(ctx); err != nil {
		return err
	}
	r.session.Record(func(out *result.Run) { out.Check(rateCase, pacing.Shortfall(), pacing.Figure()) })
	return r.tracker.await(ctx, measured, r.goal)
}

func (r *run) send(ctx context.Context, pod *corev1.Pod, as role) error {
	r.tracker.sending(pod, as)
	if err := r.create(ctx, "pods", pod).Error(); err != nil {
		if ctx.Err() == nil {
			r.tracker.refused(pod, err)
		}
		return fmt.Errorf("creating pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

type object interface {
	runtime.Object
	GetNamespace() string
}

func (r *run) create(ctx context.Context, resource string, obj object) rest.Result {
	return r.api.Post().Namespace(obj.GetNamespace()).Resource(resource).Body(obj).Do(ctx)
}

// explain adds to err the latest warning about a pod that is behind: some causes, such as a failed
// sandbox or mount, are told nowhere else. Events are a hint only, so a failure to read them is passed over.
func (r *run) explain(ctx context.Context, err error) error {
	pod, ok := r.tracker.straggler()
	if !ok {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	var events corev1.EventList
	_ = r.api.Get().Namespace(pod.Namespace).Resource("events").
		Param("fieldSelector", "type=Warning,involvedObject.name="+pod.Name).Do(ctx).Into(&events)
	if len(events.Items) == 0 {
		return err
	}
	last := events.Items[len(events.Items)-1]
	return errors.Join(err, fmt.Errorf("the last warning about %s: %s: %s", pod, last.Reason, last.Message))
}

// deletePods only saves time: the namespace controller waits five seconds before it does the same.
// So an error here is none, and what is left shows when the namespaces do not go.
func (r *run) deletePods(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = inParallel(ctx, len(r.namespaceNames), func(ctx context.Context, i int) error {
		return r.api.Delete().Namespace(r.namespaceNames[i]).Resource("pods").Do(ctx).Error()
	})
	return nil
}

// inParallel is for work that is not timed. It stops at the first error.
func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	const atOnce = 16
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, i) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return context.Cause(ctx)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
