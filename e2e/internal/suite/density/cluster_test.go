package density

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// runOn sets no limit on start-up, which depends on the machine, and checks that the run's namespaces have gone.
func runOn(t *testing.T, cluster *clustertest.Cluster, args ...string) outcome {
	t.Helper()
	artifacts := t.TempDir()
	o := runTester(t, artifacts, append([]string{"--kubeconfig=" + cluster.Kubeconfig, "--artifacts=" + artifacts,
		"--image=" + cluster.Getenv("PROWGRID_PAUSE_IMAGE"), "--startup-limit=0", "--timeout=5m"}, args...))
	client, err := tester.NewClient(cluster.RESTConfig())
	if err != nil {
		t.Fatal(err)
	}
	var namespaces corev1.NamespaceList
	if err := client.Core.Get().Resource("namespaces").Do(t.Context()).Into(&namespaces); err != nil {
		t.Fatal(err)
	}
	for _, pod := range o.Pods {
		if slices.ContainsFunc(namespaces.Items, func(n corev1.Namespace) bool { return n.Name == pod.Namespace }) {
			t.Fatalf("namespace %s is left", pod.Namespace)
		}
	}
	return o
}

const cacheConfigMaps = "configMapAndSecretChangeDetectionStrategy: Cache"

const enforceRestricted = `apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      defaults: {enforce: restricted}
`

const ownPod = `apiVersion: v1
kind: Pod
metadata: {name: mine, labels: {app: mine}}
spec:
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  volumes: [{name: work, emptyDir: {}}]
  initContainers:
    - name: first
      command: [/pause, -v]
      securityContext: &restricted {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  containers:
    - name: main
      securityContext: *restricted
      volumeMounts: [{name: work, mountPath: /work}]
      readinessProbe: {exec: {command: [/pause, -v]}, periodSeconds: 2, timeoutSeconds: 30}
`

func TestRealPodsUnderRestrictedPodSecurity(t *testing.T) {
	t.Parallel()
	cluster := clustertest.Node(t, "--postgres-image", "--node-ttl=600", "--kubelet-config="+file(t, cacheConfigMaps),
		"--apiserver-flag=admission-control-config-file="+file(t, enforceRestricted))
	postgres := "--image=" + cluster.Getenv("PROWGRID_POSTGRES_IMAGE")

	t.Run("pause", func(t *testing.T) {
		t.Parallel()
		o := runOn(t, cluster, "--pods-per-node=3", "--hold=1s", "--as=loader", "--grant", "--probe-period=1s", "--services=10")
		o.passes()
		o.has("pods_measured", 3)
		for _, name := range []string{"startup_p50_ms", "kubelet_cpu_cores", "runtime_cpu_cores", "runtime_startup_cpu_seconds",
			"pods_memory_mib", "pod_cpu_millicores", result.CRIFigure("run_podsandbox")} {
			if o.value(name) <= 0 {
				t.Errorf("%s is %v", name, o.value(name))
			}
		}
	})
	t.Run("heavy", func(t *testing.T) {
		t.Parallel()
		o := runOn(t, cluster, postgres, "--workload=heavy", "--pods-per-node=4", "--namespaces=2", "--service-links=false",
			"--query-interval=1s", "--hold=1s")
		o.passes()
		o.has("pods_measured", 4)
		if o.value("pods_cpu_cores") <= 0 {
			t.Error("the queries cost nothing")
		}
		// A busy kubelet may report both steps of a pod in one event, so not every client need show the gap.
		waited := false
		for _, pod := range o.Pods {
			waited = waited || strings.HasPrefix(pod.Name, "client") && *pod.ReadyMs > *pod.StartedMs
		}
		if !waited {
			t.Error("every client was ready before it could have had an answer")
		}
	})
	// It runs alone: the server counts everyone's GETs, such as that of a new pod's root certificate.
	t.Run("configmap", func(t *testing.T) {
		o := runOn(t, cluster, "--workload=configmap", "--pods-per-node=2", "--configmaps-per-pod=2", "--hold=10s")
		o.passes()
		o.has("configmap_gets", 0)
	})
	t.Run("burst", func(t *testing.T) {
		t.Parallel()
		o := runOn(t, cluster, "--workload=burst", "--pods=3", "--expect-packed")
		o.passes()
		o.has("nodes_used", 1)
		o.value("startup_p99_ms")
	})
	t.Run("a template with churn, in a given namespace, with only the printed rights", func(t *testing.T) {
		t.Parallel()
		client, err := tester.NewClient(cluster.RESTConfig())
		if err != nil {
			t.Fatal(err)
		}
		args := []string{"--kubeconfig=" + cluster.Kubeconfig, "--image=" + cluster.Getenv("PROWGRID_PAUSE_IMAGE"), "--namespace=default",
			"--as=tenant", "--grant", "--pods-per-node=2", "--churn-cycles=1", "--hold=0", "--services=3", "--timeout=5m"}
		withTemplate := func(text string) outcome {
			artifacts := t.TempDir()
			return runTester(t, artifacts, append(args, "--artifacts="+artifacts, "--pod-template="+file(t, text)))
		}
		o := withTemplate(ownPod)
		o.passes()
		o.has("pods_churned", 2)
		o.value("deletion_p50_ms")

		refused := withTemplate(strings.Replace(ownPod, "volumes: [{name: work", "volumes: [{name: other", 1))
		refused.fails(result.EndCase, "before any load", `volumeMounts[0].name: Not found: "work"`)

		var services corev1.ServiceList
		err = client.Core.Get().Namespace("default").Resource("services").Do(t.Context()).Into(&services)
		if err != nil || len(services.Items) != 1 || services.Items[0].Name != "kubernetes" {
			t.Errorf("only the Service that was there should be left: %v, %v", services.Items, err)
		}
	})
	t.Run("a container that exits", func(t *testing.T) {
		t.Parallel()
		// As the pause user, PostgreSQL cannot open its data.
		o := runOn(t, cluster, postgres, "--pods-per-node=1")
		o.fails(result.EndCase, "its container exited", "Permission denied")
		o.lacks("startup_p99_ms", "only 0 of 1")
	})
}

func TestRealKubeletWithTheConfigMapFault(t *testing.T) {
	t.Parallel()
	cluster := clustertest.Node(t, "--kubernetes-version=1.25.3", "--node-ttl=600", "--kubelet-config="+file(t, cacheConfigMaps))
	runOn(t, cluster, "--workload=configmap", "--pods-per-node=3", "--hold=10s").fails(configMapCase, "kubernetes#120126")
}

func TestRealSchedulerPacksABurst(t *testing.T) {
	t.Parallel()
	cluster := clustertest.ControlPlane(t, "--fake-nodes=10", "--scheduler-config="+file(t, `profiles:
  - schedulerName: default-scheduler
  - schedulerName: most-allocated
    plugins: {score: {disabled: [{name: NodeResourcesBalancedAllocation}]}}
    pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
`))
	args := []string{"--image=unused", "--workload=burst", "--pods=32", "--cpu-request=1", "--expect-packed"}

	packed := runOn(t, cluster, append(args, "--scheduler-name=most-allocated")...)
	packed.passes()
	packed.has("nodes_used", 4)
	packed.lacks("startup_p99_ms", "no kubelet")

	spread := runOn(t, cluster, args...)
	spread.fails(packingCase, "on 10 nodes, where 4 would do")
	spread.has("pods_measured", 32)

	runOn(t, cluster, append(args, "--startup-limit=5s")...).fails(result.EndCase, "never start on fake nodes")
}
