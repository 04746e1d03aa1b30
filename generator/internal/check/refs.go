package check

import (
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const (
	kubernetesRepo = "kubernetes/kubernetes"
	awsRepo        = "kubernetes-sigs/provider-aws-test-infra"
)

// kubernetesRef is the item of extra_refs that clones Kubernetes, or the zero Ref.
func kubernetesRef(j *job.Job) job.Ref {
	for _, ref := range j.ExtraRefs() {
		if ref.OrgAndRepo() == kubernetesRepo {
			return ref
		}
	}
	return job.Ref{}
}

// firstMainRef is the ref whose commit a periodic reports, or the zero Ref.
func firstMainRef(j *job.Job) job.Ref {
	for _, ref := range j.ExtraRefs() {
		if !ref.Auxiliary().True() {
			return ref
		}
	}
	return job.Ref{}
}

// releaseOfBranch reads a branch of Kubernetes, or a pattern for just one. It gives "" for any other.
func releaseOfBranch(branch string) string {
	branch = plainBranch(branch)
	number := strings.TrimPrefix(branch, "release-")
	if branch == spec.Master || strings.HasPrefix(branch, "release-1.") && spec.IsRelease(number) {
		return number
	}
	return ""
}

// kubernetesRelease is the release of Kubernetes that a job tests, and what says so. It is "" if that is not plain.
// The release axis counts only where nothing is cloned, since it may be another project's.
func kubernetesRelease(j *job.Job) (string, diag.Pos) {
	branch := kubernetesRef(j).BaseRef()
	if patterns := j.Branches().List(); j.Repo.String() == kubernetesRepo && len(patterns) == 1 {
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
