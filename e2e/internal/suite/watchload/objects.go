package watchload

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

const (
	payloadKey = "payload"
	// A ConfigMap or a Secret holds at most 1 MiB. Any other object's payload is an annotation, and those hold 256 KiB in all.
	largestPayload    = 1<<20 - len(payloadKey)
	largestAnnotation = 255 << 10
)

// newObject makes an object of the resource that carries the payload.
func newObject(resource string, meta metav1.ObjectMeta, payload string) tester.Object {
	switch resource {
	case watcher.Secrets:
		return &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{payloadKey: []byte(payload)}}
	case watcher.Pods:
		metav1.SetMetaDataAnnotation(&meta, payloadKey, payload)
		return &corev1.Pod{ObjectMeta: meta, Spec: idlePod}
	}
	return &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{payloadKey: payload}}
}

// idlePod names a scheduler that does not exist, so that it never runs and nothing else writes to it.
// It meets Pod Security's restricted level.
var idlePod = corev1.PodSpec{
	SchedulerName:                "prowgrid-none",
	AutomountServiceAccountToken: new(false),
	SecurityContext: &corev1.PodSecurityContext{
		RunAsNonRoot:   new(true),
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	},
	Containers: []corev1.Container{{
		Name:  "main",
		Image: "registry.k8s.io/pause:3.10",
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}},
}
