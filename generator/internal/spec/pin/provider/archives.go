package provider

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/internal/contract"
)

var (
	archiveForm = regexp.MustCompile(`^https?://\S*\{(tag|version)\}\S*$`)
	// runtimeRepository matches the addresses of the runtimes whose archives the stock jobs install.
	runtimeRepository = regexp.MustCompile(`[/@]github\.com/(containerd/containerd|cri-o/cri-o)(\.git)?/?$`)
	runtimeOf         = map[string]string{"containerd/containerd": "containerd", "cri-o/cri-o": "crio"}
)

// archives lists what a job downloads of a tag.
func (g Git) archives(tag string) []string {
	var urls []string
	for _, pattern := range g.Archives {
		urls = append(urls, strings.NewReplacer("{tag}", tag, "{version}", number(tag)).Replace(pattern.Value))
	}
	known := runtimeRepository.FindStringSubmatch(g.Repository.Value)
	if len(urls) > 0 || known == nil {
		return urls
	}
	for _, arch := range []string{"amd64", "arm64"} {
		archive := contract.RuntimeArchive(runtimeOf[known[1]], tag, arch)
		urls = append(urls, archive, archive+".sha256sum")
	}
	return urls
}

// missingArchive is the first of a tag's archives that is not published, or "". A project tags a version before it builds it.
func (g Git) missingArchive(ctx context.Context, tag string) (string, error) {
	for _, url := range g.archives(tag) {
		request, err := http.NewRequestWithContext(ctx, http.MethodHead, url, nil)
		if err != nil {
			return "", fmt.Errorf("cannot ask for an archive: %w", err)
		}
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", noReply(request.Host, err)
		}
		reply.Body.Close()
		switch reply.StatusCode {
		case http.StatusOK:
		case http.StatusNotFound, http.StatusGone:
			return url, nil
		default:
			return "", refusal(request.Host, reply.StatusCode, reply.Status+" for "+url)
		}
	}
	return "", nil
}
