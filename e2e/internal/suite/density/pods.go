package density

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// probeTimeout lets a slow probe be measured, and not fail.
const probeTimeout = time.Minute

// podsPerUnit is how many pods share a node and a namespace.
func (r *run) podsPerUnit() int {
	if r.traits.Paired {
		return 2
	}
	return 1
}

// nodeOf deals the units out over the nodes in turn.
func (r *run) nodeOf(i int) int { return i / r.podsPerUnit() % len(r.Nodes) }

// namespaceOf shifts the namespaces from node to node, so that each node gets some of each.
func (r *run) namespaceOf(i int) string {
	unit := i / r.podsPerUnit()
	if r.traits.Free {
		return r.namespaceNames[unit%r.namespaces]
	}
	unitsPerNode := r.PodsPerNode / r.podsPerUnit()
	placeOnNode := unit / len(r.Nodes)
	return r.namespaceNames[(r.nodeOf(i)*unitsPerNode+placeOnNode)%r.namespaces]
}

// pod is the i'th pod of a round.
func (r *run) pod(i int, in round) *corev1.Pod {
	pod := r.plainPod(r.namespaceOf(i), fmt.Sprintf("%s-%d", r.workloadName, i))
	pod.Spec.SchedulerName = r.SchedulerName
	pod.Spec.EnableServiceLinks = &r.serviceLinks
	pod.Spec.Containers[0].Resources.Requests = r.Requests
	if r.ProbePeriod > 0 {
		pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{
			ProbeHandler:   corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: r.traits.Image.Probe}},
			PeriodSeconds:  int32(r.ProbePeriod.Seconds()),
			TimeoutSeconds: int32(probeTimeout.Seconds()),
		}
	}
	r.workload.Shape(r.Run, pod, i)
	if r.traits.Free {
		pod.Spec.NodeSelector = r.NodeLabels
	} else {
		r.place(pod, r.nodeOf(i))
	}
	if in > measured {
		pod.Name += fmt.Sprintf("-cycle-%d", in-measured)
	}
	pod.Name = r.Session.Name(pod.Name)
	return pod
}

// prePullPod runs the images on the i'th node.
func (r *run) prePullPod(i int) *corev1.Pod {
	pod := r.plainPod(r.namespaceNames[0], r.Session.Name(fmt.Sprintf("pre-pull-%d", i)))
	// A quota may insist on requests. A node that has no room for them must still take the pod.
	if r.Nodes[i].Room > 0 {
		pod.Spec.Containers[0].Resources.Requests = r.Requests
	}
	r.workload.ShapeFirst(pod)
	r.place(pod, i)
	return pod
}

// place sends a pod to the i'th node, or leaves it to the scheduler if the nodes are not known.
func (r *run) place(pod *corev1.Pod, i int) {
	if r.nodesHidden {
		pod.Spec.NodeSelector = r.NodeLabels
		return
	}
	holdTo(pod, r.Nodes[i].Name)
}

// plainPod meets Pod Security's restricted level. It is never restarted, so that a crash cannot hide.
func (r *run) plainPod(namespace, name string) *corev1.Pod {
	grace := int64(1)
	if r.goal == scheduled {
		// No kubelet will confirm that the pod has ended.
		grace = 0
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: r.Session.Labels()},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			TerminationGracePeriodSeconds: &grace,
			EnableServiceLinks:            new(false),
			// The token's volume would add its own API calls, a ConfigMap read among them, to every pod.
			AutomountServiceAccountToken: new(false),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:   new(true),
				RunAsUser:      &r.traits.Image.User,
				RunAsGroup:     &r.traits.Image.User,
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{
				Name:                     "main",
				Image:                    r.Image,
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

// holdTo holds a pod to a node but still sends it through the scheduler, whose time is part of start-up.
// Any affinity that the pod has still applies.
func holdTo(pod *corev1.Pod, nodeName string) {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	if pod.Spec.Affinity.NodeAffinity == nil {
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	affinity := pod.Spec.Affinity.NodeAffinity
	if affinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{}}}
	}
	named := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{nodeName}}
	terms := affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	for i := range terms {
		terms[i].MatchFields = append(terms[i].MatchFields, named)
	}
}
