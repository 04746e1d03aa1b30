package worker

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// guard calls lost as soon as a worker's pod can no longer do its work.
func (t *Team) guard(ctx context.Context, lost func(error)) {
	selectors := metav1.ListOptions{LabelSelector: podLabel}
	follow(ctx, t.client, t.plan.Namespace, "pods", selectors, &corev1.Pod{}, func(pod *corev1.Pod, deleted bool) {
		if fate := fateOf(pod, deleted); fate != "" && ctx.Err() == nil {
			lost(fmt.Errorf("worker %s was lost: pod %s %s", pod.Annotations[batchv1.JobCompletionIndexAnnotation], pod.Name, fate))
		}
	})
}

// fateOf is empty for a pod that runs, or still may.
func fateOf(pod *corev1.Pod, deleted bool) string {
	if deleted || pod.DeletionTimestamp != nil {
		return "was deleted"
	}
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.State.Terminated; ended != nil {
			return strings.TrimSpace(fmt.Sprintf("exited with status %d (%s) %s", ended.ExitCode, ended.Reason, ended.Message))
		}
		if waiting := container.State.Waiting; waiting != nil {
			switch waiting.Reason {
			case "ImagePullBackOff", "InvalidImageName", "CreateContainerError":
				return fmt.Sprintf("cannot start (%s) %s", waiting.Reason, waiting.Message)
			}
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return fmt.Sprintf("failed (%s) %s", pod.Status.Reason, pod.Status.Message)
	}
	return ""
}

// whySilent says what the cluster knows of a worker that has not answered.
func (t *Team) whySilent(ctx context.Context, worker int) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	pods, err := t.client.Pods(t.plan.Namespace).List(ctx, metav1.ListOptions{LabelSelector: podLabel})
	if err != nil {
		return err.Error()
	}
	subject, state := jobName, "the Job made no pod for it"
	for _, pod := range pods.Items {
		if pod.Annotations[batchv1.JobCompletionIndexAnnotation] == strconv.Itoa(worker) {
			subject = pod.Name
			state = fmt.Sprintf("pod %s is %s", pod.Name, pod.Status.Phase)
		}
	}
	warnings := metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.name=" + subject}
	events, err := t.client.Events(t.plan.Namespace).List(ctx, warnings)
	if err == nil && len(events.Items) > 0 {
		state += ": " + events.Items[len(events.Items)-1].Message
	}
	return state
}
