//go:build linux

package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/kubetest2"
	"github.com/prowgrid/prowgrid/e2e/internal/local/parts"
)

// Build makes the cluster's programs with Kubernetes' own Makefile, and has Up run them.
func (d *deployer) Build(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(d.repoRoot, "cmd", "kube-apiserver")); err != nil {
		return fmt.Errorf("--repo-root=%s is not a checkout of Kubernetes: %w", d.repoRoot, err)
	}
	what := "WHAT=cmd/" + strings.Join(parts.KubernetesPrograms(d.wantsNode()), " cmd/")
	if err := kubetest2.RunCommand(ctx, []string{"make", "--directory=" + d.repoRoot, "all", what}, nil, d.stderr, d.stderr); err != nil {
		return fmt.Errorf("make all in %s: %w", d.repoRoot, err)
	}
	d.binDir = filepath.Join(d.repoRoot, "_output", "bin")
	return nil
}
