package density

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The users that the stock images are built for.
const (
	pauseUser    = 65535
	postgresUser = 999
)

// podsPerUnit is how many pods share a node and a namespace: a heavy pair, or one.
func (r *run) podsPerUnit() int {
	if r.workload == heavy {
		return 2
	}
	return 1
}

// placeOf deals the units out over the nodes in turn, and shifts the namespaces so that each node gets some of each.
func (r *run) placeOf(unit int) (namespace string, on node) {
	nodeIndex, onNode := unit%len(r.nodes), unit/len(r.nodes)
	perNode := r.podsPerNode / r.podsPerUnit()
	if r.workload == burst {
		return r.namespaceNames[unit%r.namespaces], r.nodes[nodeIndex]
	}
	return r.namespaceNames[(nodeIndex*perNode+onNode)%r.namespaces], r.nodes[nodeIndex]
}

// pod is the i'th pod to measure.
func (r *run) pod(i int) *corev1.Pod {
	unit := i / r.podsPerUnit()
	namespace, on := r.placeOf(unit)
	pod := r.plainPod(namespace, fmt.Sprintf("%s-%d", r.workload, i))
	pod.Spec.SchedulerName = r.schedulerName
	pod.Spec.Containers[0].Resources.Requests = r.requests
	if r.workload == burst {
		pod.Spec.NodeSelector = r.nodeLabels
	} else {
		pod.Spec.Affinity = onlyOn(on.name)
	}
	switch {
	case r.workload == configMap:
		r.mountConfigMaps(pod, i)
	case r.workload == heavy && i%2 == 0:
		r.makeDatabase(pod, unit)
	case r.workload == heavy:
		r.makeClient(pod, unit)
	}
	return pod
}

// prePullPod runs the image on the i'th node.
func (r *run) prePullPod(i int) *corev1.Pod {
	pod := r.plainPod(r.namespaceNames[0], fmt.Sprintf("pre-pull-%d", i))
	pod.Spec.Affinity = onlyOn(r.nodes[i].name)
	if r.workload == heavy {
		pod.Spec.Containers[0].Command = []string{"sleep", "86400"}
	}
	return pod
}

// plainPod meets Pod Security's restricted level. It is never restarted, so that a crash cannot hide.
func (r *run) plainPod(namespace, name string) *corev1.Pod {
	user := int64(pauseUser)
	if r.workload == heavy {
		user = postgresUser
	}
	grace := int64(1)
	if r.goal == scheduled {
		// No kubelet will confirm that the pod has ended.
		grace = 0
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: r.session.Labels()},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			TerminationGracePeriodSeconds: &grace,
			EnableServiceLinks:            &r.serviceLinks,
			// The token's volume would add its own API calls, a ConfigMap read among them, to every pod.
			AutomountServiceAccountToken: new(false),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:   new(true),
				RunAsUser:      &user,
				RunAsGroup:     &user,
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{
				Name:                     "main",
				Image:                    r.image,
				ImagePullPolicy:          corev1.PullIfNotPresent,
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
				SecurityContext: &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false),
					Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
			}},
		},
	}
}

// onlyOn holds a pod to a node but still sends it through the scheduler, whose time is part of start-up.
func onlyOn(nodeName string) *corev1.Affinity {
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{nodeName}}},
		}}},
	}}
}
