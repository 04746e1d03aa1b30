package job

import (
	"regexp"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// fillBranches gives a presubmit or postsubmit the branch of its own release, or those of the releases that it names.
func (d *draft) fillBranches() {
	own := d.On(spec.ReleaseAxis)
	setByHand := d.written("branches") || d.Body.Get("skip_branches") != nil
	named := d.Rendered.Get("releases")
	switch {
	case named == nil && (own == nil || setByHand):
	case named == nil:
		d.setBranches(own.Name.Pos, own)
	case own != nil:
		d.fail(diag.Error(named.Pos, diag.CheckSpec, "the grid %s gives a job for each release, so none can run on several", d.Grid.Name).
			Hintf("leave release out of the grid's over, or remove releases"))
	case setByHand:
		d.fail(diag.Error(named.Pos, diag.CheckSpec, "the job sets its branches by hand, so releases reaches nothing").
			Hintf("remove branches and skip_branches from the job, or write releases: null"))
	default:
		d.RunsOn = d.Grid.ReleasesNamed(named)
		// Prow would take an empty list to mean every branch.
		if len(d.RunsOn) == 0 {
			d.fail(diag.Error(named.Pos, diag.CheckSelector, "this names no release, so the job has no branch to run on").
				Hintf("name releases of the top-level release axis, or remove the job"))
		}
		d.setBranches(named.Pos, d.RunsOn...)
	}
}

func (d *draft) setBranches(pos diag.Pos, releases ...*spec.Value) {
	patterns := tree.NewList(pos)
	for _, release := range releases {
		pattern := "^" + regexp.QuoteMeta(release.BranchName()) + "$"
		patterns.Items = append(patterns.Items, tree.NewText(pattern, release.Name.Pos))
	}
	d.Body = d.Body.With("branches", patterns)
}
