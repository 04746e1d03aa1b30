package artifacts

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// readArtifacts takes the cases and figures from every JUnit file, and from our testers' results.
func (r *runReader) readArtifacts(files []entry) {
	var measured []testCase
	var stepFailures []Failure
	var ours []result.Figure
	for _, file := range files {
		switch base := path.Base(file.name); {
		case base == result.FileName(result.NodeDensity), base == result.FileName(result.WatchLoad):
			ours = append(ours, r.readResult(file.name)...)
		case !strings.HasPrefix(base, "junit") || !strings.HasSuffix(base, ".xml"):
		case file.size == 0 && r.run.Outcome == Unfinished:
			// kubetest2 creates its file at the start, and fills it at the end.
		default:
			r.run.foreign = r.run.foreign && !strings.HasPrefix(file.name, artifactsDir+"/")
			r.read(file.name, maxJUnitSize, func(content io.Reader) error {
				return readJUnit(content, func(c testCase) {
					if len(c.properties) > 0 && len(measured) < maxFigures {
						measured = append(measured, c)
					}
					r.run.addCase(c, &stepFailures)
				})
			})
		}
	}
	// The Test step only says that the tester failed, which the tester's own cases say better.
	if len(r.run.Failures) > 0 {
		all := len(stepFailures)
		stepFailures = slices.DeleteFunc(stepFailures, func(f Failure) bool { return f.Name == "Test" })
		r.run.Cases -= all - len(stepFailures)
		r.run.FailedCases -= all - len(stepFailures)
	}
	r.run.Failures = append(r.run.Failures, stepFailures...)
	r.run.Figures = withProperties(ours, measured)
}

func (r *Run) addCase(c testCase, stepFailures *[]Failure) {
	if c.skipped && !c.failed {
		return
	}
	r.Cases++
	if !c.failed {
		return
	}
	r.FailedCases++
	// The tester's own file says so too, but may be the one that was cut.
	r.Partial = r.Partial || c.name == result.EndCase
	list := &r.Failures
	if slices.Contains(runnerClasses, c.class) {
		r.FailedStep = cmp.Or(r.FailedStep, c.name)
		list = stepFailures
	}
	if len(*list) < maxFailures {
		*list = append(*list, Failure{Name: c.name, Message: c.message})
	}
}

func (r *runReader) readResult(name string) (figures []result.Figure) {
	r.read(name, maxResultSize, func(content io.Reader) error {
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		parsed, err := result.Parse(data)
		if err != nil {
			return err
		}
		figures = parsed.Figures
		r.run.Partial = r.run.Partial || !parsed.Finished
		r.run.Parameters = parsed.Parameters
		r.run.Pods = append(r.run.Pods, parsed.Pods...)
		return nil
	})
	return figures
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
