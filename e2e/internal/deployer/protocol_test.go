//go:build linux

package deployer

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
)

// fakeDeployer notes each call in the file "calls", as the scripts of newCall do, and fails those named in $FAIL.
type fakeDeployer struct{ run Run }

func called(name string) error {
	calls, _ := os.ReadFile("calls")
	if slices.Contains(strings.Fields(os.Getenv("FAIL")), name) {
		return errors.Join(errors.New(name+" broke"), os.WriteFile("calls", append(calls, name+"\n"...), 0o644))
	}
	return os.WriteFile("calls", append(calls, name+"\n"...), 0o644)
}

func (d *fakeDeployer) Configure(run Run) error   { d.run = run; return nil }
func (*fakeDeployer) Build(context.Context) error { return called("Build") }
func (*fakeDeployer) Up(context.Context) error    { return called("Up") }
func (*fakeDeployer) Down(context.Context) error  { return called("Down") }

func (*fakeDeployer) Attach(context.Context) ([]string, error) {
	return []string{"KUBECONFIG=/the/kubeconfig"}, nil
}

func (*fakeDeployer) Health() error {
	if _, err := os.Stat("lost"); err == nil {
		return errors.New("etcd died")
	}
	return nil
}

// call is one run of the protocol, in an empty working folder.
type call struct {
	*testing.T
	dir      string
	deployer fakeDeployer
}

func newCall(t *testing.T) *call {
	c := &call{T: t, dir: t.TempDir()}
	t.Chdir(c.dir)
	for _, name := range []string{"ARTIFACTS", "KUBETEST2_RUN_DIR", "KUBETEST2_RUN_ID", "KUBETEST2_VERSION", "KUBECONFIG", "PROW_JOB_ID", "FAIL"} {
		t.Setenv(name, "")
	}
	t.Setenv("PATH", c.dir+":"+os.Getenv("PATH"))
	c.script("step", `echo "$1" >>calls; case " $FAIL " in *" $1 "*) exit 7; esac`)
	c.tester("step Test")
	return c
}

func (c *call) script(name, body string) {
	if err := os.WriteFile(name, []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
		c.Fatal(err)
	}
}

func (c *call) tester(body string) {
	c.script("kubetest2-tester-t", `if [ "$1" = --help ]; then
  printf '%s\n' "$@" >probe-args; env >probe-env
  [ "$2" != --typo ] || { echo 'unknown flag: --typo' >&2; exit 2; }
  echo 'the usage of t'; exit
fi
`+body)
}

func (c *call) main(ctx context.Context, wantStatus int, args ...string) (stdout, stderr string) {
	c.Helper()
	out, outErr := os.Create("stdout")
	log, logErr := os.Create("stderr")
	if err := errors.Join(outErr, logErr); err != nil {
		c.Fatal(err)
	}
	defer out.Close()
	defer log.Close()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Int("own-flag", 0, "")
	status := Program{Name: "fake", Version: "v9", Flags: flags, Deployer: &c.deployer, Stdout: out, Stderr: log}.Main(ctx, args)
	if status != wantStatus {
		c.Errorf("%q: exit %d, want %d\n%s", args, status, wantStatus, read("stderr"))
	}
	return read("stdout"), read("stderr")
}

func (c *call) equal(what, got, want string) {
	c.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (c *call) contains(text string, wants ...string) {
	c.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			c.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func (c *call) madeNothing() {
	c.Helper()
	for _, name := range []string{"_artifacts", "_rundir", "calls"} {
		if _, err := os.Stat(name); err == nil {
			c.Errorf("%s was made", name)
		}
	}
}

// cases gives a runner's JUnit as "Up Test! Down", where ! marks a failure.
func (c *call) cases(file string) string {
	c.Helper()
	var suite struct {
		XMLName  xml.Name `xml:"testsuite"`
		Name     string   `xml:"name,attr"`
		Tests    int      `xml:"tests,attr"`
		Failures int      `xml:"failures,attr"`
		Cases    []struct {
			Name    string `xml:"name,attr"`
			Class   string `xml:"classname,attr"`
			Failure string `xml:"failure"`
		} `xml:"testcase"`
	}
	if err := xml.Unmarshal([]byte(read(file)), &suite); err != nil {
		c.Fatal(err)
	}
	var names []string
	for _, tc := range suite.Cases {
		c.equal("class", tc.Class, "kubetest2")
		names = append(names, tc.Name+strings.Repeat("!", min(1, len(tc.Failure))))
	}
	all := strings.Join(names, " ")
	if suite.Name != "kubetest2" || suite.Tests != len(names) || suite.Failures != strings.Count(all, "!") {
		c.Errorf("the suite's attributes do not fit its cases: %+v", suite)
	}
	return all
}

func read(file string) string {
	data, _ := os.ReadFile(file)
	return string(data)
}

func calls() string { return strings.Join(strings.Fields(read("calls")), " ") }

const runnerXML = "_artifacts/junit_runner.xml"

var everyStep = []string{"--build", "--up", "--down", "--test=t", "--pre-test-cmd=step,PreTestCmd", "--post-test-cmd=step", "--post-test-cmd=PostTestCmd"}

func TestStepFailures(t *testing.T) {
	for _, tc := range []struct{ fail, cases, firstError string }{
		{"", "Build Up PreTestCmd Test PostTestCmd Down", ""},
		{"Build", "Build!", "Error: Build: Build broke"},
		{"Up", "Build Up! Down", "Error: Up: Up broke"},
		{"PreTestCmd", "Build Up PreTestCmd! Down", "Error: PreTestCmd: exit status 7"},
		{"Test", "Build Up PreTestCmd Test! PostTestCmd Down", "Error: Test: exit status 7"},
		{"PostTestCmd", "Build Up PreTestCmd Test PostTestCmd! Down", "Error: PostTestCmd: exit status 7"},
		{"Down", "Build Up PreTestCmd Test PostTestCmd Down!", "Error: Down: Down broke"},
		{"Test PostTestCmd Down", "Build Up PreTestCmd Test! PostTestCmd! Down!", "Error: Test: exit status 7"},
	} {
		t.Run("failing "+tc.fail, func(t *testing.T) {
			c := newCall(t)
			t.Setenv("FAIL", tc.fail)
			_, stderr := c.main(t.Context(), min(1, len(tc.fail)), everyStep...)
			first, _, _ := strings.Cut(stderr, "\n")
			c.equal("the first error", first, tc.firstError)
			c.equal("JUnit", c.cases(runnerXML), tc.cases)
			c.equal("calls", calls(), strings.ReplaceAll(tc.cases, "!", ""))
		})
	}
}

func TestDownRunsEvenIfNoArtifactCanBeWritten(t *testing.T) {
	c := newCall(t)
	c.main(t.Context(), 1, "--down", "--artifacts=step/is-a-file")
	c.equal("calls", calls(), "Down")
}

func TestSkipTestJUnitReportDropsOnlyThatCase(t *testing.T) {
	c := newCall(t)
	t.Setenv("FAIL", "Test")
	c.main(t.Context(), 1, "--up", "--down", "--test=t", "--skip-test-junit-report")
	c.equal("JUnit", c.cases(runnerXML), "Up Down")
	c.equal("calls", calls(), "Up Test Down")
}

func TestTesterGetsItsArgumentsAndEnvironment(t *testing.T) {
	c := newCall(t)
	t.Setenv("INHERITED", "yes")
	c.tester(`printf '%s\n' "$@" >args; env >env; pwd; echo aside >&2`)
	stdout, stderr := c.main(t.Context(), 0, "--test=t", "--run-id=r", "--", "--up", "a b", "--", "$HOME", "")
	const args = "--up\na b\n--\n$HOME\n\n"
	c.equal("arguments", read("args"), args)
	c.equal("the probe's arguments", read("probe-args"), "--help\n"+args)
	c.equal("calls", calls(), "")
	c.equal("streams", stdout+stderr, c.dir+"\naside\n")
	for _, entry := range []string{
		"PATH=" + c.dir + "/_rundir/r:" + os.Getenv("PATH"), "ARTIFACTS=" + c.dir + "/_artifacts",
		"KUBETEST2_RUN_DIR=" + c.dir + "/_rundir/r", "KUBETEST2_RUN_ID=r", "KUBECONFIG=/the/kubeconfig",
	} {
		c.contains(read("env"), entry+"\n", "INHERITED=yes\n")
		if strings.Contains(read("probe-env"), entry+"\n") {
			t.Errorf("the probe got %s", entry)
		}
	}
}

func TestCallsThatMakeNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		args           []string
		status         int
		stdout, stderr []string
	}{
		"no arguments":   {nil, 0, []string{"--up", "--own-flag"}, nil},
		"help":           {[]string{"--up", "-h", "--test=t"}, 0, []string{"--own-flag", "the usage of t"}, nil},
		"unknown flag":   {[]string{"--up", "--upp"}, 1, nil, []string{"unknown flag: --upp", "--own-flag"}},
		"bad value":      {[]string{"--up", "--own-flag=x"}, 1, nil, []string{`invalid argument "x"`}},
		"missing tester": {[]string{"--up", "--test=absent"}, 1, nil, []string{"kubetest2-tester-absent"}},
		"failed probe":   {[]string{"--up", "--test=t", "--", "--typo"}, 1, nil, []string{"unknown flag: --typo"}},
		"bad run ID":     {[]string{"--up", "--run-id=../x"}, 1, nil, []string{`"../x" cannot name a folder`}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCall(t)
			stdout, stderr := c.main(t.Context(), tc.status, tc.args...)
			c.contains(stdout, tc.stdout...)
			c.contains(stderr, tc.stderr...)
			c.madeNothing()
		})
	}
}

func TestStrayWordsAreIgnoredWithAWarning(t *testing.T) {
	c := newCall(t)
	_, stderr := c.main(t.Context(), 0, "--up", "false")
	c.equal("calls", calls(), "Up")
	c.contains(stderr, `ignoring ["false"]`)
}

func TestFolders(t *testing.T) {
	for name, tc := range map[string]struct{ env, args, artifacts, runDir string }{
		"defaults":              {"", "--run-id=r", "_artifacts", "_rundir/r"},
		"environment":           {"ARTIFACTS=a KUBETEST2_RUN_DIR=d PROW_JOB_ID=job", "--up", "a", "d/job"},
		"flags win":             {"ARTIFACTS=a KUBETEST2_RUN_DIR=d PROW_JOB_ID=job", "--artifacts=b --rundir=e --run-id=r", "b", "e/r"},
		"in artifacts":          {"", "--rundir-in-artifacts --run-id=r", "_artifacts", "_artifacts/_rundir/r"},
		"in artifacts, by name": {"KUBETEST2_RUN_DIR=d", "--rundir-in-artifacts --run-id=r", "_artifacts", "_artifacts/d/r"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCall(t)
			for entry := range strings.FieldsSeq(tc.env) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			c.main(t.Context(), 0, strings.Fields(tc.args)...)
			c.equal("artifacts", c.deployer.run.Artifacts, filepath.Join(c.dir, tc.artifacts))
			c.equal("run folder", c.deployer.run.Dir, filepath.Join(c.dir, tc.runDir))
			for _, made := range []string{tc.runDir, tc.artifacts + "/junit_runner.xml"} {
				if _, err := os.Stat(made); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestMetadataIsOverwritten(t *testing.T) {
	c := newCall(t)
	t.Setenv("KUBETEST2_VERSION", "kubetest2 version x")
	c.tester(`echo '{"tester-version": "stale"}' >"$ARTIFACTS/metadata.json"`)
	c.main(t.Context(), 0, "--test=t")
	first := c.deployer.run.ID
	c.main(t.Context(), 0, "--up")
	if _, err := uuid.Parse(first); err != nil || first == c.deployer.run.ID {
		t.Errorf("the run IDs are %q and %q, want two UUIDs", first, c.deployer.run.ID)
	}
	var got map[string]string
	if err := json.Unmarshal([]byte(read("_artifacts/metadata.json")), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]string{"kubetest-version": "kubetest2 version x", "deployer-version": "v9"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCommandsExpandFromTheDeployersEnvironment(t *testing.T) {
	c := newCall(t)
	t.Setenv("WORD", "a b")
	stdout, _ := c.main(t.Context(), 0, `--pre-test-cmd=printf,<%s>,$WORD,\$WORD-$WORD,$KUBECONFIG`)
	c.equal("arguments", stdout, "<a b><$WORD-$WORD><>")
}

func TestAStepFailsUntilItHasEnded(t *testing.T) {
	c := newCall(t)
	c.tester("cp " + runnerXML + " during.xml")
	c.main(t.Context(), 0, "--up", "--test=t")
	c.equal("JUnit during the test", c.cases("during.xml"), "Up Test!")
}

func TestAnInterruptStopsTheTesterAndFails(t *testing.T) {
	c := newCall(t)
	// It exits 0, and leaves a child that ignores the signal.
	c.tester(`(trap '' TERM; exec sh -c 'echo $$ >child; exec sleep 600') &
trap 'step Saved; exit 0' TERM
until [ -s child ]; do sleep 0.01; done; : >running; wait`)
	ctx, interrupt := context.WithCancelCause(t.Context())
	go func() {
		for _, err := os.Stat("running"); err != nil && ctx.Err() == nil; _, err = os.Stat("running") {
			time.Sleep(10 * time.Millisecond)
		}
		interrupt(errors.New("signal received"))
	}()
	_, stderr := c.main(ctx, 1, everyStep...)
	c.contains(stderr, "Test: signal received")
	c.equal("calls", calls(), "Build Up PreTestCmd Saved Down")
	c.equal("JUnit", c.cases(runnerXML), "Build Up PreTestCmd Test! Down")
	pid, err := strconv.Atoi(strings.TrimSpace(read("child")))
	if err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); process.Identify(pid).Alive(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the tester's child still runs")
		}
	}
}

func TestALostClusterFailsTheTest(t *testing.T) {
	for name, tester := range map[string]string{"while it runs": ": >lost; sleep 600", "as it ends": ": >lost"} {
		t.Run(name, func(t *testing.T) {
			c := newCall(t)
			c.tester(tester)
			_, stderr := c.main(t.Context(), 1, "--up", "--down", "--test=t")
			c.contains(stderr, "Test: etcd died")
			c.equal("JUnit", c.cases(runnerXML), "Up Test! Down")
		})
	}
}
