package build

import (
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/english"
)

// checkEmptied keeps a file that was saved empty by mishap from taking its jobs, and their start times, with it.
func (p *Plan) checkEmptied() {
	if len(p.Spec.Empty) == 0 && p.Spec.NamesGrids {
		return
	}
	lost, withGrid := p.jobsLost()
	for _, name := range p.Spec.Empty {
		blank := strings.TrimSpace(p.Files.Text(name)) == ""
		isTemplate := path.Dir(name) == spec.TemplatesDir
		switch {
		case blank && lost == 0:
			p.Problems.Add(diag.Warning(diag.Pos{File: name}, diag.CheckSpec, "the file is empty").
				Hintf("restore it or delete it; to keep it, write a comment in it"))
		case blank && isTemplate:
			p.refuseLoss(name, "the file is empty", lost, "job: {}")
		case blank:
			p.refuseLoss(name, "the file is empty", lost, "grids: {}")
		// A file of comments may be a placeholder, so it is suspected only when a whole grid is gone.
		case !isTemplate && withGrid > 0:
			p.refuseLoss(name, "the file holds only comments", withGrid, "grids: {}")
		}
	}
	if p.Problems.Errors() == 0 && !p.Spec.NamesGrids && lost > 0 {
		p.refuseLoss(p.Spec.Files[0], "the spec has no grids", lost, "grids: {}")
	}
}

func (p *Plan) refuseLoss(file, cause string, jobs int, meant string) {
	p.Problems.Add(diag.Error(diag.Pos{File: file}, diag.CheckSpec, "%s, and generate would remove %s", cause, english.Count(jobs, "job")).
		Hintf("restore the file; or, if that is meant, write `%s` in it", meant))
}

// jobsLost counts the names that the generated files or the lock hold, and that the spec no longer gives.
// withGrid counts those of them whose grid is gone too.
func (p *Plan) jobsLost() (lost, withGrid int) {
	gridOf := map[string]string{}
	for name := range p.locked.Starts {
		gridOf[name] = ""
	}
	for _, bodies := range p.writtenJobs() {
		for _, body := range bodies {
			gridOf[body.Get("name").String()] = body.Get("annotations", job.AnnotationPrefix+spec.GridKey).String()
		}
	}
	for _, j := range p.AllJobs() {
		delete(gridOf, j.Name)
	}
	for _, grid := range gridOf {
		if !slices.ContainsFunc(p.Spec.Grids, func(other *spec.Grid) bool { return other.Name == grid }) {
			withGrid++
		}
	}
	return len(gridOf), withGrid
}
