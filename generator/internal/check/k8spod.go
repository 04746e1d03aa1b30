package check

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const k8sPod = "k8s-pod"

func checkK8sPod(s *subject) {
	decorate := s.Decorate()
	decorated := decorate.True() || decorate == nil && s.project.Prow.DecoratesAll()
	if len(s.containers) > 0 && !decorated {
		s.report(nil, diag.Error(decorate.PosOr(s.Pos()), k8sPod, "test-infra wants every job decorated").Hintf("set job.decorate: true"))
	}
	for _, volume := range s.Volumes() {
		name := volume.Name().String()
		if !slices.ContainsFunc(s.containers, func(c container) bool { return c.VolumeMounts().Has(name) }) {
			s.report(nil, diag.Error(volume.Pos, k8sPod, "no container mounts the volume %s", name).
				Hintf("add it to volumeMounts, or remove it"))
		}
		if socket := volume.HostPath(); socket.String() == "/var/run/docker.sock" {
			s.report(socket, diag.Error(socket.Pos, k8sPod, "test-infra does not allow the host's Docker socket").
				Hintf("use the label %s", dindPreset))
		}
	}
	for _, c := range s.containers {
		image := c.Image()
		policy := c.ImagePullPolicy().String()
		switch name := image.String(); {
		case strings.Contains(name, "bootstrap"):
			s.report(image, diag.Error(image.Pos, k8sPod, "test-infra has retired the bootstrap image").Hintf("use kubekins-e2e"))
		case policy != "Always" && (strings.Contains(name, ":latest-") || strings.HasSuffix(name, ":latest") && policy != ""):
			s.report(image, diag.Error(image.Pos, k8sPod, "a node would keep its old copy of a latest tag").
				Hintf("use a dated tag, or set imagePullPolicy: Always"))
		}
	}
}
