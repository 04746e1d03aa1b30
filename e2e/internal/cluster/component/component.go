// Package component holds what a user may change in a cluster's components. Deployers fill it in, and the cluster reads it.
package component

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/resource"
)

// MostNodes is how many real nodes the pods' addresses have room for.
const MostNodes = 16

// EtcdHookSocket, in a cluster's folder, takes the requests to stop and start etcd and no others. So it can be handed to a pod.
const EtcdHookSocket = "etcd-hook"

// Settings go over the cluster's own.
type Settings struct {
	FakeCPU, FakeMemory resource.Quantity
	NodeTTL             *int

	// JSON merge patches, in the order in which they go over the deployer's configuration.
	KubeletConfig, SchedulerConfig []json.RawMessage

	APIServerFlags, ControllerManagerFlags, SchedulerFlags, KubeletFlags Flags
}

// Flags are one component's flags, without dashes. A name has several values if it is repeated.
type Flags map[string][]string
