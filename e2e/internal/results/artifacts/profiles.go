package artifacts

import (
	"context"
	"fmt"
	"path"

	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// CPUProfile reads a run's profile of one of the components in its CPUProfiles. Profiles are large, so Fetch leaves them.
func (s *Source) CPUProfile(ctx context.Context, run *ProwRun, component string) (*profiles.Summary, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	key := path.Join(run.Key, run.CPUProfiles[component])
	summary, err := stream(ctx, s.store, key, maxResultSize, profiles.Summarize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.store.address(key), source.Cause(err))
	}
	return summary, nil
}
