package download

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/internal/contract"
)

// containerd's archive has no OCI runtime and no network plugins, so these releases go with it. CRI-O's has its own.
const (
	RuncVersion = "v1.5.2"
	CNIVersion  = "v1.9.0"
)

var versionPattern = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`)

// ParseVersion accepts 2.1.4 and v2.1.4, and gives the latter.
func ParseVersion(text string) (version string, ok bool) {
	version = "v" + strings.TrimPrefix(text, "v")
	return version, versionPattern.MatchString(version)
}

// IsURL tells a marker, such as https://dl.k8s.io/ci/latest.txt, from a version.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// Kubernetes fetches the named programs of a version, or of the one that a marker names, and says which version that was.
func (f Fetcher) Kubernetes(ctx context.Context, versionOrMarker, arch string, names []string) (Programs, string, error) {
	text := versionOrMarker
	folder := "https://dl.k8s.io/release"
	switch {
	case IsURL(versionOrMarker):
		var err error
		text, err = f.text(ctx, versionOrMarker)
		if err != nil {
			return nil, "", err
		}
		folder = versionOrMarker[:strings.LastIndex(versionOrMarker, "/")]
	case strings.Contains(text, "+"): // Only a CI build names its commit.
		folder = "https://dl.k8s.io/ci"
	}
	version, ok := ParseVersion(text)
	if !ok {
		return nil, "", fmt.Errorf("--kubernetes-version=%s: %.60q is not a version", versionOrMarker, text)
	}
	url := fmt.Sprintf("%s/%s/kubernetes-server-linux-%s.tar.gz", folder, version, arch)
	programs, err := f.fetch(ctx, release{url: url, checksums: url + ".sha256", members: within("kubernetes/server/bin/", names...)})
	return programs, version, err
}

// Runtime fetches static builds of containerd or CRI-O, of what it runs containers with, and of the named network plugins.
func (f Fetcher) Runtime(ctx context.Context, runtime, version, arch string, plugins []string) (Programs, error) {
	releases := containerdReleases(version, arch, plugins)
	if runtime == "crio" {
		releases = crioReleases(version, arch, plugins)
	}
	all := Programs{}
	for _, r := range releases {
		programs, err := f.fetch(ctx, r)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, programs)
	}
	return all, nil
}

func containerdReleases(version, arch string, plugins []string) []release {
	containerd := contract.RuntimeArchive("containerd", version, arch)
	runc := "https://github.com/opencontainers/runc/releases/download/" + RuncVersion
	cni := fmt.Sprintf("https://github.com/containernetworking/plugins/releases/download/%s/cni-plugins-linux-%s-%[1]s.tgz",
		CNIVersion, arch)
	return []release{
		{url: containerd, checksums: containerd + ".sha256sum", members: within("bin/", "containerd", "containerd-shim-runc-v2")},
		{url: runc + "/runc." + arch, checksums: runc + "/runc.sha256sum", program: "runc"},
		{url: cni, checksums: cni + ".sha256", members: plugins},
	}
}

func crioReleases(version, arch string, plugins []string) []release {
	bundle := contract.RuntimeArchive("crio", version, arch)
	members := append(within("cri-o/bin/", "crio", "pinns", "conmon", "crun"), within("cri-o/cni-plugins/", plugins...)...)
	return []release{{url: bundle, checksums: bundle + ".sha256sum", members: members}}
}

func within(folder string, names ...string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, folder+name)
	}
	return paths
}
