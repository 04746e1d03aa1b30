package rehearse

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/component"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/e2e/internal/run/rehearse/standin"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

const (
	kubeconfigMount = "/prowgrid/kubeconfig"
	noNodeFlag      = "control-plane-only"
)

// A loadPlan is the cluster for a load job. Its tester runs in the job's pod, against the cluster that the pod runs on.
type loadPlan struct {
	// wanted is false for a job that calls none of our suites. It gets no rights at all.
	wanted bool
	plan.Plan
}

// clusterFlags always ask for a node, which the job's pod needs.
func (p loadPlan) clusterFlags() []string {
	flags := p.DeployerFlags.Without(noNodeFlag).Strings()
	if slices.Contains(p.Needs.Images, suite.PostgresImage) {
		flags = append(flags, "--postgres-image")
	}
	if slices.Contains(p.Needs.Images, suite.WatchLoadImage) {
		flags = append(flags, "--watch-load-image")
	}
	return flags
}

func (s *offlineRunner) planLoad(ctx context.Context, j *jobRun) (loadPlan, error) {
	command, found := j.loadCommand()
	if !found {
		return loadPlan{}, nil
	}
	tester := contract.TesterProgram(command.Tester.Name.Text)
	if s.programs[tester] == "" {
		return loadPlan{}, fmt.Errorf("%s is neither beside prowgrid nor on PATH", tester)
	}
	planned, err := fitToRehearsal(ctx, command, plan.ProbeOf(s.programs[tester]))
	if planned.RuntimeNote != "" {
		j.differs("%s", planned.RuntimeNote)
	}
	return loadPlan{wanted: true, Plan: planned}, err
}

// loadCommand is the job's first call of one of our suites, with the flags of the call that starts its cluster.
func (j *jobRun) loadCommand() (command kubetest2.Command, found bool) {
	var calls []kubetest2.Command
	for _, container := range j.ProwJob.Spec.PodSpec.Containers {
		calls = append(calls, kubetest2.Find(slices.Concat(container.Command, container.Args), nil)...)
	}
	testing := slices.IndexFunc(calls, func(c kubetest2.Command) bool { return contract.IsSuite(c.Tester.Name.Text) })
	if testing < 0 {
		return command, false
	}
	command = calls[testing]
	for _, earlier := range calls[:testing+1] {
		if earlier.Deployer.Flag("up") != nil {
			command.Deployer = earlier.Deployer
		}
	}
	return command, true
}

// fitToRehearsal plans with as much of a command as is known before the pod runs, and is safe to act on outside it.
func fitToRehearsal(ctx context.Context, command kubetest2.Command, probe plan.Probe) (plan.Plan, error) {
	isDynamic := func(flag kubetest2.Flag) bool { return flag.Value.Dynamic }
	isUnsafe := func(flag kubetest2.Flag) bool { return isDynamic(flag) || !onlyTunes(flag) }
	deployer := kubetest2.Call{Name: command.Deployer.Name, Flags: slices.DeleteFunc(slices.Clone(command.Deployer.Flags), isUnsafe)}
	if deployer.Name.Text == plan.Local {
		// Its own machine is a Prow pod, which this one is no more like than a VM.
		deployer.Name.Text = plan.VM
	}
	// The tester is probed outside the pod, with --help. The job must not take that back, in a long or a short form.
	skipInProbe := func(flag kubetest2.Flag) bool {
		return isDynamic(flag) || flag.Name == "help" || strings.HasPrefix(flag.Name, "-")
	}
	tester := kubetest2.Call{Name: command.Tester.Name, Flags: slices.DeleteFunc(slices.Clone(command.Tester.Flags), skipInProbe)}
	lenient := func(ctx context.Context, args []string) (suite.Needs, error) {
		needs, err := probe(ctx, args)
		if errors.Is(err, suite.ErrRefused) {
			// The flags may name a file of the pod's. If they are really wrong, the job's log will say so.
			return probe(ctx, nil)
		}
		return needs, err
	}
	job := contract.Job{Name: tester.Name.Text, Command: kubetest2.Command{Deployer: deployer, Tester: tester}}
	planner, err := plan.New(ctx, job, plan.Place{WithNode: true}, lenient)
	if err != nil {
		return plan.Plan{}, err
	}
	return planner.Plan(ctx, plan.Overrides{})
}

// noteClusterFlags holds the cluster that ran against the deployer's calls as the job's shell made them.
func (j *jobRun) noteClusterFlags(calls []standin.Call, load loadPlan) {
	applied := load.DeployerFlags.Strings()
	for _, call := range calls {
		command, isDeployer := kubetest2.Read(kubetest2.Words(call.Argv...), nil)
		if !isDeployer {
			continue
		}
		j.differs("the local cluster stood in for: %s %s", kubetest2.Program, command.Deployer.Name.Text)
		var others []string
		for _, flag := range plan.Flags(command.Deployer.Flags).Without(plan.StepFlags...) {
			switch {
			case slices.Contains(applied, flag.String()):
			case !clusterflags.Has(flag.Name) || flag.Name == "runtime":
				others = append(others, flag.String())
			case clusterflags.NamesFile(flag.Name):
				j.differs("%s was not applied: its file is in the pod", flag)
			case !onlyTunes(flag):
				j.differs("%s was not applied: it could lead the cluster to this machine's files", flag)
			default:
				j.differs("%s was not applied: the cluster had started before the job's shell gave it", flag)
			}
		}
		if len(others) > 0 {
			j.differs("the job's choice of machine and programs was not applied: %s", shellword.Join(others))
		}
	}
}

// admitTester gives the pod a tester's rights, and the variables that kubetest2-local gives one.
func (s *offlineRunner) admitTester(ctx context.Context, spec *corev1.PodSpec, work workFolder, load loadPlan) error {
	kubeconfig := filepath.Join(work.dir, "kubeconfig")
	if err := s.cluster.writeJobKubeconfig(ctx, kubeconfig); err != nil {
		return err
	}
	if !load.HasNode() {
		// The job's own cluster would have no real node, so its tester must not use ours.
		if err := s.cluster.cordon(ctx); err != nil {
			return err
		}
	}
	variables := []string{contract.PauseImageVariable, contract.PostgresImageVariable, contract.WatchLoadImageVariable}
	if load.Needs.Etcd {
		variables = append(variables, contract.EtcdStopVariable, contract.EtcdStartVariable)
	}
	for _, container := range containers(spec) {
		if isProws(container.Name) {
			continue
		}
		mount(spec, container, kubeconfig, kubeconfigMount, readOnly)
		mount(spec, container, s.cluster.kubectl, standin.ProgramsDir+"/kubectl", readOnly)
		setVariable(container, standin.KubeconfigVariable, kubeconfigMount)
		for _, name := range variables {
			// The kubelet would expand $(NAME), and halve $$.
			setVariable(container, name, strings.ReplaceAll(s.cluster.Env[name], "$", "$$"))
		}
		if load.Needs.Etcd {
			// The commands name the deployer and its socket by their paths on this machine. The keys beside the socket stay out.
			socket := filepath.Join(filepath.Dir(s.cluster.Env["KUBECONFIG"]), component.EtcdHookSocket)
			mount(spec, container, s.cluster.deployer, s.cluster.deployer, readOnly)
			mount(spec, container, socket, socket, readOnly)
		}
	}
	return nil
}

func (c *localCluster) cordon(ctx context.Context) error {
	for _, node := range c.nodes {
		_, err := c.core.Nodes().Patch(ctx, node, types.MergePatchType, []byte(`{"spec": {"unschedulable": true}}`), metav1.PatchOptions{})
		if err != nil {
			return err
		}
	}
	return nil
}
