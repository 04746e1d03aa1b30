package image

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// A Registry serves images on loopback, as a mirror of the registries that their names begin with.
// Every runtime can pull, while not all can import a file.
type Registry struct {
	// Address is HOST:PORT, for plain HTTP.
	Address string
	dir     string
}

// A Served is an image that the registry holds.
type Served struct {
	// Name is the whole name, as in docker.io/library/busybox:1.
	Name string
	// Registry is the first part of the name.
	Registry string
}

// MirrorFolder is the folder that holds a registry's images. A repository's name can have no colon.
func MirrorFolder(registry string) string {
	return strings.ToLower(strings.ReplaceAll(registry, ":", "-"))
}

// Serve starts a registry that keeps its layers in dir. It lasts as long as the process.
func Serve(dir string) (*Registry, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	handler := registry.New(registry.WithBlobHandler(registry.NewDiskBlobHandler(dir)), registry.Logger(log.New(io.Discard, "", 0)))
	go func() { log.Printf("the image registry stopped: %v", http.Serve(listener, handler)) }()
	return &Registry{Address: listener.Addr().String(), dir: dir}, nil
}

// Add serves the named images of a `docker save` or OCI archive.
func (r *Registry) Add(ctx context.Context, archive string) ([]Served, error) {
	scratch, err := os.MkdirTemp(r.dir, "unpacked-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	images, err := readArchive(archive, scratch)
	if err != nil {
		return nil, err
	}
	var served []Served
	for _, image := range images {
		host := image.tag.RegistryStr()
		if host == name.DefaultRegistry {
			host = "docker.io"
		}
		rest := "/" + image.tag.RepositoryStr() + ":" + image.tag.TagStr()
		target, err := name.NewTag(r.Address+"/"+MirrorFolder(host)+rest, name.Insecure)
		if err != nil {
			return nil, err
		}
		if err := remote.Push(target, image.content, remote.WithContext(ctx)); err != nil {
			return nil, fmt.Errorf("%s: %w", image.tag, err)
		}
		served = append(served, Served{Name: host + rest, Registry: host})
	}
	return served, nil
}
