//go:build linux

package vm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/remote"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/vmtest"
)

// realPrograms finds this machine's Kubernetes, and by name its containerd, runc and network plugins.
func realPrograms(t *testing.T) (kubernetesDir string, runtime map[string]string) {
	t.Helper()
	clustertest.RequireNode(t)
	set, err := parts.Find(parts.Need{Version: parts.DefaultVersion, Runtime: "containerd"})
	must(t, err)
	runtime = programsIn(set.CNIDir, parts.CNIPlugins)
	for _, file := range set.Programs {
		runtime[filepath.Base(file)] = file
	}
	return filepath.Dir(set.Programs["kubectl"]), runtime
}

// withOwnPrograms gives the user kubetest2-local and the testers, to run here and to copy.
func (u *user) withOwnPrograms() *user {
	bin := clustertest.Bin(u.t)
	u.env = append(u.env, "PATH="+u.path("bin")+":"+bin+":"+os.Getenv("PATH"))
	u.flags = append(u.flags, "--prowgrid-bin-dir="+bin)
	return u
}

func isUntouched(t *testing.T, host *vmtest.Host) {
	t.Helper()
	if entries, err := os.ReadDir(host.Disk()); err != nil || len(entries) > 0 {
		t.Errorf("the machine's /var/lib holds %v (%v)", entries, err)
	}
}

func TestAHostThatCannotBeUsedIsNotTouched(t *testing.T) {
	t.Parallel()
	host := vmtest.StartHost(t, vmtest.Plain)
	u := newUser(t).withStubs()
	u.flags = append(u.flags, host.Flags()...)
	u.flags = append(u.flags, "--up", "--down", "--kubernetes-bin-dir="+u.path("stubs"))

	otherKey, err := remote.NewKey(u.path("other-key"))
	must(t, err)
	wrong := u.write("wrong", fmt.Sprintf("# comment\n[127.0.0.1]:%d %s\n", host.Link.Port(), otherKey))
	u.start("--ssh-known-hosts="+wrong).expect(1, "host key not trusted", wrong+":2 has SHA256:")
	u.start("--ssh-known-hosts="+u.write("empty", "")).expect(1, "has no key for this machine")
	u.start("--ssh-key="+u.path("other-key")).expect(1, "unable to authenticate")
	u.start("--ssh-key="+wrong).expect(1, "is not a private key")
	u.start("--arch=arm64", "--runtime=crio").expect(1, "lacks:", "an arm64 processor", "conmon, runc, bridge, host-local")
	isUntouched(t, host)
	u.leavesNothing(nil)
}

func TestAHostSaysAllThatItLacksAtOnce(t *testing.T) {
	t.Parallel()
	host := vmtest.StartHost(t, vmtest.Unfit)
	u := newUser(t).withStubs()
	u.start(append(host.Flags(), "--up", "--kubernetes-bin-dir=stubs")...).
		expect(1, "a /var/lib that can be written to", "write +cpu to", "the memory cgroup", "the pids cgroup",
			"overlayfs", "iptables: install", "containerd, ")
	isUntouched(t, host)
	u.leavesNothing(nil)
}

func TestMissingLibrariesAreNamedWithAllElseThatAHostLacks(t *testing.T) {
	t.Parallel()
	// Its /var/lib is read-only, so no program was copied in order to be tried.
	host := vmtest.StartHost(t, vmtest.Unfit)
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("no C compiler to link a program with")
	}
	u := newUser(t).withStubs()
	u.write("main.c", "int lost(void); int main(void) { return lost(); }")
	u.write("lost.c", "int lost(void) { return 0; }")
	u.write("future.map", "GLIBC_9.99 { global: lost; };")
	u.startCommand("sh", "-ec", `
cc -shared -o liblost.so lost.c
cc -o stubs/kubectl main.c -L. -llost
cc -shared -o future.so lost.c -Wl,-soname=libm.so.6,--version-script=future.map
cc -o stubs/kubelet main.c future.so
cc -o stubs/kube-proxy main.c lost.c -Wl,--dynamic-linker=/lib/ld-other.so
cc -o stubs/kube-scheduler main.c lost.c`).expect(0)
	output := u.start(append(host.Flags(), "--up", "--kubernetes-bin-dir=stubs")...).
		expect(1, "iptables: install", "liblost.so, for kubectl:", "libm.so.6 GLIBC_9.99, for kubelet:", "/lib/ld-other.so, for kube-proxy:")
	if strings.Contains(output, "kube-scheduler") || strings.Contains(output, "libc.so") {
		t.Errorf("a library that the machine has is named:\n%s", output)
	}
	u.leavesNothing(nil)
}

// TestSeparateCallsOnAHost is one long story, because each cluster takes seconds to start.
func TestSeparateCallsOnAHost(t *testing.T) {
	t.Parallel()
	kubernetesDir, runtime := realPrograms(t)
	host := vmtest.StartHost(t, vmtest.Plain)
	u := newUser(t).withOwnPrograms()
	must(t, os.Mkdir(u.path("runtime"), 0o755))
	for name, file := range runtime {
		must(t, os.Symlink(file, u.path("runtime", name)))
	}
	u.flags = append(u.flags, "--run-id=story")
	const awkward = `it's "$(touch /var/lib/expanded)" ; ` + "`x`"
	config := u.write(awkward+"/kubelet.yaml", "maxPods: 77\n")
	up := append(host.Flags(), "--up", "--kubernetes-bin-dir="+kubernetesDir, "--up-timeout=8m")

	t.Log("a file with an awkward name arrives, and a command here reaches the cluster through the tunnel")
	u.start(append(up, "--runtime-bin-dir=runtime", "--kubelet-config="+config,
		"--pre-test-cmd=kubectl,get,nodes,--output=jsonpath=pods:{..capacity.pods}")...).expect(0, "copied", "pods:77")
	u.start(up...).expect(1, "already up")

	t.Log("a short drop does not end the run, and no output is lost or repeated")
	density := []string{"--test=node-density", "--", "--pods-per-node=2", "--startup-limit=0"}
	test := u.start(append(density, "--hold=2s")...)
	test.await("the first artifacts", func() bool { return u.artifact("junit_node-density.xml") != "" })
	host.Link.Cut(time.Second)
	test.expect(0, "dropped; connecting again")
	for name, want := range map[string]string{
		"node-density.json": "startup_p99_ms", "metadata.json": "job-version", "junit_runner.xml": "CollectLogs",
		"cluster-logs/kubelet.log": "Started kubelet",
	} {
		if !strings.Contains(u.artifact(name), want) {
			t.Errorf("%s lacks %q:\n%s", name, want, u.artifact(name))
		}
	}

	t.Log("a long drop does, and --down then stops the tester that it left running")
	must(t, os.RemoveAll(u.path("artifacts")))
	test = u.start(append([]string{"--reconnect-timeout=1s"}, append(density, "--hold=20m")...)...)
	test.await("the first artifacts", func() bool { return u.artifact("junit_node-density.xml") != "" })
	host.Link.Cut(time.Hour)
	test.expect(1, "did not come back within --reconnect-timeout=1s")
	host.Link.Cut(0)
	u.start("--down", "--keep-machine").expect(0, "the machine is kept")

	t.Log("a kept machine takes another cluster, and a signal stops the tester there and still brings back its result")
	must(t, os.RemoveAll(u.path("artifacts")))
	test = u.start(append(up, "--control-plane-only", "--down", "--test=watch-load", "--", "--duration=10m", "--watchers=1")...)
	test.await("the first artifacts", func() bool { return u.artifact("junit_watch-load.xml") != "" })
	test.signal(syscall.SIGTERM)
	output := test.expect(1, "reusing the machine", "removed /var/lib/prowgrid-")
	if u.artifact("watch-load.json") == "" || u.artifact("cluster-logs/kubelet.log") != "" {
		t.Errorf("want this cluster's result, and none of the last one's logs:\n%s", output)
	}
	isUntouched(t, host)
	u.leavesNothing(nil)
}
