package cloudtest

import (
	"fmt"
	"net/http"
	"strings"
)

// Repository is the URL of a git repository that Tags describes.
func (c *Cloud) Repository(name string) string { return c.server.URL + "/git/" + name }

// listRefs is the first reply of git's smart HTTP protocol, which is all that git ls-remote reads. Each tag is an annotated one.
func (c *Cloud) listRefs(w http.ResponseWriter, r *http.Request) {
	if status := c.refusal(); status != 0 {
		http.Error(w, http.StatusText(status), status)
		return
	}
	tags, found := c.Tags[r.PathValue("repository")]
	if !found {
		http.NotFound(w, r)
		return
	}
	const flush = "0000"
	id := strings.Repeat("a", 40)
	send := func(line string) { fmt.Fprintf(w, "%04x%s\n", len(line)+5, line) }
	w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
	send("# service=git-upload-pack")
	fmt.Fprint(w, flush)
	send(id + " refs/heads/main\x00side-band")
	for _, tag := range tags {
		send(id + " refs/tags/" + tag)
		send(id + " refs/tags/" + tag + "^{}")
	}
	fmt.Fprint(w, flush)
}
