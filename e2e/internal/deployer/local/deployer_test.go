//go:build linux

package local

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
)

const runnerXML = "_artifacts/junit_runner.xml"

func TestBadFlagsComeAllAtOnce(t *testing.T) {
	d := newDesk(t)
	d.write("twice.yaml", "maxPods: 1\nmaxPods: 2\n")
	d.write("kubelet.yaml", "kind: KubeletConfiguration\n")
	d.start("--up", "--fake-nodes=-1", "--fake-node-cpu=lots", "--node-ttl=-1", "--kubernetes-version=1.34", "--apiserver-port=70000",
		"--kubelet-flag=v", "--apiserver-flag=--bind_address=::1", "--kubelet-config=twice.yaml", "--scheduler-config=kubelet.yaml",
		"--load-image=absent.tar", "--compaction-interval=-1s", "--up-timeout=0").exits(1,
		"--fake-nodes=-1: must be", "--fake-node-cpu=lots: must be", "--node-ttl=-1: must", `"1.34" is not a whole release`, "--apiserver-port=70000",
		"--kubelet-flag=v: write it as NAME=VALUE", "sets bind-address itself", `twice.yaml:2:1: the key "maxPods" is repeated`,
		"is a KubeletConfiguration, not a KubeSchedulerConfiguration", "absent.tar is not a file", "--compaction-interval=-1s", "--up-timeout=0s")
	if _, err := os.Stat(d.path("_artifacts")); err == nil {
		t.Error("the artifacts were made")
	}
}

func TestRefusals(t *testing.T) {
	d := newDesk(t)
	d.tester("t", "")
	hanging := d.hangingPrograms()
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	d.check(err)
	defer busy.Close()
	port := fmt.Sprint(busy.Addr().(*net.TCPAddr).Port)
	d.write("partial/kube-apiserver", "#!/bin/sh\n")
	d.check(os.Symlink(".", d.path("link")))

	for args, want := range map[string]string{
		"--kubernetes-bin-dir=partial":            "kube-controller-manager, kube-scheduler, kubectl not found in " + d.path("partial"),
		"--kubernetes-version=1.2.3":              "run `kubetest2-local setup --kubernetes-version=1.2.3`",
		hanging + " --apiserver-port=" + port:     "kube-apiserver: cannot use 127.0.0.1:" + port + ": address already in use",
		"--kubelet-flag=v=2":                      "--kubelet-flag needs a real node",
		`--test=t -- {"images":["any"]}`:          "with these flags t needs a real node",
		"--runtime=docker":                        "use containerd or crio",
		"--kubelet-setting=maxPods":               "a top-level key and its value",
		"--scheduler-setting=profiles=[":          "profiles:1:1: not valid YAML",
		"--runtime=crio --runtime-version=1.34.0": "only containerd installs by version",
		"--artifacts=.":                           "keys would be in the artifacts",
		"--artifacts=link":                        "keys would be in the artifacts",
		"--build":                                 "is not a checkout of Kubernetes",
		hanging + " --kubernetes-version=1.2.3":   "pass one of them",
	} {
		d.start(strings.Fields("--up --control-plane-only "+args)...).exits(1, want)
	}
	d.start("--test=t").exits(1, "no cluster is up for this run: add --up")
	d.start("--down").exits(0, "no cluster is up for this run")
	d.start("etcd", "stop", d.dir).exits(1, "no cluster is up")
	d.check(os.Chmod(d.path("state"), 0o777))
	d.start("--down").exits(1, "no other can write to")
}

func TestAComponentThatNeverServesTimesOut(t *testing.T) {
	d := newDesk(t)
	// Which of the two is late depends on how busy the machine is.
	d.start("--up", "--control-plane-only", d.hangingPrograms(), "--up-timeout=2s").exits(1, "was not ready within --up-timeout=2s", "cluster-logs/")
}

func TestAComponentThatDiesAtStartIsNamedWithItsLog(t *testing.T) {
	clustertest.RequireControlPlane(t)
	d := newDesk(t)
	d.start("--up", "--control-plane-only", "--apiserver-flag=no-such-flag=1").exits(1, "kube-apiserver died (exit status 1)", "unknown flag: --no-such-flag")
	d.has(runnerXML, "unknown flag: --no-such-flag")
}

func TestBuildRunsWhatItBuilt(t *testing.T) {
	d := newDesk(t)
	d.write("k8s/cmd/kube-apiserver/main.go", "")
	d.write("k8s/program", "#!/bin/sh\necho built here\nexit 3\n")
	d.write("k8s/Makefile", "all:\n\tmkdir -p _output/bin\n\tfor p in $(notdir $(WHAT)); do cp program _output/bin/$$p; done\n")
	d.start("--build", "--up", "--control-plane-only", "--repo-root=k8s").exits(1, "kube-apiserver died (exit status 3)", "built here")
}

func TestSignalsDuringUp(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			d := newDesk(t)
			// env undoes a nohup that the tests may run under.
			d.program = append([]string{"env", "--default-signal"}, d.program...)
			up := d.start("--up", "--control-plane-only", d.hangingPrograms(),
				"--watch-cache=false", "--compaction-interval=3s", "--apiserver-flag=allow-privileged=false", "--apiserver-flag=runtime-config=a=1,b=2")
			up.reaches("hanging/kube-apiserver.args")
			d.has("hanging/kube-apiserver.args", "--watch-cache=false", "--etcd-compaction-interval=3s", "--allow-privileged=false --auth", "--runtime-config=a=1,b=2")
			d.check(up.cmd.Process.Signal(signal))
			up.exits(1, "Up: "+signal.String())
			d.has(runnerXML, `failures="1"`, signal.String())
		})
	}
}

func TestAKillDuringUpIsClearedByTheNextUp(t *testing.T) {
	d := newDesk(t)
	up := d.start("--up", "--run-id=killed", "--control-plane-only", d.hangingPrograms())
	up.reaches("hanging/kube-apiserver.args")
	d.start("--up", "--down", "--run-id=killed", "--control-plane-only", "--kubernetes-bin-dir=hanging", "--artifacts=second").exits(1, "is already up")
	supervisor := d.records()[0].Supervisor
	if !supervisor.Alive() {
		t.Fatal("a second --up --down of the same run removed the first one's cluster")
	}
	d.check(up.cmd.Process.Kill())
	d.eventually("the cluster has ended by itself", func() bool { return !supervisor.Alive() })
	d.has(runnerXML, `failures="1"`, "the deployer was killed")
	d.start("--up", "--kubernetes-version=1.2.3").exits(1, `clearing what run "killed" left`)
}

func TestATesterIsStoppedOnASignalToUpstreamsKubetest2(t *testing.T) {
	shim, err := exec.LookPath("kubetest2")
	if err != nil {
		t.Skip("upstream's kubetest2 is not on PATH")
	}
	clustertest.RequireControlPlane(t)
	d := newDesk(t)
	d.check(os.Symlink(d.program[0], d.path("kubetest2-local")))
	d.program = []string{shim, "local"}
	d.tester("t", `trap 'echo saved my results; exit 0' TERM; kubectl get namespace default; echo "$@" >running; sleep 600 & wait`)
	run := d.start("--up", "--down", "--control-plane-only", "--test=t", "--", "--rate=5")
	run.reaches("running")
	d.check(run.cmd.Process.Signal(syscall.SIGTERM))
	run.exits(1, "Active", "saved my results", "removed the cluster")
	d.has("running", "--rate=5")
	d.has(runnerXML, `failures="1" tests="3"`, "terminated")
	d.has("_artifacts/metadata.json", `"kubetest-version": "kubetest2 version`)
}

// dropRoot makes the desk's calls as nobody, with copies of the programs that nobody may run. It gives the flag that finds them.
func (d *desk) dropRoot() string {
	set, err := parts.Find(parts.Need{Version: parts.DefaultVersion})
	d.check(err)
	set.Programs["kubetest2-local"] = d.program[0]
	d.check(os.Mkdir(d.path("bin"), 0o755))
	for name, source := range set.Programs {
		if target := d.path("bin/" + name); os.Link(source, target) != nil {
			d.check(exec.Command("cp", source, target).Run())
		}
	}
	if os.Geteuid() == 0 {
		const nobody = 65534
		d.check(os.Chown(d.dir, nobody, nobody))
		d.program, d.user = []string{d.path("bin/kubetest2-local")}, &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return "--kubernetes-bin-dir=bin"
}

func TestControlPlaneWithoutRoot(t *testing.T) {
	clustertest.RequireControlPlane(t)
	d := newDesk(t)
	d.write("scheduler.yaml", "profiles: [{schedulerName: mine}]\n")
	d.start("--up", d.dropRoot(), "--fake-nodes=2", "--fake-node-cpu=3", "--node-ttl=600", "--scheduler-config=scheduler.yaml").
		exits(0, "starting the control plane alone", "export KUBECONFIG=")
	d.takeStock()
	d.onlyLoopbackWithCertificate()

	d.tester("fake-nodes", `
kubectl patch node fake-node-1 --subresource=status -p '{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}'
kubectl get nodes -o 'jsonpath={range .items[*]}{.metadata.name} {.status.allocatable.cpu} {.metadata.annotations.node\.alpha\.kubernetes\.io/ttl};{end}'
kubectl run placed --image="$PROWGRID_PAUSE_IMAGE" --overrides='{"spec": {"schedulerName": "mine"}}'
kubectl wait --for=condition=PodScheduled pod/placed --timeout=2m
kubectl delete pod placed --timeout=2m
kubectl wait --for=condition=Ready node/fake-node-1 --timeout=2m`)
	d.start("--test=fake-nodes").exits(0, "fake-node-0 3 600;fake-node-1 3 600;")

	d.tester("outage", `
kubectl create configmap before --from-literal=written=acknowledged
cd /; sh -c "$PROWGRID_ETCD_STOP"; sh -c "$PROWGRID_ETCD_STOP"; cd -
if kubectl create configmap during --request-timeout=1s; then exit 1; fi
sh -c "$PROWGRID_ETCD_START"; sh -c "$PROWGRID_ETCD_START"
eventually kubectl get configmap before -o 'jsonpath={.data.written}'`)
	d.start("--test=outage", "--down").exits(0, "acknowledged", "removed the cluster")
}

func TestChoose(t *testing.T) {
	var records []*record
	for _, name := range []string{"/one/a", "/two/b", "/two/c", "/busy/running"} {
		r := &record{Home: filepath.Dir(name), RunID: filepath.Base(name), dir: cluster.Dir(t.TempDir())}
		if records = append(records, r); r.RunID != "running" {
			if err := r.dir.Keep(); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, tc := range []struct {
		run  deployer.Run
		want string
	}{
		{deployer.Run{Home: "/one", ID: "new"}, "a"},
		{deployer.Run{Home: "/two", ID: "c"}, "c"},
		{deployer.Run{Home: "/elsewhere", ID: "b", IDGiven: true}, "b"},
		{deployer.Run{Home: "/elsewhere", ID: "b"}, "none"},
		{deployer.Run{Home: "/one", ID: "typo", IDGiven: true}, "none"},
		{deployer.Run{Home: "/busy", ID: "new"}, "none"},
		{deployer.Run{Home: "/two", ID: "new"}, "2 clusters could be meant; to choose one that is up, pass:\n  --run-id=b --rundir=/two\n  --run-id=c --rundir=/two"},
	} {
		got := "none"
		if r, err := choose(records, tc.run); err != nil {
			got = err.Error()
		} else if r != nil {
			got = r.RunID
		}
		if got != tc.want {
			t.Errorf("%+v: got %q, want %q", tc.run, got, tc.want)
		}
	}
}

func TestClearingTouchesOnlyWhatItUnderstands(t *testing.T) {
	d := newDesk(t)
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	d.check(bystander.Start())
	go func() { _ = bystander.Wait() }()
	id := process.Identify(bystander.Process.Pid)
	d.write("state/cluster-000000000001/record.json", fmt.Sprintf(`{"version": 1, "runID": "old", "supervisor": {"pid": %d, "birth": "long ago"}}`, id.PID))
	d.write("state/cluster-000000000002/record.json", `{"version": 2}`)
	d.write("state/notes/mine", "kept")
	d.start("--down").exits(0, `clearing what run "old" left`, "format 2, from a newer kubetest2-local")
	if !id.Alive() {
		t.Error("a process was killed for having the pid of an old supervisor")
	}
	d.has("state/notes/mine", "kept")
	d.check(os.Remove(d.path("state/cluster-000000000002/record.json")))
	d.start("--down").exits(0)
}
