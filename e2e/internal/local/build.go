//go:build linux

package local

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/local/parts"
)

// Build makes the cluster's programs with Kubernetes' own Makefile, and has Up run them.
func (d *deployer) Build(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(d.repoRoot, "cmd", "kube-apiserver")); err != nil {
		return fmt.Errorf("--repo-root=%s is not a checkout of Kubernetes: %w", d.repoRoot, err)
	}
	cmd := exec.CommandContext(ctx, "make", "all", "WHAT=cmd/"+strings.Join(parts.KubernetesPrograms(d.wantsNode()), " cmd/"))
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.repoRoot, d.stderr, d.stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	d.binDir = filepath.Join(d.repoRoot, "_output", "bin")
	return nil
}
