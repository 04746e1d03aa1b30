package trials

// The commands that leave a Record.
const (
	ABCommand    = "ab"
	SweepCommand = "sweep"
)

// The searches of sweep's --find.
const (
	FindLimit  = "limit"
	FindChange = "change"
)

// A Call is what the user asked for.
type Call struct {
	Command string `json:"command"`
	// Job is a job of the spec. Without one, Kubetest2 is a whole command.
	Job       string   `json:"job,omitempty"`
	Kubetest2 []string `json:"kubetest2,omitempty"`

	Host          string   `json:"host,omitempty"`
	DeployerFlags []string `json:"deployerFlags,omitempty"`
	TesterFlags   []string `json:"testerFlags,omitempty"`

	A    []string `json:"a,omitempty"`
	B    []string `json:"b,omitempty"`
	Vary string   `json:"vary,omitempty"`
	Find string   `json:"find,omitempty"`

	// LeastChange is a fraction.
	LeastChange float64 `json:"leastChange"`
	// Pairs is the most that one comparison takes, and Runs how many each value gets when nothing is searched for.
	Pairs int `json:"pairs,omitempty"`
	Runs  int `json:"runs,omitempty"`
}
