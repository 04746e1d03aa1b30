package generator_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

// overlapSpec runs serial tests on COS and on Ubuntu, in two halves, and unit tests of another repository.
const overlapSpec = `apiVersion: prowgrid/v1
axes:
  os:
    cos: {vars: {image: cos-129-19506-299-116, project: cos-cloud}}
    ubuntu: {vars: {image: ubuntu-gke-2404-1-34-amd64-v20260130, project: ubuntu-os-gke-cloud}}
  pace:
    quick: {kubetest2: {testerFlags: {focus-regex: '\[Serial\]', skip-regex: '\[Flaky\]|\[Slow\]'}}}
    slow: {kubetest2: {testerFlags: {label-filter: "Serial && Slow && !Flaky", skip-regex: ""}}}
grids:
  serial:
    job:
      name: "{{.prefix}}-{{.os}}-{{.pace}}"
      decorate: true
      extra_refs:
        - {org: kubernetes, repo: kubernetes, base_ref: master, path_alias: k8s.io/kubernetes}
        - {org: kubernetes, repo: test-infra, base_ref: master, path_alias: k8s.io/test-infra}
      spec: {containers: [{image: "example.test/kubekins:v1", command: [runner.sh]}]}
    kubetest2:
      deployer: noop
      tester: node
      testerFlags:
        repo-root: .
        gcp-zone: us-central1-b
        images: "{{.image}}"
        image-project: "{{.project}}"
        instance-type: e2-standard-4
        instance-metadata: user-data</home/prow/go/src/k8s.io/test-infra/boot/init.yaml
        test-args: --prepull-images=true --kubelet-flags="--cgroup-root=/"
    periodic: {every: 24h}
    presubmit: {repo: kubernetes/kubernetes, job: {skip_branches: [^release-], optional: true}}
  unit:
    over: []
    job:
      name: pull-unit
      decorate: true
      spec: {containers: [{image: "golang:1.26", command: [go, test, ./...]}]}
    presubmit: {repo: example/tool, job: {branches: [^main$], always_run: true}}
-- infra/boot/init.yaml --
runcmd: [start]
-- infra/boot/copy.yaml --
runcmd: [start]
-- infra/boot/swap.yaml --
runcmd: [swapon]
-- infra/boot/images.yaml --
images:
  first:
    image_family: cos-129-lts
    project: cos-cloud
    metadata: user-data</home/prow/go/src/k8s.io/test-infra/boot/init.yaml
  second:
    image_family: pipeline-1-34-amd64
    project: ubuntu-os-gke-cloud
    metadata: user-data</home/prow/go/src/k8s.io/test-infra/boot/init.yaml
`

// byKubetest is the four periodics of overlapSpec as one job, in the words of kubetest 1.
const byKubetest = `periodics:
- name: old
  interval: 24h
  annotations: {testgrid-dashboards: some}
  extra_refs:
  - {org: kubernetes, repo: kubernetes, base_ref: master, path_alias: k8s.io/kubernetes}
  - {org: kubernetes, repo: test-infra, base_ref: master, path_alias: k8s.io/test-infra}
  spec:
    containers:
    - image: kubekins
      env: [{name: GOPATH, value: /go}]
      command: [runner.sh, /workspace/scenarios/kubernetes_e2e.py]
      args:
      - --deployment=node
      - --node-tests=true
      - --node-args=--image-config-file=/home/prow/go/src/k8s.io/test-infra/boot/images.yaml
      - --node-test-args=--extra-log=x
      - --test_args=--nodes=1 --focus="\[Serial\]" --skip="\[Flaky\]"
`

const byKubetest2 = `presubmits:
  kubernetes/kubernetes:
  - name: old
    skip_branches: ['release-\d+\.\d+']
    optional: true
    path_alias: k8s.io/kubernetes
    extra_refs:
    - {org: kubernetes, repo: test-infra, base_ref: master, path_alias: k8s.io/test-infra}
    spec:
      containers:
      - image: kubekins
        command: [bash, -c]
        args:
        - |
          set -e
          kubetest2 noop --test=node -- --repo-root=. --focus-regex='\[Serial\]' --skip-regex '\[(Slow|Flaky)\]' \
            --image-config-file=../test-infra/boot/images.yaml
`

const racePreset = `presets:
- labels: {preset-k8s-ssh: "true"}
  env: [{name: USER, value: prow}, {name: KUBE_RACE, value: -race}]
`

const unitTests = `presubmits:
  example/tool:
  - name: old
    branches: [main]
    always_run: true
    spec:
      containers:
      - {image: "golang:1.26", command: [go], args: [test, ./...], resources: {requests: {cpu: 2}}}
`

func (f fixture) overlap(repos map[string]string, paths ...string) *generator.Overlap {
	f.t.Helper()
	project, err := generator.Open(f.dir)
	f.must(err)
	found, err := project.Overlap(paths, repos)
	f.must(err)
	return found
}

func TestOverlapJudgesEachDifference(t *testing.T) {
	t.Parallel()
	const images, spec = "infra/boot/images.yaml", "matrix/grid.yaml"
	const bootFile = "/home/prow/go/src/k8s.io/test-infra/boot/init.yaml"
	const extraLog, skipFlaky = "--extra-log=x", `--skip="\[Flaky\]"`
	for _, c := range []struct {
		name, job string
		// file is edited; it defaults to the job's.
		file, from, to string
		status, says   string
	}{
		{"as it is", byKubetest, "", "", "", "covered", "by ci-cos-quick, ci-cos-slow, ci-ubuntu-quick, ci-ubuntu-slow\nHand"},
		{"fewer tests", byKubetest, "", skipFlaky, skipFlaky + " --skip=Slow", "covered", "by ci-cos-quick, ci-ubuntu-quick\n"},
		{"more tests", byKubetest, "", skipFlaky, "", "near", "tests with [Serial] and [Flaky] would stop running"},
		{"a second focus", byKubetest, "", skipFlaky, skipFlaky + " --focus=Pods", "near", "tests with Pods would stop running"},
		{"no tests", byKubetest, "", skipFlaky, `--skip="a||b"`, "near", "leave none"},
		{"a focus among the suite's flags", byKubetest, "", extraLog, "--ginkgo.focus=Pods", "near", "tests with Pods would stop running"},
		{"a filter by file", byKubetest, "", extraLog, "--ginkgo.focus-file=a.go", "near", "prowgrid does not apply"},
		{"no images pulled ahead", byKubetest, spec, "--prepull-images=true ", "", "near", "prepull-images: true, and in the spec false"},
		{"a skip on purpose", byKubetest, "", skipFlaky, skipFlaky + " --skip=Swap", "covered", "warning: tests: it skips tests with [Serial] and Swap"},
		{"an alert", byKubetest, "", "some}", "some, testgrid-alert-email: a@example.test}", "covered", "warning: it alerts a@example.test"},
		{"what a preset holds", byKubetest + racePreset, "", "  spec:", "  labels: {preset-k8s-ssh: 'true'}\n  spec:", "near", "a preset's env KUBE_RACE"},
		{"a gate", byKubetest, "", extraLog, "--feature-gates=New=true", "near", "feature gate New: true, and in the spec none"},
		{"a gate that is on anyway", byKubetest, "", extraLog, "--feature-gates=NodeSwap=true", "covered", ""},
		{"that gate off", byKubetest, "", extraLog, "--feature-gates=NodeSwap=false", "near", "NodeSwap"},
		{"a kubelet flag", byKubetest, "", extraLog, `--kubelet-flags="--cgroup-driver=cgroupfs"`, "near", "--cgroup-driver: cgroupfs"},
		{"CRI-O", byKubetest, "", extraLog, "--container-runtime-endpoint=unix:///var/run/crio/crio.sock", "near", "runtime: CRI-O"},
		{"a variable", byKubetest, "", "GOPATH", "KUBE_RACE", "near", "env KUBE_RACE"},
		{"a preset", byKubetest, "", "  spec:", "  labels: {preset-race: on!}\n  spec:", "near", "preset-race"},
		{"an unknown flag", byKubetest, "", "--node-args=", "--node-args=--test-suite=cadvisor ", "near", "--test-suite"},
		{"arm64", byKubetest, "", "--node-args=", "--node-args=--target-build-arch=linux/arm64 ", "near", "architecture: arm64"},
		{"a branch", byKubetest, "", "base_ref: master", "base_ref: release-1.36", "near", "Kubernetes: release-1.36"},
		{"one OS of two", byKubetest, images, "cos-129-lts", "cos-117-lts", "near", "OS: COS 117, and in the spec COS 129"},
		{"a smaller machine", byKubetest, spec, "e2-standard-4", "e2-micro", "near", "machine type: e2-standard-2"},
		{"another boot file", byKubetest, images, "init.yaml", "swap.yaml", "near", "boot/swap.yaml"},
		{"a copy of the boot file", byKubetest, images, "init.yaml", "copy.yaml", "covered", "warning: boot file user-data: boot/copy.yaml"},
		{"a GPU", byKubetest, images, "  first:\n", "  first:\n    resources: {accelerators: [{type: t4, count: 1}]}\n", "near", "accelerators"},
		{"a missing image config", byKubetest, "", "images.yaml", "gone.yaml", "near", "OS: unknown, since cannot read boot/gone.yaml"},
		{"a broken image config", byKubetest, images, "  second:", "\t[", "near", "OS: unknown, since images.yaml:"},
		{"hourly", byKubetest, "", "24h", "1h", "covered", "it runs more often: 168 times a week, and the spec's job 7"},
		{"blocking", byKubetest, "", "some", "sig-release-master-blocking", "covered", "warning: it blocks a release"},

		{"a script", byKubetest2, "", "", "", "covered", "by pull-cos-quick, pull-ubuntu-quick\nHand"},
		{"quotes for the far shell", byKubetest2, "", `'\[(Slow|Flaky)\]'`, `'""'`, "near", "[Flaky]"},
		{"the default skip", byKubetest2, "", `--skip-regex '\[(Slow|Flaky)\]'`, "", "near", "leave none"},
		{"a focus from the shell", byKubetest2, "", `'\[Serial\]'`, `"$FOCUS"`, "near", "known only when the job runs"},
		{"another command", byKubetest2, "", "set -e", "make test", "near", "its script does more"},
		{"an exported variable", byKubetest2, "", "set -e", "export KUBE_RACE=-race", "near", "its script does more"},
		{"a variable for the shell", byKubetest2, "", "[bash,", "[env, KUBE_RACE=-race, bash,", "near", "its script does more"},
		{"a spec whose OS is unknown", byKubetest2, spec, `images: "{{.image}}"`, "images: {shell: $I}", "near", "in the spec's job, OS"},
		{"a spec that edits its boot file", byKubetest2, spec, "tester: node", "tester: node\n      setup: [sed -i s/a/b/ " + bootFile + "]", "covered", "an edit of the boot file"},
		{"a spec that edits the suite", byKubetest2, spec, "tester: node", "tester: node\n      setup: [sed -i s/a/b/ Makefile]", "near", "its script does more"},
		{"a paused job", byKubetest, spec, "  unit:", "    pause: [{where: {os: cos}, reason: broken}]\n  unit:", "near", "OS: COS 129"},
		{"every branch", byKubetest2, "", `skip_branches: ['release-\d+\.\d+']`, "", "near", "does not run on all of its branches"},
		{"feature branches", byKubetest2, spec, "skip_branches: [^release-]", "branches: [^master$]", "near", "does not run on feature branches"},
		{"a release too", byKubetest2, "", `skip_branches: ['release-\d+\.\d+']`, "branches: [master, release-1.36]", "near", "release-1.36"},
		{"required", byKubetest2, "", "optional: true", "always_run: true", "covered", "warning: it blocks merges"},
		{"on some changes", byKubetest2, "", "optional: true", "run_if_changed: ^pkg/", "covered", "on changes to ^pkg/"},
		{"not the pull request", byKubetest2, "", "--repo-root=.", "--use-binaries-from-package", "near", "Kubernetes: release/latest.txt"},

		{"any job", unitTests, "", "", "", "covered", "by pull-unit\nHand"},
		{"another image", unitTests, "", "1.26", "1.25", "near", "golang:1.25, and in the spec golang:1.26"},
		{"a label", unitTests, "", "    spec:", "    labels: {docker: on!}\n    spec:", "near", "label docker"},
		{"more branches", unitTests, "", "[main]", "[main, v1.*]", "near", "branch"},
		{"a GPU for the pod", unitTests, "", "cpu: 2", "example.test/gpu: 1", "near", "gpu"},
		{"other arguments", unitTests, "", "[test,", "[test, -race,", "uncovered", ""},
		{"another repository", unitTests, "", "example/tool", "example/other", "uncovered", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, overlapSpec)
			f.write("old.yaml", c.job)
			if c.file == "" {
				c.file = "old.yaml"
			}
			f.edit(c.file, c.from, c.to)
			var said strings.Builder
			f.overlap(map[string]string{"kubernetes/test-infra": f.path("infra")}, f.path("old.yaml")).Print(&said)
			if !strings.HasPrefix(said.String(), fmt.Sprintf("%-10s old\n", c.status)) || !strings.Contains(said.String(), c.says) {
				t.Errorf("want %s, with %q:\n%s", c.status, c.says, &said)
			}
		})
	}
}

func TestOverlapWarnsOfLessTime(t *testing.T) {
	f := newFixture(t, overlapSpec)
	f.write("old.yaml", byKubetest2)
	f.edit("matrix/grid.yaml", "repo-root: .", "repo-root: .\n        timeout: 5m")
	found := f.overlap(map[string]string{"kubernetes/test-infra": f.path("infra")}, f.path("old.yaml"))
	assertSame(t, []string{"its tests have 2h, and those of the spec's job 5m"}, found.Covered[0].Warnings)
}

func TestOverlapWithoutTheRepositoryAsksForIt(t *testing.T) {
	f := newFixture(t, overlapSpec)
	f.write("old.yaml", byKubetest)
	found := f.overlap(nil, f.path("old.yaml"))
	assertSame(t, 0, len(found.Covered))
	assertSame(t, []string{"OS: unknown, since it is named in boot/images.yaml; pass --repo kubernetes/test-infra=DIR"}, found.Near[0].Differs)
}

func TestOverlapReadsEachHandWrittenJobOnce(t *testing.T) {
	f := newFixture(t, overlapSpec)
	f.write("old/unit.yaml", unitTests)
	f.write("old/generated.yaml", strings.Replace(unitTests, "name: old", "name: ours\n    annotations: {prowgrid/grid: unit}", 1))
	text, err := json.Marshal(f.overlap(nil, f.path("old"), f.path("old/unit.yaml")))
	f.must(err)
	want := fmt.Sprintf(`{"covered":[{"name":"old","file":%q,"by":["pull-unit"]}],"near":[],"uncovered":[]}`, f.path("old/unit.yaml"))
	assertSame(t, want, string(text))
}

func TestOverlapRefusesWhatIsNoJobFile(t *testing.T) {
	f := newFixture(t, overlapSpec)
	f.write("broken.yaml", "periodics:\n- name: [\n")
	f.write("aliases.yaml", "a: &a "+strings.Repeat("x", 100<<10)+"\nperiodics: ["+strings.Repeat("{name: *a},", 20000)+"]\n")
	f.write("misspelt.yaml", "periodic:\n- name: a\n")
	project, err := generator.Open(f.dir)
	f.must(err)
	for name, want := range map[string]string{
		"broken.yaml": "broken.yaml:2", "gone.yaml": "cannot read", "misspelt.yaml": "holds no job", "aliases.yaml": "alias",
	} {
		_, err := project.Overlap([]string{f.path(name)}, nil)
		if err == nil || !strings.Contains(describeFailure(err), want) {
			t.Errorf("%s: want %q, got %v", name, want, err)
		}
	}
}
