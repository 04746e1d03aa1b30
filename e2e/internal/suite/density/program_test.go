package density

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

const asTester = "DENSITY_TEST_AS_TESTER"

func TestMain(m *testing.M) {
	if os.Getenv(asTester) != "" {
		os.Exit(tester.Main(Suite(), os.Args[1:], os.Stdout, os.Stderr))
	}
	// These tests mostly wait, so the number of cores is no guide. A -parallel on the command line still wins.
	_ = flag.Set("test.parallel", "32")
	os.Exit(m.Run())
}

func TestInvalidFlagsFailTheProbe(t *testing.T) {
	t.Parallel()
	for args, says := range map[string]string{
		"--workload=nginx":                  "use one of pause, heavy, configmap, burst",
		"--pods-per-node=0":                 "from 1 to",
		"--pods-per-node=ten":               "pods-per-node",
		"--rate=0":                          "pods a second",
		"--rate=NaN":                        "pods a second",
		"--rate=Inf":                        "pods a second",
		"--namespaces=-1":                   "from 1 to",
		"--image=":                          "an image's name",
		"--cpu-request=lots":                "such as 100m",
		"--cpu-request=1e30":                "such as 100m",
		"--memory-request=-1Mi":             "such as 10Mi",
		"--memory-request=10m":              "write Mi",
		"--node-selector=a":                 "key=value",
		"--scheduler-name=MostAllocated":    "lower-case",
		"--hold=-1s":                        "negative",
		"--hold=1h":                         "shorter than --timeout=30m0s",
		"--startup-limit=5":                 "missing unit",
		"--workload=template":               "needs --pod-template",
		"--pod-template=missing.yaml":       "no such file",
		"--workload=heavy --pod-template=a": "only with --workload=template",
		"--namespace=a --namespaces=2":      "must be 1 with --namespace",
		"--probe-period=500ms":              "whole seconds",
		"--services=-1":                     "from 0 to",
		"--pods=5":                          "only with --workload=burst",
		"--workload=burst --pods=5 --pods-per-node=5": "not both",
		"--workload=heavy --pods-per-node=5":          "must be even",
		"--workload=heavy --query-interval=10ms":      "whole seconds",
		"--workload=configmap --hold=0":               "at least 5s",
		"--workload=configmap --timeout=30s":          "--hold=1m0s: must be shorter",
	} {
		var stdout, stderr bytes.Buffer
		code := tester.Main(Suite(), append([]string{"--help"}, strings.Fields(args)...), &stdout, &stderr)
		if code != 2 || !strings.Contains(stderr.String(), says) {
			t.Errorf("%s: status %d, and it should say %q:\n%s", args, code, says, &stderr)
		}
	}
}

func TestDefaultsFollowTheWorkload(t *testing.T) {
	t.Setenv("PROWGRID_PAUSE_IMAGE", "")
	t.Setenv("PROWGRID_POSTGRES_IMAGE", "local/postgres")
	for args, want := range map[string]string{
		"":                                 "registry.k8s.io/pause:3.10, 5 a second, hold 15s, limit 5s",
		"--rate=20":                        "registry.k8s.io/pause:3.10, 20 a second, hold 15s, limit 0s",
		"--pods-per-node=245":              "registry.k8s.io/pause:3.10, 5 a second, hold 15s, limit 0s",
		"--rate=20 --startup-limit=9s":     "registry.k8s.io/pause:3.10, 20 a second, hold 15s, limit 9s",
		"--services=10":                    "registry.k8s.io/pause:3.10, 5 a second, hold 15s, limit 0s",
		"--workload=burst":                 "registry.k8s.io/pause:3.10, 0 a second, hold 0s, limit 0s",
		"--workload=heavy":                 "local/postgres, 5 a second, hold 1m0s, limit 0s",
		"--workload=heavy --image=my/own1": "my/own1, 5 a second, hold 1m0s, limit 0s",
	} {
		c := newConfig()
		if err := errors.Join(c.flags.Parse(strings.Fields(args)), c.validate(time.Hour)); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%s, %v a second, hold %s, limit %s", c.Image, c.Rate, c.Hold, c.StartupLimit); got != want {
			t.Errorf("%q gives %s, want %s", args, got, want)
		}
	}
}

func TestTheManualHasEveryFlag(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../../../docs/node-density.md")
	if err != nil {
		t.Fatal(err)
	}
	newConfig().flags.VisitAll(func(f *pflag.Flag) {
		if !bytes.Contains(manual, []byte("`--"+f.Name+"`")) {
			t.Errorf("--%s is missing", f.Name)
		}
	})
}

func TestASignalLeavesTheSamplesAndAFailingCase(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			f := newFakeAPI("a")
			flags, artifacts := f.serve(t)
			cmd := exec.CommandContext(t.Context(), os.Args[0], append(flags, "--rate=1")...)
			cmd.Env = append(os.Environ(), asTester+"=1")
			// As when kubetest2 has exited, nobody reads the tester's output.
			output, err := cmd.StderrPipe()
			if err := errors.Join(err, cmd.Start(), output.Close()); err != nil {
				t.Fatal(err)
			}
			path := filepath.Join(artifacts, "node-density.json")
			for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
				run, err := result.Read(path)
				if err != nil && !os.IsNotExist(err) || time.Now().After(deadline) {
					t.Fatalf("no sample was written during the run: %v", err)
				}
				if err == nil && len(run.Pods) > 0 && run.Pods[0].StartedMs != nil {
					break
				}
			}
			if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			_ = cmd.Wait()

			run, err := result.Read(path)
			if err != nil {
				t.Fatal(err)
			}
			if run.Finished || run.Passed || run.Pods[0].StartedMs == nil {
				t.Errorf("the result is %+v", run)
			}
			if failed := failedInJUnit(t, artifacts); !slices.Contains(failed, result.EndCase) {
				t.Errorf("the failing cases are %q", failed)
			}
			if code := cmd.ProcessState.ExitCode(); signal != syscall.SIGKILL && (code != 1 || f.namespacesLeft() > 0) {
				t.Errorf("status %d, with %d namespaces left", code, f.namespacesLeft())
			}
		})
	}
}

func failedInJUnit(t *testing.T, artifacts string) (names []string) {
	t.Helper()
	var suite struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testcase"`
	}
	data, err := os.ReadFile(filepath.Join(artifacts, "junit_node-density.xml"))
	if err := errors.Join(err, xml.Unmarshal(data, &suite)); err != nil {
		t.Fatal(err)
	}
	for _, c := range suite.Cases {
		if c.Failure != "" {
			names = append(names, c.Name)
		}
	}
	return names
}
