package artifacts

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/gofrs/flock"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// errChanged says that a file is no longer the version that was read.
var errChanged = errors.New("other reports keep changing it")

// WriteFile replaces a file in one step, makes its folder, and removes what a killed writer of it left.
func WriteFile(ctx context.Context, file string, data []byte) error {
	return inTurn(ctx, file, func() error { return result.WriteFile(file, data) })
}

// inTurn holds the lock of the file's folder, under which any temporary copy of the file is a dead writer's.
func inTurn(ctx context.Context, file string, write func() error) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	// Some network file systems cannot lock a folder. The write is still one step there.
	if locked, _ := lock.TryLockContext(ctx, 10*time.Millisecond); locked {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if suffix, isCopy := strings.CutPrefix(e.Name(), "."+filepath.Base(file)+"."); isCopy && isNumber(suffix) {
				_ = os.Remove(filepath.Join(dir, e.Name())) // It may be another user's.
			}
		}
	}
	return write()
}

func (d disk) load(ctx context.Context, key string) (data []byte, version string, err error) {
	file, err := d.open(ctx, key)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	data, err = io.ReadAll(&cappedReader{Reader: file, limit: maxCacheSize})
	return data, fmt.Sprintf("%x", sha256.Sum256(data)), err
}

func (d disk) replace(ctx context.Context, key, version string, data []byte) error {
	return inTurn(ctx, key, func() error {
		_, present, err := d.load(ctx, key)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if present != version {
			return errChanged
		}
		return result.WriteFile(key, data)
	})
}

// load gives as the version GCS's generation, or S3's ETag.
func (b bucket) load(ctx context.Context, key string) (data []byte, version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reader, err := b.NewReader(ctx, key, nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, "", fs.ErrNotExist
	}
	if err != nil {
		return nil, "", err
	}
	defer reader.Close()
	var fromGCS *storage.Reader
	var fromS3 s3.GetObjectOutput
	if reader.As(&fromGCS) {
		version = strconv.FormatInt(fromGCS.Attrs.Generation, 10)
	} else if reader.As(&fromS3) {
		version = aws.ToString(fromS3.ETag)
	}
	data, err = io.ReadAll(&cappedReader{Reader: reader, limit: maxCacheSize})
	return data, version, err
}

func (b bucket) replace(ctx context.Context, key, version string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options := &blob.WriterOptions{ContentType: "application/gzip", CacheControl: "no-cache", IfNotExist: version == ""}
	if version != "" {
		options.BeforeWrite = ifVersion(version)
	}
	err := b.WriteAll(ctx, key, data, options)
	// S3 answers 409 when two such writes overlap.
	if gcerrors.Code(err) == gcerrors.FailedPrecondition || statusOf(err) == http.StatusConflict {
		return errChanged
	}
	return err
}

func ifVersion(version string) func(as func(any) bool) error {
	return func(as func(any) bool) error {
		var toGCS **storage.ObjectHandle
		var toS3 *transfermanager.UploadObjectInput
		if as(&toGCS) {
			generation, err := strconv.ParseInt(version, 10, 64)
			*toGCS = (*toGCS).If(storage.Conditions{GenerationMatch: generation})
			return err
		}
		if as(&toS3) {
			toS3.IfMatch = &version
		}
		return nil
	}
}
