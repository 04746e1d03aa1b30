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

// burnerJob has kube-burner do what node-density does: make a template's objects at 5 a second, time their pods, and remove them.
const burnerJob = `global: {gc: true, measurements: [{name: podLatency}]}
jobs:
- {name: density, namespace: burner, jobIterations: %d, qps: 5, burst: 5, preLoadImages: false, namespacedIterations: false,
   podWait: false, waitWhenFinished: true, objects: [{objectTemplate: object.yml, replicas: 1, inputVars: {image: %q}}]}
`

const (
	podTemplate = `apiVersion: v1
kind: Pod
metadata:
  name: pause-{{.Iteration}}
spec:
  containers:
  - name: pause
    image: {{.image}}
    resources: {requests: {cpu: 10m, memory: 10Mi}}
`
	deploymentTemplate = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: pause-{{.Iteration}}
spec:
  selector:
    matchLabels:
      app: pause-{{.Iteration}}
  template:
    metadata:
      labels:
        app: pause-{{.Iteration}}
    spec:
      containers:
      - name: pause
        image: {{.image}}
        resources: {requests: {cpu: 10m, memory: 10Mi}}
`
)

// A contest is one load, as node-density and kube-burner each apply it.
type contest struct {
	work, template     string
	iterations, rounds int
	flags              []string
	// target is the most that node-density may take, as a share of kube-burner's CPU and of its memory.
	target float64
}

func (b *bench) density() error {
	burner, err := peer("KUBE_BURNER", "kube-burner")
	if err != nil {
		b.missing("node-density: CPU", "kube-burner", "put it on PATH, or set KUBE_BURNER")
		return nil
	}
	image := os.Getenv("PROWGRID_PAUSE_IMAGE")
	for _, c := range []contest{
		{
			work: "node-density, 60 Deployments", template: deploymentTemplate, iterations: 60, rounds: 5, target: 0.4,
			flags: []string{"--manifest=object.yml", "--iterations=60", "--set=image=" + image, "--hold=0"},
		},
		{
			work: "node-density, 110 pods", template: podTemplate, iterations: 110, rounds: 1, target: 0.5,
			// It is the tester that is measured here, not the node, and kube-burner is given no limit either.
			flags: []string{"--pods-per-node=110", "--startup-limit=0"},
		},
	} {
		if err := b.besideBurner(c, burner, image); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) besideBurner(c contest, burner, image string) error {
	err := errors.Join(
		os.WriteFile(filepath.Join(b.scratch, "burner.yml"), fmt.Appendf(nil, burnerJob, c.iterations, image), 0o644),
		os.WriteFile(filepath.Join(b.scratch, "object.yml"), []byte(c.template), 0o644))
	if err != nil {
		return err
	}
	inScratch := func(program string, args ...string) func() (usage, error) {
		return func() (usage, error) {
			cmd := exec.Command(program, args...)
			cmd.Dir = b.scratch
			return measure(cmd)
		}
	}
	taken, err := medians(c.rounds,
		inScratch(b.program("kubetest2-tester-node-density"), c.flags...),
		inScratch(burner, "init", "--config=burner.yml", "--timeout=10m"))
	if err != nil {
		return err
	}
	b.atMost(c.work+": CPU", taken[0].cpu, "kube-burner", taken[1].cpu, c.target)
	b.atMost("the same: peak memory", taken[0].memory, "kube-burner", taken[1].memory, c.target)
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
		Properties []property `xml:"testcase>properties>property"`
	}
	text, err := os.ReadFile(file)
	if err = errors.Join(err, xml.Unmarshal(text, &report)); err != nil {
		return nil, err
	}
	found := map[string]string{}
	for _, p := range report.Properties {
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
