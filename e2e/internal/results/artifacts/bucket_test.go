package artifacts

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// bucketServer speaks as much of GCS's and S3's protocols as a reader needs, for a bucket named "ci". Pages hold two names.
type bucketServer struct {
	files   tree
	private bool
	region  string

	mu      sync.Mutex
	fetched []string
	signed  bool
}

// serve points both SDKs at the server alone: no file of credentials is found, and no metadata service is asked.
func (s *bucketServer) serve(t *testing.T) (sources map[string]string) {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	host, none := strings.TrimPrefix(server.URL, "http://"), filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"STORAGE_EMULATOR_HOST": host, "GCE_METADATA_HOST": host, "GOOGLE_APPLICATION_CREDENTIALS": none,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none,
		"AWS_ACCESS_KEY_ID": "fake", "AWS_SECRET_ACCESS_KEY": "fake", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "", "AWS_REGION": "",
	} {
		t.Setenv(name, value)
	}
	return map[string]string{"gs": "gs://ci/prow", "s3": "s3://ci/prow/?use_path_style=true&endpoint=" + server.URL}
}

func (s *bucketServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	signature, query := r.Header.Get("Authorization"), r.URL.Query()
	s.signed = s.signed || signature != ""
	key := strings.TrimPrefix(r.URL.Path, "/ci/prow/")
	content, exists := s.files[key]
	switch {
	case s.private && signature == "":
		http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
	case s.region != "" && !strings.Contains(signature, s.region):
		w.Header().Set("X-Amz-Bucket-Region", s.region)
		http.Error(w, "<Error><Code>PermanentRedirect</Code></Error>", http.StatusMovedPermanently)
	case r.URL.Path == "/storage/v1/b/ci/o":
		_ = json.NewEncoder(w).Encode(s.list(query.Get("prefix"), query.Get("delimiter"), query.Get("pageToken")))
	case query.Get("list-type") == "2" && strings.Trim(r.URL.Path, "/") == "ci":
		_ = xml.NewEncoder(w).Encode(s.list(query.Get("prefix"), query.Get("delimiter"), query.Get("continuation-token")))
	case exists:
		s.fetched = append(s.fetched, key)
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		fmt.Fprint(w, content)
	default:
		http.NotFound(w, r)
	}
}

type listedObject struct {
	Name         string `json:"name" xml:"Key"`
	Size         int    `json:"size,string"`
	LastModified string `json:"-"`
}

type listing struct {
	XMLName        xml.Name                  `json:"-" xml:"ListBucketResult"`
	Items          []listedObject            `json:"items" xml:"Contents"`
	Prefixes       []string                  `json:"prefixes" xml:"-"`
	CommonPrefixes []struct{ Prefix string } `json:"-"`
	Next           string                    `json:"nextPageToken,omitempty" xml:"NextContinuationToken,omitempty"`
}

func (s *bucketServer) list(prefix, delimiter, from string) (page listing) {
	sizes := map[string]int{}
	for key, content := range s.files {
		if rest, ok := strings.CutPrefix("prow/"+key, prefix); ok {
			if dir, _, nested := strings.Cut(rest, "/"); nested && delimiter != "" {
				rest = dir + "/"
			}
			sizes[prefix+rest] = len(content)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		switch {
		case name < from:
		case len(page.Items)+len(page.Prefixes) == 2:
			page.Next = name
			return page
		case strings.HasSuffix(name, "/"):
			page.Prefixes, page.CommonPrefixes = append(page.Prefixes, name), append(page.CommonPrefixes, struct{ Prefix string }{name})
		default:
			page.Items = append(page.Items, listedObject{name, sizes[name], "2023-11-14T22:13:20Z"})
		}
	}
	return page
}

const bucketOutline = "ci-a: 10 passed, 100 passed; pull-b: 7 unfinished"

func TestPublicBuckets(t *testing.T) {
	for _, scheme := range []string{"gs", "s3"} {
		t.Run(scheme, func(t *testing.T) {
			server := &bucketServer{files: prowTree()}
			jobs := readAll(t, server.serve(t)[scheme], 2)
			if got := outline(jobs); got != bucketOutline {
				t.Fatalf("got %q, want %q", got, bucketOutline)
			}
			if run := jobs[0].Runs[0]; run.Cases != 2 || run.Address != scheme+"://ci/prow/logs/ci-a/10" {
				t.Errorf("got %+v", run)
			}
			if server.signed {
				t.Error("credentials were sent to a public bucket")
			}
			for _, key := range server.fetched {
				if strings.Contains(key, "/9/") || strings.HasSuffix(key, LogFile) || strings.HasSuffix(key, "readme") {
					t.Errorf("%s was fetched for nothing", key)
				}
			}
		})
	}
}

func TestAPrivateBucketIsReadWithTheMachinesCredentials(t *testing.T) {
	sources := (&bucketServer{files: prowTree(), private: true}).serve(t)
	if got := outline(readAll(t, sources["s3"], 2)); got != bucketOutline {
		t.Errorf("got %q", got)
	}
	if _, err := Open(t.Context(), sources["gs"]); err == nil || !strings.Contains(err.Error(), "not public") {
		t.Errorf("with no credentials: %v", err)
	}
}

func TestS3IsAskedAgainInTheRegionThatItNames(t *testing.T) {
	sources := (&bucketServer{files: prowTree(), private: true, region: "eu-west-1"}).serve(t)
	if got := outline(readAll(t, sources["s3"], 2)); got != bucketOutline {
		t.Errorf("got %q", got)
	}
}

func TestABucketThatDoesNotExist(t *testing.T) {
	for _, source := range (&bucketServer{}).serve(t) {
		source = strings.Replace(source, "://ci/", "://gone/", 1)
		if _, err := Open(t.Context(), source); err == nil || !strings.HasPrefix(err.Error(), source) {
			t.Errorf("%s: %v", source, err)
		}
	}
}
