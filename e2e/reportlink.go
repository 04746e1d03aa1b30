package e2e

import (
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/gcsupload"
	"sigs.k8s.io/prow/pkg/pod-utils/downwardapi"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// writeLink puts report.link.txt beside a page that Prow is going to upload. Prow shows no HTML, but its links lens shows that file.
// Outside Prow, and outside $ARTIFACTS, it does nothing.
func writeLink(page string) error {
	artifactsDir := os.Getenv("ARTIFACTS")
	if artifactsDir == "" || os.Getenv(downwardapi.JobSpecEnv) == "" {
		return nil
	}
	inArtifacts, err := relativePath(artifactsDir, page)
	if err != nil || !filepath.IsLocal(inArtifacts) {
		return err
	}
	spec, err := downwardapi.ResolveSpecFromEnv()
	if err != nil {
		return err
	}
	link, err := uploadedAt(spec, path.Join("artifacts", filepath.ToSlash(inArtifacts)))
	if err != nil {
		return err
	}
	return result.WriteFile(strings.TrimSuffix(page, filepath.Ext(page))+".link.txt", []byte(link+"\n"))
}

func relativePath(dir, file string) (string, error) {
	dir, dirErr := filepath.Abs(dir)
	file, fileErr := filepath.Abs(file)
	if err := errors.Join(dirErr, fileErr); err != nil {
		return "", err
	}
	return filepath.Rel(dir, file)
}

// uploadedAt gives a file's address. The lens sends gs:// to its own Prow's browser of buckets, and knows no s3://.
func uploadedAt(spec *downwardapi.JobSpec, file string) (string, error) {
	if spec.DecorationConfig == nil || spec.DecorationConfig.GCSConfiguration == nil {
		return "", errors.New("$JOB_SPEC names no bucket")
	}
	config := spec.DecorationConfig.GCSConfiguration
	if err := config.Validate(); err != nil {
		return "", err
	}
	// Prow's own function ends the program on any other.
	hasPull := spec.Type == prowapi.PresubmitJob && spec.Refs != nil && len(spec.Refs.Pulls) > 0
	if !hasPull && spec.Type != prowapi.PeriodicJob && spec.Type != prowapi.PostsubmitJob && spec.Type != prowapi.BatchJob {
		return "", errors.New("$JOB_SPEC is not a job's")
	}
	bucket, err := prowapi.ParsePath(config.Bucket)
	if err != nil {
		return "", err
	}
	folder, _, _ := gcsupload.PathsForJob(config, spec, "")
	link := url.URL{Scheme: "gs", Host: bucket.Bucket(), Path: path.Join("/", bucket.Path, folder, file)}
	if bucket.StorageProvider() == "s3" {
		link.Scheme = "https"
		link.Host += ".s3.amazonaws.com"
	}
	return link.String(), nil
}
