// Package image builds the local cluster's container images as tarballs, with no Docker and no registry.
package image

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// The images' names. None is tagged latest, which would make the kubelet try to pull it.
const (
	PauseName     = "localhost/prowgrid/pause:local"
	PostgresName  = "localhost/prowgrid/postgres:local"
	MachineName   = "localhost/prowgrid/machine:local"
	WatchLoadName = "localhost/prowgrid/watch-load:local"
)

// anyoneWrites is the mode of /tmp.
const anyoneWrites = 0o1777

// entry is a file or a folder of an image.
type entry struct {
	mode    int64
	owner   int
	folder  bool
	content []byte
	source  string // a file of this machine, read in place of content
}

// files are an image's entries, by absolute path. Parent folders are implied.
type files map[string]entry

func (f files) archive() ([]byte, error) {
	all := maps.Clone(f)
	for file := range f {
		for dir := path.Dir(file); dir != "/"; dir = path.Dir(dir) {
			if _, listed := all[dir]; !listed {
				all[dir] = entry{mode: 0o755, folder: true}
			}
		}
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, file := range slices.Sorted(maps.Keys(all)) {
		e := all[file]
		if e.source != "" {
			var err error
			e.content, err = os.ReadFile(e.source)
			if err != nil {
				return nil, err
			}
		}
		header := &tar.Header{Name: strings.TrimPrefix(file, "/"), Mode: e.mode, Uid: e.owner, Gid: e.owner, Size: int64(len(e.content))}
		if e.folder {
			header.Name += "/"
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(e.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}

// write saves a one-layer image as `docker save` would. The file appears whole or not at all.
func (f files) write(file, imageName, arch string, config v1.Config) error {
	tag, err := name.NewTag(imageName, name.WithDefaultTag("local"))
	if err != nil {
		return fmt.Errorf("%q is not an image name: %w", imageName, err)
	}
	archive, err := f.archive()
	if err != nil {
		return err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil },
		tarball.WithCompressedCaching)
	if err != nil {
		return err
	}
	configFile := &v1.ConfigFile{OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"}}
	img, err := mutate.ConfigFile(empty.Image, configFile)
	if err != nil {
		return err
	}
	img, err = mutate.AppendLayers(img, layer)
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(tarball.Write(tag, img, partial), partial.Chmod(0o644), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), file)
}
