package pin

import (
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Check reports pins that can move, and files of releases that the spec does not have.
func (s Set) Check(releases []string, problems *diag.List) {
	for _, release := range s {
		if release.Name != spec.Master && !slices.Contains(releases, release.Name) {
			file := diag.Pos{File: release.File}
			problems.Add(diag.Warning(file, diag.CheckPin, "these pins are for %s, which is not on the release axis", release.Name).
				Hintf("add the release, or remove the file"))
			continue
		}
		for _, pin := range release.Pins {
			pin.check(problems)
		}
	}
}

func (p *Pin) check(problems *diag.List) {
	doubt := p.Source.Doubt(p.Pinned())
	if doubt.Message == "" {
		return
	}
	problem := diag.Error(p.Image.Pos, diag.CheckPin, "the pin %s %s", p.Name, doubt.Message).Hintf("%s", doubt.Hint)
	problem.Warning = spec.IsTrunkName(p.Release) || !doubt.Certain
	problems.Add(problem)
}
