package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

const (
	kubernetesRepo = "kubernetes/kubernetes"
	awsRepo        = "kubernetes-sigs/provider-aws-test-infra"
)

// checkout is a repository that Prow clones for a job.
type checkout struct {
	repo string
	// dir is below $GOPATH/src.
	dir     string
	workdir bool
}

// clonesOf lists a job's repositories in Prow's order: its own, then extra_refs.
func clonesOf(j *job.Job) []checkout {
	var clones []checkout
	add := func(repo string, ref *tree.Node) {
		_, link, _ := strings.Cut(ref.Get("repo_link").String(), "://")
		clones = append(clones, checkout{repo, cmp.Or(ref.Get("path_alias").String(), link, "github.com/"+repo), ref.Get("workdir").True()})
	}
	if j.Repo != nil {
		add(j.Repo.Text, j.Body)
	}
	for _, ref := range j.Body.Get("extra_refs").List() {
		add(job.RefRepo(ref), ref)
	}
	return clones
}

// workdir is where the job starts. It has no repo if the job clones none.
func workdir(clones []checkout) checkout {
	if len(clones) == 0 {
		return checkout{}
	}
	return clones[max(0, slices.IndexFunc(clones, func(c checkout) bool { return c.workdir }))]
}

// kubernetesRef is the item of extra_refs that clones Kubernetes, or nil.
func kubernetesRef(j *job.Job) *tree.Node {
	for _, ref := range j.Body.Get("extra_refs").List() {
		if ref.Get("org").String() == "kubernetes" && ref.Get("repo").String() == "kubernetes" {
			return ref
		}
	}
	return nil
}

// firstMainRef is the ref whose commit a periodic reports, or nil.
func firstMainRef(j *job.Job) *tree.Node {
	for _, ref := range j.Body.Get("extra_refs").List() {
		if !ref.Get("auxiliary").True() {
			return ref
		}
	}
	return nil
}

// releaseOfBranch reads a branch of Kubernetes, or a pattern for just one. It gives "" for any other.
func releaseOfBranch(branch string) string {
	branch = plainBranch(branch)
	if number, ok := strings.CutPrefix(branch, "release-"); branch == spec.Master || ok && strings.HasPrefix(number, "1.") && spec.IsRelease(number) {
		return number
	}
	return ""
}

// kubernetesRelease is the release of Kubernetes that a job tests, and what says so. It is "" if that is not plain.
// The release axis counts only where nothing is cloned, since it may be another project's.
func kubernetesRelease(j *job.Job) (string, diag.Pos) {
	branch := kubernetesRef(j).Get("base_ref")
	if patterns := j.Body.Get("branches").List(); j.Repo.String() == kubernetesRepo && len(patterns) == 1 {
		branch = patterns[0]
	}
	if branch != nil {
		return releaseOfBranch(branch.Text), branch.Pos
	}
	if release := j.On(spec.ReleaseAxis); release != nil && j.MainRepo() == "" {
		return releaseOfBranch(release.BranchName()), release.Name.Pos
	}
	return "", diag.Pos{}
}
