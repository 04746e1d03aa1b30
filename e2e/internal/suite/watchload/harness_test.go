package watchload

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// small makes 20 writes to 4 objects. Later flags override it.
var small = []string{"--watchers=8", "--objects=4", "--rate=20", "--duration=1s", "--drain=1m", "--timeout=5m"}

// finished is a run of the tester.
type finished struct {
	*result.Result
	t      *testing.T
	status int
	output string
}

func runTester(t *testing.T, kubeconfig string, flags ...string) finished {
	t.Helper()
	dir := t.TempDir()
	var stdout, stderr bytes.Buffer
	status := Main(slices.Concat(small, flags, []string{"--kubeconfig=" + kubeconfig, "--artifacts=" + dir}), &stdout, &stderr)
	run, err := result.Read(filepath.Join(dir, contract.ResultFile(contract.WatchLoad)))
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s%s", &stderr, &stdout)
		}
	})
	return finished{Result: run, t: t, status: status, output: stderr.String() + stdout.String()}
}

// failsOnly asserts which cases failed. A busy machine may fall behind the pace, so that alone is let pass.
func (f finished) failsOnly(want ...string) finished {
	f.t.Helper()
	var got []string
	for _, failure := range f.Failures() {
		if !strings.Contains(failure.Failure, "achieved_rate is ") {
			got = append(got, failure.Name)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		f.t.Errorf("the failed cases are %q, want %q", got, want)
	}
	if f.status != min(len(f.Failures()), 1) {
		f.t.Errorf("exit status %d with %d failed cases", f.status, len(f.Failures()))
	}
	return f
}

func (f finished) passes() finished {
	f.t.Helper()
	return f.failsOnly()
}

func (f finished) has(want map[string]float64) finished {
	f.t.Helper()
	for name, value := range want {
		if got, ok := f.Value(name); !ok || got != value {
			f.t.Errorf("%s is %v (measured: %v), want %v", name, got, ok, value)
		}
	}
	return f
}

func (f finished) hasPositive(names ...string) finished {
	f.t.Helper()
	for _, name := range names {
		if got, _ := f.Value(name); got <= 0 {
			f.t.Errorf("%s is %v, want more than 0", name, got)
		}
	}
	return f
}

func (f finished) lacks(name, reason string) finished {
	f.t.Helper()
	if figure, _ := f.Figure(name); figure.Value != nil || !strings.Contains(figure.Absent, reason) {
		f.t.Errorf("%s is %+v, want it absent because of %q", name, figure, reason)
	}
	return f
}

func (f finished) says(text string) finished {
	f.t.Helper()
	if !strings.Contains(f.output, text) {
		f.t.Errorf("the output lacks %q", text)
	}
	return f
}

// together runs subtests at once, whatever -parallel is: they spend their time waiting for namespaces to go.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("never happened: %s", what)
			return
		}
	}
}

func clientOf(t *testing.T, cluster *clustertest.Cluster) corev1client.CoreV1Interface {
	config := cluster.RESTConfig()
	config.QPS = -1
	return corev1client.NewForConfigOrDie(config)
}

func assertNothingLeft(t *testing.T, cluster *clustertest.Cluster) {
	t.Helper()
	left, err := clientOf(t, cluster).Namespaces().List(t.Context(), metav1.ListOptions{LabelSelector: tester.RunLabel})
	if err != nil || len(left.Items) > 0 {
		t.Errorf("namespaces are left: %v, %v", left, err)
	}
}
