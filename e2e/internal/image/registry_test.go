package image

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
)

func TestTheRegistryServesBothKindsOfArchive(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	ours, err := random.Image(100, 2)
	check(err)
	foreign, err := random.Image(100, 1)
	check(err)
	platforms := mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: foreign, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "s390x"}}},
		mutate.IndexAddendum{Add: ours, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: runtime.GOARCH}}})
	ociArchive := func(file, name string) {
		folder, err := layout.Write(t.TempDir(), empty.Index)
		check(err)
		check(folder.AppendIndex(platforms, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": name})))
		check(exec.Command("tar", "-C", string(folder), "-cf", filepath.Join(dir, file), ".").Run())
	}
	ociArchive("oci.tar", "registry.example:5000/team/app:2")
	ociArchive("unnamed.tar", "latest")
	check(crane.Save(ours, "busybox:1", filepath.Join(dir, "docker.tar")))

	registry, err := Serve(t.TempDir())
	check(err)
	want, err := ours.ConfigName()
	check(err)
	for _, archive := range []struct{ file, name, mirrored string }{
		{"docker.tar", "docker.io/library/busybox:1", "docker.io/library/busybox:1"},
		{"oci.tar", "registry.example:5000/team/app:2", "registry.example-5000/team/app:2"},
	} {
		served, err := registry.Add(t.Context(), filepath.Join(dir, archive.file))
		check(err)
		pulled, err := crane.Pull(registry.Address + "/" + archive.mirrored)
		check(err)
		got, err := pulled.ConfigName()
		check(err)
		if len(served) != 1 || served[0].Name != archive.name || got != want {
			t.Errorf("%s: served %v with %s, want %s with %s", archive.file, served, got, archive.name, want)
		}
	}
	_, err = registry.Add(t.Context(), filepath.Join(dir, "unnamed.tar"))
	if err == nil || !strings.Contains(err.Error(), "no named image") {
		t.Errorf("an archive with a bare tag: %v", err)
	}
}
