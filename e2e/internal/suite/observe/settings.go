package observe

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// recordSettings takes the deployer's word where there is one, and otherwise what the API shows.
func (o *Observer) recordSettings(ctx context.Context, nodes []string) {
	if o.described != nil {
		o.session.Record(func(r *result.Result) {
			r.Cluster.Settings = o.described.Settings
			r.Cluster.OCIRuntime = o.described.OCIRuntime
			r.Cluster.CgroupDriver = o.described.CgroupDriver
		})
		return
	}
	settings := o.staticPodFlags(ctx)
	if len(nodes) > 0 {
		settings[Kubelet] = o.kubeletConfig(ctx, nodes[0])
	}
	o.session.Record(func(r *result.Result) {
		r.Cluster.Settings = settings
		r.Cluster.CgroupDriver = settings[Kubelet]["cgroupDriver"]
	})
}

// staticPodFlags finds a control plane that runs as pods, as those of kubeadm and kube-up do.
func (o *Observer) staticPodFlags(ctx context.Context) map[string]map[string]string {
	const path = "/api/v1/namespaces/kube-system/pods?labelSelector=tier%3Dcontrol-plane"
	var pods corev1.PodList
	// A managed cluster shows none, and a user may lack the right.
	_ = o.apiServer().read(ctx, path, readTimeout, decodeInto(&pods))
	settings := map[string]map[string]string{}
	for _, pod := range pods.Items {
		component := strings.TrimPrefix(pod.Labels["component"], "kube-")
		if component == "" || len(pod.Spec.Containers) == 0 {
			continue
		}
		settings[component] = map[string]string{}
		for _, arg := range slices.Concat(pod.Spec.Containers[0].Command, pod.Spec.Containers[0].Args) {
			if name, value, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") {
				settings[component][name] = value
			}
		}
	}
	return settings
}

func (o *Observer) kubeletConfig(ctx context.Context, node string) map[string]string {
	var page struct {
		Config map[string]json.RawMessage `json:"kubeletconfig"`
	}
	// The kubelet may have its debugging pages turned off.
	_ = o.kubelet(node).read(ctx, "/configz", readTimeout, decodeInto(&page))
	config := map[string]string{}
	for key, value := range page.Config {
		config[key] = strings.Trim(string(value), `"`)
	}
	return config
}

func decodeInto[T any](value *T) func(io.Reader) error {
	return func(body io.Reader) error { return json.NewDecoder(body).Decode(value) }
}
