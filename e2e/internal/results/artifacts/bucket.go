package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"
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
	query := u.Query()
	if u.Scheme == s3blob.Scheme && !query.Has("region") && !query.Has("profile") && os.Getenv("AWS_REGION") == "" {
		query.Set("region", "us-east-1")
	}
	if u.Scheme == s3blob.Scheme {
		// Otherwise the SDK logs a line for each object that has no checksum.
		query.Set("response_checksum_validation", "when_required")
	}
	try := func(anonymous bool) (store, error) {
		b, err := connect(ctx, u, query, anonymous)
		if region := otherRegion(err); region != "" {
			query.Set("region", region)
			return connect(ctx, u, query, anonymous)
		}
		return b, err
	}
	b, err := try(true)
	if denied(err) {
		if b, err = try(false); err != nil {
			err = fmt.Errorf("the bucket is not public, and this machine's credentials did not open it: %w", err)
		}
	}
	return b, err
}

func connect(ctx context.Context, u *url.URL, query url.Values, anonymous bool) (store, error) {
	target := &url.URL{Scheme: u.Scheme, Host: u.Host}
	query = maps.Clone(query)
	if anonymous {
		query.Set("anonymous", "true")
	}
	target.RawQuery = query.Encode()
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
	if _, _, err := b.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: prefixOf(strings.Trim(u.Path, "/")), Delimiter: "/"}); err != nil {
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
	status := 0
	if gcs, ok := errors.AsType[*googleapi.Error](err); ok {
		status = gcs.Code
	} else if s3, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		status = s3.HTTPStatusCode()
	}
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// otherRegion is where S3 says that the bucket is, when asked in the wrong place.
func otherRegion(err error) string {
	if s3, ok := errors.AsType[*awshttp.ResponseError](err); ok && s3.HTTPStatusCode() == http.StatusMovedPermanently {
		return s3.Response.Header.Get("X-Amz-Bucket-Region")
	}
	return ""
}

func prefixOf(dir string) string {
	if dir == "" || dir == "." {
		return ""
	}
	return dir + "/"
}

func (b bucket) children(ctx context.Context, dir string) ([]entry, error) {
	return b.list(ctx, &blob.ListOptions{Prefix: prefixOf(dir), Delimiter: "/"})
}

func (b bucket) files(ctx context.Context, dir string) ([]entry, error) {
	return b.list(ctx, &blob.ListOptions{Prefix: prefixOf(dir)})
}

func (b bucket) list(ctx context.Context, options *blob.ListOptions) ([]entry, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var entries []entry
	for objects := b.List(options); ; {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			return entries, err
		}
		// Some tools keep an empty object for the folder itself.
		if name := strings.TrimSuffix(strings.TrimPrefix(object.Key, options.Prefix), "/"); name != "" {
			entries = append(entries, entry{name: name, isDir: object.IsDir, size: object.Size})
		}
	}
}

func (b bucket) open(ctx context.Context, key string) (io.ReadCloser, error) {
	return b.NewReader(ctx, key, nil)
}

func (b bucket) address(key string) string { return b.url + "/" + key }
