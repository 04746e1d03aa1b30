//go:build linux

package download_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/download"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/vmtest"
)

// setUp makes programs that each hold their own name.
func setUp(t *testing.T) (fetcher download.Fetcher, mirror *vmtest.Mirror, dir string, programs map[string]string) {
	dir = t.TempDir()
	programs = map[string]string{}
	const names = "kube-apiserver kube-controller-manager kube-scheduler kubectl kubelet kube-proxy " +
		"containerd containerd-shim-runc-v2 runc crio pinns conmon crun bridge host-local loopback"
	for name := range strings.FieldsSeq(names) {
		programs[name] = filepath.Join(dir, name)
		if err := os.WriteFile(programs[name], []byte(name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	mirror = vmtest.StartMirror(t)
	return download.Fetcher{Cache: t.TempDir(), Mirror: mirror.URL, Say: t.Logf}, mirror, dir, programs
}

func expect(t *testing.T, got download.Programs, err error, names string) {
	t.Helper()
	if err != nil || strings.Join(slices.Sorted(maps.Keys(got)), " ") != names {
		t.Fatalf("got %v and %v, want %s", got, err, names)
	}
	for name, file := range got {
		if content, err := os.ReadFile(file); err != nil || string(content) != name {
			t.Errorf("%s holds %q (%v)", name, content, err)
		}
	}
}

func TestKubernetesByMarkerOrVersionIsDownloadedOnce(t *testing.T) {
	fetcher, mirror, dir, _ := setUp(t)
	const build = "v1.38.0-rc.0.12+0123abcd"
	archive := mirror.AddKubernetes("https://dl.k8s.io/ci", build, "arm64", dir)
	mirror.AddText("https://dl.k8s.io/ci/latest.txt", build+"\n")
	for _, asked := range []string{"https://dl.k8s.io/ci/latest.txt", build} {
		got, version, err := fetcher.Kubernetes(t.Context(), asked, "arm64", []string{"kubelet", "kubectl"})
		expect(t, got, err, "kubectl kubelet")
		if version != build || mirror.Gets(archive) != 1 {
			t.Errorf("%s gave %s, after %d downloads", asked, version, mirror.Gets(archive))
		}
	}
	_, _, err := fetcher.Kubernetes(t.Context(), build, "arm64", []string{"kubeadm"})
	if err == nil || !strings.Contains(err.Error(), "lacks kubeadm") {
		t.Errorf("got %v", err)
	}
}

func TestEachRuntimeComesWithAllThatItNeeds(t *testing.T) {
	fetcher, mirror, _, programs := setUp(t)
	mirror.AddContainerd("v2.4.2", "arm64", programs)
	mirror.AddCRIO("v1.34.11", "arm64", programs)
	got, err := fetcher.Runtime(t.Context(), "containerd", "v2.4.2", "arm64", []string{"bridge"})
	expect(t, got, err, "bridge containerd containerd-shim-runc-v2 runc")
	got, err = fetcher.Runtime(t.Context(), "crio", "v1.34.11", "arm64", []string{"bridge"})
	expect(t, got, err, "bridge conmon crio crun pinns")
}

func TestWhatFailsItsChecksumIsNotKept(t *testing.T) {
	for name, test := range map[string]struct{ suffix, text, want string }{
		"another sum":    {".sha256", strings.Repeat("0", 64), "bad checksum"},
		"no sum":         {".sha256", "<html>", "holds no SHA-256"},
		"another's sum":  {".sha256", strings.Repeat("0", 64) + "  other.tar.gz", "holds no SHA-256"},
		"a damaged file": {"", "not gzip", "bad checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fetcher, mirror, dir, _ := setUp(t)
			mirror.AddText(mirror.AddKubernetes("https://dl.k8s.io/release", "v1.34.3", "amd64", dir)+test.suffix, test.text)
			_, _, err := fetcher.Kubernetes(t.Context(), "1.34.3", "amd64", []string{"kubelet"})
			kept, _ := os.ReadDir(fetcher.Cache)
			if err == nil || !strings.Contains(err.Error(), test.want) || len(kept) > 0 {
				t.Errorf("got %v, and kept %v", err, kept)
			}
		})
	}
}
