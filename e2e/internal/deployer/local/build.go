//go:build linux

package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
)

// Build makes the cluster's programs with Kubernetes' own Makefile, and has Up run them.
func (d *localDeployer) Build(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(d.repoRoot, "cmd", "kube-apiserver")); err != nil {
		return fmt.Errorf("--repo-root=%s is not a checkout of Kubernetes: %w", d.repoRoot, err)
	}
	what := "WHAT=cmd/" + strings.Join(parts.KubernetesPrograms(d.wantsNode()), " cmd/")
	if err := deployer.RunCommand(ctx, []string{"make", "--directory=" + d.repoRoot, "all", what}, nil, d.stderr, d.stderr); err != nil {
		return fmt.Errorf("make all in %s: %w", d.repoRoot, err)
	}
	d.binDir = filepath.Join(d.repoRoot, "_output", "bin")
	return nil
}
