package clustertest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
)

var (
	deployerDir = sync.OnceValues(func() (string, error) { return build("kubetest2-local") })
	allDir      = sync.OnceValues(func() (string, error) {
		return build("kubetest2-local", "kubetest2-tester-node-density", "kubetest2-tester-watch-load")
	})
)

// Bin is a folder that holds the deployer and both testers: $PROWGRID_BIN, or else they are built, once.
func Bin(t testing.TB) string {
	t.Helper()
	return must(t, allDir)
}

// Deployer is the path of kubetest2-local, for tests that need no tester.
func Deployer(t testing.TB) string {
	t.Helper()
	return filepath.Join(must(t, deployerDir), "kubetest2-local")
}

func must(t testing.TB, built func() (string, error)) string {
	t.Helper()
	dir, err := built()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// build keeps one folder for each checkout, so that test packages share a link and later runs skip it.
func build(programs ...string) (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	root := filepath.Dir(strings.TrimSpace(string(out)))
	if err == nil {
		noteSources(root)
	}
	if dir := os.Getenv("PROWGRID_BIN"); dir != "" {
		return filepath.Abs(dir)
	}
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	cache, err := parts.CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "test-bin", fmt.Sprintf("%.6x", sha256.Sum256([]byte(root))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+"/")
	cmd.Dir = root
	for _, program := range programs {
		cmd.Args = append(cmd.Args, "./cmd/"+program)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return dir, nil
}

// noteSources lists the programs' folders, because `go test` reuses a result unless something that the test read has changed.
func noteSources(root string) {
	for _, dir := range []string{"cmd", "e2e"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(string, fs.DirEntry, error) error { return nil })
	}
}
