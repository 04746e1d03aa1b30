package image

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/prowgrid/prowgrid/e2e/internal/untar"
)

type namedImage struct {
	tag     name.Tag
	content v1.Image
}

// A Summary is what a pod needs to know of an image.
type Summary struct {
	Name string
	// Path is its PATH.
	Path string
}

const usualPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Summarize describes the first named image of an archive.
func Summarize(archive string) (Summary, error) {
	scratch, err := os.MkdirTemp("", "prowgrid-image-")
	if err != nil {
		return Summary{}, err
	}
	defer os.RemoveAll(scratch)
	images, err := readArchive(archive, scratch)
	if err != nil {
		return Summary{}, err
	}
	config, err := images[0].content.ConfigFile()
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{Name: images[0].tag.String(), Path: usualPath}
	for _, variable := range config.Config.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			summary.Path = path
		}
	}
	return summary, nil
}

// readArchive gives the images that have a name. An OCI archive is unpacked into scratch.
func readArchive(archive, scratch string) ([]namedImage, error) {
	var images []namedImage
	manifest, err := tarball.LoadManifest(func() (io.ReadCloser, error) { return os.Open(archive) })
	if err == nil {
		images, err = readDockerArchive(archive, manifest)
	} else {
		images, err = readOCIArchive(archive, scratch)
	}
	if err == nil && len(images) == 0 {
		return nil, errors.New("it holds no named image")
	}
	return images, err
}

func readDockerArchive(archive string, manifest tarball.Manifest) ([]namedImage, error) {
	var images []namedImage
	for _, entry := range manifest {
		for _, text := range entry.RepoTags {
			tag, err := name.NewTag(text)
			if err != nil {
				return nil, err
			}
			content, err := tarball.ImageFromPath(archive, &tag)
			if err != nil {
				return nil, err
			}
			images = append(images, namedImage{tag, content})
		}
	}
	return images, nil
}

func readOCIArchive(archive, scratch string) ([]namedImage, error) {
	var index v1.ImageIndex
	err := unpack(archive, scratch)
	if err == nil {
		index, err = layout.ImageIndexFromPath(scratch)
	}
	if err != nil {
		return nil, fmt.Errorf("it is neither a `docker save` nor an OCI archive: %w", err)
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	var images []namedImage
	for _, entry := range manifest.Manifests {
		text := cmp.Or(entry.Annotations["io.containerd.image.name"], entry.Annotations["org.opencontainers.image.ref.name"])
		// The second annotation may hold a bare tag, which names no repository.
		if !strings.ContainsAny(text, "/:") {
			continue
		}
		tag, err := name.NewTag(text)
		if err != nil {
			return nil, err
		}
		content, err := forThisMachine(index, entry)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", text, err)
		}
		images = append(images, namedImage{tag, content})
	}
	return images, nil
}

// forThisMachine gives the entry's image or, if it lists several platforms, the one that runs here.
func forThisMachine(index v1.ImageIndex, entry v1.Descriptor) (v1.Image, error) {
	if !entry.MediaType.IsIndex() {
		return index.Image(entry.Digest)
	}
	platforms, err := index.ImageIndex(entry.Digest)
	if err != nil {
		return nil, err
	}
	manifest, err := platforms.IndexManifest()
	if err != nil {
		return nil, err
	}
	here := v1.Platform{OS: "linux", Architecture: runtime.GOARCH}
	for _, variant := range manifest.Manifests {
		if variant.Platform == nil || variant.Platform.Satisfies(here) {
			return forThisMachine(platforms, variant)
		}
	}
	return nil, fmt.Errorf("it has no image for %s", here)
}

func unpack(archive, dir string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	return untar.Files(file, dir)
}
