//go:build linux

package vmtest

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/download"
)

// A Mirror serves releases made of local programs, laid out as their projects lay them out. It is for --download-mirror.
type Mirror struct {
	URL string

	mu    sync.Mutex
	files map[string]content
	gets  map[string]int
}

type content func(io.Writer) error

// StartMirror serves until the test ends.
func StartMirror(t testing.TB) *Mirror {
	m := &Mirror{files: map[string]content{}, gets: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		write := m.files["https:/"+r.URL.Path]
		m.gets["https:/"+r.URL.Path]++
		m.mu.Unlock()
		if write == nil {
			http.NotFound(w, r)
		} else if write(w) != nil {
			panic(http.ErrAbortHandler) // This is how a handler closes its connection.
		}
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Gets counts the requests for an address.
func (m *Mirror) Gets(url string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.gets[url]
}

func (m *Mirror) add(url string, write content) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files[url] = write
}

// AddText serves text at an address, in place of what was there.
func (m *Mirror) AddText(url, text string) {
	m.add(url, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// publish serves a file, and its checksum in a format such as "%x  name\n".
func (m *Mirror) publish(url string, write content, checksumURL, format string) {
	sum := sync.OnceValues(func() ([]byte, error) {
		hash := sha256.New()
		err := write(hash)
		return hash.Sum(nil), err
	})
	m.add(url, write)
	m.add(checksumURL, func(w io.Writer) error {
		value, err := sum()
		if err == nil {
			_, err = fmt.Fprintf(w, format, value)
		}
		return err
	})
}

// AddKubernetes serves a folder's programs as a version, below an address such as https://dl.k8s.io/ci.
func (m *Mirror) AddKubernetes(below, version, arch, dir string) (url string) {
	members := map[string]string{}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "kubelet", "kube-proxy"} {
		members["kubernetes/server/bin/"+name] = filepath.Join(dir, name)
	}
	url = below + "/" + version + "/kubernetes-server-linux-" + arch + ".tar.gz"
	m.publish(url, archive(members), url+".sha256", "%x")
	return url
}

// AddContainerd serves containerd, runc and the network plugins. programs maps a name to its file.
func (m *Mirror) AddContainerd(version, arch string, programs map[string]string) {
	url := "https://github.com/containerd/containerd/releases/download/" + version +
		"/containerd-static-" + strings.TrimPrefix(version, "v") + "-linux-" + arch + ".tar.gz"
	m.publish(url, archive(pick(programs, "bin/", "containerd", "containerd-shim-runc-v2")), url+".sha256sum", "%x  "+path.Base(url)+"\n")

	// runc has one signed list for all architectures.
	runc := "https://github.com/opencontainers/runc/releases/download/" + download.RuncVersion
	list := "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" + strings.Repeat("0", 64) + "  runc.s390x\n%x  runc." + arch + "\n"
	m.publish(runc+"/runc."+arch, func(w io.Writer) error { return copyFile(w, programs["runc"]) }, runc+"/runc.sha256sum", list)

	url = "https://github.com/containernetworking/plugins/releases/download/" + download.CNIVersion +
		"/cni-plugins-linux-" + arch + "-" + download.CNIVersion + ".tgz"
	m.publish(url, archive(pick(programs, "./", "bridge", "host-local", "loopback")), url+".sha256", "%x  "+path.Base(url)+"\n")
}

// AddCRIO serves CRI-O's bundle.
func (m *Mirror) AddCRIO(version, arch string, programs map[string]string) {
	members := pick(programs, "cri-o/bin/", "crio", "pinns", "conmon", "crun")
	maps.Copy(members, pick(programs, "cri-o/cni-plugins/", "bridge", "host-local", "loopback"))
	url := "https://storage.googleapis.com/cri-o/artifacts/cri-o." + arch + "." + version + ".tar.gz"
	m.publish(url, archive(members), url+".sha256sum", "%x  "+path.Base(url)+"\n")
}

func pick(programs map[string]string, folder string, names ...string) map[string]string {
	members := map[string]string{}
	for _, name := range names {
		members[folder+name] = programs[name]
	}
	return members
}

// archive makes the same bytes each time, and does not compress them: Kubernetes is hundreds of megabytes.
func archive(members map[string]string) content {
	return func(w io.Writer) error {
		zipped, err := gzip.NewWriterLevel(w, gzip.NoCompression)
		if err != nil {
			return err
		}
		files := tar.NewWriter(zipped)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			info, err := os.Stat(members[name])
			if err != nil {
				return err
			}
			if err := files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: info.Size()}); err != nil {
				return err
			}
			if err := copyFile(files, members[name]); err != nil {
				return err
			}
		}
		return errors.Join(files.Close(), zipped.Close())
	}
}

func copyFile(w io.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
