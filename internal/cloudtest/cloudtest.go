// Package cloudtest stands in, on loopback, for the parts of Compute Engine, SSM, EC2 and a git host that pins use,
// with replies in each provider's documented shape. Its container registry is go-containerregistry's own.
package cloudtest

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Lists come in pages this small, so that every test of one follows paging.
const pageSize = 2

// A Cloud serves what its fields hold. Set them before asking.
type Cloud struct {
	GCE []GCEImage
	// Parameters maps an SSM path to its value.
	Parameters map[string]string
	AMIs       []AMI
	// Tags maps the name of a git repository to its tags.
	Tags map[string][]string
	// Refuse, if not 0, is the HTTP status whose meaning each provider answers with, in its own way.
	Refuse int
	// RefuseFirst, if not 0, limits Refuse to that many requests.
	RefuseFirst int64

	server   *httptest.Server
	requests atomic.Int64
}

// Start serves until the test ends.
func (c *Cloud) Start(t testing.TB) *Cloud {
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /compute/v1/projects/{project}/global/images", c.gce(c.listImages))
	mux.HandleFunc("GET /compute/v1/projects/{project}/global/images/{name}", c.gce(c.getImage))
	mux.HandleFunc("GET /compute/v1/projects/{project}/global/images/family/{family}", c.gce(c.getImage))
	mux.HandleFunc("GET /git/{repository}/info/refs", c.listRefs)
	mux.HandleFunc("POST /{$}", c.aws)
	mux.HandleFunc("/v2/", func(w http.ResponseWriter, r *http.Request) { c.registry(images, w, r) })
	c.server = httptest.NewServer(mux)
	t.Cleanup(c.server.Close)
	return c
}

// Stop leaves nothing listening at the cloud's address.
func (c *Cloud) Stop() { c.server.Close() }

// Host is the registry's host and port.
func (c *Cloud) Host() string { return c.server.Listener.Addr().String() }

// Requests counts the questions asked so far.
func (c *Cloud) Requests() int { return int(c.requests.Load()) }

// Env points every SDK at the cloud, with fake credentials, and away from the user's files and any metadata server.
func (c *Cloud) Env(t testing.TB) map[string]string {
	nothing := t.TempDir()
	// Without a Docker configuration, the registry client would go on to Podman's.
	if err := os.WriteFile(filepath.Join(nothing, "config.json"), []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	return map[string]string{
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE": c.server.URL + "/compute/v1/",

		"CLOUDSDK_AUTH_ACCESS_TOKEN":     token,
		"GOOGLE_APPLICATION_CREDENTIALS": filepath.Join(nothing, "google.json"),
		"GCE_METADATA_HOST":              c.Host(),
		"AWS_ENDPOINT_URL":               c.server.URL,
		"AWS_ENDPOINT_URL_EC2":           c.server.URL,
		"AWS_ENDPOINT_URL_SSM":           c.server.URL,
		"AWS_ACCESS_KEY_ID":              "fake",
		"AWS_SECRET_ACCESS_KEY":          "fake",
		"AWS_EC2_METADATA_DISABLED":      "true",
		"AWS_CONFIG_FILE":                filepath.Join(nothing, "config"),
		"AWS_SHARED_CREDENTIALS_FILE":    filepath.Join(nothing, "credentials"),
		"AWS_MAX_ATTEMPTS":               "2",
		"AWS_REGION":                     Region,
		"AWS_DEFAULT_REGION":             "",
		"AWS_PROFILE":                    "",
		"AWS_WEB_IDENTITY_TOKEN_FILE":    "",
		"GIT_CONFIG_GLOBAL":              os.DevNull,
		"GIT_CONFIG_NOSYSTEM":            "1",
		"DOCKER_CONFIG":                  nothing,

		"AWS_CONTAINER_CREDENTIALS_FULL_URI":     "",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "",
	}
}

// Use starts the cloud and sets its Env for the test.
func (c *Cloud) Use(t testing.TB) *Cloud {
	for key, value := range c.Start(t).Env(t) {
		t.Setenv(key, value)
	}
	return c
}

// refusal counts a request, and gives the status to refuse it with, or 0.
func (c *Cloud) refusal() int {
	if n := c.requests.Add(1); c.RefuseFirst > 0 && n > c.RefuseFirst {
		return 0
	}
	return c.Refuse
}

// page cuts out the page that a token names, and gives the next one's token.
func page[T any](all []T, token string) ([]T, string) {
	from, _ := strconv.Atoi(token)
	if from+pageSize >= len(all) {
		return all[from:], ""
	}
	return all[from : from+pageSize], strconv.Itoa(from + pageSize)
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.WriteHeader(status)
	// A client that has gone needs no answer.
	_ = json.NewEncoder(w).Encode(body)
}

// Push stores an image, built at the given time, under a reference such as team/tool:v1, and returns its digest.
func (c *Cloud) Push(t testing.TB, reference string, built time.Time) string {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	image, err := mutate.CreatedAt(empty.Image, v1.Time{Time: built})
	must(err)
	tag, err := name.NewTag(c.Host() + "/" + reference)
	must(err)
	must(remote.Write(tag, image))
	digest, err := image.Digest()
	must(err)
	return digest.String()
}

// registry adds refusals, and the Link header that the distribution spec pages with, to the library's registry.
func (c *Cloud) registry(images http.Handler, w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && r.URL.Path != "/v2/" {
		if status := c.refusal(); status != 0 {
			code := map[int]string{401: "UNAUTHORIZED", 403: "DENIED", 429: "TOOMANYREQUESTS"}[status]
			writeJSON(w, status, map[string][]map[string]string{"errors": {{"code": code, "message": http.StatusText(status)}}})
			return
		}
	}
	if !strings.HasSuffix(r.URL.Path, "/tags/list") {
		images.ServeHTTP(w, r)
		return
	}
	whole := httptest.NewRecorder()
	images.ServeHTTP(whole, httptest.NewRequest(r.Method, r.URL.Path, nil))
	var list remote.Tags
	if whole.Code != http.StatusOK || json.Unmarshal(whole.Body.Bytes(), &list) != nil {
		http.Error(w, whole.Body.String(), whole.Code)
		return
	}
	list.Tags = slices.DeleteFunc(list.Tags, func(tag string) bool { return tag <= r.FormValue("last") })
	if len(list.Tags) > pageSize {
		list.Tags = list.Tags[:pageSize]
		w.Header().Set("Link", fmt.Sprintf(`<%s?last=%s>; rel="next"`, r.URL.Path, url.QueryEscape(list.Tags[pageSize-1])))
	}
	writeJSON(w, http.StatusOK, list)
}
