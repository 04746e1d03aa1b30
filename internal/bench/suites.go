package main

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// burnerJob is node-density's default work as kube-burner takes it: 110 pause pods at 5 a second, timed, then removed.
const (
	burnerJob = `global: {gc: true, measurements: [{name: podLatency}]}
jobs:
- {name: density, namespace: burner, jobIterations: 110, qps: 5, burst: 5, preLoadImages: false,
   namespacedIterations: false, podWait: false, waitWhenFinished: true, objects: [{objectTemplate: pod.yml, replicas: 1}]}
`
	burnerPod = `apiVersion: v1
kind: Pod
metadata:
  name: pause-{{.Iteration}}
spec:
  containers: [{name: pause, image: %q, resources: {requests: {cpu: 10m, memory: 10Mi}}}]
`
)

func (b *bench) density() error {
	const work = "node-density, 110 pods: CPU"
	burner, err := peer("KUBE_BURNER", "kube-burner")
	if err != nil {
		b.missing(work, "kube-burner", "put it on PATH, or set KUBE_BURNER")
		return nil
	}
	err = errors.Join(os.WriteFile(filepath.Join(b.scratch, "burner.yml"), []byte(burnerJob), 0o644),
		os.WriteFile(filepath.Join(b.scratch, "pod.yml"), fmt.Appendf(nil, burnerPod, os.Getenv("PROWGRID_PAUSE_IMAGE")), 0o644))
	if err != nil {
		return err
	}
	taken, err := medians(1, func() (usage, error) {
		// It is the tester that is measured here, not the node, and kube-burner is given no limit either.
		return measure(exec.Command(b.program("kubetest2-tester-node-density"), "--pods-per-node=110", "--startup-limit=0"))
	}, func() (usage, error) {
		cmd := exec.Command(burner, "init", "--config=burner.yml", "--timeout=10m")
		cmd.Dir = b.scratch
		return measure(cmd)
	})
	if err != nil {
		return err
	}
	b.atMost(work, taken[0].cpu, "kube-burner", taken[1].cpu, 0.5)
	b.atMost("the same: peak memory", taken[0].memory, "kube-burner", taken[1].memory, 0.5)
	return nil
}

func (b *bench) watch() error {
	var memory []figure
	for _, run := range []struct{ scenario, duration string }{{"by-name", "40s"}, {"by-name", "160s"}, {"by-label", "40s"}} {
		taken, err := measure(exec.Command(b.program("kubetest2-tester-watch-load"), "--watchers=5000", "--scenario="+run.scenario, "--duration="+run.duration))
		if err != nil {
			return err
		}
		cpu, err := properties(filepath.Join(os.Getenv("ARTIFACTS"), "junit_watch-load.xml"), "tester_cpu_seconds", "apiserver_cpu_seconds")
		if err != nil {
			return err
		}
		if memory = append(memory, taken.memory); run.duration == "40s" {
			b.atMost("watch-load "+run.scenario+", 5,000 watchers: CPU", figure{cpu[0], "CPU s"}, "the API server", figure{cpu[1], "CPU s"}, 0.5)
		}
	}
	b.atMost("watch-load by-name for 160 s: peak memory", memory[1], "for 40 s", memory[0], 1.1)
	return nil
}

// properties reads figures from a tester's JUnit file.
func properties(file string, names ...string) ([]float64, error) {
	type property struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	}
	var report struct {
		OfSuite  []property `xml:"testcase>properties>property"`
		OfSuites []property `xml:"testsuite>testcase>properties>property"`
	}
	text, err := os.ReadFile(file)
	if err = errors.Join(err, xml.Unmarshal(text, &report)); err != nil {
		return nil, err
	}
	found := map[string]string{}
	for _, p := range append(report.OfSuite, report.OfSuites...) {
		found[p.Name] = p.Value
	}
	values := make([]float64, len(names))
	for i, name := range names {
		if values[i], err = strconv.ParseFloat(found[name], 64); err != nil {
			return nil, fmt.Errorf("%s lacks the figure %s", file, name)
		}
	}
	return values, nil
}
