package artifacts

import (
	"encoding/json"
	"time"
)

// The parts of Prow's records that we use. Prow's own types would bring in most of Kubernetes.

type started struct {
	Timestamp int64 `json:"timestamp"`
}

type finished struct {
	Timestamp int64    `json:"timestamp"`
	Passed    *bool    `json:"passed"`
	Result    string   `json:"result"`
	Metadata  metadata `json:"metadata,omitempty"`
}

// The values of finished.Result.
const (
	resultSuccess = "SUCCESS"
	resultFailure = "FAILURE"
	resultAborted = "ABORTED"
)

// metadata is a flat object, in which other tools may put any value.
type metadata map[string]json.RawMessage

func (m metadata) strings() map[string]string {
	texts := map[string]string{}
	for key, raw := range m {
		var text string
		if json.Unmarshal(raw, &text) == nil {
			texts[key] = text
		}
	}
	return texts
}

const (
	axisPrefix = "prowgrid/"
	// localAgent stands in a local run where Prow writes "kubernetes".
	localAgent = "prowgrid-run"
)

type prowJob struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Job     string `json:"job"`
		Type    string `json:"type,omitempty"`
		Agent   string `json:"agent,omitempty"`
		PodSpec struct {
			Containers []container `json:"containers"`
		} `json:"pod_spec"`
	} `json:"spec"`
	Status struct {
		StartTime   time.Time `json:"startTime"`
		State       string    `json:"state"`
		Description string    `json:"description,omitempty"`
		URL         string    `json:"url,omitempty"`
	} `json:"status"`
}

type container struct {
	Image   string   `json:"image,omitempty"`
	Command []string `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Env     []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env,omitempty"`
}
