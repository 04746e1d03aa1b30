package job

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// gitHubAddress matches a clone address, by which Prow would never find the job. Gerrit's repositories do have a host.
var gitHubAddress = regexp.MustCompile(`^(\w+://)?(\w+@|www\.)?github\.com[/:]`)

func isRepo(text string) bool {
	org, repo, _ := strings.Cut(text, "/")
	return org != "" && repo != "" && !strings.HasSuffix(repo, "/") && !strings.ContainsAny(text, " \n") && !gitHubAddress.MatchString(text)
}

func (d *draft) checkRepo(repo *tree.Node) bool {
	if !isRepo(repo.String()) {
		d.fail(diag.Error(repo.PosOr(d.Pos()), diag.CheckSpec, "%q is not a repository", repo.String()).Hintf("write ORG/REPO"))
		return false
	}
	return true
}

// cloneRepo makes a periodic's repo its first ref, and so its working directory. What extra_refs says of that repository wins.
func (d *draft) cloneRepo(repo *tree.Node) {
	if repo == nil || !d.checkRepo(repo) {
		return
	}
	org, name, _ := strings.Cut(repo.Text, "/")
	ref := tree.NewMap(repo.Pos).
		With("org", tree.NewText(org, repo.Pos)).
		With("repo", tree.NewText(name, repo.Pos)).
		With("base_ref", tree.NewText(d.ReleaseValue().BranchName(), repo.Pos))
	others := slices.Clone(d.Body.Get("extra_refs").List())
	if own := slices.IndexFunc(others, func(other *tree.Node) bool { return RefRepo(other) == repo.Text }); own >= 0 {
		for _, entry := range others[own].Entries {
			ref = ref.With(entry.Key, entry.Value)
		}
		others = slices.Delete(others, own, own+1)
	}
	d.Body = d.Body.With("extra_refs", tree.NewList(repo.Pos, slices.Insert(others, 0, ref)...))
}

// dropOwnRef leaves out the repository that Prow clones for the job anyway.
func (d *draft) dropOwnRef() {
	if !d.checkRepo(d.Repo) {
		return
	}
	refs := d.Body.Get("extra_refs")
	own := slices.IndexFunc(refs.List(), func(ref *tree.Node) bool { return RefRepo(ref) == d.Repo.Text })
	if own < 0 {
		return
	}
	if alias := refs.Items[own].Get("path_alias"); alias != nil && !d.written("path_alias") {
		d.Body = d.Body.With("path_alias", alias)
	}
	if others := slices.Delete(slices.Clone(refs.Items), own, own+1); len(others) > 0 {
		d.Body = d.Body.With("extra_refs", tree.NewList(refs.Pos, others...))
	} else {
		d.Body = d.Body.Without("extra_refs")
	}
}
