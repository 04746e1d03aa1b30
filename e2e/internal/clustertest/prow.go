package clustertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
)

var (
	prowgridDir = sync.OnceValues(func() (string, error) {
		return build("prowgrid", "kubetest2-vm", "kubetest2-local", "kubetest2-tester-node-density", "kubetest2-tester-watch-load")
	})
	utilitiesDir = sync.OnceValues(buildUtilities)
)

// Prowgrid is the path of prowgrid, with the deployers and the testers beside it.
func Prowgrid(t testing.TB) string {
	t.Helper()
	return filepath.Join(must(t, prowgridDir), "prowgrid")
}

// ProwUtilities is a folder of clonerefs, initupload, entrypoint and sidecar: $PROWGRID_PROW_BIN, or else they are built.
func ProwUtilities(t testing.TB) string {
	t.Helper()
	return must(t, utilitiesDir)
}

// buildUtilities builds the tools of go.mod, which share nearly all their packages with prowgrid and so take seconds.
func buildUtilities() (string, error) {
	if dir := os.Getenv("PROWGRID_PROW_BIN"); dir != "" {
		return filepath.Abs(dir)
	}
	cache, err := parts.CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "test-bin", "prow")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+"/", "tool")
	cmd.Stderr = os.Stderr
	return dir, cmd.Run()
}
