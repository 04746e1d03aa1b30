package generator

import (
	"fmt"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/expand/shell"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// JobCommand is what a job's first container runs.
type JobCommand struct {
	Name string
	Axes map[string]string
	// Argv is the command and its args, after the kubelet's rules for $.
	Argv []string
	// Shell gives the same Argv when a shell reads it.
	Shell string
	// Deployer and Tester are those of the job's kubetest2 block; they are empty if it has none.
	Deployer, Tester         string
	DeployerArgs, TesterArgs []string
	// Unresolved names the tester's arguments that only the job's own shell can work out. TesterArgs lacks them.
	Unresolved []string
}

// Command gives a job's exact command.
func (p *Project) Command(name string) (JobCommand, error) {
	j, err := p.find(name)
	if err != nil {
		return JobCommand{}, err
	}
	if len(j.Containers()) == 0 {
		return JobCommand{}, fmt.Errorf("%s has no container, and so no command", j.Name)
	}
	asked := kubetest2Job(j)
	words := argv(j.Containers()[0])
	return JobCommand{
		Name: asked.Name, Axes: asked.Axes, Argv: words, Shell: shellword.Join(words),
		Deployer: asked.Deployer, DeployerArgs: asked.DeployerArgs,
		Tester: asked.Tester, TesterArgs: asked.TesterArgs, Unresolved: asked.Unresolved,
	}, nil
}

// Kubetest2Job gives what a job asks of kubetest2, so that it can be tried on another cluster.
func (p *Project) Kubetest2Job(name string) (contract.Job, error) {
	j, err := p.find(name)
	if err != nil {
		return contract.Job{}, err
	}
	return kubetest2Job(j), nil
}

func kubetest2Job(j *job.Job) contract.Job {
	asked := contract.Job{Name: j.Name, Grid: j.Grid.Name, Kind: string(j.Kind()), Axes: j.Axes()}
	if c := j.Command; c != nil {
		asked.Deployer = c.Deployer.String()
		asked.Tester = c.Tester.String()
		asked.DeployerArgs, _ = literalArgs(c.ArgsOfDeployer())
		asked.TesterArgs, asked.Unresolved = literalArgs(c.ArgsOfTester())
	}
	return asked
}

func literalArgs(args []job.Arg) (literal, unresolved []string) {
	for _, arg := range args {
		if arg.Shell {
			unresolved = append(unresolved, arg.Prefix+arg.Text)
		} else {
			literal = append(literal, arg.Prefix+arg.Text)
		}
	}
	return literal, unresolved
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
			env[variable.Get("name").String()] = shell.ExpandAsKubelet(variable.Get("value").String(), lookup)
		}
	}
	words := slices.Concat(container.Get("command").Strings(), container.Get("args").Strings())
	for i, word := range words {
		words[i] = shell.ExpandAsKubelet(word, lookup)
	}
	return words
}
