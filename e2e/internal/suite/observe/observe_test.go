package observe

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles/profiletest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

type session struct {
	sync.Mutex
	run result.Result
}

func (s *session) Record(change func(*result.Result)) {
	s.Lock()
	defer s.Unlock()
	change(&s.run)
}

func (s *session) Warnf(format string, args ...any) {
	s.Record(func(r *result.Result) { r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...)) })
}

func (s *session) hasFigure(name string) bool {
	_, has := s.run.Figure(name)
	return has
}

// A cluster of some other deployer's, whose API server forbids profiling and whose kubelet allows it.
func foreignCluster(t *testing.T) *httptest.Server {
	const kubelet = "/api/v1/nodes/n1/proxy"
	var scrapes atomic.Int64
	profile := profiletest.CPU(t, map[string]int64{"k8s.io/a.f": 3})
	mux := http.NewServeMux()
	mux.HandleFunc(kubelet+"/metrics", func(w http.ResponseWriter, _ *http.Request) {
		n := scrapes.Add(1)
		fmt.Fprintf(w, "%s %d\n%s 2097152\n", cpuMetric, n, memoryMetric)
		fmt.Fprintf(w, "%[1]s{operation_type=\"run_podsandbox\"} %d\n%[1]s{operation_type=\"version\"} 1\n", criMetric, 4*n)
	})
	mux.HandleFunc(kubelet+"/stats/summary", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"node": {"systemContainers": [{"name": "kubelet", "memory": {"workingSetBytes": 1048576}}]}}`)
	})
	mux.HandleFunc(kubelet+"/debug/pprof/", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(profile) })
	mux.HandleFunc(kubelet+"/configz", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"kubeletconfig": {"maxPods": 110, "cgroupDriver": "systemd", "staticPodPath": "/etc/pods"}}`)
	})
	mux.HandleFunc("/api/v1/namespaces/kube-system/pods", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"items": [{"metadata": {"labels": {"component": "kube-apiserver"}}, "spec": {"containers": [
			{"command": ["kube-apiserver", "--watch-cache=false", "--etcd-servers=https://10.0.0.2:2379"]}]}}]}`)
	})
	mux.HandleFunc("/debug/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}

func TestWhatTheAPIOffersIsRecorded(t *testing.T) {
	var s session
	dir := t.TempDir()
	observer, err := New(&s, &rest.Config{Host: foreignCluster(t).URL}, nil,
		Options{Profiled: Components{APIServer, Kubelet, Scheduler}, Artifacts: dir})
	if err != nil {
		t.Fatal(err)
	}
	observer.Start(t.Context(), Load{Nodes: []string{"n1"}})()

	// Private settings are left out as the result is written.
	if err := s.run.Write(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	wantSettings := map[string]map[string]string{
		APIServer: {"--watch-cache": "false"},
		Kubelet:   {"maxPods": "110", "cgroupDriver": "systemd"},
	}
	if diff := cmp.Diff(result.Cluster{CgroupDriver: "systemd", Settings: wantSettings}, s.run.Cluster); diff != "" {
		t.Error(diff)
	}
	if seconds, _ := s.run.Value("cri_run_podsandbox_seconds"); seconds != 4 || s.hasFigure("cri_version_seconds") {
		t.Errorf("got the figures %+v", s.run.Figures)
	}
	// Its memory is the working set, as in kubelet_memory_mib, and not the 2 MiB that are resident.
	if len(s.run.Usage) != 1 || s.run.Usage[0].Samples[1].CPUCores == nil || s.run.Usage[0].Samples[1].MemoryMiB != 1 {
		t.Errorf("got the usage %+v", s.run.Usage)
	}
	for component, absent := range map[string]string{APIServer: "403 Forbidden", Scheduler: "how to reach", Kubelet: ""} {
		if !slices.ContainsFunc(s.run.Profiles, func(p result.Profile) bool {
			return p.Component == component && strings.Contains(p.Absent, absent) && (p.File != "") == (absent == "")
		}) {
			t.Errorf("%s: got %+v", component, s.run.Profiles)
		}
	}
	file, err := os.Open(filepath.Join(dir, "profile_kubelet_cpu.pprof"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	summary, err := profiles.Summarize(file)
	if err != nil {
		t.Fatal(err)
	}
	both := []*profiles.Summary{summary}
	if frames := profiles.Flame(both, both, 10); frames[len(frames)-1].Function != "k8s.io/a.f" {
		t.Errorf("got %+v", frames)
	}
}

func TestPressureAndStealAreSharesOfTheLoad(t *testing.T) {
	read := func(stalledMicros, steal, idle int, at time.Time) machineReading {
		dir := t.TempDir()
		for name, content := range map[string]string{
			"pressure/cpu": fmt.Sprintf("some avg10=0.00 avg60=0.00 avg300=0.00 total=%d\n", stalledMicros),
			"stat":         fmt.Sprintf("cpu  0 0 0 %d 0 0 0 %d 0 0\n", idle, steal),
		} {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		reading := readMachine(dir, 0, &suite.Cluster{})
		reading.at = at
		return reading
	}
	start := time.Now()
	got := read(6e6, 300, 800, start.Add(10*time.Second)).since(read(1e6, 100, 200, start))
	if diff := cmp.Diff(&result.Machine{CPUPressure: new(0.5), Steal: new(0.25)}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnknownComponentIsRefused(t *testing.T) {
	var components Components
	if err := components.Set("apiserver,kublet"); err == nil || !strings.Contains(err.Error(), "kublet") {
		t.Errorf("got %v", err)
	}
}

func TestForeignCPUIsWhatTheRunsOwnProcessesLeave(t *testing.T) {
	const kthreadd, tester, cluster = 2, 10, 20
	type process struct{ pid, parent, ticks, reaped int }
	cgroup := t.TempDir()
	read := func(machineTicks int, at time.Time, processes ...process) machineReading {
		dir := t.TempDir()
		files := map[string]string{"stat": fmt.Sprintf("cpu  %d 0 0 0 0 0 0 0 0 0\n", machineTicks)}
		for _, p := range processes {
			name := "a"
			if p.pid == kthreadd {
				name = "kthreadd"
			}
			files[fmt.Sprint(p.pid, "/stat")] = fmt.Sprintf("%d (%s) S %d 0 0 0 0 0 0 0 0 0 %d 0 %d 0%s\n",
				p.pid, name, p.parent, p.ticks, p.reaped, strings.Repeat(" 0", 35))
		}
		for name, content := range files {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		reading := readMachine(dir, tester, &suite.Cluster{Process: cluster, Cgroup: cgroup})
		reading.at = at
		return reading
	}
	start := time.Now()
	before := read(1000, start, process{tester, 1, 0, 0}, process{cluster, 1, 0, 0}, process{21, cluster, 100, 0})
	// Process 21 has ended after 300 more, 23 is a new grandchild, and 30 is a stranger.
	after := read(3000, start.Add(10*time.Second), process{tester, 1, 100, 0}, process{cluster, 1, 0, 400},
		process{22, cluster, 0, 0}, process{23, 22, 100, 0}, process{30, 1, 1500, 0})
	if got := after.foreignSince(before); got.Value == nil || *got.Value != 1.5 {
		t.Errorf("got %+v", got)
	}
	if got := read(3000, start.Add(time.Second), process{tester, 1, 0, 0}).foreignSince(before); got.Value != nil {
		t.Errorf("with the cluster out of sight, got %v", *got.Value)
	}

	// Of the kernel's threads, 3 has ended with 900 from before the run, 4 has worked for 200, and 5 is new.
	idle := []process{{kthreadd, 0, 0, 0}, {tester, 1, 0, 0}, {cluster, 1, 0, 0}}
	before = read(1000, start, append(idle, process{3, kthreadd, 900, 0}, process{4, kthreadd, 50, 0})...)
	after = read(1400, start.Add(10*time.Second), append(idle, process{4, kthreadd, 250, 0}, process{5, kthreadd, 100, 0})...)
	if got := after.foreignSince(before); got.Value == nil || *got.Value != 0.1 {
		t.Errorf("with a kernel thread gone, got %+v", got)
	}

	// Process 21 has died with its container, after 3 s more that only the cgroup has counted.
	for file, counts := range map[string][2]string{
		"cpu.stat":      {"usage_usec 9000000\nuser_usec 1\n", "usage_usec 12000000\nuser_usec 1\n"},
		"cpuacct.usage": {"9000000000\n", "12000000000\n"},
	} {
		cgroup = t.TempDir()
		count := func(text string) {
			if err := os.WriteFile(filepath.Join(cgroup, file), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		count(counts[0])
		before = read(1000, start, append(idle, process{21, cluster, 900, 0})...)
		count(counts[1])
		after = read(1400, start.Add(10*time.Second), idle...)
		if got := after.foreignSince(before); got.Value == nil || *got.Value != 0.1 {
			t.Errorf("by %s, got %+v", file, got)
		}
	}
}
