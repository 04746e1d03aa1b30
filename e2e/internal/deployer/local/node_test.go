//go:build linux

package local

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

// hostState is what a node would change if it were not in a sandbox.
func hostState(d *desk) map[string]string {
	state := map[string]string{}
	for _, file := range []string{
		"self/mountinfo", "net/route", "net/ip_tables_names", "sys/net/ipv4/ip_forward", "sys/net/ipv4/conf/all/route_localnet",
		"sys/net/netfilter/nf_conntrack_max", "sys/kernel/hostname", "sys/kernel/panic", "sys/kernel/panic_on_oops",
		"sys/vm/overcommit_memory", "sys/vm/panic_on_oom", "sys/kernel/keys/root_maxkeys", "sys/kernel/keys/root_maxbytes",
	} {
		content, _ := os.ReadFile("/proc/" + file)
		state[file] = string(content)
	}
	for _, pattern := range []string{
		"/sys/fs/cgroup/kube*", "/sys/fs/cgroup/*/kube*", "/sys/class/net/*", "/var/lib/kubelet", "/var/lib/cni", "/var/log/pods",
		"/run/containerd", "/run/crio", "/var/lib/containers", "/etc/cni", "/etc/crio", "/etc/containers", "/opt/*", "/usr/libexec/kubernetes",
	} {
		found, _ := filepath.Glob(pattern)
		state[pattern] = strings.Join(found, " ")
	}
	addresses, err := net.InterfaceAddrs()
	d.check(err)
	state["addresses"] = fmt.Sprint(addresses)
	return state
}

func (d *desk) leftHostAlone(before map[string]string) {
	d.Helper()
	if diff := cmp.Diff(before, hostState(d)); diff != "" {
		d.Errorf("the node changed the host:\n%s", diff)
	}
}

// onlyLoopbackWithCertificate checks how the desk's one cluster can be reached from the host.
func (d *desk) onlyLoopbackWithCertificate() {
	d.Helper()
	var sockets []string
	for _, id := range d.processes {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", id.PID))
		for _, fd := range descriptors {
			target, _ := os.Readlink(fd)
			sockets = append(sockets, target)
		}
	}
	listeners := 0
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		content, _ := os.ReadFile(table)
		for line := range strings.Lines(string(content)) {
			const address, state, inode, listening, loopback = 1, 3, 9, "0A", "0100007F:"
			if f := strings.Fields(line); f[state] == listening && slices.Contains(sockets, "socket:["+f[inode]+"]") {
				if listeners++; !strings.HasPrefix(f[address], loopback) {
					d.Errorf("the cluster listens beyond loopback: %s", line)
				}
			}
		}
	}
	if listeners == 0 {
		d.Error("found none of the cluster's listeners")
	}

	config, err := clientcmd.BuildConfigFromFlags("", d.records()[0].dir.Kubeconfig())
	d.check(err)
	for want, config := range map[int]*rest.Config{http.StatusOK: config, http.StatusForbidden: rest.AnonymousClientConfig(config)} {
		client, err := rest.HTTPClientFor(config)
		d.check(err)
		response, err := client.Get(config.Host + "/api/v1/namespaces")
		d.check(err)
		response.Body.Close()
		if response.StatusCode != want || response.TLS == nil {
			d.Errorf("got %s, want %d over TLS", response.Status, want)
		}
	}
}

// describesItself checks what the desk's one cluster tells its testers.
func (d *desk) describesItself() {
	d.Helper()
	dir := d.records()[0].dir
	content, err := os.ReadFile(dir.Description())
	d.check(err)
	var described suite.Cluster
	d.check(json.Unmarshal(content, &described))
	if described.Settings["kubelet"]["maxPods"] != "42" || described.CgroupDriver != "cgroupfs" || !strings.HasPrefix(described.OCIRuntime, "runc 1") {
		d.Errorf("the description is %+v", described)
	}
	config, err := clientcmd.BuildConfigFromFlags("", dir.Kubeconfig())
	d.check(err)
	client, err := rest.HTTPClientFor(config)
	d.check(err)
	response, err := client.Get(described.SchedulerURL + "/debug/pprof/heap")
	d.check(err)
	response.Body.Close()
	if response.StatusCode != http.StatusOK {
		d.Errorf("the scheduler's profile: %s", response.Status)
	}
}

const runAPod = `
kubectl run pause --image="$PROWGRID_PAUSE_IMAGE"
kubectl wait --for=condition=Ready pod/pause --timeout=2m
`

func TestANodeRunsPodsAndLeavesTheHostAlone(t *testing.T) {
	clustertest.RequireNode(t, "--postgres-image")
	d := newDesk(t)
	before := hostState(d)
	d.write("kubelet.yaml", "maxPods: 41\n")
	d.start("image", "--tester=echo", "--name=localhost/echo:1", "-o", "echo.tar").exits(0, "wrote localhost/echo:1")
	d.start("--up", "--rundir-in-artifacts", "--kubelet-config=kubelet.yaml", "--kubelet-setting=maxPods=42",
		"--kubelet-flag=node-labels=passed=on", "--node-ttl=600", "--load-image=echo.tar").
		exits(0, "and a node")
	d.takeStock()
	d.onlyLoopbackWithCertificate()

	// The images that a tester asks for are loaded into a cluster that is already up.
	d.check(os.Symlink("/bin/echo", d.path(watchLoadTester)))
	d.tester("t", `
kubectl get node -l passed=on -o 'jsonpath={..allocatable.pods} pods, TTL {..annotations.node\.alpha\.kubernetes\.io/ttl}'
kubectl label namespace default pod-security.kubernetes.io/enforce=restricted
run() {
  name=$1; shift
  kubectl run "$name" --restart=Never --override-type=strategic --overrides='{"spec": {"containers": [{"name": "'"$name"'", "securityContext": {
    "runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}}]}}' "$@"
}
run pause --image="$PROWGRID_PAUSE_IMAGE"
run loaded --image=localhost/echo:1 -- from a tarball
run worker --image="$PROWGRID_WATCH_LOAD_IMAGE" -- from the tester
run database --image="$PROWGRID_POSTGRES_IMAGE" --port=5432 --expose
service=$(kubectl get service database -o 'jsonpath={.spec.clusterIP}')
run client --image="$PROWGRID_POSTGRES_IMAGE" --command -- sh -c \
  "until pg_isready -q -t 1 -h $service; do sleep 0.2; done; psql -h $service -U postgres -Atc \"select 'answer ' || 6 * 7\""
kubectl wait --for=condition=Ready pod/pause --timeout=2m
kubectl wait '--for=jsonpath={.status.phase}=Succeeded' pod/loaded pod/worker pod/client --timeout=2m
for pod in loaded worker client; do kubectl logs $pod; done
kubectl exec database -- sh -c 'while read -r line; do case $line in Uid*) echo $line; esac; done </proc/1/status'
measured() { kubectl get --raw /api/v1/nodes/local-node/proxy/stats/summary | tr -d ' \n' | grep -o "\"name\":\"$1\",\"startTime\""; }
for cgroup in kubelet runtime pods; do eventually measured $cgroup; done`)
	d.start("--test=t", "--rundir-in-artifacts", "--", `{"images": ["PROWGRID_POSTGRES_IMAGE", "PROWGRID_WATCH_LOAD_IMAGE"]}`).
		exits(0, "42 pods, TTL 600", "from a tarball", "from the tester", "answer 42", "Uid: 999")

	d.takeStock()
	d.component("pause")
	d.leftHostAlone(before)
	d.describesItself()
	d.noKeysIn("_artifacts")
	d.has("_artifacts/cluster-logs/kubelet.log", "Started kubelet")

	d.write("junk.tar", "not a tarball")
	d.start("--load-image=junk.tar").exits(1, "loading the image junk.tar", "neither a `docker save` nor an OCI archive")
	d.start("--down").exits(0, "removed the cluster")
}

func TestTwoNodesAtOnceEndInDifferentWays(t *testing.T) {
	clustertest.RequireNode(t, "--kubernetes-version=1.25.3")
	clustertest.RequireNode(t)
	d := newDesk(t)
	d.tester("t", runAPod+`echo $$ >"$KUBETEST2_RUN_ID.running"
until [ -e "$KUBETEST2_RUN_ID.go" ]; do sleep 0.1; done
kubectl get node -o 'jsonpath={..kubeletVersion}' >"$KUBETEST2_RUN_ID.version"
exec sleep 600`)
	killed := d.start("--up", "--down", "--test=t", "--run-id=killed", "--artifacts=killed")
	dying := d.start("--up", "--down", "--test=t", "--run-id=dying", "--artifacts=dying", "--kubernetes-version=1.25.3")
	killed.reaches("killed.running")
	dying.reaches("dying.running")

	var pid int
	_, err := fmt.Sscan(d.read("killed.running"), &pid)
	d.check(err)
	tester := process.Identify(pid)
	d.check(killed.cmd.Process.Kill())
	killed.exits(-1)
	d.eventually("the killed deployer's tester has ended", func() bool { return !tester.Alive() })
	d.has("killed/junit_runner.xml", `failures="1" tests="2"`)
	d.start("--down").exits(0, `clearing what run "killed" left`)

	d.write("dying.go", "")
	dying.reaches("dying.version")
	d.has("dying.version", "v1.25.3")
	d.check(syscall.Kill(d.component("kubelet"), syscall.SIGKILL))
	dying.exits(1, "Test: kubelet died (signal: killed)", "dying/cluster-logs/kubelet.log ends:", "removed the cluster")
}

func TestAMisspeltKubeletSettingFailsUp(t *testing.T) {
	clustertest.RequireNode(t)
	d := newDesk(t)
	d.write("kubelet.yaml", "maxPod: 42\n")
	d.start("--up", "--kubelet-config=kubelet.yaml").exits(1, `this kubelet has no setting "maxPod"`)
}
