package check

import (
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const k8sRefs = "k8s-refs"

const (
	kubernetesAlias = "k8s.io/kubernetes"
	refsLabel       = "prow.k8s.io/refs."
)

func checkK8sRefs(s *subject) {
	alias := s.PathAlias()
	if s.Kind() == spec.KindPresubmit && s.Repo.Text == kubernetesRepo && alias.String() != kubernetesAlias {
		s.report(alias, diag.Error(alias.PosOr(s.Pos()), k8sRefs, "a presubmit of %s must clone it as %s", kubernetesRepo, kubernetesAlias).
			Hintf("set job.path_alias: %s", kubernetesAlias))
	}
	cloned := map[string]bool{s.Repo.String(): true}
	for _, ref := range s.ExtraRefs() {
		repo := ref.OrgAndRepo()
		if cloned[repo] {
			s.report(nil, diag.Error(ref.Pos, k8sRefs, "%s is cloned twice", repo).Hintf("keep one ref"))
		}
		cloned[repo] = true
	}
	if s.Kind() != spec.KindPeriodic {
		return
	}
	main := firstMainRef(s.Job)
	for _, part := range []string{"org", "repo"} {
		switch label := s.Labels().Get(refsLabel + part); {
		case main.Node == nil && label.String() == "":
			s.report(nil, diag.Error(s.Pos(), k8sRefs, "test-infra wants to know which repository a periodic is for").
				Hintf("add one to job.extra_refs that is not auxiliary, or set the labels %sorg and %[1]srepo", refsLabel))
		case main.Node != nil && label != nil && label.Text == main.Get(part).String():
			s.report(label, diag.Error(label.Pos, k8sRefs, "the label %s%s repeats what extra_refs says", refsLabel, part).
				Hintf("remove it"))
		}
	}
}
