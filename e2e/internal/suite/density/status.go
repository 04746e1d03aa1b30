package density

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Reasons for a container to wait that no retry will mend.
var hopeless = []string{"InvalidImageName", "ErrImageNeverPull", "CrashLoopBackOff"}

// podStatus is how far a pod has come, and in words what holds it.
type podStatus struct {
	step step
	text string
	// fatal will not pass; erring may.
	fatal, erring bool
	ended         bool
}

// pullStatus is that of a pod that only pulls images, and whose containers are meant to fail.
func pullStatus(pod *corev1.Pod) podStatus {
	pulled := 0
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Waiting == nil || strings.HasSuffix(c.State.Waiting.Reason, "ContainerError") {
			pulled++
		}
	}
	if pulled == len(pod.Spec.Containers) {
		return podStatus{step: ready, ended: true}
	}
	pulling := pod.DeepCopy()
	pulling.Status.ContainerStatuses = slices.DeleteFunc(pulling.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting == nil
	})
	return statusOf(pulling, false)
}

// statusOf lets the containers exit with 0 if mayEnd.
func statusOf(pod *corev1.Pod, mayEnd bool) podStatus {
	if mayEnd && pod.Status.Phase == corev1.PodSucceeded {
		return podStatus{step: ready, ended: true}
	}
	if pod.DeletionTimestamp != nil {
		return podStatus{text: join("something else deleted it", condition(pod, corev1.DisruptionTarget).Message), fatal: true}
	}
	if pod.Spec.NodeName == "" {
		c := condition(pod, corev1.PodScheduled)
		if c.Status == corev1.ConditionFalse {
			// Room was checked beforehand, so a pod that stays unschedulable asks for what no node has.
			return podStatus{text: join(c.Reason, c.Message), erring: true}
		}
		return podStatus{text: "waiting for the scheduler " + pod.Spec.SchedulerName}
	}
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return podStatus{step: scheduled, text: join(pod.Status.Reason, pod.Status.Message), fatal: true}
	}
	status := podStatus{step: scheduled, text: "waiting for the kubelet on " + pod.Spec.NodeName}
	running := 0
	for i, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		isInit := i < len(pod.Status.InitContainerStatuses)
		ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		waiting := c.State.Waiting
		switch {
		case ended != nil && isInit && ended.ExitCode == 0 && c.RestartCount == 0:
		case ended != nil && mayEnd && ended.ExitCode == 0 && c.RestartCount == 0:
			running++
		case ended != nil:
			exited := fmt.Sprintf("its container exited with status %d", ended.ExitCode)
			if isInit || len(pod.Spec.Containers) > 1 {
				exited = fmt.Sprintf("its container %s exited with status %d", c.Name, ended.ExitCode)
			}
			return podStatus{step: scheduled, text: join(exited, ended.Reason, ended.Message), fatal: true}
		case waiting != nil && !status.fatal && !status.erring:
			status.text = join(waiting.Reason, waiting.Message)
			status.fatal = slices.Contains(hopeless, waiting.Reason)
			status.erring = strings.Contains(waiting.Reason, "Err") || strings.HasSuffix(waiting.Reason, "BackOff")
		case c.State.Running != nil && !isInit:
			running++
		}
	}
	switch {
	case pod.Status.Phase == corev1.PodFailed, pod.Status.Phase == corev1.PodSucceeded:
		return podStatus{step: scheduled, text: join("it ended as "+string(pod.Status.Phase), pod.Status.Message), fatal: true}
	case running < len(pod.Spec.Containers):
		return status
	case condition(pod, corev1.PodReady).Status != corev1.ConditionTrue:
		return podStatus{step: started, text: "running, but not ready"}
	}
	return podStatus{step: ready}
}

// condition is the pod's condition of a type, or an empty one.
func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func join(parts ...string) string {
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
}
