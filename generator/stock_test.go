package generator_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// stockCopy is a copy of the repository's own grid.
func stockCopy(t *testing.T) fixture {
	f := emptyFixture(t)
	for _, dir := range []string{"matrix", "templates", "jobs"} {
		f.must(os.CopyFS(f.path(dir), os.DirFS(filepath.Join("..", dir))))
	}
	return f
}

func (f fixture) openStock() *generator.Project {
	f.t.Helper()
	project, err := generator.Open(f.dir)
	f.must(err)
	return project
}

// stockRun is what a job of the stock grid did when its command ran among stand-ins.
type stockRun struct {
	// calls holds each stand-in's arguments, by call, in order.
	calls  [][]string
	stderr string
	err    error
}

const standInAMI, standInVersion = "ami-stand-in", "v1.0.0-stand-in"

// newStandIns makes a PATH of programs that record their arguments. aws prints $AWS_REPLY.
func newStandIns(f fixture) {
	replies := map[string]string{"aws": `echo "$AWS_REPLY"; exit "$AWS_STATUS"`, "curl": "echo " + standInVersion, "jq": "echo 1.37; echo master"}
	for _, silent := range []string{"git", "go", "grep", "kubetest2", "make", "prowgrid", "sed"} {
		replies[silent] = ""
	}
	for name, reply := range replies {
		const script = "#!/bin/sh\nprintf '%%s\\0' %s \"$@\" >>\"$CALLS\"; echo >>\"$CALLS\"\n%s\n"
		f.write("bin/"+name, fmt.Sprintf(script, name, reply))
		f.must(os.Chmod(f.path("bin/"+name), 0o755))
	}
}

// runAmongStandIns runs a job's args as they were written to its file. No real aws, go or curl is on its PATH.
func runAmongStandIns(f fixture, job looseJob, awsReply string, awsStatus int) stockRun {
	f.t.Helper()
	var argv []string
	for _, arg := range stockContainer(job)["args"].([]any) {
		argv = append(argv, asTheKubelet(arg.(string), nil))
	}
	if argv[0] != "bash" {
		return stockRun{calls: [][]string{argv}}
	}
	f.write("calls", "")
	var stderr strings.Builder
	command := exec.CommandContext(f.t.Context(), "bash", argv[1:]...)
	command.Dir = f.dir
	command.Stderr = &stderr
	command.Env = []string{
		"PATH=" + f.path("bin"), "CALLS=" + f.path("calls"), "ARTIFACTS=/logs/my artifacts", "PULL_BASE_SHA=base-sha",
		"AWS_REPLY=" + awsReply, fmt.Sprint("AWS_STATUS=", awsStatus),
	}
	run := stockRun{err: command.Run()}
	run.stderr = stderr.String()
	for call := range strings.Lines(f.read("calls")) {
		run.calls = append(run.calls, strings.Split(strings.TrimSuffix(call, "\x00\n"), "\x00"))
	}
	return run
}

func stockContainer(job looseJob) map[string]any {
	return job["spec"].(map[string]any)["containers"].([]any)[0].(map[string]any)
}

// stockCalls runs every job, and gives the calls of each.
func stockCalls(f fixture) map[string][][]string {
	f.t.Helper()
	newStandIns(f)
	calls := map[string][][]string{}
	for _, text := range f.snapshot("jobs/prow") {
		for name, job := range f.parseJobs(text) {
			run := runAmongStandIns(f, job, standInAMI, 0)
			if run.err != nil {
				f.t.Fatalf("%s: %v\n%s", name, run.err, run.stderr)
			}
			calls[name] = run.calls
		}
	}
	return calls
}

func TestStockJobsAreUpToDate(t *testing.T) { assertClean(fixture{t, ".."}) }

func TestStockLoadsWithUpstreamsProwConfig(t *testing.T) {
	upstream, err := filepath.Abs("../../shared/upstream")
	if _, statErr := os.Stat(upstream); err != nil || statErr != nil {
		t.Skip("needs test-infra's Prow configuration in ../shared/upstream")
	}
	f := stockCopy(t)
	f.write("matrix/prow.yaml", fmt.Sprintf("apiVersion: prowgrid/v1\nprowConfig: %q\npresetsFrom: [%q]\n",
		upstream+"/prow-config.yaml", upstream+"/sig-node/ec2-containerd.yaml"))
	written, _ := f.generate().Files()
	assertSame(t, []string{"matrix/grid.lock"}, written)
	assertClean(f)
}

func TestStockFlagsPassTheNodeTestersProbe(t *testing.T) {
	tester, err := exec.LookPath("kubetest2-tester-node")
	if err != nil {
		t.Skip("needs kubetest2-tester-node, from kubernetes-sigs/kubetest2, on PATH")
	}
	probe := func(flags []string) ([]byte, error) {
		return exec.CommandContext(t.Context(), tester, append([]string{"--help"}, flags...)...).CombinedOutput()
	}
	if _, err := probe([]string{"--paralellism=8"}); err == nil {
		t.Fatal("the probe takes a misspelt flag, so it shows nothing")
	}
	probed := 0
	for name, calls := range stockCalls(stockCopy(t)) {
		if argv := calls[len(calls)-1]; slices.Contains(argv, "--test=node") {
			probed++
			if out, err := probe(argv[slices.Index(argv, "--")+1:]); err != nil {
				t.Errorf("%s: %v\n%.500s", name, err, out)
			}
		}
	}
	if probed < 90 {
		t.Errorf("only %d jobs use the node tester", probed)
	}
}

func TestStockScriptsGiveTheIntendedArguments(t *testing.T) {
	f := stockCopy(t)
	calls, project := stockCalls(f), f.openStock()
	pins, err := project.Pins([]string{"gce", "ec2"})
	f.must(err)
	images := map[string]string{}
	for _, pin := range pins.Pins {
		for _, name := range pin.Jobs {
			images[name] = pin.Image
		}
	}
	for _, job := range project.List().Jobs {
		command := f.callOf(project, job.Name)
		tester := command.Tester.Name.Text
		if tester == "" {
			continue
		}
		made := calls[job.Name]
		argv := made[len(made)-1]
		if job.Kind == "presubmit" && tester != "node" {
			argv = assertComparesWithBase(t, made)
		}
		if job.Grid == "capacity" {
			sweep := []string{
				"prowgrid", "sweep", "--vary=pods-per-node=50..500", "--find=limit",
				"--out=/logs/my artifacts", "--result-dir=/logs/my artifacts", "--",
			}
			assertSame(t, sweep, argv[:len(sweep)])
			argv = argv[len(sweep):]
		}
		want := []string{"kubetest2", command.Deployer.Name.Text, "--test=" + tester, "--"}
		looksUpAMI := tester == "node" && job.Axes["cloud"] == "ec2"
		if looksUpAMI {
			command.Tester.Flag("images").Value = kubetest2.Word{Text: standInAMI}
		}
		want = slices.Concat(want, f.argsOf(command.Deployer), f.argsOf(command.Tester))
		assertSame(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(argv)))

		// The pin reaches kubetest2, or else aws, whose answer does.
		reader := argv
		if looksUpAMI {
			reader = made[slices.IndexFunc(made, func(call []string) bool { return call[0] == "aws" })]
		}
		image := images[job.Name]
		if image == "" || !slices.ContainsFunc(reader, func(arg string) bool { return arg == image || strings.HasSuffix(arg, "="+image) }) {
			t.Errorf("%s does not give %s its pin %q: %q", job.Name, reader[0], image, made)
		}
		if tester == "node" {
			continue
		}
		for _, program := range []string{"kubetest2-vm", "kubetest2-tester-" + tester} {
			if !calledWith(made, "go", func(arg string) bool { return strings.Contains(arg, "/cmd/"+program+"@v") }) {
				t.Errorf("%s does not install %s: %q", job.Name, program, made)
			}
		}
	}

	verify := calls["pull-node-grid-verify"]
	assertSame(t, []string{"go", "install", "./cmd/prowgrid"}, verify[0])
	assertSame(t, []string{"prowgrid", "verify", "--repo", "kubernetes/test-infra=/home/prow/go/src/k8s.io/test-infra"}, verify[1][:4])
	assertSame(t, []string{"prowgrid", "pin", "check", "--allow-deprecated", "-C", "."}, calls["ci-node-grid-pin-check"][1])
	report := calls["ci-node-grid-report"][1]
	after := func(flag string) string { return report[slices.Index(report, flag)+1] }
	assertSame(t, "/logs/my artifacts/report.html", after("--out"))
	assertSame(t, "/logs/my artifacts/junit_regressions.xml", after("--junit"))
	assertSame(t, true, strings.HasPrefix(after("--cache"), "gs://"))
	// Prow's sidecar writes that bucket with the key which this preset mounts.
	reportJob := f.parseJobs(f.read("jobs/prow/sig-node-grid-housekeeping.yaml"))["ci-node-grid-report"]
	assertSame[any](t, "true", reportJob["labels"].(map[string]any)["preset-service-account"])
	reported := regexp.MustCompile(after("--job"))
	for _, job := range project.List().Jobs {
		want := job.Kind == "periodic" && len(job.Axes) > 0
		if got := reported.MatchString(job.Name); got != want {
			t.Errorf("the report reads %s: %v, want %v", job.Name, got, want)
		}
	}
}

// assertComparesWithBase holds that a presubmit builds two trees and gives both to prowgrid ab. It returns the command that ab is given.
func assertComparesWithBase(t *testing.T, calls [][]string) []string {
	t.Helper()
	assertSame(t, []string{"git", "worktree", "add", "--detach", "/tmp/base", "base-sha"}, calls[1])
	assertSame(t, []string{"make", "-C", "/tmp/base"}, calls[2][:3])
	assertSame(t, []string{"make", "-C", "."}, calls[3][:3])
	want := []string{
		"prowgrid", "ab", "--a=--kubernetes-bin-dir=/tmp/base/_output/local/bin/linux/amd64",
		"--b=--kubernetes-bin-dir=_output/local/bin/linux/amd64", "--out=/logs/my artifacts", "--junit=/logs/my artifacts/junit_ab.xml", "--",
	}
	assertSame(t, want, calls[4][:len(want)])
	return calls[4][len(want):]
}

func calledWith(calls [][]string, program string, matches func(arg string) bool) bool {
	return slices.ContainsFunc(calls, func(call []string) bool { return call[0] == program && slices.ContainsFunc(call, matches) })
}

func TestStockJobsStopIfTheirAMIIsGone(t *testing.T) {
	f := stockCopy(t)
	newStandIns(f)
	jobs := f.parseJobs(f.read("jobs/prow/sig-node-grid-conformance.yaml"))
	for _, system := range []string{"al2023", "ubuntu2604"} {
		job := jobs["ci-node-conformance-"+system+"-containerd-amd64-ec2-master"]
		for _, reply := range []struct {
			text   string
			status int
		}{{"None", 0}, {"", 0}, {standInAMI, 254}} {
			run := runAmongStandIns(f, job, reply.text, reply.status)
			if run.err == nil || run.calls[len(run.calls)-1][0] != "aws" || reply.status == 0 && !strings.HasPrefix(run.stderr, "No AMI ") {
				t.Errorf("%s, when aws gives %v: %v after %q, saying %q", system, reply, run.err, run.calls, run.stderr)
			}
		}
	}
}

// No stock grid uses the whole-cluster templates, which are there for those who want several nodes.
func TestWholeClusterTemplatesKeepWorking(t *testing.T) {
	f := stockCopy(t)
	f.write("matrix/clusters.yaml", `apiVersion: prowgrid/v1
grids:
  whole:
    over: [cloud, os, arch, release]
    where: {os: [cos, ubuntu2604], arch: amd64, release: master}
    use: [node-density, tiers]
    dashboards: [sig-node-grid-whole]
    kubetest2: {flags: {num-nodes: 3}}
    periodic: {every: 24h}
    rules: [{where: {cloud: ec2}, use: [ami-by-path]}]
`)
	jobs := f.jobs()
	newStandIns(f)
	for name, want := range map[string][]string{
		"ci-node-whole-cos-amd64-gce-master":        {"gce", "--num-nodes=3", "--env=KUBE_GCE_NODE_PROJECT=cos-cloud"},
		"ci-node-whole-ubuntu2604-amd64-ec2-master": {"ec2", "--num-nodes=3", "--worker-image=" + standInAMI, "--version=" + standInVersion},
	} {
		run := runAmongStandIns(f, jobs[name], standInAMI, 0)
		for _, word := range append(want, "--test=node-density") {
			if run.err != nil || !calledWith(run.calls, "kubetest2", func(arg string) bool { return arg == word }) {
				t.Errorf("%s lacks %s: %v, %q", name, word, run.err, run.calls)
			}
		}
	}
}

func TestStockTemplatesRefuseACloudThatTheyDoNotKnow(t *testing.T) {
	for template, says := range map[string]string{"node-e2e": "node-e2e", "node-density": "cluster", "vm-watch-load": "vm"} {
		f := emptyFixture(t)
		f.must(os.CopyFS(f.path("templates"), os.DirFS("../templates")))
		f.write("matrix/pins/master.yaml", "apiVersion: prowgrid/v1\npins: {kubekins: {image: 'runner:v1'}, containerd: {version: v2.3.4}}\n")
		f.write("matrix/grid.yaml", `apiVersion: prowgrid/v1
axes: {cloud: [gce, ec2, azure], os: [linux], cri: [containerd], arch: [amd64, arm64], release: [master, 1.37]}
grids:
  third:
    where: {cloud: azure, release: master}
    use: [`+template+`]
    vars: {image: linux-1, machine: small}
    periodic: {every: 24h}
`)
		f.refuses("the template " + says + " knows the clouds gce and ec2, and not azure")
	}
}
