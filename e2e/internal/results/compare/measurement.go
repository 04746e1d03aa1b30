package compare

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// A Measurement is one finished run, with no more of its result than a comparison needs.
type Measurement struct {
	// Tester keeps apart the figures of different suites.
	Tester     string
	Figures    []result.Figure
	Gate       []string
	Parameters map[string]string

	// dir holds the result and its profiles.
	dir    string
	failed bool
	// failedChecks are the names of its failing cases.
	failedChecks []string
	settings     map[string]string
	warnings     []string
	// busy says how the machine was loaded by others, if it was.
	busy     string
	machine  result.Machine
	phases   []result.Figure
	profiles []result.Profile
}

// NewMeasurement takes a result that was read from dir.
func NewMeasurement(dir string, run *result.Result) Measurement {
	var failedChecks []string
	for _, failure := range run.Failures() {
		if failure.Name != result.MachineCase {
			failedChecks = append(failedChecks, failure.Name)
		}
	}
	return Measurement{
		Tester:       run.Tester,
		Figures:      run.Figures,
		Gate:         run.Gate,
		Parameters:   Facts(run),
		dir:          dir,
		failed:       !run.Passed,
		failedChecks: failedChecks,
		settings:     Settings(run),
		warnings:     run.Warnings,
		busy:         run.Busy(),
		machine:      *cmp.Or(run.Machine, &result.Machine{}),
		phases:       startupPhases(run.Pods),
		profiles:     run.Profiles,
	}
}

// Fails reports whether the run failed the named check.
func (r Measurement) Fails(check string) bool { return slices.Contains(r.failedChecks, check) }

// Value is a figure's value, if the run measured it.
func (r Measurement) Value(figure string) (value float64, measured bool) {
	i := slices.IndexFunc(r.Figures, func(f result.Figure) bool { return f.Name == figure && f.Value != nil })
	if i < 0 {
		return 0, false
	}
	return *r.Figures[i].Value, true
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
	found := differing(a, b, func(run Measurement) map[string]string { return run.Parameters })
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
