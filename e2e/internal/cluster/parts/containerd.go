package parts

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const containerdModule = "github.com/containerd/containerd/v2"

var (
	containerdPrograms = []string{"containerd", "containerd-shim-runc-v2"}
	containerdVersion  = regexp.MustCompile(`^2\.\d+\.\d+$`)
)

// containerdDir is where setup puts a release of containerd 2.
func containerdDir(version string) (string, error) {
	version = strings.TrimPrefix(version, "v")
	if !containerdVersion.MatchString(version) {
		return "", fmt.Errorf("--runtime-version=%s: only containerd 2 installs by version, such as 2.4.2; for another, %s",
			version, supplyRuntime)
	}
	cache, err := CacheDir()
	return filepath.Join(cache, "containerd", version), err
}

// InstalledContainerd gives the folder of a release that setup has installed.
func InstalledContainerd(version string) (string, error) {
	dir, err := containerdDir(version)
	if err == nil && len(missingFrom(dir, containerdPrograms)) > 0 {
		return "", fmt.Errorf("containerd %s is not installed: run `kubetest2-local setup --runtime-version=%[1]s`", version)
	}
	return dir, err
}

func (s Setup) planContainerd() ([]task, error) {
	dir, err := containerdDir(s.ContainerdVersion)
	if err != nil || len(missingFrom(dir, containerdPrograms)) == 0 {
		return nil, err
	}
	version := "v" + filepath.Base(dir)
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("cannot install containerd %s without Go: %s", version, supplyRuntime)
	}
	args := []string{"GOBIN=" + dir, "CGO_ENABLED=0", "go", "install", "-ldflags=-s -w", "-tags=no_btrfs,no_devmapper,no_zfs"}
	for _, program := range containerdPrograms {
		args = append(args, containerdModule+"/cmd/"+program+"@"+version)
	}
	return []task{{
		what: fmt.Sprintf("containerd %s in %s, with go install, which takes minutes", version, dir),
		do:   func(ctx context.Context) error { return s.run(ctx, "env", args...) },
	}}, nil
}
