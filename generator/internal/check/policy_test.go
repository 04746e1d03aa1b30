package check_test

import (
	"os"
	"path/filepath"
	"testing"
)

func labels(text string) string { return "rules: [{job: {labels: {" + text + "}}}]" }

var policyExamples = map[string]example{
	"good":          {"", ""},
	"a dot":         {`job: {name: "{{.prefix}}-{{.release}}"}`, "k8s-name: test-infra wants names"},
	"a shared name": {presubmit("name: pull-a"), ""},
	"unequal concurrency": {presubmit(`name: pull-a, max_concurrency: "{{len .release}}"`),
		"k8s-name: two presubmits named pull-a differ in max_concurrency"},
	"postsubmits": {"\n---\ngrids: {p: {use: [base], job: {name: post-a}, postsubmit: {repo: a/b}}}",
		"k8s-name: two postsubmits are named post-a"},
	"a context": {presubmit("context: c"),
		"k8s-name: pull-g-master and pull-g-1-3 share a context\nk8s-trigger: test-infra wants a presubmit's context"},
	"a rerun command": {presubmit("trigger: '^/run$', rerun_command: /run"),
		"k8s-trigger: test-infra wants a presubmit's rerun command"},
	"both branch lists": {presubmit("branches: ['^{{.branch}}$'], skip_branches: [x]"),
		"k8s-trigger: test-infra allows branches or skip_branches"},
	"team ids": {"job: {rerun_auth_config: {github_team_ids: [1]}}",
		"k8s-trigger: test-infra does not allow github_team_ids"},
	"automatic": {presubmit("run_if_changed: a, optional: true"), "?k8s-trigger: test-infra keeps a list"},
	"required": {presubmit("run_if_changed: a"),
		"k8s-blocking: the job blocks merges\nk8s-trigger: on kubernetes/kubernetes, a presubmit with run_if_changed must be optional"},
	"no cluster": {"job: {cluster: null}", "k8s-cluster: the job names no cluster\nk8s-cluster: the job names no cluster"},
	"trusted": {"job: {cluster: k8s-infra-prow-build-trusted}",
		"k8s-cluster: a presubmit cannot\nk8s-cluster: only jobs in"},
	"no limit": {container("resources: {limits: {cpu: null}}"),
		"k8s-resources: test-infra wants a request and a limit above zero for cpu"},
	"the largest pod": {container("resources: {limits: {cpu: 7, memory: 27Gi}, requests: {cpu: 7, memory: 27Gi}}"), ""},
	"too large":       {container("resources: {limits: {cpu: 7100m}, requests: {cpu: 7.1}}"), "k8s-resources: cpu: 7100m is more"},
	"no main ref": {"job: {extra_refs: [{org: kubernetes, repo: kubernetes, auxiliary: true}]}",
		"k8s-refs: test-infra wants to know which repository"},
	"labels for refs":    {"job: {extra_refs: [{org: kubernetes, repo: kubernetes, auxiliary: true}]}\n" + labels("prow.k8s.io/refs.org: a, prow.k8s.io/refs.repo: b"), ""},
	"labels beside refs": {labels("prow.k8s.io/refs.org: kubernetes"), "k8s-refs: the label prow.k8s.io/refs.org repeats"},
	"undecorated":        {"job: {decorate: false}", "k8s-pod: test-infra wants every job decorated"},
	"the Docker socket":  {"job: {spec: {volumes: [{name: d, hostPath: {path: /var/run/docker.sock}}], containers: [{volumeMounts: [{name: d, mountPath: /d}]}]}}", "k8s-pod: test-infra does not allow the host's"},
	"latest":             {container("image: 'a:latest-master'"), "k8s-pod: a node would keep"},
	"latest, pulled":     {container("image: 'a:latest-master', imagePullPolicy: Always"), ""},
	"bootstrap":          {container("image: 'a/bootstrap:v1'"), "k8s-pod: test-infra has retired"},
	"presets":            {labels("preset-k8s-ssh: 'true', preset-do-credential: 'true', preset-aws-ssh: 'false', team: a"), ""},
	"no such preset": {labels("preset-pull-kubernetes-e2e: 'true'"),
		"preset: nothing defines the preset preset-pull-kubernetes-e2e; remove"},
	"a preset's value": {labels("preset-k8s-ssh: 'yes'"), `preset: preset-k8s-ssh: "yes" selects no preset`},
	"an own preset": {labels("preset-a: b") + "\n---\npresets: [{labels: {preset-a: b}}, {labels: {c: d}}]",
		"k8s-preset: test-infra wants a preset's label to start"},
	"a preset's variable": {container("env: [{name: USER, value: a}]") + "\n" + labels("preset-k8s-ssh: 'true'"),
		"k8s-preset: USER is also set by preset-k8s-ssh"},
	"two presets": {labels("preset-k8s-ssh: 'true', preset-e2e-containerd-ec2: 'true'"),
		"k8s-preset: preset-k8s-ssh and preset-e2e-containerd-ec2 both set USER"},
	"no Docker":    {node("use-dockerized-build: true"), "?k8s-preset: the build needs Docker"},
	"no privilege": {labels("preset-dind-enabled: 'true'"), "?k8s-preset: Docker cannot start"},
	"no dashboard": {"dashboards: null", "k8s-dashboard: test-infra wants every job on a dashboard\nk8s-dashboard:"},
	"few columns":  {"job: {annotations: {testgrid-num-columns-recent: '19'}}", "k8s-dashboard: test-infra wants 20"},
	"an address": {"job: {annotations: {testgrid-alert-email: 'a@b.io, c d@e.io'}}",
		`k8s-dashboard: " c d@e.io" is not an address`},
	"slow and blocking": {"dashboards: [sig-release-1.30-blocking]\nevery: 3h\njob: {decoration_config: {timeout: 3h}}",
		"k8s-blocking: a job that blocks a release cannot have a timeout of 3h"},
	"weekly and blocking":    {blocking("every: 7d"), "?k8s-blocking: a job that blocks master cannot run only every 168h"},
	"blocking by cron":       {blocking("job: {cron: 0 9-17 * * *}"), "?k8s-blocking: a job that blocks master cannot run only every 16h"},
	"blocking after a pause": {blocking("job: {minimum_interval: 4h}"), "?k8s-blocking:"},
	"often and blocking":     {blocking("every: 3h"), ""},
	"rare and blocking": {"rules: [{where: {kind: periodic}, dashboards: [sig-release-master-blocking], job: {interval: 4h}}]",
		"k8s-blocking: a tab on sig-release-master-blocking needs an address\nk8s-blocking: a job that blocks master cannot run only every 4h"},
	"forked": {"job: {annotations: {fork-per-release: 'true', fork-per-release-cron: a}}", "k8s-fork:"},
}

func TestTheKubernetesPolicy(t *testing.T) { try(t, "policy: kubernetes", policyExamples) }

func TestOtherProwsAreNotHeldToIt(t *testing.T) {
	passing := map[string]example{}
	for name, e := range policyExamples {
		passing[name] = example{layer: e.layer}
	}
	try(t, "", passing)
}

func TestPresetsOfAConfiguration(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(config, []byte("presets: [{labels: {preset-cache: 'true'}, env: [{name: CACHE, value: a}]}]"),
		0o600); err != nil {
		t.Fatal(err)
	}
	try(t, "prowConfig: "+config, map[string]example{
		"defined":      {labels("preset-cache: 'true'") + "\n" + args("$(CACHE)"), ""},
		"not selected": {args("$(CACHE)"), "?dollar: nothing sets CACHE"},
		"misspelt":     {labels("preset-cach: 'true'"), `preset: nothing defines the preset preset-cach; did you mean "preset-cache"?`},
		"test-infra's": {labels("preset-k8s-ssh: 'true'"), "preset:"},
		"both":         {labels("preset-k8s-ssh: 'true', preset-cache: 'true'") + "\n---\npolicy: kubernetes", ""},
	})
}

// blocking puts the periodics on master's blocking dashboard, with a schedule.
func blocking(schedule string) string {
	return "rules: [{where: {kind: periodic}, dashboards: [sig-release-master-blocking], " + schedule + "}]\n" +
		"dashboards: null\njob: {annotations: {testgrid-alert-email: a@example.com, testgrid-create-test-group: true}}"
}
