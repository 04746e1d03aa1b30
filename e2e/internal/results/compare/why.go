package compare

import (
	"cmp"
	"fmt"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"

	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

const mostCauses = 5

// An Explanation says what grew in a B that is worse. Each list has the largest change first.
type Explanation struct {
	// Why is in seconds of CPU a run, and Heap in MiB in use at the end of the load.
	Why  []profiles.Cause `json:"why"`
	Heap []profiles.Cause `json:"heap"`
	// Phases is in seconds a pod, and Operations in the kubelet's seconds a run.
	Phases     []Step `json:"phases"`
	Operations []Step `json:"operations"`
	// Commands show more of the profiles.
	Commands []string `json:"commands"`
	// Unexplained says which causes could not be looked for.
	Unexplained []string `json:"unexplained"`
}

// A Step is the time of a phase of start-up, or of a CRI operation, on each side.
type Step struct {
	Name string  `json:"name"`
	A    float64 `json:"a"`
	B    float64 `json:"b"`
}

// Explain looks for causes in the profiles of the given runs, and in the steps of the judged ones.
func (o *Outcome) Explain(profiledA, profiledB []Measurement) {
	o.Explanation = Explanation{
		Why: []profiles.Cause{}, Heap: []profiles.Cause{}, Phases: []Step{}, Operations: []Step{}, Commands: []string{}, Unexplained: []string{},
	}
	if o.Verdict != Worse {
		return
	}
	o.Phases = o.stepsThatGrew(func(run Measurement) []result.Figure { return run.phases })
	o.Operations = o.stepsThatGrew(criOperations)
	if !HaveProfiles(profiledA) || !HaveProfiles(profiledB) {
		o.Unexplained = append(o.Unexplained, "No function is named: that takes runs with --profile on both sides.")
		return
	}
	o.Why = o.functionsThatGrew(result.CPUProfile, profiledA, profiledB)
	if len(o.Why) == 0 && len(o.Unexplained) == 0 {
		o.Unexplained = append(o.Unexplained, "No function's CPU time grew beyond noise.")
	}
	if slices.ContainsFunc(o.Metrics, o.isWorseMemory) {
		o.Heap = o.functionsThatGrew(result.HeapProfile, profiledA, profiledB)
	}
}

// HaveProfiles reports whether any of the runs was asked for profiles.
func HaveProfiles(runs []Measurement) bool {
	return slices.ContainsFunc(runs, func(run Measurement) bool { return len(run.Profiles) > 0 })
}

func (o *Outcome) isWorseMemory(m Metric) bool {
	isMemory := func(f result.Figure) bool { return f.Name == m.Name && f.Unit == "MiB" }
	return m.Verdict == Worse && slices.ContainsFunc(o.B.runs[0].Figures, isMemory)
}

// stepsThatGrew asks less than a verdict does, since it only explains one.
func (o *Outcome) stepsThatGrew(stepsOf func(Measurement) []result.Figure) []Step {
	rules := o.Comparison
	rules.Threshold = Alpha
	steps := []Step{}
	for _, s := range gather(o.A.runs, o.B.runs, stepsOf) {
		if m := rules.metric(s); m.Verdict == Worse && *m.B > *m.A {
			steps = append(steps, Step{Name: m.Name, A: *m.A, B: *m.B})
		}
	}
	slices.SortStableFunc(steps, func(x, y Step) int { return cmp.Compare(y.B-y.A, x.B-x.A) })
	return steps[:min(len(steps), mostCauses)]
}

const (
	schedulingPhase = "create to scheduled"
	startingPhase   = "scheduled to started"
	readyingPhase   = "started to ready"
)

// startupPhases are the pods' mean seconds in each phase. Unlike percentiles, means add up to the whole.
func startupPhases(pods []result.Pod) []result.Figure {
	names := []string{schedulingPhase, startingPhase, readyingPhase}
	seconds := make([][]float64, len(names))
	for _, pod := range pods {
		marks := []*float64{new(0.0), pod.ScheduledMs, pod.StartedMs, pod.ReadyMs}
		for i := range names {
			if marks[i] != nil && marks[i+1] != nil {
				seconds[i] = append(seconds[i], (*marks[i+1]-*marks[i])/1000)
			}
		}
	}
	var phases []result.Figure
	for i, name := range names {
		phases = append(phases, result.Measured(name, "s", result.Higher, moremath.Mean(seconds[i])))
	}
	return phases
}

func criOperations(run Measurement) []result.Figure {
	var operations []result.Figure
	for _, figure := range run.Figures {
		if name, ok := result.CRIOperation(figure.Name); ok {
			figure.Name = name
			operations = append(operations, figure)
		}
	}
	return operations
}

func (e *Explanation) functionsThatGrew(kind string, a, b []Measurement) []profiles.Cause {
	sets := profiles.Sets{}
	for side, runs := range [][]Measurement{a, b} {
		for _, run := range runs {
			for _, profile := range run.Profiles {
				if profile.Kind == kind {
					sets.Add(side, run.dir, profile)
				}
			}
		}
	}
	for _, key := range sets.Keys() {
		if lack := sets[key].Lack("only one side asked for it"); lack != nil {
			e.Unexplained = append(e.Unexplained, fmt.Sprintf("No %s profile of the %s to compare: %v.", kind, key.Component, lack))
		}
	}
	causes := sets.Causes(mostCauses)
	for _, cause := range causes {
		files := sets[profiles.Key{Component: cause.Component, Kind: kind}].Files
		command := shellword.Join([]string{"go", "tool", "pprof", "-top", "-cum", "-diff_base=" + files[0], files[1]})
		e.Commands = lists.AppendNew(e.Commands, command)
	}
	return causes
}

// operationWords are what the runtime does in the CRI operations that start a pod.
var operationWords = map[string]string{
	"run_podsandbox":   "making sandboxes",
	"create_container": "creating containers",
	"start_container":  "starting containers",
	"pull_image":       "pulling images",
}

// SlowestStep says where most of the pods' start-up went, as in "making sandboxes". It is "" for a run with no pods.
func (r Measurement) SlowestStep() string {
	phase, found := largest(r.phases)
	if !found {
		return ""
	}
	startingPods := slices.DeleteFunc(criOperations(r), func(f result.Figure) bool { return operationWords[f.Name] == "" })
	operation, found := largest(startingPods)
	switch {
	case phase.Name == schedulingPhase:
		return "scheduling"
	case phase.Name == readyingPhase:
		return "getting ready"
	case found:
		return operationWords[operation.Name]
	}
	return "starting on the node"
}

func largest(figures []result.Figure) (top result.Figure, found bool) {
	for _, figure := range figures {
		if figure.Value != nil && (!found || *figure.Value > *top.Value) {
			top = figure
			found = true
		}
	}
	return top, found
}
