package workload

import (
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

// Kubernetes publishes its start-up limit for plain pause pods at this rate, on nodes no fuller than this.
const (
	PublishedRate        = 5
	publishedLimit       = 5 * time.Second
	publishedPodsPerNode = 110
)

var pauseImage = Image{Supplied: suite.PauseImage, Public: "registry.k8s.io/pause:3.10", User: 65535, Probe: []string{"/pause", "-v"}}

// pause is pods that do nothing, so that all their cost is the node's.
type pause struct{ plain }

func (*pause) Traits() Traits {
	return Traits{Name: "pause", Image: pauseImage, Hold: 15 * time.Second, Gate: slices.Concat(startupFigures, nodeFigures)}
}

func (*pause) Validate(s *Settings, flags *Flags) {
	asPublished := s.Rate <= PublishedRate && s.PodsPerNode <= publishedPodsPerNode && s.Services == 0 && s.ProbePeriod == 0
	if asPublished && !flags.Changed("startup-limit") {
		s.StartupLimit = publishedLimit
	}
}
