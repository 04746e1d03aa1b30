//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/image"
)

// mirrorNoticedWithin is how long a runtime may take to read a new mirror's file.
const mirrorNoticedWithin = 20 * time.Second

// LoadImage loads a tarball's images into every node of a running cluster.
func LoadImage(ctx context.Context, dir Dir, tarball string) error {
	if err := sendImages(ctx, dir, tarball); err != nil {
		return fmt.Errorf("loading the image %s: %w", tarball, err)
	}
	return nil
}

// sendImages sends the file whole, because the node's own mounts may hide its path.
func sendImages(ctx context.Context, dir Dir, tarball string) error {
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	return request(ctx, overSocket(dir.controlSocket()), http.MethodPost, "http://supervisor/images", file)
}

func (s *supervisor) receiveImages(ctx context.Context, tarball io.Reader) error {
	file, err := os.CreateTemp(string(s.dir), "received-*.tar")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, tarball)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.loadImages(ctx, file.Name()) })
	for _, n := range s.otherNodes() {
		group.Go(func() error { return sendImages(ctx, s.dir.ofNode(n), file.Name()) })
	}
	return group.Wait()
}

// loadImages serves a tarball's images and has the runtime pull them now, so that no pod's start-up includes a pull.
func (s *supervisor) loadImages(ctx context.Context, tarball string) error {
	images, err := s.registry.Add(ctx, tarball)
	if err != nil {
		return err
	}
	for _, served := range images {
		if err := s.runtime().Mirror(s.runtimeNode(), served.Registry); err != nil {
			return err
		}
		if err := s.pull(ctx, served); err != nil {
			return fmt.Errorf("%s could not pull %s: %w", s.Runtime, served.Name, err)
		}
	}
	return nil
}

func (s *supervisor) pull(ctx context.Context, served image.Served) error {
	giveUp := time.Now().Add(mirrorNoticedWithin)
	for {
		_, err := cri.NewImageServiceClient(s.cri).PullImage(ctx, &cri.PullImageRequest{Image: &cri.ImageSpec{Image: served.Name}})
		if err == nil || ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
		time.Sleep(pollPeriod)
	}
}
