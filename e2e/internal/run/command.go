package run

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/contract"
)

// ParseCommand reads "kubetest2 DEPLOYER FLAGS --test=SUITE -- TESTER FLAGS" as a job, named after its suite.
func ParseCommand(argv []string) (contract.Job, error) {
	var job contract.Job
	var rest args
	switch {
	case len(argv) > 1 && filepath.Base(argv[0]) == "kubetest2":
		job.Deployer = argv[1]
		rest = argv[2:]
	case len(argv) > 0 && strings.HasPrefix(filepath.Base(argv[0]), "kubetest2-"):
		job.Deployer = strings.TrimPrefix(filepath.Base(argv[0]), "kubetest2-")
		rest = argv[1:]
	default:
		return job, fmt.Errorf("%w: name a job, or put a whole kubetest2 command after --", ErrFlags)
	}
	if dash := slices.Index(rest, "--"); dash >= 0 {
		job.TesterArgs = rest[dash+1:]
		rest = rest[:dash]
	}
	job.DeployerArgs = rest
	job.Tester = rest.value("test")
	job.Name = job.Tester
	switch {
	case job.Deployer != localDeployer && job.Deployer != vmDeployer:
		return job, fmt.Errorf("%w: the deployer must be %s or %s, not %q", ErrFlags, localDeployer, vmDeployer, job.Deployer)
	case !contract.IsSuite(job.Tester):
		return job, fmt.Errorf("%w: the command needs --test=%s", ErrFlags, strings.Join(contract.Suites, " or --test="))
	}
	return job, oneWordEach(rest)
}

// oneWordEach refuses a value that stands apart from its flag, since flags are sorted between programs and calls one by one.
func oneWordEach(flags []string) error {
	for _, flag := range flags {
		if !strings.HasPrefix(flag, "--") || flagName(flag) == "" {
			return fmt.Errorf("%w: %q is not a flag; write each as one word, --name=value", ErrFlags, flag)
		}
	}
	return nil
}
