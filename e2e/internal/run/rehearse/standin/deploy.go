package standin

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// deploy makes no cluster. If the tester is one of prowgrid's, it runs that against the cluster that the pod is on.
func deploy(argv []string) (response, error) {
	deployerArgv := argv
	var testerArgs []string
	if dash := slices.Index(argv, "--"); dash >= 0 {
		deployerArgv = argv[:dash]
		testerArgs = argv[dash+1:]
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	tester := flags.String("test", "", "")
	kubeconfig := os.Getenv(KubeconfigVariable)
	if flags.Parse(deployerArgv[1:]) != nil || !contract.IsSuite(*tester) || kubeconfig == "" {
		return record(argv)
	}

	program := path.Join(ProgramsDir, contract.TesterProgram(*tester))
	probed, err := suite.Probe(context.Background(), program, testerArgs)
	if err != nil {
		return response{}, err
	}
	answer := response{
		effect: RanTester,
		notes:  []string{"the local cluster stood in for: " + shellword.Join(deployerArgv)},
		env:    []string{"KUBECONFIG=" + kubeconfig},
	}
	answer.exec = []string{program}
	for i := 0; i < len(testerArgs); i++ {
		name, _, hasValue := strings.Cut(strings.TrimPrefix(testerArgs[i], "--"), "=")
		// The job's own --artifacts holds here too: it is a folder of the pod's.
		if name == "artifacts" || !slices.Contains(probed.Needs.PlaceBound, name) {
			answer.exec = append(answer.exec, testerArgs[i])
			continue
		}
		answer.notes = append(answer.notes, "the tester's --"+name+" was dropped: the local cluster has its own")
		if !hasValue {
			i++
		}
	}
	if smaller := probed.Needs.Smaller; len(smaller) > 0 && os.Getenv(FullLoadVariable) == "" {
		answer.exec = append(answer.exec, smaller...)
		answer.notes = append(answer.notes, "the load was shrunk, unless you pass --full-load: "+shellword.Join(smaller))
	}
	return answer, nil
}
