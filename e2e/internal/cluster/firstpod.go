//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/image"
)

func (s *supervisor) firstPodName() string { return "prowgrid-first-pod-" + s.Node.shortName() }

// runFirstPod shows that the node works: one can be Ready and yet start no container.
// The pod is Guaranteed, because that asks the most of the runtime. It is gone before any tester counts the node's pods.
func (s *supervisor) runFirstPod(ctx context.Context) error {
	size := v1.ResourceList{v1.ResourceCPU: resource.MustParse("500m"), v1.ResourceMemory: resource.MustParse("64Mi")}
	pods := s.core.Pods(metav1.NamespaceDefault)
	_, err := pods.Create(ctx, &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: s.firstPodName()},
		Spec: v1.PodSpec{
			NodeName:    s.Node.name(),
			Tolerations: []v1.Toleration{{Operator: v1.TolerationOpExists}},
			// The cluster has no DNS, of which the kubelet would warn.
			DNSPolicy: v1.DNSDefault,
			// A volume would only add to the wait.
			AutomountServiceAccountToken: new(false),
			// The cluster may enforce Pod Security's restricted level.
			SecurityContext: &v1.PodSecurityContext{
				RunAsNonRoot:   new(true),
				SeccompProfile: &v1.SeccompProfile{Type: v1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []v1.Container{{
				Name:      "pause",
				Image:     image.PauseName,
				Resources: v1.ResourceRequirements{Limits: size},
				SecurityContext: &v1.SecurityContext{
					AllowPrivilegeEscalation: new(false),
					Capabilities:             &v1.Capabilities{Drop: []v1.Capability{"ALL"}},
				},
			}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating a first pod: %w", err)
	}
	if err := s.await(ctx, s.Runtime, s.firstPodRuns); err != nil {
		return err
	}
	// With a grace period the kubelet would take seconds to remove the object.
	if err := pods.Delete(ctx, s.firstPodName(), *metav1.NewDeleteOptions(0)); err != nil {
		return err
	}
	return s.await(ctx, s.Runtime, s.firstPodStopped)
}

func (s *supervisor) firstPodStopped(ctx context.Context) error {
	running, err := cri.NewRuntimeServiceClient(s.cri).ListPodSandbox(ctx, &cri.ListPodSandboxRequest{Filter: &cri.PodSandboxFilter{
		State:         &cri.PodSandboxStateValue{State: cri.PodSandboxState_SANDBOX_READY},
		LabelSelector: map[string]string{"io.kubernetes.pod.name": s.firstPodName()},
	}})
	if len(running.GetItems()) > 0 {
		return errors.New("the first pod has not stopped")
	}
	return err
}

func (s *supervisor) firstPodRuns(ctx context.Context) error {
	pod, err := s.core.Pods(metav1.NamespaceDefault).Get(ctx, s.firstPodName(), metav1.GetOptions{})
	if err != nil || pod.Status.Phase == v1.PodRunning {
		return err
	}
	warnings, err := s.core.Events(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{
		FieldSelector: "type=Warning,involvedObject.name=" + s.firstPodName(),
	})
	if err != nil {
		return err
	}
	if len(warnings.Items) == 0 {
		return fmt.Errorf("a first pod is still %s", pod.Status.Phase)
	}
	last := warnings.Items[len(warnings.Items)-1]
	err = fmt.Errorf("the node is Ready, but a first pod does not start: %s: %s", last.Reason, last.Message)
	// One failure may pass. Waiting out --up-timeout after several would only hide the cause for minutes.
	const failuresToGiveUp = 3
	if pod.Status.Phase == v1.PodFailed || max(int(last.Count), len(warnings.Items)) >= failuresToGiveUp {
		s.abort(err)
	}
	return err
}
