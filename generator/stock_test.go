package generator_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/generator"
)

var (
	scenarios = []string{"conformance", "serial", "features", "cgroupv1", "swap", "standalone"}
	baseline  = []string{"ubuntu2604", "fedora-coreos"}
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
	replies := map[string]string{"aws": `echo "$AWS_REPLY"; exit "$AWS_STATUS"`, "curl": "echo " + standInVersion, "go": "", "kubetest2": "", "prowgrid": ""}
	for name, reply := range replies {
		f.write("bin/"+name, fmt.Sprintf("#!/bin/sh\nprintf '%%s\\0' %s \"$@\" >>\"$CALLS\"; echo >>\"$CALLS\"\n%s\n", name, reply))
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
	command.Dir, command.Stderr = f.dir, &stderr
	command.Env = []string{"PATH=" + f.path("bin"), "CALLS=" + f.path("calls"), "ARTIFACTS=/logs/my artifacts", "AWS_REPLY=" + awsReply, fmt.Sprint("AWS_STATUS=", awsStatus)}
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
		command, err := project.Command(job.Name)
		f.must(err)
		if command.Tester == "" {
			continue
		}
		made := calls[job.Name]
		argv := made[len(made)-1]
		want := slices.Concat([]string{"kubetest2", command.Deployer, "--test=" + command.Tester, "--"}, command.DeployerArgs, command.TesterArgs,
			lookedUpFlags(command.Tester, job))
		assertSame(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(argv)))

		// On GCE the pin reaches kubetest2. On EC2 it reaches aws, whose answer does.
		reader := map[string]string{"gce": "kubetest2", "ec2": "aws"}[job.Axes["cloud"]]
		if !calledWith(made, reader, func(arg string) bool { return arg == images[job.Name] || strings.HasSuffix(arg, "="+images[job.Name]) }) {
			t.Errorf("%s does not give %s its pin %q: %q", job.Name, reader, images[job.Name], made)
		}
		if command.Tester == "node" {
			continue
		}
		if !calledWith(made, "go", func(arg string) bool { return strings.Contains(arg, "/cmd/kubetest2-tester-"+command.Tester+"@v") }) {
			t.Errorf("%s does not install its tester: %q", job.Name, made)
		}
		if len(command.Unresolved) > 0 {
			t.Errorf("`prowgrid run %s` could not work out %q", job.Name, command.Unresolved)
		}
		if job.Kind == "presubmit" && !slices.Contains(argv, "--build=true") {
			t.Errorf("%s does not build its pull request", job.Name)
		}
	}

	assertSame(t, [][]string{{"go", "install", "./cmd/prowgrid"}, {"prowgrid", "verify", "-C", "."}}, calls["pull-node-grid-verify"])
	assertSame(t, []string{"prowgrid", "pin", "check", "--allow-deprecated", "-C", "."}, calls["ci-node-grid-pin-check"][1])
	report := calls["ci-node-grid-report"][1]
	after := func(flag string) string { return report[slices.Index(report, flag)+1] }
	assertSame(t, "/logs/my artifacts/report.html", after("--out"))
	assertSame(t, "/logs/my artifacts/junit_regressions.xml", after("--junit"))
	for _, job := range project.List().Jobs {
		if got, want := regexp.MustCompile(after("--job")).MatchString(job.Name), job.Kind == "periodic" && len(job.Axes) > 0; got != want {
			t.Errorf("the report reads %s: %v, want %v", job.Name, got, want)
		}
	}
}

// lookedUpFlags are those whose values a job finds only as it runs.
func lookedUpFlags(tester string, job generator.ListedJob) []string {
	switch {
	case job.Axes["cloud"] != "ec2":
		return nil
	case tester == "node":
		return []string{"--images=" + standInAMI}
	case job.Kind == "periodic" && job.Axes["arch"] == "amd64":
		return []string{"--image=" + standInAMI, "--worker-image=" + standInAMI, "--version=" + standInVersion}
	}
	return []string{"--image=" + standInAMI, "--worker-image=" + standInAMI}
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
			if run.err == nil || len(run.calls) != 1 || reply.status == 0 && !strings.HasPrefix(run.stderr, "No AMI ") {
				t.Errorf("%s, when aws gives %v: %v after %q, saying %q", system, reply, run.err, run.calls, run.stderr)
			}
		}
	}
}

func TestStockTiersHold(t *testing.T) {
	conformance, seen := map[string]int{}, map[string]bool{}
	listing := fixture{t, ".."}.openStock().List()
	for _, job := range listing.Jobs {
		if len(job.Name) > 63 {
			t.Errorf("%s is too long for a label", job.Name)
		}
		release := job.Axes["release"]
		if job.Kind != "periodic" || release == "" {
			continue
		}
		isBaseline := job.Axes["scenario"] == "conformance" && slices.Contains(baseline, job.Axes["os"])
		want := map[[2]bool]time.Duration{
			{true, true}: 4 * time.Hour, {true, false}: 8 * time.Hour, {false, true}: 24 * time.Hour, {false, false}: 7 * 24 * time.Hour,
		}[[2]bool{isBaseline, release == generator.Master}]
		if got, _ := time.ParseDuration(job.Schedule); got != want && (job.Schedule != "7d" || want != 7*24*time.Hour) {
			t.Errorf("%s runs every %s, not %v", job.Name, job.Schedule, want)
		}
		if seen[release+" "+job.Axes["scenario"]] = true; isBaseline {
			conformance[release]++
		}
	}
	for release, count := range conformance {
		assertSame(t, 3, count)
		for _, scenario := range scenarios {
			if !seen[release+" "+scenario] {
				t.Errorf("%s has no %s job", release, scenario)
			}
		}
	}
	for _, cell := range listing.Omitted {
		if cell.Reason == "" {
			t.Errorf("%s leaves out %v with no reason", cell.Grid, cell.Axes)
		}
	}
}

// assertOnlyAdded holds that jobs were added, that each new one has the word in its name, and that no other changed.
func assertOnlyAdded(t *testing.T, before, after map[string]looseJob, word string) {
	t.Helper()
	assertKept(t, before, after)
	if len(after) == len(before) {
		t.Error("no job was added")
	}
	for name := range maps.Keys(after) {
		if before[name] == nil && !strings.Contains(name, word) {
			t.Errorf("%s was added too", name)
		}
	}
}

// The OS is the manual's own example, so that the example keeps working.
func TestAddingAnOSToTheStockGridChangesNoJob(t *testing.T) {
	manual := fixture{t, ".."}.read("docs/grid.md")
	example := func(file string) string {
		match := regexp.MustCompile("(?s)```yaml\n# " + regexp.QuoteMeta(file) + "[^\n]*\n(.*?)```").FindStringSubmatch(manual)
		if match == nil {
			t.Fatalf("docs/grid.md has no example for %s", file)
		}
		return match[1]
	}
	f := stockCopy(t)
	before := f.jobs()
	f.edit("matrix/grid.yaml", "\n  os:\n", "\n  os:\n"+example("matrix/grid.yaml"))
	f.edit("matrix/pins/master.yaml", "\npins:\n", "\npins:\n"+example("matrix/pins/master.yaml"))
	assertOnlyAdded(t, before, f.jobs(), "-cos125-")
	assertClean(f)
}

func TestOneMoreReleaseOnlyAddsJobsAndFitsTheBudget(t *testing.T) {
	f := stockCopy(t)
	before := f.jobs()
	_, err := generator.CutRelease(t.Context(), f.dir, "1.99")
	f.must(err)
	assertOnlyAdded(t, before, f.jobs(), "-1-99")
	assertClean(f)
	cost, err := f.openStock().Cost("grid")
	f.must(err)
	if cost.Total.RunsPerWeek > 882 {
		t.Errorf("%v runs a week", cost.Total.RunsPerWeek)
	}

	f.edit("matrix/grid.yaml", "every: 4h", "every: 1h")
	f.refuses("882", "[budget]")
}
