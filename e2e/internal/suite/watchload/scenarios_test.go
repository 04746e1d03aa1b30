package watchload

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
	"github.com/prowgrid/prowgrid/internal/contract"
)

var (
	smallInformers = []string{"--watchers=2", "--unrelated-objects=10", "--unrelated-rate=30"}
	smallList      = []string{"--scenario=list", "--objects=20", "--page-size=7", "--list-rate=2"}
	// One event of these is more than a stalled watcher buffers.
	smallSlow = []string{"--scenario=slow-watcher", "--slow-watchers=2", "--object-size=20000", "--rate=30", "--duration=9s"}
)

var listFigures = []string{
	"list_cached_p50_ms", "list_consistent_p90_ms", "list_paged_p99_ms", "apiserver_memory_at_0pct_mib", "apiserver_memory_at_100pct_mib",
}

func TestScenarios(t *testing.T) {
	cluster := clustertest.ControlPlane(t)
	configMaps := clientOf(t, cluster).ConfigMaps(metav1.NamespaceDefault)
	lookalike := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "object-0",
		Labels: map[string]string{watcher.NameLabel: "object-0"}}}
	lookalike, err := configMaps.Create(t.Context(), lookalike, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	selecting := func(scenario string) func(*testing.T) {
		return func(t *testing.T) {
			runTester(t, cluster.Kubeconfig, "--scenario="+scenario, "--watchers=40", "--connections=3").passes().
				has(map[string]float64{"events_expected": 200, "events_delivered": 200, "events_missed": 0, "relists": 0,
					"connections": 3}).
				hasPositive("delivery_p50_ms", "delivery_p99_ms", "achieved_rate", "apiserver_cpu_seconds", "apiserver_memory_mib",
					"tester_cpu_seconds")
		}
	}
	together(t, map[string]func(*testing.T){
		byName:  selecting(byName),
		byLabel: selecting(byLabel),
		clusterWide: func(t *testing.T) {
			run := runTester(t, cluster.Kubeconfig, append(smallInformers, "--scenario=cluster-wide")...).passes().
				has(map[string]float64{"events_expected": 40, "events_delivered": 40}).hasPositive("reconciles_wasted", "received_bytes")
			if cached, _ := run.Value("informer_cache_objects"); cached < 14 {
				t.Errorf("an informer caches %v objects, want the 4 and the 10 unrelated at least", cached)
			}
		},
		scoped: func(t *testing.T) {
			runTester(t, cluster.Kubeconfig, append(smallInformers, "--scenario=scoped")...).passes().
				has(map[string]float64{"reconciles": 40, "reconciles_wasted": 0, "reconciles_per_change": 1, "informer_cache_objects": 4,
					"unrelated_writes": 30})
		},
		slowWatcher: func(t *testing.T) {
			runTester(t, cluster.Kubeconfig, smallSlow...).passes().
				has(map[string]float64{"events_missed": 0, "slow_watchers_in_wrong_state": 0}).
				hasPositive("slow_watches_dropped", "delivery_before_stall_p99_ms", "delivery_after_stall_p99_ms")
		},
		list: func(t *testing.T) {
			runTester(t, cluster.Kubeconfig, smallList...).passes().hasPositive(listFigures...).hasPositive("list_streamed_p50_ms").
				has(map[string]float64{"list_paged_count": 2, "apiserver_watch_cache": 1})
		},
		"SIGTERM": func(t *testing.T) { testSignal(t, cluster, syscall.SIGTERM) },
	})

	t.Run(outage, func(t *testing.T) {
		t.Setenv(contract.EtcdStopVariable, cluster.Getenv(contract.EtcdStopVariable))
		t.Setenv(contract.EtcdStartVariable, cluster.Getenv(contract.EtcdStartVariable))
		addServerLease(t, cluster)
		runTester(t, cluster.Kubeconfig, "--scenario=outage", "--duration=5s", "--outage-duration=3s", "--request-timeout=1s").passes().
			hasPositive("recovery_ms", "errors_5xx", "writes_failed").has(map[string]float64{"writes_lost": 0, "apiservers": 2}).
			says("2 API servers stand behind this address")
	})

	assertNothingLeft(t, cluster)
	if now, err := configMaps.Get(t.Context(), lookalike.Name, metav1.GetOptions{}); err != nil ||
		now.ResourceVersion != lookalike.ResourceVersion {
		t.Errorf("a ConfigMap that no run made was touched: %v, %v", now, err)
	}
	t.Run("SIGKILL", func(t *testing.T) { testSignal(t, cluster, syscall.SIGKILL) })
}

// Here the server's history is etcd's, so a quick compaction brings a real 410.
func TestWithoutTheWatchCache(t *testing.T) {
	cluster := clustertest.ControlPlane(t, "--watch-cache=false", "--compaction-interval=1s")
	// On a busy machine, compaction this quick overtakes healthy watchers too, and the run rightly fails for it.
	run := func(t *testing.T, flags []string) finished {
		run := runTester(t, cluster.Kubeconfig, flags...).has(map[string]float64{"events_missed_silently": 0, "apiserver_watch_cache": 0})
		if missed, _ := run.Value("events_missed"); missed > 0 {
			return run.failsOnly(missedCase)
		}
		return run.passes()
	}
	together(t, map[string]func(*testing.T){
		list: func(t *testing.T) { run(t, smallList).hasPositive(listFigures...) },
		slowWatcher: func(t *testing.T) {
			run(t, smallSlow).hasPositive("slow_watches_expired", "slow_relists", "slow_events_missed")
		},
	})
}

func TestAnOldServersWatchCacheIsSeen(t *testing.T) {
	cluster := clustertest.ControlPlane(t, "--kubernetes-version=1.25.3")
	runTester(t, cluster.Kubeconfig).passes().has(map[string]float64{"apiserver_watch_cache": 1})
}

// addServerLease makes the lease that a second API server would.
func addServerLease(t *testing.T, cluster *clustertest.Cluster) {
	_, err := coordinationv1client.NewForConfigOrDie(cluster.RESTConfig()).Leases(metav1.NamespaceSystem).
		Create(t.Context(), &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: "apiserver-second",
				Labels: map[string]string{"apiserver.kubernetes.io/identity": "kube-apiserver"}},
			Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(3600))},
		}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
}

func testSignal(t *testing.T, cluster *clustertest.Cluster, signal os.Signal) {
	dir := t.TempDir()
	var output bytes.Buffer
	cmd := exec.Command(filepath.Join(clustertest.Bin(t), "kubetest2-tester-watch-load"),
		"--watchers=2", "--objects=2", "--rate=5", "--duration=10m", "--kubeconfig="+cluster.Kubeconfig, "--artifacts="+dir)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	hasSamples := func() (*result.Result, bool) {
		run, err := result.Read(filepath.Join(dir, contract.ResultFile(contract.WatchLoad)))
		if err != nil {
			return nil, false
		}
		_, measured := run.Value("delivery_p50_ms")
		return run, measured
	}
	eventually(t, "samples on disk", func() bool { _, ok := hasSamples(); return ok })
	if err := cmd.Process.Signal(signal); err != nil {
		t.Error(err)
	}
	if cmd.Wait() == nil {
		t.Errorf("the exit status is 0\n%s", &output)
	}
	if run, ok := hasSamples(); !ok || run.Finished || len(run.Failures()) != 1 {
		t.Errorf("want an unfinished result with its samples and one failed case, got %+v\n%s", run, &output)
	}
}
