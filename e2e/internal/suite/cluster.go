package suite

import (
	"os"

	"github.com/prowgrid/prowgrid/internal/contract"
)

// Cluster is what a deployer knows of its cluster, and the API does not tell.
type Cluster struct {
	// OCIRuntime is a name and a version, such as "runc 1.1.5".
	OCIRuntime   string `json:"ociRuntime,omitempty"`
	CgroupDriver string `json:"cgroupDriver,omitempty"`
	// Settings holds each component's flags and configuration, as in Settings["apiserver"]["--watch-cache"]
	// and Settings["kubelet"]["maxPods"]. Paths and ports, which differ between like clusters, are left out.
	Settings map[string]map[string]string `json:"settings,omitempty"`
	// SchedulerURL reaches the scheduler's own server, which takes the kubeconfig's client certificate.
	SchedulerURL string `json:"schedulerURL,omitempty"`
}

// Write stores the description for testers.
func (c Cluster) Write(file string) error { return writeJSON(file, c) }

// DescribedCluster gives the deployer's description, or nil under a deployer that gives none.
func DescribedCluster() (*Cluster, error) {
	file := os.Getenv(contract.ClusterFileVariable)
	if file == "" {
		return nil, nil
	}
	return readJSON[Cluster](file)
}
