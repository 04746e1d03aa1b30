// Package clustertest gives Go tests a real cluster, through kubetest2-local.
//
// Where none can run the test is skipped with the reason, or fails if PROWGRID_REQUIRE_CLUSTER=1.
package clustertest

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/held"
)

// Cluster is up until its test ends.
type Cluster struct {
	Kubeconfig string
	// Env holds KUBECONFIG, a PATH with kubectl, and the PROWGRID_ variables that a tester would get, as NAME=value.
	Env []string
	// Artifacts is the deployer's folder; the components log to cluster-logs in it.
	Artifacts string

	config *rest.Config
}

// RESTConfig is a new copy of the administrator's client settings.
func (c *Cluster) RESTConfig() *rest.Config { return rest.CopyConfig(c.config) }

// Getenv is the value of one of Env.
func (c *Cluster) Getenv(name string) string {
	for _, entry := range c.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// ControlPlane starts etcd, the API server, the controller manager and the scheduler.
func ControlPlane(t testing.TB, deployerFlags ...string) *Cluster {
	t.Helper()
	RequireControlPlane(t, deployerFlags...)
	return start(t, append([]string{"--control-plane-only"}, deployerFlags...))
}

// Node starts a control plane and a real node. The pause image is always there; --postgres-image and --watch-load-image load the others.
func Node(t testing.TB, deployerFlags ...string) *Cluster {
	t.Helper()
	RequireNode(t, deployerFlags...)
	return start(t, deployerFlags)
}

// RequireControlPlane is for tests that run the deployer themselves: it skips where ControlPlane would.
func RequireControlPlane(t testing.TB, deployerFlags ...string) {
	t.Helper()
	requireParts(t, false, deployerFlags)
}

// RequireNode skips where Node would.
func RequireNode(t testing.TB, deployerFlags ...string) {
	t.Helper()
	requireParts(t, true, deployerFlags)
	if !parts.Privileged() {
		Unavailable(t, "a real node needs root")
	}
	if slices.Contains(deployerFlags, "--postgres-image") {
		if _, err := parts.PostgresDir(); err != nil {
			Unavailable(t, err.Error())
		}
	}
}

func requireParts(t testing.TB, node bool, deployerFlags []string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		Unavailable(t, "the local cluster needs Linux")
	}
	need := parts.Need{Version: parts.DefaultVersion}
	if node {
		need.Runtime = "containerd"
	}
	for _, flag := range deployerFlags {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "--kubernetes-version":
			need.Version = strings.TrimPrefix(value, "v")
		case "--kubernetes-bin-dir":
			need.BinDir = value
		case "--runtime":
			need.Runtime = value
		case "--runtime-bin-dir":
			need.RuntimeBinDir = value
		}
	}
	if _, err := parts.Find(need); err != nil {
		Unavailable(t, err.Error())
	}
}

// Unavailable skips the test for this reason, or fails it if PROWGRID_REQUIRE_CLUSTER=1.
func Unavailable(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("PROWGRID_REQUIRE_CLUSTER") == "1" {
		t.Fatalf("PROWGRID_REQUIRE_CLUSTER=1, but %s", reason)
	}
	t.Skipf("no local cluster: %s", reason)
}

func start(t testing.TB, deployerFlags []string) *Cluster {
	t.Helper()
	deployer := Deployer(t)
	if slices.Contains(deployerFlags, "--watch-load-image") {
		Bin(t)
	}
	// t.Context would end, and so interrupt the deployer, before the clean-up.
	up, err := held.Start(context.Background(), deployer, deployerFlags, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := up.Stop(); err != nil {
			t.Error(err)
		}
	})

	cluster := &Cluster{Kubeconfig: up.Env["KUBECONFIG"], Artifacts: up.Artifacts}
	for name, value := range up.Env {
		if name == "KUBECONFIG" || name == "PATH" || strings.HasPrefix(name, "PROWGRID_") {
			cluster.Env = append(cluster.Env, name+"="+value)
		}
	}
	cluster.config, err = clientcmd.BuildConfigFromFlags("", cluster.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}
