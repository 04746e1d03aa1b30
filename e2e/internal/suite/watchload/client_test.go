package watchload

import (
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/relay"
)

func TestClientsUsersAndResources(t *testing.T) {
	cluster := clustertest.ControlPlane(t)
	t.Setenv("PATH", clustertest.Bin(t)+":"+cluster.Getenv("PATH"))
	t.Setenv("KUBECACHEDIR", t.TempDir())
	asClient := func(t *testing.T, command string, flags ...string) finished {
		return runTester(t, cluster.Kubeconfig, append(flags, "--scenario=client", "--client-command="+command,
			"--unrelated-objects=5", "--unrelated-rate=10")...)
	}
	hasScope := func(t *testing.T, run finished, scope string) {
		if len(run.ClientWatches) != 1 || run.ClientWatches[0].Scope != scope || run.ClientWatches[0].Resource != "configmaps" {
			t.Errorf("the watches are %+v, want one of configmaps with the scope %s", run.ClientWatches, scope)
		}
	}
	const controller = "kubetest2-tester-watch-load controller"
	tests := map[string]func(*testing.T){
		"kubectl in every namespace": func(t *testing.T) {
			run := asClient(t, "kubectl get configmaps -A -w", "--drain=5s").passes().has(map[string]float64{"client_events_unrelated": 10})
			hasScope(t, run.says("configmaps cluster-wide"), relay.ClusterWide)
		},
		"kubectl in one": func(t *testing.T) {
			run := asClient(t, "kubectl get configmaps -n $PROWGRID_NAMESPACE -w", "--limit=client_events_unrelated=0").passes()
			hasScope(t, run.has(map[string]float64{"client_bytes_unrelated": 0, "client_events_own": 20}), relay.OneNamespace)
		},
		"a controller": func(t *testing.T) {
			asClient(t, controller).passes().has(map[string]float64{"client_events_unrelated": 0, "client_events_own": 20})
		},
		"a controller that is woken": func(t *testing.T) {
			asClient(t, controller+" --all-namespaces --resource=secrets", "--resource=secrets", "--limit=client_events_unrelated=0",
				"--duration=3s").
				failsOnly(tester.LimitsCase).has(map[string]float64{"client_events_unrelated": 30}).hasPositive("client_bytes_unrelated")
		},
		"a client that exits": func(t *testing.T) {
			asClient(t, "echo no such flag; exit 3").failsOnly(result.EndCase).says("exit status 3").says("no such flag")
		},
		"a client that never connects": func(t *testing.T) {
			asClient(t, "echo wrong address; sleep 600", "--client-timeout=3s").failsOnly(result.EndCase).says("did not connect").
				says("wrong address")
		},
		"a passing 401": func(t *testing.T) {
			var requests atomic.Int32
			runTester(t, proxy(t, cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
				if requests.Add(1)%4 == 1 {
					refuse(w, apierrors.NewUnauthorized("not now"))
					return
				}
				next.ServeHTTP(w, r)
			})).passes().hasPositive("retried_requests")
		},
		"the printed role": func(t *testing.T) { testPrintedRole(t, cluster) },
	}
	for _, resource := range []string{"secrets", "pods"} {
		for _, flags := range [][]string{{"--scenario=by-label"}, smallList, append(smallInformers, "--scenario=scoped")} {
			tests[resource+strings.Join(flags, "")] = func(t *testing.T) {
				runTester(t, cluster.Kubeconfig,
					slices.Concat(flags, []string{"--resource=" + resource, "--as=" + resource, "--grant"})...).
					passes().hasPositive("events_delivered")
			}
		}
	}
	together(t, tests)
	assertNothingLeft(t, cluster)
}

// testPrintedRole works in a namespace that has an object like the run's own, as a user with only the printed rights.
func testPrintedRole(t *testing.T, cluster *clustertest.Cluster) {
	flags := append([]string{"--namespace=default", "--as=tenant"}, smallList...)
	var role, stderr strings.Builder
	if status := Main(append(flags, "--print-role"), &role, &stderr); status != 0 || strings.Contains(role.String(), "namespaces") {
		t.Fatalf("status %d:\n%s%s", status, &role, &stderr)
	}
	file := filepath.Join(t.TempDir(), "role.yaml")
	if err := os.WriteFile(file, []byte(role.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"create", "-f", file},
		{"create", "clusterrolebinding", "tenant", "--clusterrole=prowgrid-watch-load", "--user=tenant"},
	} {
		if said, err := exec.Command("kubectl", append(args, "--kubeconfig="+cluster.Kubeconfig)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
	}
	configMaps := clientOf(t, cluster).ConfigMaps(metav1.NamespaceDefault)
	theirs := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: "object-0", Labels: map[string]string{"prowgrid/object": "object-0"}, Annotations: map[string]string{"prowgrid/write": "0@0"},
	}}
	theirs, err := configMaps.Create(t.Context(), theirs, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}

	run := runTester(t, cluster.Kubeconfig, flags...).passes().hasPositive("apiserver_cpu_seconds", "apiservers")
	if _, measured := run.Value(tester.QueuedFigure); !measured {
		t.Errorf("%s is absent", tester.QueuedFigure)
	}
	left, err := configMaps.List(t.Context(), metav1.ListOptions{LabelSelector: "prowgrid/object"})
	if err != nil || len(left.Items) != 1 || left.Items[0].ResourceVersion != theirs.ResourceVersion {
		t.Errorf("only the ConfigMap that was there should be left, untouched: %v, %v", left, err)
	}
}
