//go:build linux

package vm

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/vmtest"
	"github.com/prowgrid/prowgrid/internal/cloudtest"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

const repository = "../../../.."

// jobCommand is a generated periodic's command line.
type jobCommand []string

func readJob(t *testing.T, name string) jobCommand {
	t.Helper()
	files, err := filepath.Glob(repository + "/jobs/prow/*density*.yaml")
	must(t, err)
	for _, file := range files {
		var config struct {
			Periodics []struct {
				Name string
				Spec corev1.PodSpec
			}
		}
		text, err := os.ReadFile(file)
		must(t, err)
		must(t, yaml.Unmarshal(text, &config))
		for _, job := range config.Periodics {
			if job.Name == name {
				return slices.Concat(job.Spec.Containers[0].Command, job.Spec.Containers[0].Args)
			}
		}
	}
	t.Fatalf("jobs/ has no periodic named %s", name)
	return nil
}

func (j jobCommand) flag(name string) string {
	if match := regexp.MustCompile(`--` + name + `=(\S+)`).FindStringSubmatch(strings.Join(j, " ")); match != nil {
		return match[1]
	}
	return ""
}

// images publishes the job's pinned image, in whichever way the job names it.
func (j jobCommand) images() *cloudtest.Cloud {
	image := j.flag("image")
	owner := j.flag("image-project")
	return &cloudtest.Cloud{
		GCE:        []cloudtest.GCEImage{{Project: owner, Name: image}},
		Parameters: map[string]string{image: testAMI},
		AMIs:       []cloudtest.AMI{{ID: testAMI, Name: image, Owner: owner, Architecture: "x86_64", RootDevice: "/dev/sda1"}},
	}
}

// The programs of the job's image. `go install` only checks what it is asked for, since the user has the programs already.
// kubetest2 adds the flags that lead to loopback and make the load smaller.
const (
	goShim = `#!/bin/bash
[[ $1 == install ]] || exec %s "$@"
for package in "${@:2}"; do
	package=${package%%@*}
	command -v "${package##*/cmd/}" >/dev/null || { echo "no such program: $package" >&2; exit 1; }
done
`
	kubetest2Shim = `#!/bin/bash
[[ $1 == vm ]] || exit 1
shift
flags=()
while [[ $1 != -- ]]; do flags+=("$1"); shift; done
exec %s "${flags[@]}" %s "$@" %s
`
)

// runJob runs a job's own command against loopback, and checks that it measured real pods and left nothing.
// It gives the output.
func (u *user) runJob(job jobCommand, boot vmtest.Boot, testerFlags ...string) string {
	t := u.t
	if runtime.GOARCH != job.flag("arch") {
		t.Skipf("the job is for %s", job.flag("arch"))
	}
	cloud := (&vmtest.Cloud{Boot: boot, Images: job.images(), Faults: vmtest.Faults{Flaky: true, BusyPool: 1}}).Start(t)
	u.env = append(u.env, cloud.Env()...)
	u.flags = append(u.flags, cloud.Flags(job.flag("cloud"))...)

	const build = "v1.34.3-beta.0.7+0123456789abcd"
	kubernetesDir, _ := realPrograms(t)
	marker := job.flag("kubernetes-version")
	u.mirror.AddText(marker, build+"\n")
	u.mirror.AddKubernetes(marker[:strings.LastIndex(marker, "/")], build, runtime.GOARCH, kubernetesDir)

	deployer := "kubetest2-vm"
	if upstream, err := exec.LookPath("kubetest2"); err == nil {
		deployer = shellword.Quote(upstream) + " vm"
	}
	goProgram, err := exec.LookPath("go")
	must(t, err)
	u.write("bin/runner.sh", "#!/bin/sh\nexec \"$@\"\n")
	u.write("bin/go", fmt.Sprintf(goShim, shellword.Quote(goProgram)))
	testerFlags = append([]string{"--pods-per-node=2", "--rate=1", "--startup-limit=0"}, testerFlags...)
	u.write("bin/kubetest2", fmt.Sprintf(kubetest2Shim, deployer, shellword.Join(u.flags), shellword.Join(testerFlags)))

	output := u.startCommand(append([]string{"env"}, job...)...).expect(0, "using Kubernetes "+build, "deleted the VM")
	for _, want := range []struct{ file, text string }{
		{"node-density.json", "startup_p99_ms"},
		{"junit_node-density.xml", `failures="0"`},
		{"metadata.json", "job-version"},
		{"cluster-logs/kubelet.log", "Started kubelet"},
	} {
		if !strings.Contains(u.artifact(want.file), want.text) {
			t.Errorf("%s lacks %q:\n%s", want.file, want.text, u.artifact(want.file))
		}
	}
	if made := cloud.Made(); len(made) != 1 || made[0].MachineType != job.flag("machine-type") || u.artifact(consoleLog) == "" {
		t.Errorf("want one %s and its console, and made %+v", job.flag("machine-type"), made)
	}
	u.leavesNothing(cloud)
	return output
}

// publishContainerd serves $PROWGRID_CONTAINERD2_DIR, else this machine's containerd, under its true version.
// The job's own pin would rightly fail, since the node would report another.
func (u *user) publishContainerd() {
	_, programs := realPrograms(u.t)
	if dir := os.Getenv("PROWGRID_CONTAINERD2_DIR"); dir != "" {
		maps.Copy(programs, programsIn(dir, []string{"containerd", "containerd-shim-runc-v2"}))
	}
	said, err := exec.Command(programs["containerd"], "--version").Output()
	must(u.t, err)
	version := "v" + regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(said))
	u.mirror.AddContainerd(version, runtime.GOARCH, programs)
	u.flags = append(u.flags, "--runtime-version="+version)
}

func TestGeneratedJobs(t *testing.T) {
	t.Parallel()
	for name, machine := range map[string]vmtest.Imitation{
		"ci-node-density-pause-cos-amd64-gce-master":        vmtest.LockedDown,
		"ci-node-density-heavy-ubuntu2604-amd64-ec2-master": vmtest.Plain,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			vmtest.RequireNamespaces(t)
			clustertest.RequireNode(t, "--postgres-image")
			u := newUser(t).withOwnPrograms()
			u.publishContainerd()
			u.flags = append(u.flags, "--up-timeout=8m", "--boot-timeout=2m")
			u.runJob(readJob(t, name), machine.Boot, "--hold=0")
		})
	}
}

func TestAKeptVMIsReusedUntilItsLeaseIsLost(t *testing.T) {
	t.Parallel()
	vmtest.RequireNamespaces(t)
	kubernetesDir, _ := realPrograms(t)
	u := newUser(t).withOwnPrograms()
	cloud := u.inCloud(onGCE, vmtest.InNamespaces, vmtest.Faults{})
	u.flags = append(u.flags, "--run-id=kept", "--boot-timeout=2m", "--kubernetes-bin-dir="+kubernetesDir)
	up := []string{"--up", "--control-plane-only", "--up-timeout=8m"}

	// A cluster that cannot start leaves the machine ready for the next.
	u.start(append(up, "--down", "--keep-machine", "--apiserver-flag=no-such-flag=1")...).expect(1, "copied", "the machine is kept")
	if report := u.artifact("junit_runner.xml"); !strings.Contains(report, "no-such-flag") {
		t.Errorf("the report lacks the cause:\n%s", report)
	}
	u.start(append(up, "--machine-type=other")...).expect(1, `run "kept" has another machine`)
	if output := u.start(up...).expect(0, "reusing the machine"); strings.Contains(output, "copied") || len(cloud.Made()) != 1 {
		t.Errorf("nothing differs, yet:\n%s", output)
	}
	cloud.Reap()
	u.start("--pre-test-cmd=sleep,infinity", "--down").expect(1, "the lease is lost", "deleted the VM")
	u.leavesNothing(cloud)
}
