package clustertest

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

func TestAClusterLastsAsLongAsItsTest(t *testing.T) {
	var cluster *Cluster
	t.Run("up", func(t *testing.T) {
		cluster = ControlPlane(t, "--fake-nodes=2")
		nodes, err := corev1.NewForConfigOrDie(cluster.RESTConfig()).Nodes().List(t.Context(), metav1.ListOptions{})
		if err != nil || len(nodes.Items) != 2 || cluster.Getenv("PROWGRID_ETCD_STOP") == "" {
			t.Errorf("nodes %v, error %v, environment %q", nodes, err, cluster.Env)
		}
	})
	if cluster != nil {
		if _, err := os.Stat(cluster.Kubeconfig); err == nil {
			t.Error("the cluster is still there")
		}
	}
}

// verdict notes how a test would have ended.
type verdict struct {
	testing.TB
	said chan string
}

func (v verdict) Skipf(format string, args ...any)  { v.end("skip: "+format, args...) }
func (v verdict) Fatalf(format string, args ...any) { v.end("fail: "+format, args...) }

func (v verdict) end(format string, args ...any) {
	v.said <- fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestAMissingClusterSkipsUnlessItIsRequired(t *testing.T) {
	for required, want := range map[string]string{"": "skip: no local cluster", "1": "fail: PROWGRID_REQUIRE_CLUSTER=1"} {
		t.Setenv("PROWGRID_REQUIRE_CLUSTER", required)
		v := verdict{t, make(chan string, 1)}
		go func() {
			defer close(v.said)
			RequireNode(v, "--kubernetes-bin-dir="+t.TempDir())
		}()
		if got := <-v.said; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
