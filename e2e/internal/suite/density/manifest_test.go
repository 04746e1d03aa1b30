package density

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/objects"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

func tryKubectl(ctx context.Context, cluster *clustertest.Cluster, input, args string) (string, error) {
	command := exec.CommandContext(ctx, "sh", "-c", "kubectl "+args)
	command.Env = append([]string{"KUBECACHEDIR=" + cluster.Artifacts}, cluster.Env...)
	command.Stdin = strings.NewReader(input)
	said, err := command.CombinedOutput()
	return strings.TrimSpace(string(said)), err
}

func kubectl(t *testing.T, cluster *clustertest.Cluster, input, args string) string {
	t.Helper()
	said, err := tryKubectl(t.Context(), cluster, input, args)
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", args, err, said)
	}
	return said
}

func runManifest(t *testing.T, cluster *clustertest.Cluster, text string, args ...string) outcome {
	t.Helper()
	artifacts := t.TempDir()
	return runTester(t, artifacts, slices.Concat([]string{"--kubeconfig=" + cluster.Kubeconfig, "--artifacts=" + artifacts,
		"--image=" + cluster.Getenv("PROWGRID_PAUSE_IMAGE"), "--manifest=" + file(t, text), "--hold=0", "--timeout=5m"}, args))
}

const application = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{.replicas}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, volumeMounts: [{name: settings, mountPath: /settings}]}]
      volumes: [{name: settings, configMap: {name: settings}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec: {containers: [{name: main}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: main, command: [/pause, -v]}]}
`

const widgets = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.{{.group}}}
spec:
  group: {{.group}}
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {size: {type: integer, minimum: 1}}}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: {{.group}}/v1
kind: Widget
metadata: {name: widget-{{.Iteration}}}
spec:
  size: 1
`

func TestRealObjectsAndThePodsThatTheyOwn(t *testing.T) {
	t.Parallel()
	cluster := clustertest.Node(t)

	t.Run("a namespace for each iteration, with only the printed rights", func(t *testing.T) {
		t.Parallel()
		o := runManifest(t, cluster, application, "--set=replicas=1", "--iterations=2", "--as=loader", "--grant")
		o.passes()
		o.has("objects_ready", 8)
		o.has("pods_measured", 6)
		if o.value("deployment_ready_p50_ms") <= o.value("configmap_ready_p50_ms") || !slices.Contains(o.Gate, "job_ready_p50_ms") {
			t.Errorf("the gate is %q:\n%s", o.Gate, o.output)
		}
	})
	t.Run("churn, by a namespace's admin", func(t *testing.T) {
		t.Parallel()
		kubectl(t, cluster, "", "create namespace team")
		kubectl(t, cluster, "", "-n team create rolebinding admin --clusterrole=admin --user=tenant")
		kubectl(t, cluster, "", "-n team create configmap theirs")
		asAdmin := []string{"--namespace=team", "--as=tenant"}
		o := runManifest(t, cluster, application, append(asAdmin, "--set=replicas=2", "--churn-cycles=1")...)
		o.passes()
		o.has("pods_churned", 4)
		o.has("objects_churned", 4)
		o.has("throttled_requests", 0)
		o.lacks("kubelet_cpu_cores", "may not list nodes")

		artifacts := t.TempDir()
		plain := runTester(t, artifacts, append(asAdmin, "--kubeconfig="+cluster.Kubeconfig, "--artifacts="+artifacts,
			"--image="+cluster.Getenv("PROWGRID_PAUSE_IMAGE"), "--pods-per-node=1", "--hold=0"))
		if !plain.Finished || !strings.Contains(plain.output, "These figures are absent: nodes, kubelet_*") {
			t.Error(plain.output)
		}

		misspelt := runManifest(t, cluster, strings.Replace(application, "  replicas:", "  replica:", 1), append(asAdmin, "--set=replicas=1")...)
		misspelt.fails(result.EndCase, "before any load", "config.yaml:5:3: ", `unknown field "spec.replica"`)
		clash := runManifest(t, cluster, "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}", asAdmin...)
		clash.fails(result.EndCase, `"theirs" already exists`)
		if left := kubectl(t, cluster, "", "-n team get all,configmaps -o name"); left != "configmap/kube-root-ca.crt\nconfigmap/theirs" {
			t.Errorf("only what was there should be left:\n%s", left)
		}
	})
	t.Run("an operator's pods", func(t *testing.T) {
		t.Parallel()
		kubectl(t, cluster, "", "create namespace shop")
		ctx, stop := context.WithCancel(t.Context())
		var operator sync.WaitGroup
		operator.Go(func() { operate(ctx, cluster) })
		o := runManifest(t, cluster, widgets, "--set=group=shop.example.com", "--namespace=shop")
		stop()
		operator.Wait()
		o.passes()
		if len(o.Pods) != 1 || o.Pods[0].Name != "owned" {
			t.Errorf("the pods are %+v", o.Pods)
		}
	})
}

// operate reports on the shop's first widget, makes a pod for it and one that is not its own, and then calls it ready.
func operate(ctx context.Context, cluster *clustertest.Cluster) {
	const widget = "widgets.shop.example.com/widget-0"
	run := func(input, args string) string {
		for {
			said, err := tryKubectl(ctx, cluster, input, "-n shop "+args)
			if err == nil || measure.Sleep(ctx, time.Second) != nil {
				return said
			}
		}
	}
	const setReady = "patch " + widget + ` --subresource=status --type=merge -p '{"status":{"conditions":[{"type":"Ready","status":"%s"}]}}'`
	uid := run("", fmt.Sprintf(setReady, "False")+" -o jsonpath={.metadata.uid}")
	const pod = "{apiVersion: v1, kind: Pod, metadata: {%s}, spec: {containers: [{name: a, image: %q}]}}"
	owned := "name: owned, ownerReferences: [{apiVersion: shop.example.com/v1, kind: Widget, name: widget-0, uid: " + uid + "}]"
	for _, metadata := range []string{"name: stranger", owned} {
		run("---\n"+fmt.Sprintf(pod, metadata, cluster.Getenv("PROWGRID_PAUSE_IMAGE")), "apply -f -")
	}
	run("", fmt.Sprintf(setReady, "True"))
}

func TestRealServerAndObjectsWithNoPods(t *testing.T) {
	t.Parallel()
	cluster := clustertest.ControlPlane(t)

	t.Run("a definition is made once, and removed", func(t *testing.T) {
		t.Parallel()
		o := runManifest(t, cluster, widgets, "--set=group=once.example.com", "--iterations=3")
		o.passes()
		o.has("objects_ready", 3)
		if !strings.Contains(o.output, "no controller wrote a status for any Widget") {
			t.Error(o.output)
		}
		if left := kubectl(t, cluster, "", "get crd widgets.once.example.com --ignore-not-found"); left != "" {
			t.Errorf("left: %s", left)
		}
	})
	t.Run("a namespace of the manifest's own", func(t *testing.T) {
		t.Parallel()
		runManifest(t, cluster, "apiVersion: v1\nkind: Namespace\nmetadata: {name: own-{{.Iteration}}}\n---\n"+
			"{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a, namespace: own-{{.Iteration}}}}", "--iterations=2").passes()
		if left := kubectl(t, cluster, "", "get namespace own-0 own-1 --ignore-not-found"); left != "" {
			t.Errorf("left: %s", left)
		}
	})
	t.Run("an object that never becomes ready", func(t *testing.T) {
		t.Parallel()
		o := runManifest(t, cluster, `apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: disk}
spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: 1Gi}}}
`, "--timeout=30s")
		o.fails(objects.ReadyCase, "/disk (", "config.yaml:1)", "not Bound", `"none" not found`)
		o.lacks("persistentvolumeclaim_ready_p99_ms", "only 0 of 1")
	})
	const lease = "apiVersion: coordination.k8s.io/v1\nkind: Lease\nmetadata: {name: a}\nspec:\n  holderIdentity: me\n"
	for name, c := range map[string]struct {
		text, says string
		args       []string
	}{
		"a misspelt kind":     {strings.Replace(lease, "Lease", "Laese", 1), "config.yaml:2:1: the cluster has no kind Laese", nil},
		"an old version":      {strings.Replace(lease, "/v1", "/v0", 1), "it has that kind in coordination.k8s.io/v1", nil},
		"a misspelt field":    {lease + "  duration: 1\n", "config.yaml:6:3: ", nil},
		"a value out of line": {lease + "  leaseDurationSeconds: -1\n", "config.yaml:6:3: ", nil},
		"a custom field": {strings.Replace(widgets, "  size: 1", "  sise: 1", 1), "config.yaml:24:3: ",
			[]string{"--set=group=typo.example.com"}},
		"one name, twice": {lease, "put {{.Iteration}} in the name", []string{"--namespace=default", "--iterations=2"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := runManifest(t, cluster, c.text, c.args...)
			o.fails(result.EndCase, c.says)
			if _, began := o.Figure("objects_wanted"); began || strings.Contains(o.output, "FAIL  "+tester.CleanupCase) {
				t.Errorf("it should be refused before any load, and leave nothing:\n%s", o.output)
			}
		})
	}
}
