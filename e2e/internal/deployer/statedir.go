//go:build linux

package deployer

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// StateDir gives the private folder for keys and data, and makes it if need be. It may not be among the artifacts, which are published.
func (r Run) StateDir() (string, error) {
	// /var/tmp is on disk, as etcd and images should be, and does not change with TMPDIR between --up and --down.
	dir, err := filepath.Abs(cmp.Or(os.Getenv("PROWGRID_STATE_DIR"), fmt.Sprintf("/var/tmp/prowgrid-%d", os.Geteuid())))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("%w: set PROWGRID_STATE_DIR to a folder for the clusters' keys and data", err)
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || !info.IsDir() || info.Mode().Perm()&0o022 != 0 {
		return "", fmt.Errorf("%s must be a folder, not a link, that this user owns and no other can write to: "+
			"mend it, or set PROWGRID_STATE_DIR", dir)
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	// If the artifacts' folder does not exist yet, the state is not in it.
	artifacts, _ := filepath.EvalSymlinks(r.Artifacts)
	if inside, err := filepath.Rel(artifacts, dir); err == nil && filepath.IsLocal(inside) {
		return "", fmt.Errorf("the cluster's keys would be in the artifacts: set PROWGRID_STATE_DIR to a folder outside %s", r.Artifacts)
	}
	return dir, nil
}
