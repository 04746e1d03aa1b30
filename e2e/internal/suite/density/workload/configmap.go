package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/internal/english"
)

const (
	configMapCase = "ConfigMap reads"
	getsFigure    = "configmap_gets"
	// shortestConfigMapHold lets the kubelet act on the sync that the check provokes.
	shortestConfigMapHold = 5 * time.Second
)

// configMap is pods that mount ConfigMaps of their own. It counts how often kubelets read those again.
type configMap struct {
	plain
	perPod    int
	getsLimit float64
}

func (w *configMap) AddFlags(flags *pflag.FlagSet) {
	flags.IntVar(&w.perPod, "configmaps-per-pod", 1, "ConfigMaps that each pod mounts")
	flags.Float64Var(&w.getsLimit, "configmap-gets-limit", 0.25, "fail above this many GETs for each mounted ConfigMap during the hold")
}

func (*configMap) Traits() Traits {
	return Traits{
		Name:         "configmap",
		Image:        pauseImage,
		Hold:         time.Minute,
		ShortestHold: shortestConfigMapHold,
		Gate:         slices.Concat(startupFigures, nodeFigures, []string{getsFigure}),
		Makes:        []string{"configmaps"},
	}
}

func (w *configMap) Validate(s *Settings, flags *Flags) {
	flags.Require(w.perPod >= 1 && w.perPod <= 100, "configmaps-per-pod", "must be from 1 to 100")
	flags.Require(w.getsLimit >= 0 && w.getsLimit <= 1e6, "configmap-gets-limit", "must be from 0 to 1000000")
	flags.Require(s.Hold >= shortestConfigMapHold,
		"hold", fmt.Sprintf("ConfigMap reads are counted during the hold, so it must be at least %s", shortestConfigMapHold))
	// Other workloads can cut a default hold short. This one cannot.
	if !flags.Changed("hold") && s.Timeout > 0 {
		flags.Require(s.Hold < s.Timeout, "hold", fmt.Sprintf("must be shorter than --timeout=%s", s.Timeout))
	}
}

func configMapName(pod, n int) string { return fmt.Sprintf("settings-%d-%d", pod, n) }

func (w *configMap) Prepare(ctx context.Context, run *Run) error {
	if _, err := configMapGets(ctx, run); err != nil {
		return fmt.Errorf("ConfigMap reads cannot be counted: %w", err)
	}
	return InParallel(ctx, run.Total*w.perPod, func(ctx context.Context, i int) error {
		pod := i / w.perPod
		return run.Create(ctx, "configmaps", &corev1.ConfigMap{
			ObjectMeta: run.Meta(run.NamespaceOf(pod), configMapName(pod, i%w.perPod)),
			Data:       map[string]string{"setting": "value"},
		})
	})
}

func (w *configMap) Shape(run *Run, pod *corev1.Pod, i int) {
	c := &pod.Spec.Containers[0]
	for n := range w.perPod {
		name := configMapName(i, n)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: run.Session.Name(name)}},
		}})
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/settings/" + name})
	}
}

func configMapGets(ctx context.Context, run *Run) (measure.Reading, error) {
	const requests = "apiserver_request_total"
	metrics, err := run.Session.Client.Metrics(ctx, requests)
	if err != nil {
		return measure.Reading{}, err
	}
	return metrics.Counter(requests, measure.Labels{"verb": "GET", "resource": "configmaps"})
}

// Hold bounds the GETs made for pods that already run. A kubelet with kubernetes#120126
// reads a pod's ConfigMaps again at every sync of the pod.
func (w *configMap) Hold(ctx context.Context, run *Run) error {
	gets, err := getsDuringHold(ctx, run)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	mounted := run.Total * w.perPod
	figure := result.MeasuredUnless(err, getsFigure, "", result.Higher, gets).WithLimit(w.getsLimit * float64(mounted))
	breach := figure.Breach()
	if breach != nil && err == nil {
		cause := "Kubelets read the ConfigMaps of running pods again: see kubernetes#120126."
		if slices.ContainsFunc(run.Nodes, func(n Node) bool { return n.TTL == "" || n.TTL == "0" }) {
			cause = "A node's TTL is 0, with which a kubelet " +
				"whose configMapAndSecretChangeDetectionStrategy is Cache or Get reads again by design."
		}
		breach = fmt.Errorf("%w, for %s in %s\n%s", breach, english.Count(mounted, "mounted ConfigMap"), run.Settings.Hold, cause)
	}
	run.Session.Record(func(out *result.Result) {
		out.Check(configMapCase, breach, figure, result.Measured("configmaps_mounted", "", result.Neither, float64(mounted)))
	})
	return nil
}

func getsDuringHold(ctx context.Context, run *Run) (float64, error) {
	// A cluster that cannot say how many it has is taken to have one.
	if servers, _ := run.Session.Client.CountServers(ctx); servers > 1 {
		return 0, fmt.Errorf("%d API servers stand behind this address, and the kubelets' reads may go to another", servers)
	}
	before, err := configMapGets(ctx, run)
	if err != nil {
		return 0, err
	}
	// One read of our own shows that this counter counts; otherwise a count of none would prove nothing.
	api := run.Session.Client.Core
	own := api.Get().Namespace(run.NamespaceOf(0)).Resource("configmaps").Name(run.Session.Name(configMapName(0, 0)))
	if err := own.Do(ctx).Error(); err != nil {
		return 0, err
	}
	// A change to a pod makes its kubelet sync it now, rather than within 90 seconds.
	pods := run.Placed()
	err = InParallel(ctx, len(pods), func(ctx context.Context, i int) error {
		pod := pods[i]
		return api.Patch(types.MergePatchType).Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
			Body([]byte(`{"metadata":{"annotations":{"prowgrid/sync":"now"}}}`)).Do(ctx).Error()
	})
	if err != nil {
		return 0, fmt.Errorf("annotating the pods, to make kubelets sync them: %w", err)
	}
	if err := measure.Sleep(ctx, run.Settings.Hold); err != nil {
		return 0, err
	}
	after, err := configMapGets(ctx, run)
	if err != nil {
		return 0, err
	}
	gets, err := measure.Increase(before, after)
	switch {
	case errors.Is(err, measure.ErrRestarted):
		return 0, errors.New("the API server restarted, or several stand behind one address")
	case err != nil:
		return 0, err
	case gets < 1:
		return 0, errors.New("the API server's metrics did not count the tester's own read; do several stand behind one address?")
	}
	return gets - 1, nil
}
