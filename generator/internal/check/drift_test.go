package check_test

import (
	"strings"
	"testing"
)

func TestTimeouts(t *testing.T) {
	tester := func(name, flags string) string {
		return "kubetest2: {deployer: noop, tester: " + name + ", testerFlags: {" + flags + "}}"
	}
	const short = "\njob: {decoration_config: {timeout: 20m}}"
	try(t, "", map[string]example{
		"below":           {tester("ginkgo", "timeout: 119m"), ""},
		"equal":           {tester("ginkgo", "timeout: 120m"), "timeout: the suite may run for 120m, but Prow ends the job after 2h"},
		"above its own":   {tester("mine", "timeout: 1h") + short, "timeout: the suite may run for 1h, but Prow ends the job after 20m"},
		"undecorated":     {tester("ginkgo", "timeout: 3h") + "\njob: {decorate: false}", ""},
		"a long default":  {tester("ginkgo", ""), "?timeout: the suite's timeout is 24h by default"},
		"a short default": {tester("watch-load", "") + short, ""},
		"killed first":    {node("test-args: --ginkgo.timeout=60m"), "?timeout: Ginkgo would stop after 60m, but is killed after 1h"},
		"zero":            {tester("ginkgo", "timeout: 0"), "?timeout: the suite has no timeout"},
		"kubetest":        {args("/workspace/scenarios/kubernetes_e2e.py, --timeout=180m"), "timeout:"},
	})
}

func TestArchitectures(t *testing.T) {
	const arm = "target-build-arch: linux/arm64, "
	onAxis := func(flags string) string {
		return "\n---\ngrids: {a: {axes: {arch: [arm64]}, use: [base], periodic: {}, " + node(flags) + "}}"
	}
	try(t, "", map[string]example{
		"GCE":            {node(arm + "instance-type: t2a-standard-2"), ""},
		"EC2":            {node(arm + "instance-type: c7gn.large"), ""},
		"GPUs on amd64":  {node("target-build-arch: linux/amd64, instance-type: g4dn.xlarge"), ""},
		"unknown family": {node(arm + "instance-type: q9-standard-2"), ""},
		"amd64 on EC2":   {node(arm + "instance-type: m6a.large"), "arch: --instance-type=m6a.large is for amd64"},
		"arm64 on EC2": {node("target-build-arch: linux/amd64, instance-type: m6g.large"),
			"arch: --instance-type=m6g.large is for arm64"},
		"by the axis": {onAxis("instance-type: e2-standard-2"),
			"arch: --instance-type=e2-standard-2 is for amd64, but the job is for arm64"},
		"the build":       {onAxis("target-build-arch: linux/amd64"), "arch: --target-build-arch"},
		"the image":       {node(arm + "instance-type: t2a-standard-2, images: fedora-gcp-x86-64"), "arch: --images"},
		"no machine":      {node(arm + "images: a"), "?arch: the job is for arm64, but the default of --instance-type"},
		"a mixed cluster": {"kubetest2: {deployer: gce, flags: {" + arm + "node-size: c4a-standard-4, master-size: n2-standard-2}}", "?arch: --master-size"},
		"a cluster's node": {"kubetest2: {deployer: ec2, flags: {" + arm + "worker-instance-type: r5d.xlarge}}",
			"arch: --worker-instance-type"},
	})
}

func TestRepositories(t *testing.T) {
	const testInfra = "\njob: {extra_refs: [{org: kubernetes, repo: test-infra, base_ref: master, path_alias: k8s.io/test-infra}]}"
	const metadata = "instance-metadata: 'a</home/prow/go/src/k8s.io/kubernetes/a,b</home/prow/go/src/k8s.io/test-infra/b'"
	try(t, "", map[string]example{
		"cloned":     {node(metadata+", image-config-file: ../test-infra/a.yaml") + testInfra, ""},
		"not cloned": {node(metadata), "clone: the job uses k8s.io/test-infra, which it does not clone"},
		"sourced": {bash("source $(go env GOPATH)/src/sigs.k8s.io/aws/check.sh\nkubetest2 noop"),
			"8:16 clone: the job uses sigs.k8s.io/aws,"},
		"perhaps made":  {bash("./fetch.sh ${GOPATH}/src/github.com/a/b/c"), "?clone: the job uses github.com/a/b,"},
		"cloned by git": {bash("git clone x $GOPATH/src/k8s.io/x"), ""},
		"a parent":      {bash(`cd $GOPATH/src/k8s.io; ls "$GOPATH/src/k8s.io/$REPO/a" $GOPATH/src/k8s.io/kube*`), ""},
		"the wrong root": {node("v: 1") + strings.Replace(testInfra, "}]", ", workdir: true}]", 1),
			"clone: --repo-root is the checkout of kubernetes/test-infra, where make finds no node suite"},
		"the wrong cloud": {node("provider: ec2"), "?clone: --repo-root is kubernetes/kubernetes, whose Makefile runs the suite on GCE"},
		"built":           {"kubetest2: {deployer: gce, flags: {up: true, build: true}}", ""},
		"not built":       {"kubetest2: {deployer: gce, flags: {up: true}}", "?untested-change:"},
	})
}

func TestReleases(t *testing.T) {
	try(t, "", map[string]example{
		"own image": {container(`image: "a/kubekins-e2e:v1-abc-{{.release}}"`), ""},
		"another's image": {container(`image: "a/kubekins-e2e:v1-abc-1.3"`),
			"?release-image: a job for 1.30\n?release-image: a job for master"},
		"any other image":            {container(`image: "a/golang:v1-1.3"`), ""},
		"own marker":                 {args(`'https://dl.k8s.io/ci/latest{{if ne .release "master"}}-{{.release}}{{end}}.txt'`), ""},
		"another's marker":           {args("https://dl.k8s.io/ci/latest.txt"), "?release-ref: a job for 1.3"},
		"another project's releases": {`job: {extra_refs: [{org: kubernetes, repo: kubernetes, base_ref: master, auxiliary: true}, {org: a, repo: b, base_ref: "{{.branch}}"}]}`, ""},
		"a dated path":               {args("/aws/service/ami-amazon-linux-latest/al2023-ami-2023.12.20260803.3-x86_64"), ""},
		"a moving path":              {bash("A=$(aws --name /aws/service/canonical/current/amd64)"), "?moving-image:"},
	})
}

func TestNames(t *testing.T) {
	name := func(text string) string { return `job: {name: "` + text + `"}` }
	long := func(length int) string { return strings.Repeat("a", length) }
	twins := func(layer string) string {
		return "\n---\ngrids: {t: {over: [], axes: {os: [a, b]}, use: [base], job: {name: 'ci-{{.os}}'}, periodic: {every: 8h, " + layer + "}}}"
	}
	try(t, "", map[string]example{
		"63":                     {name("{{.prefix}}-{{slug .release}}-" + long(51)), ""},
		"64":                     {name("{{.prefix}}-{{slug .release}}-" + long(52)), "?long-name: the name has 64"},
		"alike":                  {name("{{.prefix}}" + long(61) + "{{slug .release}}"), "cut-name:\n?long-name:"},
		"one name on branches":   {presubmit("name: " + long(70)), "?long-name:"},
		"twins":                  {twins(""), "same-job: ci-a (t os=a) and ci-b (t os=b) differ only in their names;"},
		"twins on two boards":    {twins("dashboards: ['sig-x-{{.os}}']"), "?same-job:"},
		"no twins":               {twins("job: {labels: {os: '{{.os}}'}}"), ""},
		"twins on two schedules": {twins("rules: [{where: {os: a}, every: 4h}]"), ""},
		"the runtime":            {name("{{.prefix}}-containerd-2-0-{{slug .release}}") + "\n" + node("image-config-file: /containerd-release-2.1/a"), "?misleading-name: the job's name says containerd 2.0, but it runs 2.1"},
		"the OS":                 {name("{{.prefix}}-cos-{{slug .release}}") + "\n" + node("images: cos-129"), ""},
		"cgroup v1":              {name("{{.prefix}}-cgroupv1-{{slug .release}}") + "\n" + node("test-args: --cgroup-driver=cgroupfs --fail-cgroupv1=false"), ""},
	})
}

func TestBranchesAndTriggers(t *testing.T) {
	single := func(jobs ...string) string {
		text := "\n---\ngrids:"
		for i, job := range jobs {
			text += "\n  s" + string(rune('a'+i)) + ": {over: [], presubmit: {repo: a/b, job: {spec: {containers: [{args: ['{{.grid}}']}]}, " + job + "}}}"
		}
		return text
	}
	try(t, "", map[string]example{
		"unanchored": {presubmit("branches: ['{{.branch}}']"),
			"branches: the pattern release-1.3 matches release-1.30 as well as release-1.3"},
		"anchored":  {presubmit("branches: ['^{{.branch}}$', main]"), ""},
		"another's": {presubmit("branches: [^master$], labels: {r: '{{.release}}'}"), "?branches: the job for release-1.3"},
		"skipping too little": {presubmit(`skip_branches: ['release-\d+\.\d+'], labels: {r: '{{.release}}'}`),
			"?branches: the job for 1.3"},
		"off the axis": {single("name: a, branches: [release-1.3]"),
			`branches: the pattern release-1.3 matches release-1.30 as well as release-1.3; write '^release-1\.3$'`},
		"all on purpose": {single("name: a, branches: [release-.*]", "name: b, branches: [release-1.3, release-1.30]"), ""},
		"a loose trigger": {single("name: pull-a, trigger: /test pull-a, rerun_command: /test pull-a", "name: pull-a-serial"),
			`trigger: "/test pull-a-serial", which reruns pull-a-serial, also starts pull-a`},
		"no literal": {single(`name: a, trigger: '.+', rerun_command: /test a`, "name: b"), "trigger:"},
		"any case":   {single(`name: a, trigger: '(?i)/TEST (A|b)$', rerun_command: /test a`, "name: b"), "trigger:"},
		"a shared word": {single(`name: a, trigger: '^/test (a|all)$', rerun_command: /test a`,
			`name: ab, trigger: '^/test (ab|all)$', rerun_command: /test ab`), ""},
		"other branches": {single("name: a, branches: [x], trigger: /test a, rerun_command: /test a", "name: ab, branches: [y]"), ""},
		"another's command": {single("name: a, trigger: /test a b$, rerun_command: /test a b", "name: b"),
			`trigger: "/test a b", which reruns a, also starts b`},
	})
}

func TestAClassInAPinsFilter(t *testing.T) {
	problems := problemsOf(t, map[string][]byte{
		"matrix/grid.yaml":        []byte(`grids: {g: {periodic: {every: 8h}, job: {name: a, spec: {containers: [{args: ['{{pin "os"}}']}]}}}}`),
		"matrix/pins/master.yaml": []byte(`pins: {os: {image: a, source: {gce: {project: p, family: f, filter: '.*[^-cgroupsv1]$'}}}}`),
	})
	if len(problems) != 1 || problems[0].Check != "regex-class" || problems[0].Pos.File != "matrix/pins/master.yaml" {
		t.Errorf("got %+v", problems)
	}
}
