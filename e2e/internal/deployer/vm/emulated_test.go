//go:build linux

package vm

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/vmtest"
)

// An emulated API server can take seconds to accept a pod. At this rate that is still in time.
const slowRate = "--rate=0.02"

func emulated(t *testing.T) vmtest.Boot {
	dir := os.Getenv("PROWGRID_VM_IMAGE")
	if dir == "" {
		t.Skip("the emulated VM takes minutes: run `make test-vm`")
	}
	return vmtest.Emulated(dir)
}

// newBuilder is a user with Go and no --prowgrid-bin-dir, so that kubetest2-vm builds static programs as it does in a job.
func newBuilder(t *testing.T) *user {
	u := newUser(t)
	u.env = append(u.env, "PATH="+u.path("bin")+":"+clustertest.Bin(t)+":"+os.Getenv("PATH"))
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		value, err := exec.Command("go", "env", name).Output()
		must(t, err)
		u.env = append(u.env, name+"="+strings.TrimSpace(string(value)))
	}
	u.flags = append(u.flags, "--up-timeout=15m", "--boot-timeout=15m")
	// With this on, the API server lists the keys of every resource each minute, which an emulated processor can hardly afford.
	u.flags = append(u.flags, "--apiserver-flag=feature-gates=SizeBasedListCostEstimate=false")
	return u
}

// ranAsInProduction checks for systemd units, the systemd cgroup driver and cgroup v2.
func (u *user) ranAsInProduction(output, runtime string) {
	u.t.Log(output)
	for _, want := range []struct{ where, content, text string }{
		{"the output", output, "systemd units"},
		{"the result", u.artifact("node-density.json"), runtime + "://"},
		{"the result", u.artifact("node-density.json"), `"systemd"`},
		{"the kubelet's log", u.artifact("cluster-logs/kubelet.log"), `"CgroupVersion":2`},
		{journalLog, u.artifact(journalLog), "prowgrid-kubelet.service"},
	} {
		if !strings.Contains(want.content, want.text) {
			u.t.Errorf("%s lacks %q", want.where, want.text)
		}
	}
}

func TestEmulatedContainerdOnGCE(t *testing.T) {
	boot := emulated(t)
	u := newBuilder(t)
	u.publishContainerd()
	output := u.runJob(readJob(t, "ci-node-density-pause-cos-amd64-gce-master"), boot, slowRate)
	u.ranAsInProduction(output, "containerd")
}

func TestEmulatedCRIOOnEC2(t *testing.T) {
	boot := emulated(t)
	crioDir := os.Getenv("PROWGRID_CRIO_DIR")
	if crioDir == "" {
		t.Skip("set PROWGRID_CRIO_DIR to a folder with crio and pinns")
	}
	u := newBuilder(t)
	// One's own build is no release, and comes from a folder. The image has conmon and runc.
	_, programs := realPrograms(t)
	must(t, os.Mkdir(u.path("crio"), 0o755))
	for _, name := range parts.CNIPlugins {
		must(t, os.Symlink(programs[name], u.path("crio", name)))
	}
	for _, name := range []string{"crio", "pinns"} {
		must(t, os.Symlink(absolute(filepath.Join(crioDir, name)), u.path("crio", name)))
	}
	u.flags = append(u.flags, "--runtime-version=", "--runtime-bin-dir="+u.path("crio"))
	output := u.runJob(readJob(t, "ci-node-density-pause-ubuntu2604-crio-amd64-ec2-master"), boot, slowRate)
	u.ranAsInProduction(output, "cri-o")
}

func TestEmulatedVMOnEC2DeletesItselfAfterSIGKILL(t *testing.T) {
	u := newUser(t).withStubs()
	cloud := u.inCloud(onEC2, emulated(t), vmtest.Faults{})
	// The user's own boot file must not displace the deployer's.
	userData := u.write("user-data", "#cloud-config\nbootcmd: ['echo my own boot file >/dev/console']\n")
	up := u.start("--up", "--max-lifetime=90s", "--kubernetes-bin-dir=stubs", "--user-data="+userData)
	up.awaitVM(cloud)
	up.signal(syscall.SIGKILL)
	up.expect(killed)

	for deadline := time.Now().Add(patience); len(cloud.Left()) > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Second)
	}
	if left := cloud.Left(); len(left) > 0 {
		t.Errorf("%v outlived its lifetime", left)
	}
	u.start("--down").expect(0)
	if console := u.artifact(consoleLog); !strings.Contains(console, "my own boot file") || !strings.Contains(console, "Power down") {
		t.Errorf("the VM did not run both boot files and then power off:\n%s", console)
	}
	u.leavesNothing(cloud)
}
