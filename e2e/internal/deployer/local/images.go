//go:build linux

package local

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
)

const watchLoadTester = "kubetest2-tester-watch-load"

func (d *localDeployer) loadImages(ctx context.Context) error {
	tarballs := slices.Clone(d.images)
	if d.postgresImage {
		tarball, err := postgresTarball(ctx)
		if err != nil {
			return fmt.Errorf("building the PostgreSQL image: %w", err)
		}
		tarballs = append(tarballs, tarball)
	}
	if d.watchLoadImage {
		tarball := d.cluster.dir.Path(fmt.Sprintf("watch-load-%d.tar", os.Getpid()))
		if err := writeWatchLoadImage(tarball, image.WatchLoadName, watchLoadTester); err != nil {
			return err
		}
		defer os.Remove(tarball)
		tarballs = append(tarballs, tarball)
	}
	for _, tarball := range tarballs {
		if err := cluster.LoadImage(ctx, d.cluster.dir, d.cluster.Ctr, tarball); err != nil {
			return err
		}
	}
	return nil
}

func postgresTarball(ctx context.Context) (string, error) {
	binDir, err := parts.PostgresDir()
	if err != nil {
		return "", err
	}
	cache, err := parts.CacheDir()
	if err != nil {
		return "", err
	}
	return image.Postgres(ctx, filepath.Join(cache, "images"), binDir)
}

func writeWatchLoadImage(tarball, name, tester string) error {
	program, err := exec.LookPath(tester)
	if err == nil {
		err = image.Program(tarball, name, program)
	}
	if err != nil {
		return fmt.Errorf("building the watch-load image: %w", err)
	}
	return nil
}
