// Package suite is what passes between a suite and a deployer, so that neither knows the other's flags.
// A suite says what its flags need; the deployer supplies that, and describes the cluster that it made.
package suite

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/prowgrid/prowgrid/internal/contract"
)

// An Image is one that a deployer can supply. Its value is the variable in which the tester finds the image's name.
type Image string

const (
	PauseImage     Image = contract.PauseImageVariable
	PostgresImage  Image = contract.PostgresImageVariable
	WatchLoadImage Image = contract.WatchLoadImageVariable
)

// Needs is what a suite, with given flags, asks of its cluster.
type Needs struct {
	// Node is true if the run starts pods that a kubelet must run.
	Node bool `json:"node,omitempty"`
	// AnyNode is true if its pods need only be scheduled, so that fake nodes will do.
	AnyNode bool    `json:"anyNode,omitempty"`
	Images  []Image `json:"images,omitempty"`
	// Etcd is true if the run stops and starts etcd.
	Etcd bool `json:"etcd,omitempty"`
	// Files are the inputs that the flags name, by flag. A deployer that runs the tester elsewhere copies them.
	// An empty value of such a flag takes back the earlier ones.
	Files map[string][]string `json:"files,omitempty"`
	// PlaceBound are the flags whose values hold for one cluster alone, such as an image in its registry.
	// They are dropped when a job is tried on another.
	PlaceBound []string `json:"placeBound,omitempty"`
	// Smaller are flags that, put after the others, shrink the run to seconds on a small machine and still pass. A rehearsal adds them.
	Smaller []string `json:"smaller,omitempty"`
	// Judged names the figures that the run gates, or holds to a --limit.
	Judged []string `json:"judged,omitempty"`
	// Flags has every flag of the tester, with the value that it came to. It tells two sides that are really alike.
	Flags map[string]string `json:"flags,omitempty"`
}

// Announce hands the needs to the deployer that is probing this tester, if one is.
func (n Needs) Announce() error {
	file := os.Getenv(contract.NeedsFileVariable)
	if file == "" {
		return nil
	}
	return writeJSON(file, n)
}

func writeJSON[T Needs | Cluster](file string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

// readJSON gives nil for an empty file, as a tester that is not one of ours leaves it.
func readJSON[T Needs | Cluster](file string) (*T, error) {
	data, err := os.ReadFile(file)
	if err != nil || len(data) == 0 {
		return nil, err
	}
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return &value, nil
}
