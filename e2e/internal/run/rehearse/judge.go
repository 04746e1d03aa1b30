package rehearse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/entrypoint"

	"github.com/prowgrid/prowgrid/internal/lists"
)

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func stateOf(pod *corev1.Pod, container string) (state corev1.ContainerState, found bool) {
	for _, status := range statuses(pod) {
		if status.Name == container {
			return status.State, true
		}
	}
	return state, false
}

// judge gives the pod's ending, or none while it goes on.
func (r *podRun) judge(ctx context.Context, pod *corev1.Pod, age time.Duration) ending {
	for _, status := range pod.Status.InitContainerStatuses {
		if done := status.State.Terminated; done != nil && done.ExitCode != 0 && pod.Status.Phase == corev1.PodFailed {
			return r.failedInSetup(ctx, status.Name, done)
		}
	}
	end := ending{state: prowapi.SuccessState}
	var lastEnded time.Time
	for _, name := range r.own {
		state, _ := stateOf(pod, name)
		done := state.Terminated
		if done == nil {
			return r.judgeUnfinished(ctx, pod, age)
		}
		if done.FinishedAt.After(lastEnded) {
			lastEnded = done.FinishedAt.Time
		}
		if done.ExitCode != 0 {
			end = ending{state: prowapi.FailureState, reason: r.explainExit(name, done)}
			if !r.timedOut(done) {
				end.exitStatus = done.ExitCode
			}
		}
	}
	sidecar, decorated := stateOf(pod, sidecarName)
	switch {
	case !decorated:
	case sidecar.Terminated == nil && time.Since(lastEnded) < uploadPatience:
		return ending{}
	case end.state == prowapi.SuccessState && (sidecar.Terminated == nil || sidecar.Terminated.ExitCode != 0):
		return ending{state: prowapi.FailureState, reason: "Prow's sidecar did not save the results:\n" + r.logEnd(ctx, sidecarName)}
	}
	return end
}

func (r *podRun) timedOut(done *corev1.ContainerStateTerminated) bool {
	ran := done.FinishedAt.Sub(done.StartedAt.Time)
	return r.timeout > 0 && ran >= r.timeout.Truncate(time.Second) && done.ExitCode == entrypoint.InternalErrorCode
}

func (r *podRun) explainExit(container string, done *corev1.ContainerStateTerminated) string {
	switch {
	case done.Reason == "OOMKilled":
		return fmt.Sprintf("the container %s was killed for its memory", container)
	case done.Reason == "StartError":
		return fmt.Sprintf("the container %s could not start: %s", container, done.Message)
	case r.timedOut(done):
		return fmt.Sprintf("timed out after %s", r.timeout)
	}
	return fmt.Sprintf("the container %s exited with status %d", container, done.ExitCode)
}

func (r *podRun) failedInSetup(ctx context.Context, container string, done *corev1.ContainerStateTerminated) ending {
	reason := r.explainExit(container, done)
	if container == "initupload" {
		// clonerefs always exits 0, and leaves the verdict to the container after it.
		reason = "the job's checkout failed; clone-log.txt has all that git said"
		container = "clonerefs"
	}
	return ending{state: prowapi.FailureState, reason: reason + "\n" + r.logEnd(ctx, container)}
}

// hopeless are the reasons for waiting that do not pass by themselves.
var hopeless = []string{"ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError"}

// stuckEvents may pass, but seldom do.
var stuckEvents = []string{"FailedScheduling", "FailedMount", "FailedCreatePodSandBox"}

func (r *podRun) judgeUnfinished(ctx context.Context, pod *corev1.Pod, age time.Duration) ending {
	cannotStart := pod.Status.Phase == corev1.PodFailed
	running := false
	for _, status := range statuses(pod) {
		running = running || status.State.Running != nil
		if waiting := status.State.Waiting; waiting != nil && slices.Contains(hopeless, waiting.Reason) {
			cannotStart = true
		}
	}
	if !cannotStart && (running || age < stuckPatience) {
		return ending{}
	}
	var lines []string
	if pod.Status.Message != "" {
		lines = append(lines, pod.Status.Message)
	}
	events, err := r.core.Events(r.namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.name=" + pod.Name})
	if err != nil {
		lines = append(lines, "its events cannot be read: "+err.Error())
		events = &corev1.EventList{}
	}
	for _, event := range events.Items {
		lines = lists.AppendNew(lines, event.Reason+": "+event.Message)
		cannotStart = cannotStart || slices.Contains(stuckEvents, event.Reason) && !hasStarted(pod) && isStill(pod, event.Reason)
	}
	if !cannotStart && (age < startPatience || hasStarted(pod)) {
		return ending{}
	}
	return ending{state: prowapi.ErrorState, reason: "the pod cannot start:\n" + strings.Join(lines, "\n")}
}

func hasStarted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(statuses(pod), func(status corev1.ContainerStatus) bool { return status.State.Terminated != nil })
}

// isStill is false for an event that the pod has got past, and is now only pulling its images.
func isStill(pod *corev1.Pod, reason string) bool {
	if reason == "FailedScheduling" {
		return pod.Spec.NodeName == ""
	}
	return !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReadyToStartContainers && c.Status == corev1.ConditionTrue
	})
}
