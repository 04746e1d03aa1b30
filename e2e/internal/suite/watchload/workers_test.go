package watchload

import (
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

func TestWorkers(t *testing.T) {
	cluster := clustertest.Node(t, "--watch-load-image")
	t.Setenv(contract.WatchLoadImageVariable, cluster.Getenv(contract.WatchLoadImageVariable))
	client := clientOf(t, cluster)

	// atFirstWrite calls act with the run's namespace once the workers are watching.
	atFirstWrite := func(t *testing.T, act func(namespace string)) string {
		var once sync.Once
		return proxy(t, cluster, func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy) {
			if isWrite(r) && strings.Contains(r.URL.Path, "/object-") {
				once.Do(func() { act(strings.Split(r.URL.Path, "/")[4]) })
			}
			next.ServeHTTP(w, r)
		})
	}
	together(t, map[string]func(*testing.T){
		"tallies add up": func(t *testing.T) {
			kubeconfig := atFirstWrite(t, func(namespace string) { assertLeastRights(t, cluster, namespace) })
			runTester(t, kubeconfig, "--scenario=by-label", "--workers=3", "--watchers=20").passes().
				has(map[string]float64{"events_expected": 100, "events_delivered": 100, "connections": 3}).
				hasPositive("delivery_p50_ms", "clock_error_ms", "workers_cpu_seconds")
		},
		"a lost worker fails the run": func(t *testing.T) {
			kubeconfig := atFirstWrite(t, func(namespace string) {
				second := metav1.ListOptions{LabelSelector: "batch.kubernetes.io/job-completion-index=1"}
				if err := client.Pods(namespace).DeleteCollection(t.Context(), metav1.DeleteOptions{}, second); err != nil {
					t.Error(err)
				}
			})
			runTester(t, kubeconfig, "--workers=2", "--rate=2", "--duration=4m").failsOnly(result.EndCase).says("worker 1 was lost")
		},
		"a worker that cannot start says why": func(t *testing.T) {
			runTester(t, cluster.Kubeconfig, "--workers=1", "--worker-image=Not An Image").failsOnly(result.EndCase).
				says("InvalidImageName")
		},
	})
	assertNothingLeft(t, cluster)
}

func assertLeastRights(t *testing.T, cluster *clustertest.Cluster, namespace string) {
	config := cluster.RESTConfig()
	config.Impersonate.UserName = "system:serviceaccount:" + namespace + ":workers"
	worker := corev1client.NewForConfigOrDie(config)
	_, elsewhere := worker.ConfigMaps(metav1.NamespaceSystem).List(t.Context(), metav1.ListOptions{})
	_, secrets := worker.Secrets(namespace).List(t.Context(), metav1.ListOptions{})
	_, orders := worker.ConfigMaps(namespace).
		Update(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "orders"}}, metav1.UpdateOptions{})
	for what, err := range map[string]error{"listing another namespace": elsewhere, "listing secrets": secrets,
		"changing the orders": orders} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("%s as a worker gave %v, want it forbidden", what, err)
		}
	}

	// The server warns of each running pod that a stricter standard would refuse.
	patch := []byte(`{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`)
	reply := clientOf(t, cluster).RESTClient().Patch("application/merge-patch+json").Resource("namespaces").Name(namespace).Body(patch).
		Do(t.Context())
	if reply.Error() != nil || len(reply.Warnings()) > 0 {
		t.Errorf("the workers do not meet the restricted standard: %v, %v", reply.Warnings(), reply.Error())
	}
}
