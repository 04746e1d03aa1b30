// Package overlap says which hand-written jobs the jobs of a spec replace.
//
// A job is read as work: one suite, on one machine, with some tests. It is covered if the spec does all of its work.
// Whatever is not known to be harmless counts as a difference, so that a doubt makes a job near, never covered.
package overlap

import (
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Written is a job as it stands in a job file.
type Written struct {
	Kind       spec.Kind
	Repo, Name string
	Pos        diag.Pos
	Body       *tree.Node
}

// Input is what Find compares.
type Input struct {
	Spec    []*job.Job
	Written []Written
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
	Name   string
	Status Status
	// By names the spec's jobs that cover it together, or that come nearest.
	By []string
	// Differs says what keeps a near job from being covered.
	Differs []string
	// Warnings say what else would change if a covered job were deleted.
	Warnings []string
}

// Find gives a verdict for each written job, in order.
func Find(in Input) []Verdict {
	r := &reader{
		commands: cmdline.NewReader(source.Files{}, cmdline.LoadTables(spec.FlagTables{}, &diag.List{})),
		repos:    in.Repos,
		files:    map[string]fileContent{},
	}
	g := &grid{bySuite: map[string][]*work{}}
	for _, j := range in.Spec {
		for _, reading := range r.readings(&Written{Kind: j.Kind(), Repo: j.Repo.String(), Name: j.Name, Body: j.Body}) {
			g.add(reading)
		}
	}
	verdicts := make([]Verdict, len(in.Written))
	for i := range in.Written {
		old := &in.Written[i]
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

func (g *grid) add(reading []*work) {
	for _, w := range reading {
		g.bySuite[w.suite] = append(g.bySuite[w.suite], w)
		for _, name := range w.branches.named() {
			if w.job.Repo == kubernetesRepo && releaseBranch.MatchString(name) {
				g.releases = appendNew(g.releases, name)
			}
		}
	}
}

// appendNew adds the items that the list lacks.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
