package generator

import (
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2/kubelet"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// ShellCommand gives what a job's first container runs, for a shell to run the same.
func (p *Project) ShellCommand(name string) (string, error) {
	j, err := p.find(name)
	if err != nil {
		return "", err
	}
	if len(j.Containers()) == 0 {
		return "", fmt.Errorf("%s has no container, and so no command", j.Name)
	}
	return shellword.Join(argv(j.Containers()[0])), nil
}

// Kubetest2Job gives what a job asks of kubetest2, so that it can be tried on another cluster.
func (p *Project) Kubetest2Job(name string) (contract.Job, error) {
	j, err := p.find(name)
	if err != nil {
		return contract.Job{}, err
	}
	return p.kubetest2Job(j), nil
}

// kubetest2Job takes, of a script that calls kubetest2 more than once, the first call that runs a tester.
func (p *Project) kubetest2Job(j *job.Job) contract.Job {
	asked := contract.Job{Name: j.Name, Grid: j.Grid.Name, Kind: string(j.Kind()), Axes: j.Axes()}
	if p.commands == nil {
		p.commands = cmdline.NewReader(p.plan.Files, cmdline.LoadTables(p.plan.Spec.FlagTables, p.plan.Problems))
	}
	runs := p.commands.Job(j).Runs
	if len(runs) == 0 {
		return asked
	}
	testing := slices.IndexFunc(runs, func(run cmdline.Run) bool { return run.Tester.Name.Text != "" })
	asked.Command = runs[max(testing, 0)].Command()
	return asked
}

// argv expands what the job's own env defines. A reference to what Prow or a preset sets stays as it is.
func argv(container *tree.Node) []string {
	env := map[string]string{}
	lookup := func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}
	for _, variable := range container.Get("env").List() {
		if variable.Get("valueFrom") == nil {
			env[variable.Get("name").String()] = kubelet.Expand(variable.Get("value").String(), lookup)
		}
	}
	words := slices.Concat(container.Get("command").Strings(), container.Get("args").Strings())
	for i, word := range words {
		words[i] = kubelet.Expand(word, lookup)
	}
	return words
}
