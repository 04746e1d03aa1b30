package release

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/document/yamledit"
)

// branchList is the branches that a layer lists by hand, if it lists several.
func branchList(layer *spec.Layer) []*tree.Node {
	if branches := layer.Body.Get("job", "branches").List(); len(branches) > 1 {
		return branches
	}
	return nil
}

// plainBranch is the branch that a pattern such as ^release-1\.37$ stands for.
var plainBranch = strings.NewReplacer("^", "", "$", "", `\`, "").Replace

// indexOfBranch finds a release's branch in a list, however the team's branches start.
func indexOfBranch(branches []*tree.Node, release string) int {
	return slices.IndexFunc(branches, func(pattern *tree.Node) bool {
		start, endsSo := strings.CutSuffix(strings.TrimSuffix(plainBranch(pattern.Text), ".x"), release)
		return endsSo && spec.IsNumbered(release) && strings.TrimRight(start, "0123456789.") == start
	})
}

// addToBranches adds the new branch to a list that has master and the release before it.
func (c *cut) addToBranches(layer *spec.Layer) {
	branches := branchList(layer)
	older := indexOfBranch(branches, c.older)
	if older < 0 || indexOfBranch(branches, c.release) >= 0 {
		return
	}
	model := branches[older]
	trunk := slices.IndexFunc(branches, func(pattern *tree.Node) bool { return spec.IsTrunkName(plainBranch(pattern.Text)) })
	if trunk < 0 {
		note(&c.Left, model.Pos, "these branches are for %s and not for %s", c.older, c.release)
		return
	}
	branch := renumber(c.older, c.release)(model.Text)
	c.copies[model.Pos] = yamledit.Copy{Of: model.Pos, Name: branch, Before: trunk < older}
	note(&c.Done, model.Pos, "added %s to these branches", branch)
}

// removeFromBranches leaves a list of one branch alone: without it, the job would run on all.
func (r *retirement) removeFromBranches(layer *spec.Layer) {
	branches := branchList(layer)
	if i := indexOfBranch(branches, r.release); i >= 0 {
		r.remove(branches[i].Pos, "%s from these branches", branches[i].Text)
	}
}
