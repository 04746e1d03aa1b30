package artifacts

import (
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts/buckettest"
)

// serve puts files under prow/. Pages hold two names, so that every listing takes several.
func serve(t *testing.T, server *buckettest.Bucket, files tree) (sources map[string]string) {
	server.PageSize = 2
	server.Put("prow", files)
	server.Serve(t)
	return map[string]string{"gs": server.Address("gs", "prow"), "s3": server.Address("s3", "prow")}
}

const bucketOutline = "ci-a: 10 passed, 100 passed; pull-b: 7 unfinished"

func TestPublicBuckets(t *testing.T) {
	for _, scheme := range []string{"gs", "s3"} {
		t.Run(scheme, func(t *testing.T) {
			server := &buckettest.Bucket{}
			jobs := readAll(t, serve(t, server, prowTree())[scheme], 2)
			if got := outline(jobs); got != bucketOutline {
				t.Fatalf("got %q, want %q", got, bucketOutline)
			}
			if run := jobs[0].Runs[0]; run.Cases != 2 || run.Address != scheme+"://ci/prow/logs/ci-a/10" {
				t.Errorf("got %+v", run)
			}
			calls := server.TakeCalls()
			if calls.Signed {
				t.Error("credentials were sent to a public bucket")
			}
			for _, key := range calls.Fetched {
				if strings.Contains(key, "/9/") || strings.HasSuffix(key, LogFile) || strings.HasSuffix(key, "readme") {
					t.Errorf("%s was fetched for nothing", key)
				}
			}
		})
	}
}

func TestAPrivateBucketIsReadWithTheMachinesCredentials(t *testing.T) {
	sources := serve(t, &buckettest.Bucket{Private: true}, prowTree())
	if got := outline(readAll(t, sources["s3"], 2)); got != bucketOutline {
		t.Errorf("got %q", got)
	}
	if _, err := Open(t.Context(), sources["gs"]); err == nil || !strings.Contains(err.Error(), "not public") {
		t.Errorf("with no credentials: %v", err)
	}
}

func TestS3IsAskedAgainInTheRegionThatItNames(t *testing.T) {
	sources := serve(t, &buckettest.Bucket{Private: true, Region: "eu-west-1"}, prowTree())
	if got := outline(readAll(t, sources["s3"], 2)); got != bucketOutline {
		t.Errorf("got %q", got)
	}
}

func TestABucketThatDoesNotExist(t *testing.T) {
	for _, source := range serve(t, &buckettest.Bucket{}, nil) {
		source = strings.Replace(source, "://ci/", "://gone/", 1)
		if _, err := Open(t.Context(), source); err == nil || !strings.HasPrefix(err.Error(), source) {
			t.Errorf("%s: %v", source, err)
		}
	}
}
