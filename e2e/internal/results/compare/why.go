package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"

	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

const (
	mostCauses = 5
	// mostProfiles is how many of a side's profiles of one kind are read.
	mostProfiles = 12
)

// An Explanation says what grew in a B that is worse. Each list has the largest change first.
type Explanation struct {
	// Why is in seconds of CPU a run, and Heap in MiB in use at the end of the load.
	Why  []Cause `json:"why"`
	Heap []Cause `json:"heap"`
	// Phases is in seconds a pod, and Operations in the kubelet's seconds a run.
	Phases     []Step `json:"phases"`
	Operations []Step `json:"operations"`
	// Commands show more of the profiles.
	Commands []string `json:"commands"`
	// Unexplained says which causes could not be looked for.
	Unexplained []string `json:"unexplained"`
}

// A Cause is a function's cost on each side, with its callees.
type Cause struct {
	Component string  `json:"component"`
	Function  string  `json:"function"`
	A         float64 `json:"a"`
	B         float64 `json:"b"`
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
		Why: []Cause{}, Heap: []Cause{}, Phases: []Step{}, Operations: []Step{}, Commands: []string{}, Unexplained: []string{},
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
	return slices.ContainsFunc(runs, func(run Measurement) bool { return len(run.profiles) > 0 })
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

// profileSet is one side's profiles of one component.
type profileSet struct {
	summaries []*profiles.Summary
	firstFile string
	// problem is why some profile is missing.
	problem error
}

func (e *Explanation) functionsThatGrew(kind string, a, b []Measurement) []Cause {
	inA := readProfiles(kind, a)
	inB := readProfiles(kind, b)
	causes := []Cause{}
	for _, component := range distinct(slices.AppendSeq(slices.Collect(maps.Keys(inA)), maps.Keys(inB))) {
		setA := inA[component]
		setB := inB[component]
		if len(setA.summaries) == 0 || len(setB.summaries) == 0 {
			reason := cmp.Or(setA.problem, setB.problem, errors.New("only one side asked for it"))
			e.Unexplained = append(e.Unexplained, fmt.Sprintf("No %s profile of the %s to compare: %v.", kind, component, reason))
		}
		for _, growth := range profiles.Grew(setA.summaries, setB.summaries) {
			causes = append(causes, Cause{Component: component, Function: growth.Function, A: growth.A, B: growth.B})
		}
	}
	slices.SortStableFunc(causes, func(x, y Cause) int { return cmp.Compare(y.B-y.A, x.B-x.A) })
	causes = causes[:min(len(causes), mostCauses)]
	for _, cause := range causes {
		base := "-diff_base=" + inA[cause.Component].firstFile
		command := shellword.Join([]string{"go", "tool", "pprof", "-top", "-cum", base, inB[cause.Component].firstFile})
		e.Commands = lists.AppendNew(e.Commands, command)
	}
	return causes
}

func readProfiles(kind string, runs []Measurement) map[string]profileSet {
	sets := map[string]profileSet{}
	for _, run := range runs {
		for _, profile := range run.profiles {
			set := sets[profile.Component]
			if profile.Kind != kind || len(set.summaries) == mostProfiles {
				continue
			}
			summary, err := profiles.Read(run.dir, profile)
			if err != nil {
				set.problem = err
			} else {
				set.summaries = append(set.summaries, summary)
				set.firstFile = cmp.Or(set.firstFile, filepath.Join(run.dir, profile.File))
			}
			sets[profile.Component] = set
		}
	}
	return sets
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
