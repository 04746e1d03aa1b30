package density

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

func configMapName(pod, n int) string { return fmt.Sprintf("settings-%d-%d", pod, n) }

func (r *run) createConfigMaps(ctx context.Context) error {
	return inParallel(ctx, r.total*r.configMapsPerPod, func(ctx context.Context, i int) error {
		pod := i / r.configMapsPerPod
		namespace, _ := r.placeOf(pod)
		settings := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: configMapName(pod, i%r.configMapsPerPod), Labels: r.session.Labels()},
			Data:       map[string]string{"setting": "value"},
		}
		if err := r.create(ctx, "configmaps", settings).Error(); err != nil {
			return fmt.Errorf("creating ConfigMap %s/%s: %w", namespace, settings.Name, err)
		}
		return nil
	})
}

func (r *run) mountConfigMaps(pod *corev1.Pod, i int) {
	c := &pod.Spec.Containers[0]
	for n := range r.configMapsPerPod {
		name := configMapName(i, n)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}},
		}})
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/settings/" + name})
	}
}

func (r *run) configMapGets(ctx context.Context) (measure.Reading, error) {
	const requests = "apiserver_request_total"
	metrics, err := r.session.Client.Metrics(ctx, requests)
	if err != nil {
		return measure.Reading{}, err
	}
	return metrics.Counter(requests, measure.Labels{"verb": "GET", "resource": "configmaps"})
}

// countConfigMapReads bounds the GETs made for pods that already run. A kubelet with kubernetes#120126
// reads a pod's ConfigMaps again at every sync of the pod.
func (r *run) countConfigMapReads(ctx context.Context) error {
	gets, err := r.getsDuringHold(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	mounted := r.total * r.configMapsPerPod
	figure := result.MeasuredUnless(err, "configmap_gets", "", result.Higher, gets).WithLimit(r.configMapGetsLimit * float64(mounted))
	breach := figure.Breach()
	if breach != nil && err == nil {
		cause := "Kubelets read the ConfigMaps of running pods again: see kubernetes#120126."
		if slices.ContainsFunc(r.nodes, func(n node) bool { return n.ttl == "" || n.ttl == "0" }) {
			cause = "A node's TTL is 0, with which a kubelet whose configMapAndSecretChangeDetectionStrategy is Cache or Get reads again by design."
		}
		breach = fmt.Errorf("%w, for %s in %s\n%s", breach, count(mounted, "mounted ConfigMap"), r.hold, cause)
	}
	r.session.Record(func(out *result.Run) {
		out.Check(configMapCase, breach, figure, result.Measured("configmaps_mounted", "", result.Neither, float64(mounted)))
	})
	return nil
}

func (r *run) getsDuringHold(ctx context.Context) (float64, error) {
	// A cluster that cannot say how many it has is taken to have one.
	if servers, _ := r.session.Client.CountServers(ctx); servers > 1 {
		return 0, fmt.Errorf("%d API servers stand behind this address, and the kubelets' reads may go to another", servers)
	}
	before, err := r.configMapGets(ctx)
	if err != nil {
		return 0, err
	}
	// One read of our own shows that this counter counts; otherwise a count of none would prove nothing.
	first, _ := r.placeOf(0)
	if err := r.api.Get().Namespace(first).Resource("configmaps").Name(configMapName(0, 0)).Do(ctx).Error(); err != nil {
		return 0, err
	}
	// A change to a pod makes its kubelet sync it now, rather than within 90 seconds.
	err = inParallel(ctx, r.total, func(ctx context.Context, i int) error {
		pod := r.pod(i)
		return r.api.Patch(types.MergePatchType).Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
			Body([]byte(`{"metadata":{"annotations":{"prowgrid/sync":"now"}}}`)).Do(ctx).Error()
	})
	if err != nil {
		return 0, fmt.Errorf("annotating the pods, to make kubelets sync them: %w", err)
	}
	if err := measure.Sleep(ctx, r.hold); err != nil {
		return 0, err
	}
	after, err := r.configMapGets(ctx)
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
