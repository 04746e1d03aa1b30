package provider

import (
	"slices"
	"testing"
)

func TestTheStockRuntimesArchivesNeedNoSetting(t *testing.T) {
	for repository, want := range map[string]string{
		"https://github.com/containerd/containerd": "https://github.com/containerd/containerd/releases/download/v2.1.9/" +
			"containerd-static-2.1.9-linux-arm64.tar.gz",
		"ssh://git@github.com/cri-o/cri-o.git": "https://storage.googleapis.com/cri-o/artifacts/cri-o.amd64.v2.1.9.tar.gz",
	} {
		if got := (Git{Repository: text(repository)}).archives("v2.1.9"); !slices.Contains(got, want) {
			t.Errorf("%s: got %q", repository, got)
		}
	}
	if got := (Git{Repository: text("https://github.com/containerd/nri")}).archives("v2.1.9"); got != nil {
		t.Errorf("got %q for another project", got)
	}
}
