//go:build linux

package local

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// withSuites puts the real testers on the desk's PATH.
func (d *desk) withSuites() *desk {
	for _, suite := range contract.Suites {
		program := contract.TesterProgram(suite)
		d.check(os.Symlink(filepath.Join(clustertest.Bin(d), program), d.path(program)))
	}
	return d
}

// shell runs a script as a tester of the cluster that is up.
func (d *desk) shell(script string) *job {
	d.tester("shell", script)
	return d.start("--test=shell", "--artifacts=shell")
}

func (d *desk) result(file string) (run result.Result) {
	d.Helper()
	d.check(json.Unmarshal([]byte(d.read(file)), &run))
	return run
}

// kubeletOf finds a node's kubelet by its address.
func (d *desk) kubeletOf(address string) int {
	d.Helper()
	for _, id := range d.processes {
		if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id.PID)); strings.Contains(string(command), "--node-ip="+address) {
			return id.PID
		}
	}
	d.Fatalf("no kubelet has the address %s", address)
	return 0
}

// greetAcrossNodes has a pod on the second node greeted by one on each node, and through a Service by the third's.
// Perl has sockets built in, so the one program makes an image.
const greetAcrossNodes = `
server='socket(S, 2, 1, 0); bind(S, pack("Sna4x8", 2, 8080, "")); listen(S, 5);
  while (accept(C, S)) { print C $ENV{HOSTNAME}; close C }'
client='for (@ARGV) {
  sleep 1 until socket(S, 2, 1, 0) && connect(S, pack("SnC4x8", 2, 8080, split /\./));
  print <S>, ";" }'
run() {
  name=$1 node=$2; shift 2
  kubectl run "$name" --image=localhost/perl:1 --restart=Never --overrides='{"spec": {"nodeName": "'"$node"'"}}' -- -e "$@"
}
run first local-node "$server"
run second local-node-2 "$server"
run third local-node-3 "$server"
kubectl expose pod third --port=8080
kubectl wait --for=condition=Ready pod --all --timeout=3m
run client local-node-2 "$client" $(kubectl get pod first second third -o 'jsonpath={.items[*].status.podIP}') \
  "$(kubectl get service third -o 'jsonpath={.spec.clusterIP}')"
kubectl wait '--for=jsonpath={.status.phase}=Succeeded' pod/client --timeout=3m
kubectl logs client
kubectl delete pod --all --force`

// countReadings prints whether each kubelet has been asked for its usage.
const countReadings = `
for node in local-node local-node-2 local-node-3; do
  if kubectl get --raw /api/v1/nodes/$node/proxy/metrics | grep '^kubelet_http_requests_total.*path="stats"' >/dev/null; then
    echo "$node was read"
  fi
done`

// TestThreeNodes is one story, because three nodes take seconds to start.
func TestThreeNodes(t *testing.T) {
	clustertest.RequireNode(t)
	if _, err := exec.LookPath("perl"); err != nil {
		clustertest.Unavailable(t, "the pods that greet each other are made of perl")
	}
	d := newDesk(t).withSuites()
	before := hostState(d)
	d.start("image", "--tester=perl", "--name=localhost/perl:1", "-o", "perl.tar").exits(0)
	d.start("--up", "--nodes=3", "--load-image=perl.tar", "--up-timeout=6m").exits(0, "and 3 nodes")
	d.takeStock()
	d.onlyLoopbackWithCertificate()
	d.leftHostAlone(before)
	density := func(artifacts string, flags ...string) *job {
		return d.start(append([]string{"--test=node-density", "--artifacts=" + artifacts, "--", "--pods-per-node=2", "--startup-limit=0"}, flags...)...)
	}

	t.Log("pods reach each other across nodes")
	d.shell(greetAcrossNodes).exits(0, "first;second;third;third;")

	t.Log("node-density takes its figures from every node")
	density("all", "--hold=1s").exits(0, "node-density passed")
	d.hasFigures("all/node-density.json", map[string]float64{"nodes": 3, "pods_measured": 6}, "kubelet_memory_mib", "runtime_memory_mib")
	d.shell(countReadings).exits(0, "local-node was read", "local-node-2 was read", "local-node-3 was read")

	t.Log("it leaves out a tainted node and a cordoned one")
	d.shell("kubectl taint node local-node kept=out:NoSchedule; kubectl cordon local-node-2").exits(0)
	density("one", "--hold=0").exits(0, "node-density passed")
	d.hasFigures("one/node-density.json", map[string]float64{"nodes": 1, "pods_measured": 2})
	for _, pod := range d.result("one/node-density.json").Pods {
		if pod.Node != "local-node-3" {
			t.Errorf("%s ran on %s", pod.Name, pod.Node)
		}
	}
	d.shell("kubectl taint node local-node kept-; kubectl uncordon local-node-2").exits(0)

	t.Log("a node that dies is named, the run fails, and the samples so far are kept")
	dying := density("dying", "--hold=10m")
	d.eventually("the pods have started", func() bool { return strings.Contains(d.read("dying/junit_node-density.xml"), "startup_p99_ms") })
	d.takeStock()
	d.check(syscall.Kill(d.kubeletOf("10.200.0.2"), syscall.SIGKILL))
	dying.exits(1, "node local-node-2: kubelet died", "cluster-logs/local-node-2/kubelet.log ends:")
	d.hasFigures("dying/node-density.json", map[string]float64{"pods_measured": 6}, "startup_p99_ms")
	if run := d.result("dying/node-density.json"); run.Passed || len(run.Pods) != 6 {
		t.Errorf("want a failure with six pods' samples, and got %+v", run)
	}
	d.start("--down").exits(0, "had died: node local-node-2")
}

// hasFigures checks some figures' values, and that the others were measured.
func (d *desk) hasFigures(file string, values map[string]float64, measured ...string) {
	d.Helper()
	figures := map[string]float64{}
	for _, figure := range d.result(file).Figures {
		if figure.Value != nil {
			figures[figure.Name] = *figure.Value
		}
	}
	for name, want := range values {
		if figures[name] != want {
			d.Errorf("%s has %s = %v, want %v", file, name, figures[name], want)
		}
	}
	for _, name := range measured {
		if figures[name] <= 0 {
			d.Errorf("%s has no %s:\n%s", file, name, d.read(file))
		}
	}
}

func TestWorkersSpreadOverTwoNodesAndDownClearsBothAfterSIGKILL(t *testing.T) {
	clustertest.RequireNode(t)
	d := newDesk(t).withSuites()
	before := hostState(d)
	d.tester("t", `
kubectl get pods --all-namespaces --watch --field-selector=status.phase=Running -o 'jsonpath={.spec.nodeName}{"\n"}' >placed &
kubetest2-tester-watch-load --workers=2 --watchers=10 --objects=5 --rate=5 --duration=2s
kill $!
kubectl run left --image="$PROWGRID_PAUSE_IMAGE" --overrides='{"spec": {"nodeName": "local-node-2"}}'
kubectl wait --for=condition=Ready pod/left --timeout=2m
echo yes >done
exec sleep 600`)
	killed := d.start("--up", "--down", "--nodes=2", "--watch-load-image", "--up-timeout=6m", "--test=t")
	killed.reaches("done")
	d.has(killed.output, "watch-load passed")
	d.has("placed", "local-node\n", "local-node-2\n")

	d.kubeletOf("10.200.0.2")
	d.component("pause")
	d.check(killed.cmd.Process.Kill())
	killed.exits(-1)
	d.start("--down").exits(0, "clearing what run")
	d.nothingLeft()
	d.leftHostAlone(before)
}

func TestNodesThatCannotBeHadAreRefused(t *testing.T) {
	d := newDesk(t)
	d.start("--up", "--nodes=0").exits(1, "--nodes=0: must be from 1 to 16")
	d.start("--up", "--nodes=17").exits(1, "--nodes=17: must be from 1 to 16")
	d.start("--up", "--nodes=2", "--systemd").exits(1, "the machine itself is the one node")
	d.start("--up", "--nodes=2", "--control-plane-only").exits(1, "--nodes needs a real node")
}
