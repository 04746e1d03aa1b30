package importer

import (
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/generator/internal/command/overlap"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// skipCovered drops the jobs that the project's own replace, and warns of what else changes without them. Presets stay.
func (r *Result) skipCovered(sources []*jobFile, project *build.Plan, repos map[string]string) {
	var jobs []*original
	for _, f := range sources {
		jobs = append(jobs, f.jobs...)
	}
	written := mapSlice(jobs, func(o *original) overlap.Written {
		return overlap.Written{Kind: o.Kind, Repo: o.Repo, Name: o.Name, Pos: o.pos, Body: o.Tree()}
	})
	covered := map[*original]bool{}
	in := overlap.Input{Plan: project, Written: written, Repos: repos}
	for _, f := range sources {
		for _, preset := range f.presets {
			in.Presets = append(in.Presets, preset.AsPreset())
		}
	}
	for i, verdict := range overlap.Find(in) {
		if verdict.Status != overlap.Covered {
			continue
		}
		covered[jobs[i]] = true
		r.Skipped = append(r.Skipped, verdict.Name+", covered by "+strings.Join(verdict.By, ", "))
		for _, warning := range verdict.Warnings {
			r.Problems.Add(diag.Warning(jobs[i].pos, Check, "left out as covered, but %s", warning).For(verdict.Name))
		}
	}
	for _, f := range sources {
		f.jobs = filter(f.jobs, func(o *original) bool { return !covered[o] })
	}
}
