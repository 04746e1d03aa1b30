package check

import (
	"path/filepath"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const k8sCluster = "k8s-cluster"

const trustedCluster = "k8s-infra-prow-build-trusted"

var (
	buildClusters = []string{
		"k8s-infra-prow-build", "eks-prow-build-cluster", "k8s-infra-aks-prow-build", "k8s-infra-kops-prow-build",
		"k8s-infra-ppc64le-prow-build", "k8s-infra-s390x-prow-build",
	}
	trustedFolders = []string{"/jobs/image-pushing/", "/jobs/kubernetes/sig-k8s-infra/trusted/"}
)

func checkK8sCluster(s *subject) {
	cluster := s.WrittenCluster()
	switch {
	case cluster == nil:
		s.report(nil, diag.Error(s.Pos(), k8sCluster, "the job names no cluster, and test-infra has no default").
			Hintf("set job.cluster, such as %s", buildClusters[0]))
	case slices.Contains(buildClusters, cluster.Text):
	case cluster.Text != trustedCluster:
		s.report(cluster, diag.Error(cluster.Pos, k8sCluster, "test-infra has no build cluster %q", cluster.Text).
			Suggest(cluster.Text, buildClusters))
	case s.Kind() == spec.KindPresubmit:
		s.report(cluster, diag.Error(cluster.Pos, k8sCluster, "a presubmit cannot run in the trusted cluster").
			Hintf("use %s", buildClusters[0]))
	case !writesToTrustedFolder(s.project):
		s.report(cluster, diag.Error(cluster.Pos, k8sCluster,
			"only jobs in config%s and config%s can run in the trusted cluster", trustedFolders[0], trustedFolders[1]).
			Hintf("use %s, or set output.prow to one of those", buildClusters[0]))
	}
}

func writesToTrustedFolder(p *project) bool {
	folder, err := filepath.Abs(p.Files.Path(p.Spec.Output.Prow.Value))
	return err == nil && mentions(filepath.ToSlash(folder)+"/", trustedFolders)
}
