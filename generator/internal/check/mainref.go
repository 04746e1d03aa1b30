package check

import (
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const mainRef = "main-ref"

func checkMainRef(s *subject) {
	first := firstMainRef(s.Job)
	kubernetes := kubernetesRef(s.Job)
	if s.Kind() != spec.KindPeriodic || kubernetes.Node == nil || kubernetes.Auxiliary().True() {
		return
	}
	if repo := first.OrgAndRepo(); repo == awsRepo || repo == "kubernetes/test-infra" {
		s.report(nil, diag.Warning(first.Pos, mainRef, "TestGrid will show the commit of %s, not that of Kubernetes", repo).
			Hintf("add auxiliary: true to this ref"))
	}
}
