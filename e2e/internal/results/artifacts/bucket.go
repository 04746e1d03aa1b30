package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"cloud.google.com/go/storage"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"
	"gocloud.dev/gcp"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
)

// The GCS client retries for as long as it is let.
const (
	connectTimeout = 30 * time.Second
	requestTimeout = 5 * time.Minute
)

// bucket is the store on GCS or S3.
type bucket struct {
	*blob.Bucket
	url string
}

// openBucket asks as nobody first, so that a public bucket needs no credentials and is sent none.
func openBucket(ctx context.Context, u *url.URL) (store, error) {
	b, err := connectInRegion(ctx, u, true)
	if !denied(err) {
		return b, err
	}
	b, err = connectInRegion(ctx, u, false)
	if err != nil {
		return nil, fmt.Errorf("the bucket is not public, and this machine's credentials did not open it: %w", err)
	}
	return b, nil
}

// openBucketToWrite uses the machine's credentials if it has any. Without them, the bucket may still be read.
func openBucketToWrite(ctx context.Context, u *url.URL) (store, error) {
	b, err := connectInRegion(ctx, u, false)
	if err == nil {
		return b, nil
	}
	b, anonymousErr := connectInRegion(ctx, u, true)
	if anonymousErr != nil {
		return nil, err
	}
	return b, nil
}

// connectInRegion asks a second time if S3 says that the bucket is elsewhere.
func connectInRegion(ctx context.Context, u *url.URL, anonymous bool) (store, error) {
	settings := u.Query()
	if u.Scheme == s3blob.Scheme {
		if !settings.Has("region") && !settings.Has("profile") && os.Getenv("AWS_REGION") == "" {
			settings.Set("region", "us-east-1")
		}
		// Otherwise the SDK logs a line for each object that has no checksum.
		settings.Set("response_checksum_validation", "when_required")
	}
	b, err := connect(ctx, u, settings, anonymous)
	if region := otherRegion(err); region != "" {
		settings.Set("region", region)
		return connect(ctx, u, settings, anonymous)
	}
	return b, err
}

func connect(ctx context.Context, u *url.URL, settings url.Values, anonymous bool) (store, error) {
	target := &url.URL{Scheme: u.Scheme, Host: u.Host}
	if anonymous {
		settings.Set("anonymous", "true")
	}
	target.RawQuery = settings.Encode()
	opener, err := openerFor(ctx, u.Scheme, anonymous)
	if err != nil {
		return nil, err
	}
	b, err := opener.OpenBucketURL(ctx, target)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	probe := &blob.ListOptions{Prefix: prefixOf(strings.Trim(u.Path, "/")), Delimiter: "/"}
	if _, _, err := b.ListPage(ctx, blob.FirstPageToken, 1, probe); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return bucket{Bucket: b, url: u.Scheme + "://" + u.Host}, nil
}

// openerFor avoids gcsblob's own opener, which looks for credentials even when told to use none, and prints to standard output.
func openerFor(ctx context.Context, scheme string, anonymous bool) (blob.BucketURLOpener, error) {
	if scheme == s3blob.Scheme {
		return &s3blob.URLOpener{}, nil
	}
	if anonymous {
		return &gcsblob.URLOpener{Options: gcsblob.Options{ClientOptions: []option.ClientOption{option.WithoutAuthentication()}}}, nil
	}
	credentials, err := gcp.DefaultCredentials(ctx)
	if err != nil {
		return nil, err
	}
	client, err := gcp.NewHTTPClient(gcp.DefaultTransport(), credentials.TokenSource)
	return &gcsblob.URLOpener{Client: client}, err
}

func denied(err error) bool {
	return statusOf(err) == http.StatusUnauthorized || statusOf(err) == http.StatusForbidden
}

// statusOf is the HTTP status with which either cloud refused, or 0.
func statusOf(err error) int {
	if gcs, ok := errors.AsType[*googleapi.Error](err); ok {
		return gcs.Code
	}
	if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return reply.HTTPStatusCode()
	}
	return 0
}

// otherRegion is where S3 says that the bucket is, when asked in the wrong place.
func otherRegion(err error) string {
	if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok && reply.HTTPStatusCode() == http.StatusMovedPermanently {
		return reply.Response.Header.Get("X-Amz-Bucket-Region")
	}
	return ""
}

func prefixOf(dir string) string {
	if dir == "" || dir == "." {
		return ""
	}
	return dir + "/"
}

func (b bucket) children(ctx context.Context, dir string, q query) ([]entry, error) {
	options := &blob.ListOptions{Prefix: prefixOf(dir), Delimiter: "/"}
	if q.from != "" {
		options.BeforeList = startAt(prefixOf(dir) + q.from)
	}
	return b.list(ctx, dir, options, q.onePage)
}

// startAt sets the one option that gocloud leaves to each cloud's own client.
func startAt(key string) func(as func(any) bool) error {
	return func(as func(any) bool) error {
		var gcsQuery *storage.Query
		var s3Query *s3.ListObjectsV2Input
		if as(&gcsQuery) {
			gcsQuery.StartOffset = key
		} else if as(&s3Query) {
			s3Query.StartAfter = &key
		}
		return nil
	}
}

func (b bucket) files(ctx context.Context, dir string) ([]entry, error) {
	return b.list(ctx, dir, &blob.ListOptions{Prefix: prefixOf(dir)}, false)
}

func (b bucket) list(ctx context.Context, dir string, options *blob.ListOptions, onePage bool) ([]entry, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var entries []entry
	objects := b.List(options)
	for !onePage || len(entries) < pageSize {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return entries, err
		}
		// Some tools keep an empty object for the folder itself.
		if name := strings.TrimSuffix(strings.TrimPrefix(object.Key, prefixOf(dir)), "/"); name != "" {
			entries = append(entries, entry{name: name, isDir: object.IsDir, size: object.Size})
		}
	}
	return entries, nil
}

func (b bucket) open(ctx context.Context, key string) (io.ReadCloser, error) {
	reader, err := b.NewReader(ctx, key, nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, fs.ErrNotExist
	}
	return reader, err
}

func (b bucket) stamp(string) string       { return "" }
func (b bucket) address(key string) string { return b.url + "/" + key }
