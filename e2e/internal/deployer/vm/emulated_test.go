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

func imageDir(t *testing.T) string {
	dir := os.Getenv("PROWGRID_VM_IMAGE")
	if dir == "" {
		t.Skip("the emulated VM takes minutes: run `make test-vm`")
	}
	return dir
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

func TestEmulatedCOSJobOnAMachineAsStrict(t *testing.T) {
	boot := vmtest.Emulated(imageDir(t), vmtest.LockedDownVM)
	u := newBuilder(t)
	u.publishContainerd()
	output := u.runJob(readJob(t, "ci-node-density-pause-cos-amd64-gce-master"), boot, slowRate)
	u.ranAsInProduction(output, "containerd")
	if console := u.artifact(consoleLog); !strings.Contains(console, vmtest.LockedDownConsole) {
		t.Errorf("the machine was not strict:\n%s", console)
	}
}

// Kubernetes for arm64 is not among the parts that setup installs, so --up ends where the API server would start.
// By then kubetest2-local has been cross-built and copied, and has started etcd and the machine's containerd, and loaded the pause image.
func TestEmulatedARM64RunsAllButKubernetes(t *testing.T) {
	boot := vmtest.EmulatedARM64(filepath.Join(imageDir(t), "arm64"))
	u := newBuilder(t)
	for _, name := range parts.KubernetesPrograms(true) {
		u.write("kubernetes/"+name, "#!/bin/sh\nexit 1\n")
	}
	must(t, os.Remove(u.path("kubernetes", "kube-apiserver")))
	build := exec.Command("go", "build", "-buildvcs=false", "-o", u.path("kubernetes", "kube-apiserver"), "./testdata/runpod")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH=arm64")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	cloud := u.inCloud(onGCE, boot, vmtest.Faults{})
	t.Log(u.start("--up", "--down", "--arch=arm64", "--kubernetes-bin-dir=kubernetes").
		expect(1, "building kubetest2-local for linux/arm64", "deleted the VM"))
	for _, want := range []struct{ log, text string }{
		{"supervisor", "etcd is ready"},
		{"kube-apiserver", "the pod on arm64 is SANDBOX_READY at 10.244.0."},
		{"kube-apiserver", "its container is CONTAINER_RUNNING, and a probe exits with 0"},
		{"kube-apiserver", "after SIGTERM it is CONTAINER_EXITED with 0"},
	} {
		if log := u.artifact("cluster-logs/" + want.log + ".log"); !strings.Contains(log, want.text) {
			t.Errorf("%s.log lacks %q:\n%s", want.log, want.text, log)
		}
	}
	u.leavesNothing(cloud)
}

func TestEmulatedCRIOOnEC2(t *testing.T) {
	boot := vmtest.Emulated(imageDir(t), vmtest.Plain)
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
	boot := vmtest.Emulated(imageDir(t), vmtest.Plain)
	u := newUser(t).withStubs()
	cloud := u.inCloud(onEC2, boot, vmtest.Faults{})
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
	// The kill may come before the deployer has the VM's id, and then --down saves no console.
	console := string(cloud.Made()[0].Console())
	if !strings.Contains(console, "my own boot file") || !strings.Contains(console, "Power down") {
		t.Errorf("the VM did not run both boot files and then power off:\n%s", console)
	}
	u.start("--down").expect(0)
	u.leavesNothing(cloud)
}
