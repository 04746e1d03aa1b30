package objects

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
)

// readiness is how far an object has come, and in words what holds it.
type readiness struct {
	ready bool
	text  string
	// fatal will not pass; erring may.
	fatal, erring bool
	// unreported is true of a custom resource whose controller has yet to write a status.
	unreported bool
}

// readinessOf follows kstatus, as Helm and Flux do, but for two cases that it calls ready too soon.
func readinessOf(object *unstructured.Unstructured, resource manifest.Resource) readiness {
	if resource.HasStatus && manifest.IsCustom(resource.Group) && object.Object["status"] == nil {
		return readiness{text: "no controller has written its status", unreported: true}
	}
	computed, err := status.Compute(object)
	if err != nil {
		return readiness{text: "its status cannot be read: " + err.Error(), erring: true}
	}
	r := readiness{ready: computed.Status == status.CurrentStatus, fatal: computed.Status == status.FailedStatus, text: computed.Message}
	if isKind(object, "batch/v1", "Job") && r.ready && !jobRuns(object) {
		r.ready = false
	}
	if r.ready {
		return r
	}
	// Compute has read these already.
	withConditions, _ := status.GetObjectWithConditions(object.Object)
	for _, c := range withConditions.Status.Conditions {
		isFailure := c.Status == corev1.ConditionTrue && (c.Type == "ReplicaFailure" || c.Type == "Failed")
		if isFailure || c.Status == corev1.ConditionFalse {
			r.text += strings.TrimRight("; "+c.Type+" is "+string(c.Status)+": "+cmp.Or(c.Message, c.Reason), ": ")
		}
		// A definition whose names are taken is never established.
		r.erring = r.erring || isFailure || c.Type == "NamesAccepted" && c.Status == corev1.ConditionFalse
	}
	r.text = strings.TrimPrefix(r.text, "; ")
	return r
}

func isKind(object *unstructured.Unstructured, apiVersion, kind string) bool {
	return object.GetAPIVersion() == apiVersion && object.GetKind() == kind
}

// jobRuns tells whether a Job is complete, or has all the pods that it needs ready or done.
func jobRuns(job *unstructured.Unstructured) bool {
	needed := number(job, number(job, 1, "spec", "parallelism"), "spec", "completions")
	completed, _, _ := unstructured.NestedString(job.Object, "status", "completionTime")
	return completed != "" || podsOf(job) >= needed
}

// lastingPods is how many pods an object asks to be kept running.
func lastingPods(object *unstructured.Unstructured) int {
	switch object.GetAPIVersion() + " " + object.GetKind() {
	case "v1 Pod":
		return 1
	case "v1 ReplicationController", "apps/v1 Deployment", "apps/v1 ReplicaSet", "apps/v1 StatefulSet":
		return number(object, 1, "spec", "replicas")
	}
	return 0
}

// podsOf is how many pods an object has made by the time that it is ready.
func podsOf(object *unstructured.Unstructured) int {
	switch {
	case isKind(object, "apps/v1", "DaemonSet"):
		return number(object, 0, "status", "desiredNumberScheduled")
	case isKind(object, "batch/v1", "Job"):
		return number(object, 0, "status", "ready") + number(object, 0, "status", "succeeded")
	}
	return lastingPods(object)
}

func number(object *unstructured.Unstructured, otherwise int, path ...string) int {
	value, found, err := unstructured.NestedInt64(object.Object, path...)
	if !found || err != nil {
		return otherwise
	}
	return int(value)
}
