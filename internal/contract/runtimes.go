package contract

import (
	"fmt"
	"strings"
)

// RuntimeArchive is where a release of containerd or crio is published: what a pin is checked for, and what a VM installs.
func RuntimeArchive(runtime, tag, arch string) string {
	if runtime == "crio" {
		return fmt.Sprintf("https://storage.googleapis.com/cri-o/artifacts/cri-o.%s.%s.tar.gz", arch, tag)
	}
	return fmt.Sprintf("https://github.com/containerd/containerd/releases/download/%s/containerd-static-%s-linux-%s.tar.gz",
		tag, strings.TrimPrefix(tag, "v"), arch)
}
