package check

import (
	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

const mainRef = "main-ref"

func checkMainRef(s *subject) {
	first := firstMainRef(s.Job)
	if s.Kind() != spec.KindPeriodic || first == nil || kubernetesRef(s.Job) == nil || kubernetesRef(s.Job).Get("auxiliary").True() {
		return
	}
	if repo := job.RefRepo(first); repo == awsRepo || repo == "kubernetes/test-infra" {
		s.report(nil, diag.Warning(first.Pos, mainRef, "TestGrid will show the commit of %s, not that of Kubernetes", repo).Hintf("add auxiliary: true to this ref"))
	}
}
