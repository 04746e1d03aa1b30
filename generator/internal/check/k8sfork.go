package check

import (
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const k8sFork = "k8s-fork"

func checkK8sFork(s *subject) {
	for _, annotation := range s.Annotations().Map() {
		if strings.HasPrefix(annotation.Key, "fork-per-release") {
			s.report(nil, diag.Error(annotation.Pos, k8sFork,
				"%s is for test-infra's config-forker, whose copies the spec cannot keep up to date", annotation.Key).
				Hintf("remove it, and let the grid span the release axis"))
			return
		}
	}
}
