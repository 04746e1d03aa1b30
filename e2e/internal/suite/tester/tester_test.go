package tester

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

func demo(run func(context.Context, *Session) error) Suite {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	size := flags.Int("size", 1, "how many")
	return Suite{
		Name:    "demo",
		Flags:   flags,
		Timeout: time.Minute,
		Run:     run,
		Needs:   func() suite.Needs { return suite.Needs{} },
		Access:  func() Access { return Access{} },
		Gate:    func() []string { return nil },
		Validate: func(time.Duration) error {
			if *size < 1 {
				return errors.New("--size is too small")
			}
			return nil
		},
	}
}

func call(suite Suite, args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = Main(suite, args, &out, &errs)
	return code, out.String(), errs.String()
}

// cluster sets $KUBECONFIG to a server with no nodes, and $ARTIFACTS to the folder that it returns.
// namespaces answers requests about any one namespace.
func cluster(t *testing.T, namespaces http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/version":
			fmt.Fprint(w, `{"gitVersion": "v1.34.3"}`)
		case strings.HasPrefix(r.URL.Path, "/api/v1/namespaces/"):
			namespaces(w, r)
		default:
			fmt.Fprint(w, "{}")
		}
	}))
	t.Cleanup(server.Close)
	dir := t.TempDir()
	text := fmt.Sprintf("current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\n"+
		"clusters: [{name: c, cluster: {server: %q}}]", server.URL)
	if err := os.WriteFile(filepath.Join(dir, "kubeconfig"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", filepath.Join(dir, "kubeconfig"))
	t.Setenv(deployerVariable, "test")
	t.Setenv("ARTIFACTS", filepath.Join(dir, "artifacts"))
	return filepath.Join(dir, "artifacts")
}

func read(t *testing.T, artifacts string) *result.Result {
	t.Helper()
	run, err := result.Read(filepath.Join(artifacts, "demo.json"))
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func makeNamespace(ctx context.Context, s *Session) error {
	_, err := s.Namespace(ctx, "a")
	return err
}

func TestTheProbeChecksEverythingAndTouchesNothing(t *testing.T) {
	artifacts := cluster(t, nil)
	if code, stdout, _ := call(demo(nil), "--help", "--size=2"); code != 0 || !strings.Contains(stdout, "--size int") {
		t.Errorf("status %d:\n%s", code, stdout)
	}
	if code, stdout, _ := call(demo(nil), "--version"); code != 0 || !strings.HasPrefix(stdout, "kubetest2-tester-demo ") {
		t.Errorf("status %d:\n%s", code, stdout)
	}
	code, stdout, stderr := call(demo(nil), "--help", "--size=0", "--timeout=0", "--cleanup-timeout=-1s", "false")
	for _, says := range []string{"--size is too small", "--timeout must", "--cleanup-timeout must", `unexpected argument "false"`} {
		if code != 2 || stdout != "" || !strings.Contains(stderr, says) {
			t.Errorf("status %d, and it should say %q:\n%s", code, says, stderr)
		}
	}
	if code, _, stderr := call(demo(nil), "--help", "--sise=2"); code != 2 || !strings.Contains(stderr, "--sise") {
		t.Errorf("status %d:\n%s", code, stderr)
	}
	if _, err := os.Stat(artifacts); err == nil {
		t.Error("the probe made the artifacts folder")
	}
}

func TestARunLeavesItsResults(t *testing.T) {
	artifacts := cluster(t, http.NotFound)
	code, stdout, stderr := call(demo(func(ctx context.Context, s *Session) error {
		if failures := read(t, artifacts).Failures(); len(failures) != 1 {
			t.Errorf("while it runs, the failures are %v", failures)
		}
		if limiter := s.Client.Core.GetRateLimiter(); limiter != nil {
			t.Errorf("the client is limited to %v a second", limiter.QPS())
		}
		s.Track(func(r *result.Result) string {
			r.Check("Sized", nil, result.Measured("size_bytes", "B", result.Higher, 42))
			return ""
		})
		return makeNamespace(ctx, s)
	}), "--size=3", "--all-figures")
	run := read(t, artifacts)
	if code != 0 || !run.Passed || !regexp.MustCompile(`size_bytes +42`).MatchString(stdout) {
		t.Errorf("status %d:\n%s%s", code, stdout, stderr)
	}
	if diff := cmp.Diff(map[string]string{"size": "3", "timeout": "1m0s", "cleanup-timeout": "5m0s"}, run.Parameters); diff != "" {
		t.Error(diff)
	}
	if metadata, err := os.ReadFile(filepath.Join(artifacts, result.MetadataName)); !bytes.Contains(metadata,
		[]byte(`"job-version": "v1.34.3"`)) {
		t.Errorf("metadata: %s, %v", metadata, err)
	}
}

func TestCleanUpOutlivesTheTimeout(t *testing.T) {
	artifacts := cluster(t, nil)
	cleaned := false
	code, _, _ := call(demo(func(ctx context.Context, s *Session) error {
		s.Defer(func(ctx context.Context) error {
			cleaned = ctx.Err() == nil
			return nil
		})
		<-ctx.Done()
		return ctx.Err()
	}), "--timeout=3s")
	if run := read(t, artifacts); code != 1 || !cleaned || run.Finished ||
		!strings.Contains(run.Failures()[0].Failure, "timed out after 3s (--timeout)") {
		t.Errorf("status %d, cleaned %v: %+v", code, cleaned, run)
	}
}

func stuck(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"status": {"conditions": [{"status": "True", "message": "a finalizer remains"}]}}`)
}

func TestANamespaceThatStaysFailsACaseThatNamesIt(t *testing.T) {
	artifacts := cluster(t, stuck)
	code, _, _ := call(demo(makeNamespace), "--cleanup-timeout=3s")
	failures := read(t, artifacts).Failures()
	if code != 1 || len(failures) != 1 || failures[0].Name != CleanupCase {
		t.Fatalf("status %d: %+v", code, failures)
	}
	for _, says := range []string{"left: demo-", "a finalizer remains", "kubectl delete namespace -l prowgrid/run="} {
		if !strings.Contains(failures[0].Failure, says) {
			t.Errorf("it should say %q:\n%s", says, failures[0].Failure)
		}
	}
}

func TestALaterSignalCutsTheCleanUpShort(t *testing.T) {
	var polls atomic.Int32
	artifacts := cluster(t, func(w http.ResponseWriter, r *http.Request) {
		polls.Add(1)
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		stuck(w, r)
	})
	// The last signal may land after Main has let go of them.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
	code, stdout, _ := call(demo(makeNamespace))
	if run := read(t, artifacts); code != 1 || run.Finished || !strings.Contains(stdout, "a second signal") || polls.Load() < 2 {
		t.Errorf("status %d after %d signals:\n%s", code, polls.Load(), stdout)
	}
}

func TestNoClusterIsAClearFailure(t *testing.T) {
	artifacts := cluster(t, nil)
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "missing"))
	code, stdout, _ := call(demo(nil))
	if code != 1 || !strings.Contains(stdout, "set --kubeconfig or --context") || read(t, artifacts).Passed {
		t.Errorf("status %d:\n%s", code, stdout)
	}
}

func TestResultsThatCannotBeWrittenStopTheRunBeforeItBegins(t *testing.T) {
	cluster(t, nil)
	code, _, stderr := call(demo(nil), "--artifacts="+os.Getenv("KUBECONFIG"))
	if code != 1 || !strings.Contains(stderr, "--artifacts") {
		t.Errorf("status %d:\n%s", code, stderr)
	}
}
