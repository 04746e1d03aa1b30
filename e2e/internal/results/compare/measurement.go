package compare

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// A Measurement is one finished run's result, without its samples, so that many can be held at once.
type Measurement struct {
	result.Result
	// dir holds the result and its profiles.
	dir             string
	facts, settings map[string]string
	phases          []result.Figure
}

// NewMeasurement takes a result that was read from dir.
func NewMeasurement(dir string, run *result.Result) Measurement {
	m := Measurement{Result: *run, dir: dir, facts: Facts(run), settings: Settings(run), phases: startupPhases(run.Pods)}
	m.Pods = nil
	m.Histograms = nil
	m.Usage = nil
	m.APICalls = nil
	return m
}

// Fails reports whether the run failed the named check.
func (r Measurement) Fails(check string) bool {
	return slices.ContainsFunc(r.Cases, func(c result.Case) bool { return c.Name == check && c.Failure != "" })
}

// Facts are a run's parameters and what it was measured on: a different kernel explains as much as a different flag.
func Facts(run *result.Result) map[string]string {
	facts := map[string]string{"Kubernetes": run.Cluster.KubernetesVersion, "nodes": strconv.Itoa(len(run.Cluster.Nodes))}
	if len(run.Cluster.Nodes) > 0 {
		node := run.Cluster.Nodes[0]
		facts["node OS"] = node.OSImage
		facts["node kernel"] = node.Kernel
		facts["node architecture"] = node.Arch
		facts["node runtime"] = node.Runtime
	}
	if on, known := run.Value("apiserver_watch_cache"); known {
		facts["watch cache"] = strconv.FormatBool(on > 0)
	}
	maps.Copy(facts, run.Parameters)
	return facts
}

// Settings are the components' flags and configuration, under names such as "kubelet maxPods". Older results have none.
func Settings(run *result.Result) map[string]string {
	settings := map[string]string{}
	for component, values := range run.Cluster.Settings {
		for name, value := range values {
			settings[component+" "+name] = value
		}
	}
	if run.Cluster.OCIRuntime != "" {
		settings["OCI runtime"] = run.Cluster.OCIRuntime
	}
	if run.Cluster.CgroupDriver != "" {
		settings["cgroup driver"] = run.Cluster.CgroupDriver
	}
	return settings
}

// A Difference is a parameter or a setting that was not the same in every run.
type Difference struct {
	Name string   `json:"name"`
	A    []string `json:"a"`
	B    []string `json:"b"`
}

// String reads "scenario: by-name → by-label".
func (d Difference) String() string {
	side := func(values []string) string { return cmp.Or(strings.Join(values, ", "), "(none)") }
	return d.Name + ": " + side(d.A) + " → " + side(d.B)
}

func differences(a, b []Measurement) []Difference {
	found := differing(a, b, func(run Measurement) map[string]string { return run.facts })
	hasSettings := func(run Measurement) bool { return len(run.settings) > 0 }
	if slices.ContainsFunc(a, hasSettings) && slices.ContainsFunc(b, hasSettings) {
		found = append(found, differing(a, b, func(run Measurement) map[string]string { return run.settings })...)
	}
	return found
}

func differing(a, b []Measurement, factsOf func(Measurement) map[string]string) []Difference {
	type key struct{ tester, name string }
	values := map[key][2][]string{}
	for side, runs := range [][]Measurement{a, b} {
		for _, run := range runs {
			for name, value := range factsOf(run) {
				sides := values[key{run.Tester, name}]
				sides[side] = append(sides[side], value)
				values[key{run.Tester, name}] = sides
			}
		}
	}
	inOrder := func(x, y key) int { return cmp.Or(cmp.Compare(x.tester, y.tester), cmp.Compare(x.name, y.name)) }
	found := []Difference{}
	for _, k := range slices.SortedFunc(maps.Keys(values), inOrder) {
		d := Difference{Name: k.name, A: distinct(values[k][0]), B: distinct(values[k][1])}
		if len(d.A) > 1 || !slices.Equal(d.A, d.B) {
			found = append(found, d)
		}
	}
	return found
}

func distinct(values []string) []string {
	sorted := append([]string{}, values...)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}
