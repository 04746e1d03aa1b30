package trials

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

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
	// Job is a job of the spec in Directory. Without one, Kubetest2 is a whole command.
	Job       string   `json:"job,omitempty"`
	Directory string   `json:"directory,omitempty"`
	Kubetest2 []string `json:"kubetest2,omitempty"`

	// Host is USER@ADDRESS[:PORT], or empty for this machine.
	Host string `json:"host,omitempty"`
	// These come after the job's own flags, and so override them.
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

	// Hidden is true if something that may be a secret was taken out, so that the call cannot be made from this record.
	Hidden bool `json:"hidden,omitempty"`
}

// Conceal hides what looks like a credential in each flag.
func Conceal(flags []string) []string {
	var concealed []string
	for _, flag := range flags {
		concealed = append(concealed, result.WithoutSecrets(flag))
	}
	return concealed
}

// Concealed is the call as it may be stored in public artifacts.
func (c Call) Concealed() Call {
	concealed := c
	for _, flags := range []*[]string{&concealed.Kubetest2, &concealed.DeployerFlags, &concealed.TesterFlags, &concealed.A, &concealed.B} {
		*flags = Conceal(*flags)
	}
	concealed.Vary = result.WithoutSecrets(c.Vary)
	concealed.Hidden = len(c.Differences(concealed)) > 0
	return concealed
}

// Differences names each way in which runs of the other call would not be like this one's.
func (c Call) Differences(other Call) []string {
	var found []string
	others := other.facts()
	for i, fact := range c.facts() {
		if was, is := fact[1], others[i][1]; was != is {
			found = append(found, fmt.Sprintf("%s: was %s, and is %s", fact[0], cmp.Or(was, "not given"), cmp.Or(is, "not given")))
		}
	}
	return found
}

// facts has a name and a value for each part of the call that shapes its runs, or their verdict.
func (c Call) facts() [][2]string {
	return [][2]string{
		{"the command", c.Command},
		{"the job", c.Job},
		{"the kubetest2 command", strings.Join(c.Kubetest2, " ")},
		{"--host", c.Host},
		{"--deployer-flag", strings.Join(c.DeployerFlags, " ")},
		{"what follows --", strings.Join(c.TesterFlags, " ")},
		{"--a", strings.Join(c.A, " ")},
		{"--b", strings.Join(c.B, " ")},
		{"--vary", c.Vary},
		{"--find", c.Find},
		{"--least-change", result.FormatValue(100 * c.LeastChange)},
	}
}
