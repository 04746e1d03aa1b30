package standin

import (
	"context"
	"os"
	"path"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// deploy makes no cluster. If the tester is one of prowgrid's, it runs that against the cluster that the pod is on.
func deploy(argv []string) (response, error) {
	command, _ := kubetest2.Read(kubetest2.Words(argv...), nil) // What is no command has no tester.
	tester := command.Tester.Name.Text
	kubeconfig := os.Getenv(KubeconfigVariable)
	if !contract.IsSuite(tester) || kubeconfig == "" {
		return record(argv)
	}
	args, err := command.Tester.Args()
	if err != nil {
		return response{}, err
	}
	program := path.Join(ProgramsDir, contract.TesterProgram(tester))
	needs, err := plan.ProbeOf(program)(context.Background(), args)
	if err != nil {
		return response{}, err
	}

	answer := response{effect: RanTester, exec: []string{program, "--kubeconfig=" + kubeconfig}, env: []string{"KUBECONFIG=" + kubeconfig}}
	for _, flag := range command.Tester.Flags {
		switch {
		// The job's own --artifacts holds here too: it is a folder of the pod's.
		case flag.Name != "artifacts" && slices.Contains(needs.PlaceBound, flag.Name):
			answer.notes = append(answer.notes, "the tester's --"+flag.Name+" was dropped: the local cluster has its own")
		case flag.Name == "as" && flag.Value.Text != "":
			answer.exec = append(answer.exec, "--as="+LoadUser)
			answer.notes = append(answer.notes, "the user "+LoadUser+" stood in for the tester's "+flag.String())
		default:
			answer.exec = append(answer.exec, flag.String())
		}
	}
	if len(needs.Smaller) > 0 && os.Getenv(FullLoadVariable) == "" {
		answer.exec = append(answer.exec, needs.Smaller...)
		answer.notes = append(answer.notes, "the load was shrunk, unless you pass --full-load: "+shellword.Join(needs.Smaller))
	}
	return answer, nil
}
