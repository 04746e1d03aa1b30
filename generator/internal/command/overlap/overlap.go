// Package overlap says which hand-written jobs the jobs of a spec replace.
//
// A job is read as work: one suite, on one machine, with some tests. It is covered if the spec does all of its work.
// Whatever is not known to be harmless counts as a difference, so that a doubt makes a job near, never covered.
package overlap

import (
	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Written is a job as it stands in a job file.
type Written struct {
	Kind       spec.Kind
	Repo, Name string
	Pos        diag.Pos
	Body       *tree.Node

	// presets are all that the job could name.
	presets prow.Presets
}

func (w *Written) asJob() *job.Job { return &job.Job{Repo: tree.NewText(w.Repo, w.Pos), Body: w.Body} }

// Input is what Find compares.
type Input struct {
	Plan    *build.Plan
	Written []Written
	// Presets are those that the files of Written define.
	Presets prow.Presets
	// Repos maps ORG/NAME to a checkout, from which image-config files are read.
	Repos map[string]string
}

// Status says how far the spec replaces a job.
type Status int

// From worst to best.
const (
	Uncovered Status = iota
	Near
	Covered
)

// Verdict is what was found for one hand-written job.
type Verdict struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Status Status `json:"-"`
	// By names the spec's jobs that cover it together, or that come nearest.
	By []string `json:"by"`
	// Differs says what keeps a near job from being covered.
	Differs []string `json:"differs,omitempty"`
	// Warnings say what else would change if a covered job were deleted.
	Warnings []string `json:"warnings,omitempty"`
	// Lost and Gained name the tests that would stop and start running. They are known only from a test list.
	Lost   []string `json:"lost,omitempty"`
	Gained []string `json:"gained,omitempty"`
}

// Find gives a verdict for each written job, in order.
func Find(in Input) []Verdict {
	r := &reader{tests: in.Plan.TestReader(), repos: in.Repos, files: map[string]fileContent{}}
	ofSpec := preferring(in.Plan.Prow.Presets(), in.Presets)
	ofFiles := preferring(in.Presets, in.Plan.Prow.Presets())
	testLists := in.Plan.TestLists()
	g := &grid{bySuite: map[string][]*work{}}
	for _, j := range in.Plan.Jobs {
		written := &Written{Kind: j.Kind(), Repo: j.Repo.String(), Name: j.Name, Body: j.Body, presets: ofSpec}
		selected := testLists.Select(j.Value, r.tests.Job(j))
		for _, reading := range r.readings(written) {
			g.add(reading, selected)
		}
	}
	verdicts := make([]Verdict, len(in.Written))
	for i := range in.Written {
		old := &in.Written[i]
		old.presets = ofFiles
		best := Verdict{Name: old.Name}
		for _, reading := range r.readings(old) {
			if verdict := g.judge(old, reading); verdict.Status > best.Status {
				best = verdict
			}
		}
		verdicts[i] = best
	}
	return verdicts
}

// grid is the work of the spec's jobs.
type grid struct {
	bySuite map[string][]*work
	// releases lists the release branches of Kubernetes that its presubmits and postsubmits name.
	releases []string
}

func (g *grid) add(reading []*work, selected selection.Selection) {
	for _, w := range reading {
		// Work with no filter of its own is compared by its command, of which a list says nothing.
		if selected.Picked != nil && w.tests.Suite != "" {
			w.list = selected.List
			w.misfit = selected.Misfit
		}
		g.bySuite[w.suite] = append(g.bySuite[w.suite], w)
		for _, name := range w.branches.named() {
			if w.job.Repo == kubernetesRepo && releaseBranch.MatchString(name) {
				g.releases = lists.AppendNew(g.releases, name)
			}
		}
	}
}
