package watchload

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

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
      schema:
        openAPIV3Schema: {type: object, required: [spec], properties: {spec: {type: object, properties: {size: {type: integer}}}}}
---
apiVersion: {{.group}}/v1
kind: Widget
spec: {size: {{.Iteration}} }
`

// Its controller writes to it as well.
const deployment = `apiVersion: apps/v1
kind: Deployment
spec:
  replicas: 0
  selector: {matchLabels: {app: a{{.Iteration}} }}
  template:
    metadata: {labels: {app: a{{.Iteration}} }}
    spec: {containers: [{name: a, image: a}]}
`

func manifestFlag(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "object.yaml")
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return "--manifest=" + file
}

func TestAnyResourceAndItsClients(t *testing.T) {
	cluster := clustertest.ControlPlane(t)
	t.Setenv("PATH", clustertest.Bin(t)+":"+cluster.Getenv("PATH"))
	t.Setenv("KUBECACHEDIR", t.TempDir())
	run := func(t *testing.T, flags ...string) finished { return runTester(t, cluster.Kubeconfig, flags...) }
	onWidgets := func(t *testing.T, group string, flags ...string) finished {
		return run(t, append(flags, manifestFlag(t, widgets), "--set=group="+group+".example.com")...)
	}
	asClient := func(command string) []string {
		return []string{"--scenario=client", "--client-command=" + command, "--unrelated-objects=5", "--unrelated-rate=10",
			"--limit=client_events_unrelated=0"}
	}
	const controller = "kubetest2-tester-watch-load controller "
	together(t, map[string]func(*testing.T){
		"leases, with only the printed rights": func(t *testing.T) {
			run(t, "--resource=leases", "--as=tenant", "--grant").passes().has(map[string]float64{"events_delivered": 40})
		},
		"deployments": func(t *testing.T) {
			run(t, manifestFlag(t, deployment)).passes().has(map[string]float64{"events_delivered": 40})
		},
		"lists of a custom resource": func(t *testing.T) {
			onWidgets(t, "list", smallList...).passes().hasPositive("events_delivered", "list_paged_count", "apiserver_watch_cache")
		},
		"informers of a custom resource": func(t *testing.T) {
			onWidgets(t, "scoped", slices.Concat(smallInformers, []string{"--scenario=scoped", "--as=widgets", "--grant"})...).
				passes().hasPositive("events_delivered", "informer_cache_bytes")
		},
		"a controller that watches what it owns": func(t *testing.T) {
			seen := onWidgets(t, "good", asClient(controller+"--resource=widgets.good.example.com")...).
				passes().has(map[string]float64{"client_events_own": 20})
			if !slices.ContainsFunc(seen.ClientRequests, func(row result.ClientRequests) bool {
				return row.Verb == "get" && row.Resource == "widgets.good.example.com"
			}) {
				t.Errorf("its requests are %+v", seen.ClientRequests)
			}
		},
		"a controller that watches everything": func(t *testing.T) {
			onWidgets(t, "bad", asClient(controller+"--resource=widgets.bad.example.com --all-namespaces")...).
				failsOnly(tester.LimitsCase).has(map[string]float64{"client_events_unrelated": 10})
		},
		"a client of another resource": func(t *testing.T) {
			run(t, asClient("kubectl get services -w")...).
				failsOnly(clientCase, tester.LimitsCase).lacks("client_events_unrelated", "met none of the load")
		},
		"a client that lists everything": func(t *testing.T) {
			const loop = "while sleep 0.2; do kubectl get secrets -A >/dev/null; done"
			run(t, append(asClient(loop), "--resource=secrets", "--client-timeout=15s", "--drain=10s")...).
				failsOnly(tester.LimitsCase).hasPositive("client_events_unrelated", "client_bytes_unrelated").says("list secrets")
		},
		"a misspelt resource": func(t *testing.T) {
			run(t, "--resource=laeses").failsOnly(result.EndCase).says("did you mean leases?")
		},
		"a resource with no namespace": func(t *testing.T) {
			run(t, "--resource=nodes").failsOnly(result.EndCase).says("not namespaced")
		},
		"a resource that needs a manifest": func(t *testing.T) {
			run(t, "--resource=deploy").failsOnly(result.EndCase).says("--manifest=FILE")
		},
	})
	assertNothingLeft(t, cluster)
}
