package artifacts

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

const (
	junitPrefix = "junit"
	runnerJUnit = "junit_runner.xml"

	maxFigures  = 200
	maxWarnings = 5
)

// runnerClasses are those that kubetest2 and kubetest give to their own steps.
var runnerClasses = []string{"kubetest2", "e2e.go"}

// findings are what a run's artifacts say, beyond what the run keeps.
type findings struct {
	results []*result.Result
	cases   tally
	// measured are the cases that have figures as properties.
	measured []testCase
	// failedStep is the first of stepFailures.
	failedStep   testCase
	stepFailures []Failure

	hasTestersJUnit, suiteTimedOut bool
}

// isTestStep is true of the step in which kubetest2, or kubetest, runs the tester.
func isTestStep(step string) bool { return step == "Test" || step == "Node Tests" }

// isTrial is true of the files of each run that ab or sweep makes. They are of several builds, and the verdict is beside them.
func isTrial(name string) bool {
	return strings.HasPrefix(name, artifactsDir+"/ab/") || strings.HasPrefix(name, artifactsDir+"/sweep/")
}

func isJUnit(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, junitPrefix) && strings.HasSuffix(base, ".xml")
}

// readArtifacts takes the cases and figures from our testers' results, and from every JUnit file.
func (r *runReader) readArtifacts() {
	run := &r.run
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.sizes)), isTrial)
	known := r.readResults(names)
	for _, name := range names {
		if !isJUnit(name) {
			continue
		}
		run.foreign = run.foreign && !strings.HasPrefix(name, artifactsDir+"/")
		// In a run that passed, every step of kubetest2 did.
		stepsPassed := path.Base(name) == runnerJUnit && run.Outcome == Passed && r.sizes[name] > 0
		if !known[name] && !stepsPassed {
			r.readCases(name)
		}
	}
	r.cases.record(run)
	testerSaidMore := len(run.Failures) > 0
	for _, failure := range r.stepFailures {
		// The Test step only says that the tester failed, which the tester's own cases say better.
		if isTestStep(failure.Name) && testerSaidMore {
			continue
		}
		run.Cases++
		run.FailedCases++
		run.Failures = append(run.Failures, failure)
	}
	run.Figures = withProperties(run.Figures, r.measured)
}

// readResults reads our testers' files. It returns the JUnit files that would only say the same again.
func (r *runReader) readResults(names []string) (known map[string]bool) {
	known = map[string]bool{}
	for _, name := range names {
		suite, ok := SuiteOfResult(name)
		if !ok {
			continue
		}
		parsed, sound := readFile(r, name, maxResultSize, parseResult)
		if !sound {
			continue
		}
		r.results = append(r.results, parsed)
		r.run.addResult(name, parsed)
		if r.run.Outcome != Passed || !parsed.Passed || len(parsed.Failures()) > 0 {
			continue
		}
		known[path.Join(path.Dir(name), contract.JUnitFile(suite))] = true
		for _, c := range parsed.Cases {
			id := CaseID{Suite: suite, Class: suite, Name: identifying(c.Name)}
			r.cases.add(name, testCase{id: id, skipped: c.Skipped != "", skipReason: shorten(c.Skipped, maxSkipReason)})
		}
	}
	return known
}

func (r *ProwRun) addResult(name string, parsed *result.Result) {
	r.FigureFiles = append(r.FigureFiles, name)
	r.Busy = cmp.Or(r.Busy, parsed.Busy())
	r.TestTime = max(r.TestTime, time.Duration(parsed.Seconds*float64(time.Second)))
	r.Histograms = append(r.Histograms, parsed.Histograms...)
	r.Usage = append(r.Usage, parsed.Usage...)
	r.Figures = append(r.Figures, parsed.Figures...)
	r.Gate = append(r.Gate, parsed.Gate...)
	r.Partial = r.Partial || !parsed.Finished
	r.Parameters = parsed.Parameters
	r.Cluster = parsed.Cluster
	r.Kubernetes = cmp.Or(shorten(parsed.Cluster.KubernetesVersion, maxName), r.Kubernetes)
	r.Pods = append(r.Pods, parsed.Pods...)
	for _, profile := range parsed.Profiles {
		if profile.Kind != result.CPUProfile || !filepath.IsLocal(profile.File) {
			continue
		}
		if r.CPUProfiles == nil {
			r.CPUProfiles = map[string]string{}
		}
		r.CPUProfiles[profile.Component] = path.Join(path.Dir(name), profile.File)
	}
	warnings := parsed.Warnings
	if busy := parsed.Busy(); busy != "" && !strings.Contains(strings.Join(warnings, "\n"), busy) {
		warnings = append([]string{busy}, warnings...)
	}
	for _, warning := range warnings {
		if len(r.Warnings) < maxWarnings {
			r.Warnings = append(r.Warnings, shorten(warning, maxName))
		}
	}
}

func (r *runReader) readCases(name string) {
	isSteps := path.Base(name) == runnerJUnit
	hasFigure := false
	read, sound := readFile(r, name, maxJUnitSize, func(content io.Reader) (suites, error) {
		read, err := readJUnit(content, func(c testCase) {
			isSteps = isSteps || slices.Contains(runnerClasses, c.id.Class)
			hasFigure = hasFigure || len(c.properties) > 0
			r.addCase(name, c)
		})
		// kubetest2 creates its file at the start and fills it at the end, so a run that was stopped leaves it empty.
		stopped := r.run.Outcome == Unfinished || (r.run.Outcome != Passed && isSteps)
		if errors.Is(err, errEmpty) && stopped {
			return read, nil
		}
		return read, err
	})
	r.run.CasesLost = r.run.CasesLost || !sound
	if !isSteps {
		r.hasTestersJUnit = true
		r.run.TestTime = max(r.run.TestTime, read.longest)
		r.suiteTimedOut = r.suiteTimedOut || read.timedOut
	}
	if hasFigure && len(r.results) == 0 {
		r.run.FigureFiles = append(r.run.FigureFiles, name)
	}
}

func (r *runReader) addCase(file string, c testCase) {
	if len(c.properties) > 0 && len(r.measured) < maxFigures {
		r.measured = append(r.measured, c)
	}
	if !slices.Contains(runnerClasses, c.id.Class) {
		r.cases.add(file, c)
		return
	}
	if !c.failed || len(r.stepFailures) == maxFailures {
		return
	}
	if len(r.stepFailures) == 0 {
		r.failedStep = c
		r.run.FailedStep = c.id.Name
	}
	r.stepFailures = append(r.stepFailures, Failure{Name: c.id.Name, Message: c.message})
}

// withProperties adds the figures that only JUnit has. As in TestGrid, a case's repeats are averaged.
// A name that several cases use is told apart by the case's.
func withProperties(figures []result.Figure, cases []testCase) []result.Figure {
	type series struct{ owner, name string }
	var order []series
	values, owners := map[series][]float64{}, map[string]int{}
	for _, c := range cases {
		for _, p := range c.properties {
			key := series{c.id.Name, p.name}
			if values[key] == nil {
				order = append(order, key)
				owners[p.name]++
			}
			values[key] = append(values[key], p.value)
		}
	}
	known := map[string]bool{}
	for _, figure := range figures {
		known[figure.Name] = true
	}
	for _, key := range order {
		if known[key.name] {
			continue
		}
		mean := 0.0
		for _, value := range values[key] {
			mean += value / float64(len(values[key]))
		}
		name := key.name
		if owners[name] > 1 {
			name = key.owner + ": " + name
		}
		figures = append(figures, result.Measured(name, "", result.Neither, mean))
	}
	return figures[:min(len(figures), maxFigures)]
}
