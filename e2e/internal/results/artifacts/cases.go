package artifacts

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
)

const (
	junitPrefix = "junit"
	runnerJUnit = "junit_runner.xml"

	maxFailures    = 20
	maxFailedNames = 500
	maxPassedCases = 20_000
	maxFigures     = 200
	maxWarnings    = 5
)

var (
	// kubetest2 and kubetest give these classes to their own steps.
	runnerClasses = []string{"kubetest2", "e2e.go"}
	// suiteSetup matches the cases that Ginkgo writes for what runs around the tests.
	suiteSetup = regexp.MustCompile(`^\[(Synchronized|Report)?(Before|After)Suite\]|^\[DeferCleanup \(Suite\)\]`)
)

// isTestStep is true of the step in which kubetest2, or kubetest, runs the tester.
func isTestStep(step string) bool { return step == "Test" || step == "Node Tests" }

// isSideRun is true of the files of each run that `prowgrid ab` makes. They are of two builds, and its own JUnit has the verdict.
func isSideRun(name string) bool { return strings.HasPrefix(name, artifactsDir+"/ab/") }

func isJUnit(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, junitPrefix) && strings.HasSuffix(base, ".xml")
}

// readArtifacts takes the cases and figures from our testers' results, and from every JUnit file.
func (r *runReader) readArtifacts() {
	run := &r.run
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.sizes)), isSideRun)
	known := r.readResults(names)

	var measured []testCase
	var stepFailures []Failure
	for _, name := range names {
		if !isJUnit(name) {
			continue
		}
		run.foreign = run.foreign && !strings.HasPrefix(name, artifactsDir+"/")
		// In a run that passed, every step of kubetest2 did.
		stepsPassed := path.Base(name) == runnerJUnit && run.Outcome == Passed && r.sizes[name] > 0
		if known[name] || stepsPassed {
			continue
		}
		r.readCases(name, func(c testCase) {
			if len(c.properties) > 0 && len(measured) < maxFigures {
				measured = append(measured, c)
			}
			run.addCase(c, &stepFailures)
		})
	}
	testerSaidMore := len(run.Failures) > 0
	for _, failure := range stepFailures {
		// The Test step only says that the tester failed, which the tester's own cases say better.
		if isTestStep(failure.Name) && testerSaidMore {
			continue
		}
		run.Cases++
		run.FailedCases++
		run.Failures = append(run.Failures, failure)
	}
	slices.Sort(run.PassedHashes)
	run.PassedHashes = slices.Compact(run.PassedHashes)
	run.Figures = withProperties(run.Figures, measured)
}

// readResults reads our testers' files. It returns the JUnit files that would only say the same again.
func (r *runReader) readResults(names []string) (known map[string]bool) {
	known = map[string]bool{}
	for _, name := range names {
		suite, ok := SuiteOfResult(name)
		if !ok {
			continue
		}
		parsed := r.readResult(name)
		if parsed == nil {
			continue
		}
		r.run.addResult(name, parsed)
		if r.run.Outcome != Passed || !parsed.Passed || len(parsed.Failures()) > 0 {
			continue
		}
		known[path.Join(path.Dir(name), contract.JUnitFile(suite))] = true
		for _, c := range parsed.Cases {
			r.run.addCase(testCase{name: shorten(c.Name, maxName), skipped: c.Skipped != ""}, nil)
		}
	}
	return known
}

func (r *ProwRun) addResult(name string, parsed *result.Run) {
	r.ResultFiles = append(r.ResultFiles, name)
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
	for _, warning := range parsed.Warnings {
		if len(r.Warnings) < maxWarnings {
			r.Warnings = append(r.Warnings, shorten(warning, maxName))
		}
	}
}

func (r *runReader) readCases(name string, visit func(testCase)) {
	sound := r.read(name, maxJUnitSize, func(content io.Reader) error {
		err := readJUnit(content, visit)
		// kubetest2 creates its file at the start and fills it at the end, so a run that was stopped leaves it empty.
		stopped := r.run.Outcome == Unfinished || (r.run.Outcome != Passed && path.Base(name) == runnerJUnit)
		if errors.Is(err, errEmpty) && stopped {
			return nil
		}
		return err
	})
	r.run.CasesLost = r.run.CasesLost || !sound
}

func (r *ProwRun) addCase(c testCase, stepFailures *[]Failure) {
	failure := Failure{Name: c.name, Message: c.message}
	switch {
	case slices.Contains(runnerClasses, c.class):
		if c.failed && len(*stepFailures) < maxFailures {
			r.FailedStep = cmp.Or(r.FailedStep, c.name)
			*stepFailures = append(*stepFailures, failure)
		}
	case c.failed:
		r.Cases++
		r.FailedCases++
		// The tester's own file says so too, but may be the one that was cut.
		r.Partial = r.Partial || c.name == result.EndCase
		if len(r.Failures) < maxFailures {
			r.Failures = append(r.Failures, failure)
		}
		if len(r.FailedNames) < maxFailedNames && !slices.Contains(r.FailedNames, c.name) {
			r.FailedNames = append(r.FailedNames, c.name)
		}
	case !c.skipped && !suiteSetup.MatchString(c.name):
		r.Cases++
		if len(r.PassedHashes) < maxPassedCases {
			r.PassedHashes = append(r.PassedHashes, HashCase(c.name))
		}
	}
}

func (r *ProwRun) dropFailure(name string) {
	before := len(r.Failures)
	r.Failures = slices.DeleteFunc(r.Failures, func(f Failure) bool { return f.Name == name })
	r.FailedNames = slices.DeleteFunc(r.FailedNames, func(failed string) bool { return failed == name })
	r.Cases -= before - len(r.Failures)
	r.FailedCases -= before - len(r.Failures)
}

// withProperties adds the figures that only JUnit has. As in TestGrid, a case's repeats are averaged.
// A name that several cases use is told apart by the case's.
func withProperties(figures []result.Figure, cases []testCase) []result.Figure {
	type series struct{ owner, name string }
	var order []series
	values, owners := map[series][]float64{}, map[string]int{}
	for _, c := range cases {
		for _, p := range c.properties {
			key := series{c.name, p.name}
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
