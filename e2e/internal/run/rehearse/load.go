package rehearse

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/e2e/internal/run/rehearse/standin"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
)

const kubeconfigMount = "/prowgrid/kubeconfig"

// A loadPlan is what a load job's tester needs. It runs in the job's pod, against the cluster that the pod runs on.
type loadPlan struct {
	wanted       bool
	clusterFlags []string
	// noRealNode is true if the job's own cluster would have none, so that the tester must not use ours.
	noRealNode bool
	stopsEtcd  bool
}

func (s *offlineRunner) planLoad(ctx context.Context, j *jobRun) loadPlan {
	command := j.Kubetest2.Command
	tester := command.Tester.Name.Text
	plan := loadPlan{wanted: contract.IsSuite(tester) || j.namesASuite()}
	if !contract.IsSuite(tester) {
		if plan.wanted {
			j.differs("the cluster was not fitted to the job's flags, which are inside a script")
		}
		return plan
	}
	for _, flag := range command.Deployer.Flags {
		arg, name, value := flag.String(), flag.Name, flag.Value.Text
		switch {
		case !clusterflags.Has(name):
		case flag.Value.Dynamic:
			j.differs("%s was not applied: only the job's shell can work it out", arg)
		case name == "control-plane-only":
			plan.noRealNode = value != "false"
		case name == "runtime" && value == clusterflags.Containerd:
			// That is the default, and leaving it out lets more jobs share a cluster.
		case name == "runtime" && !parts.HasRuntime(value, ""):
			j.differs("containerd stood in for %s, which is not on PATH", value)
		case clusterflags.NamesFile(name):
			j.differs("%s was not applied: its file is in the pod", arg)
		default:
			plan.clusterFlags = append(plan.clusterFlags, arg)
		}
	}
	// If the tester refuses its flags, it will again in the pod, where the job's log shows it.
	var testerArgs []string
	for _, flag := range command.Tester.Flags {
		if !flag.Value.Dynamic {
			testerArgs = append(testerArgs, flag.String())
		}
	}
	probed, err := suite.Probe(ctx, s.programs[contract.TesterProgram(tester)], testerArgs)
	if err != nil || probed.Needs == nil {
		return plan
	}
	plan.stopsEtcd = probed.Needs.Etcd
	if slices.Contains(probed.Needs.Images, suite.PostgresImage) {
		plan.clusterFlags = append(plan.clusterFlags, "--postgres-image")
	}
	if slices.Contains(probed.Needs.Images, suite.WatchLoadImage) {
		plan.clusterFlags = append(plan.clusterFlags, "--watch-load-image")
	}
	return plan
}

// namesASuite finds a load job whose command is inside a script.
func (j *jobRun) namesASuite() bool {
	for _, container := range j.ProwJob.Spec.PodSpec.Containers {
		command := strings.Join(slices.Concat(container.Command, container.Args), " ")
		for _, name := range contract.Suites {
			if strings.Contains(command, "--test="+name) || strings.Contains(command, "--test "+name) {
				return true
			}
		}
	}
	return false
}

// admitTester gives the pod the administrator's kubeconfig, and the variables that kubetest2-local gives a tester.
func (s *offlineRunner) admitTester(ctx context.Context, spec *corev1.PodSpec, work workFolder, plan loadPlan) error {
	kubeconfig := filepath.Join(work.dir, "kubeconfig")
	if err := s.cluster.writePodKubeconfig(ctx, kubeconfig); err != nil {
		return err
	}
	cordon := fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, plan.noRealNode)
	if _, err := s.cluster.core.Nodes().Patch(ctx, s.cluster.node, types.MergePatchType, cordon, metav1.PatchOptions{}); err != nil {
		return err
	}
	variables := []string{contract.PauseImageVariable, contract.PostgresImageVariable, contract.WatchLoadImageVariable}
	if plan.stopsEtcd {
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
		if plan.stopsEtcd {
			// The commands name the deployer and the cluster's folder by their paths on this machine.
			for _, path := range []string{s.cluster.deployer, filepath.Dir(s.cluster.Env["KUBECONFIG"])} {
				mount(spec, container, path, path, readOnly)
			}
		}
	}
	return nil
}

// writePodKubeconfig writes the administrator's, with the address that the API has inside the cluster.
func (c *localCluster) writePodKubeconfig(ctx context.Context, file string) error {
	config, err := clientcmd.LoadFromFile(c.Env["KUBECONFIG"])
	if err != nil {
		return err
	}
	api, err := c.core.Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, cluster := range config.Clusters {
		cluster.Server = "https://" + net.JoinHostPort(api.Spec.ClusterIP, "443")
	}
	content, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	// The job may run as any user. The folder above is private.
	return os.WriteFile(file, content, 0o644)
}
