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
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/agent"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
)

var watchLoadTester = contract.TesterProgram(contract.WatchLoad)

// postgresImage names the image for testers, and says whether it is to be made of this machine's PostgreSQL.
// The caller may have loaded one, or know one that the node can pull. kubetest2-vm always decides, and may leave it to the tester.
func postgresImage() (name string, build bool) {
	name = os.Getenv(contract.PostgresImageVariable)
	if agent.InJob() || name != "" && name != image.PostgresName {
		return name, false
	}
	return image.PostgresName, true
}

func (d *localDeployer) testerNeeds(image suite.Image) bool {
	return d.run.Needs != nil && slices.Contains(d.run.Needs.Images, image)
}

func (d *localDeployer) loadImages(ctx context.Context) error {
	tarballs := slices.Clone(d.shape.Images)
	wantsPostgres := d.shape.PostgresImage || d.testerNeeds(suite.PostgresImage)
	if _, build := postgresImage(); wantsPostgres && build {
		tarball, err := postgresTarball(ctx)
		if err != nil {
			return fmt.Errorf("building the PostgreSQL image: %w", err)
		}
		tarballs = append(tarballs, tarball)
	}
	if d.shape.WatchLoadImage || d.testerNeeds(suite.WatchLoadImage) {
		tarball := d.cluster.dir.Path(fmt.Sprintf("watch-load-%d.tar", os.Getpid()))
		if err := writeWatchLoadImage(tarball, image.WatchLoadName, watchLoadTester); err != nil {
			return err
		}
		defer os.Remove(tarball)
		tarballs = append(tarballs, tarball)
	}
	for _, tarball := range tarballs {
		if err := cluster.LoadImage(ctx, d.cluster.dir, tarball); err != nil {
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
