// Package generator turns a project's matrix spec into Prow jobs and TestGrid dashboards. It exports what the prowgrid command needs.
package generator

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/output"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/english"
)

// Problems are faults in a project's files. As an error, at least one of them is more than a warning.
type Problems struct {
	files source.Files
	list  []diag.Problem
}

// Print writes each problem with its position, source line and hint.
func (p *Problems) Print(w io.Writer) {
	if p != nil {
		diag.Print(w, p.list, p.files.Text)
	}
}

func (p *Problems) Error() string {
	warnings := 0
	for _, problem := range p.list {
		if problem.Warning {
			warnings++
		}
	}
	if warnings == 0 {
		return english.Count(len(p.list), "error")
	}
	return english.Count(len(p.list)-warnings, "error") + " and " + english.Count(warnings, "warning")
}

// outcome gives collected problems as an error, or as warnings if that is all they are.
func outcome(files source.Files, collected *diag.List) (warnings *Problems, err error) {
	problems := &Problems{files, collected.Sorted()}
	if collected.Errors() > 0 {
		return nil, problems
	}
	return problems, nil
}

// Project is a spec with the jobs that it gives.
type Project struct {
	plan *build.Plan
	// choice is nil unless Choose has narrowed the jobs.
	choice *choice
	// commands is made on first use.
	commands *cmdline.Reader
}

// HasSpec reports whether dir holds a project.
func HasSpec(dir string) bool {
	names, _ := source.Files{Dir: dir}.YAML(spec.MatrixDir)
	return len(names) > 0
}

// Open reads the project in dir and makes its jobs. It leaves the checks to Generate and Verify,
// so that a job that fails one can still be listed and explained.
func Open(dir string) (*Project, error) {
	// Reading needs no lock, unless a write is half done.
	if output.Interrupted(dir) {
		unlock, err := output.Lock(context.Background(), dir)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	plan := build.Make(source.Files{Dir: dir}, build.Options{})
	if _, err := outcome(plan.Files, plan.Problems); err != nil {
		return nil, err
	}
	return &Project{plan: plan}, nil
}

// find returns the job of that name. Where several share it, NAME@WORD picks by grid, kind, repository or axis value.
func (p *Project) find(wanted string) (*job.Job, error) {
	words := strings.Split(wanted, "@")
	var names, choices []string
	var found []*job.Job
	for _, j := range p.plan.AllJobs() {
		names = append(names, j.Name)
		if j.Name != words[0] {
			continue
		}
		marks := []string{j.Grid.Name, string(j.Kind()), j.Repo.String()}
		for _, value := range j.Values {
			marks = append(marks, value.Name.Value)
		}
		choices = append(choices, fmt.Sprintf("%s %s %s", j.Kind(), j.Repo.String(), j.Cell))
		if !slices.ContainsFunc(words[1:], func(word string) bool { return !slices.Contains(marks, word) }) {
			found = append(found, j)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(choices) > 0:
		return nil, fmt.Errorf("%s matches %s; pick one with %s@GRID or @VALUE:\n  %s",
			wanted, english.Count(len(found), "job"), words[0], strings.Join(choices, "\n  "))
	}
	if nearest, ok := diag.Nearest(wanted, names); ok {
		return nil, fmt.Errorf("no job is named %q; did you mean %q?", wanted, nearest)
	}
	return nil, fmt.Errorf("no job is named %q; `prowgrid list` shows them", wanted)
}
