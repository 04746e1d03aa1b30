package worker

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestOrdersOfAnotherFormatAreRefused(t *testing.T) {
	_, err := new(worker).obey(t.Context(), letter{text: []byte(`{"format": 2, "sequence": "one"}`)})
	if err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func TestAnOrderIsObeyedOnce(t *testing.T) {
	w, ping := new(worker), letter{text: []byte(`{"format": 1, "sequence": 1}`)}
	for _, wantAnswer := range []bool{true, false} {
		if answer, err := w.obey(t.Context(), ping); err != nil || (answer != nil) != wantAnswer {
			t.Errorf("got %v, %v, want an answer: %v", answer, err, wantAnswer)
		}
	}
}

func TestFateOf(t *testing.T) {
	in := func(state corev1.ContainerState) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: state}}}
	}
	for want, status := range map[string]corev1.PodStatus{
		"": in(corev1.ContainerState{
			Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"},
		}),
		"exited with status 137 (OOMKilled)": in(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137,
			Reason: "OOMKilled"}}),
		"failed (Evicted) low on memory": {Phase: corev1.PodFailed, Reason: "Evicted", Message: "low on memory"},
	} {
		if got := fateOf(&corev1.Pod{Status: status}, false); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
