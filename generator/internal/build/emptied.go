package build

import (
	"path"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// checkEmptied keeps a file that was saved empty by mishap from taking its jobs, and their start times, with it.
func (p *Plan) checkEmptied() {
	if len(p.Spec.Empty) == 0 && p.Spec.NamesGrids {
		return
	}
	lost := p.jobsLost()
	for _, name := range p.Spec.Empty {
		pos := diag.Pos{File: name}
		if lost == 0 {
			p.Problems.Add(diag.Warning(pos, diag.CheckSpec, "the file is empty").
				Hintf("restore it or delete it; to keep it, write `apiVersion: %s` in it", spec.APIVersion))
			continue
		}
		meant := "grids: {}"
		if path.Dir(name) == spec.TemplatesDir {
			meant = "job: {}"
		}
		p.Problems.Add(diag.Error(pos, diag.CheckSpec, "the file is empty, and generate would remove %s", diag.Count(lost, "job")).
			Hintf("restore it; or, if that is meant, write `%s` in it", meant))
	}
	if len(p.Spec.Empty) == 0 && lost > 0 {
		first := diag.Pos{File: p.Spec.Files[0]}
		p.Problems.Add(diag.Error(first, diag.CheckSpec, "the spec has no grids, and generate would remove %s", diag.Count(lost, "job")).
			Hintf("restore them; or, if that is meant, write `grids: {}`"))
	}
}

// jobsLost counts the names that the generated files or the lock hold, and that the spec no longer gives.
func (p *Plan) jobsLost() int {
	lost := map[string]bool{}
	for name := range p.locked.Starts {
		lost[name] = true
	}
	for _, file := range p.Generated() {
		root := tree.Load(p.Files, file, &diag.List{})
		bodies := root.Get("periodics").List()
		for _, repo := range slices.Concat(root.Get("presubmits").Map(), root.Get("postsubmits").Map()) {
			bodies = slices.Concat(bodies, repo.Value.List())
		}
		for _, body := range bodies {
			lost[body.Get("name").String()] = true
		}
	}
	for _, j := range p.AllJobs() {
		delete(lost, j.Name)
	}
	return len(lost)
}
