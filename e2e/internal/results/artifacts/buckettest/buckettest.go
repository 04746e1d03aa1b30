// Package buckettest is a bucket on loopback, for tests. It speaks as much of GCS's and S3's protocols as prowgrid uses.
package buckettest

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Bucket is named "ci". Set its fields before Serve.
type Bucket struct {
	// Private refuses calls that are not signed, and ReadOnly those that write.
	Private, ReadOnly bool
	// Region, if set, is the only one in which S3 answers.
	Region string
	// PageSize is 1,000 unless set, as in both clouds.
	PageSize int

	mu    sync.Mutex
	files map[string]string
	// keys are those of files in order, or nil if that is out of date.
	keys []string
	seen Calls
	url  string
}

// Calls are what a bucket was asked.
type Calls struct {
	Count   int
	Fetched []string
	Signed  bool
}

// Put adds files under a folder.
func (b *Bucket) Put(dir string, files map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, content := range files {
		b.put(dir+"/"+name, content)
	}
}

func (b *Bucket) put(key, content string) {
	if b.files == nil {
		b.files = map[string]string{}
	}
	b.files[key] = content
	b.keys = nil
}

// TakeCalls gives the calls since it was last called.
func (b *Bucket) TakeCalls() Calls {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := b.seen
	b.seen = Calls{}
	return seen
}

// Serve points both SDKs at the bucket alone: no file of credentials is found, and no metadata service is asked.
func (b *Bucket) Serve(tb testing.TB) {
	server := httptest.NewServer(b)
	tb.Cleanup(server.Close)
	b.url = server.URL
	host := strings.TrimPrefix(server.URL, "http://")
	none := filepath.Join(tb.TempDir(), "none")
	for name, value := range map[string]string{
		"STORAGE_EMULATOR_HOST": host, "GCE_METADATA_HOST": host, "GOOGLE_APPLICATION_CREDENTIALS": none,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none,
		"AWS_ACCESS_KEY_ID": "fake", "AWS_SECRET_ACCESS_KEY": "fake", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "", "AWS_REGION": "",
	} {
		tb.Setenv(name, value)
	}
}

// Address is what to give prowgrid for a folder. scheme is gs or s3.
func (b *Bucket) Address(scheme, dir string) string {
	if scheme == "s3" {
		return "s3://ci/" + dir + "/?use_path_style=true&endpoint=" + b.url
	}
	return "gs://ci/" + dir
}

func (b *Bucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	signature := r.Header.Get("Authorization")
	query := r.URL.Query()
	b.seen.Count++
	b.seen.Signed = b.seen.Signed || signature != ""
	key := strings.TrimPrefix(r.URL.Path, "/ci/")
	content, exists := b.files[key]
	switch {
	case b.Private && signature == "", b.ReadOnly && r.Method != http.MethodGet:
		http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
	case b.Region != "" && !strings.Contains(signature, b.Region):
		w.Header().Set("X-Amz-Bucket-Region", b.Region)
		http.Error(w, "<Error><Code>PermanentRedirect</Code></Error>", http.StatusMovedPermanently)
	case r.Method != http.MethodGet && !b.meetsCondition(r, cmp.Or(query.Get("name"), key)):
		http.Error(w, "<Error><Code>PreconditionFailed</Code></Error>", http.StatusPreconditionFailed)
	case r.Method != http.MethodGet:
		if err := b.upload(w, r, key); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	case r.URL.Path == "/storage/v1/b/ci/o":
		from := cmp.Or(query.Get("pageToken"), query.Get("startOffset"))
		_ = json.NewEncoder(w).Encode(b.list(query.Get("prefix"), query.Get("delimiter"), from))
	case query.Get("list-type") == "2" && strings.Trim(r.URL.Path, "/") == "ci":
		from := cmp.Or(query.Get("continuation-token"), query.Get("start-after")+"\x00")
		_ = xml.NewEncoder(w).Encode(b.list(query.Get("prefix"), query.Get("delimiter"), from))
	case exists:
		b.seen.Fetched = append(b.seen.Fetched, key)
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		w.Header().Set("ETag", b.version(key))
		w.Header().Set("X-Goog-Generation", b.version(key))
		fmt.Fprint(w, content)
	default:
		http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
	}
}

// version stands for both GCS's generation and S3's ETag. As in GCS, it is 0 for no object.
func (b *Bucket) version(key string) string {
	content, exists := b.files[key]
	if !exists {
		return "0"
	}
	return fmt.Sprint(1 + int64(crc32.ChecksumIEEE([]byte(content))))
}

func (b *Bucket) meetsCondition(r *http.Request, key string) bool {
	wanted := cmp.Or(r.URL.Query().Get("ifGenerationMatch"), r.Header.Get("If-Match"))
	if r.Header.Get("If-None-Match") == "*" {
		wanted = "0"
	}
	return wanted == "" || wanted == b.version(key)
}

// upload takes S3's PUT, or GCS's POST of two parts: the object's description, and its content.
func (b *Bucket) upload(w http.ResponseWriter, r *http.Request, key string) error {
	var body io.Reader = r.Body
	if r.Method == http.MethodPost {
		_, parameters, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
		if err != nil {
			return err
		}
		parts := multipart.NewReader(r.Body, parameters["boundary"])
		for range 2 {
			body, err = parts.NextPart()
			if err != nil {
				return err
			}
		}
		key = r.URL.Query().Get("name")
	}
	content, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	b.put(key, string(content))
	return json.NewEncoder(w).Encode(object{Name: key, Size: len(content)})
}

type object struct {
	Name         string `json:"name" xml:"Key"`
	Size         int    `json:"size,string"`
	LastModified string `json:"-"`
}

type listing struct {
	XMLName        xml.Name                  `json:"-" xml:"ListBucketResult"`
	Items          []object                  `json:"items" xml:"Contents"`
	Prefixes       []string                  `json:"prefixes" xml:"-"`
	CommonPrefixes []struct{ Prefix string } `json:"-"`
	Next           string                    `json:"nextPageToken,omitempty" xml:"NextContinuationToken,omitempty"`
}

func (b *Bucket) list(prefix, delimiter, from string) (page listing) {
	if b.keys == nil {
		b.keys = slices.Sorted(maps.Keys(b.files))
	}
	from = max(from, prefix)
	for {
		at, _ := slices.BinarySearch(b.keys, from)
		if at == len(b.keys) || !strings.HasPrefix(b.keys[at], prefix) {
			return page
		}
		key := b.keys[at]
		if len(page.Items)+len(page.Prefixes) == cmp.Or(b.PageSize, 1000) {
			page.Next = key
			return page
		}
		if dir, _, nested := strings.Cut(key[len(prefix):], "/"); nested && delimiter != "" {
			page.Prefixes = append(page.Prefixes, prefix+dir+"/")
			page.CommonPrefixes = append(page.CommonPrefixes, struct{ Prefix string }{prefix + dir + "/"})
			// "0" is the character after "/".
			from = prefix + dir + "0"
		} else {
			page.Items = append(page.Items, object{key, len(b.files[key]), "2023-11-14T22:13:20Z"})
			from = key + "\x00"
		}
	}
}
