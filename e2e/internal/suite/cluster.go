package suite

import (
	"os"
	"path/filepath"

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
	// Process is the one from which all of the cluster's descend. It is 1 where the cluster has the machine to itself.
	Process int `json:"process,omitempty"`
	// Cgroup is the folder of the one that counts the CPU of all the cluster's processes, if there is one.
	Cgroup string `json:"cgroup,omitempty"`
}

// DescriptionFile is the name under which a deployer keeps the description, beside the kubeconfig.
const DescriptionFile = "cluster.json"

// Write stores the description for testers.
func (c Cluster) Write(file string) error { return writeJSON(file, c) }

// DescribedCluster gives the deployer's description of a kubeconfig's cluster, or nil if there is none.
func DescribedCluster(kubeconfig string) (*Cluster, error) {
	if file := os.Getenv(contract.ClusterFileVariable); file != "" && kubeconfig == os.Getenv("KUBECONFIG") {
		return readJSON[Cluster](file)
	}
	// The cluster may have been left up. A file of that name may also be anyone's.
	beside, _ := readJSON[Cluster](filepath.Join(filepath.Dir(kubeconfig), DescriptionFile))
	if beside == nil || beside.Process == 0 {
		return nil, nil
	}
	return beside, nil
}
