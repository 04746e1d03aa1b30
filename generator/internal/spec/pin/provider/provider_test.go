package provider

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/internal/cloudtest"
	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// Every image and id here is made up.
const (
	ubuntuCurrent = "/canonical/ubuntu/stable/current/amd64/ami-id"
	ubuntuOld     = "/canonical/ubuntu/stable/20200101/amd64/ami-id"
	ubuntuNew     = "/canonical/ubuntu/stable/20200102.1/amd64/ami-id"
)

func text(value string) shape.Text { return shape.Text{Value: value} }

func day(n int) time.Time { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC) }

func newCloud(t *testing.T) *cloudtest.Cloud {
	past, future := day(9), time.Now().AddDate(1, 0, 0)
	return (&cloudtest.Cloud{
		GCE: []cloudtest.GCEImage{
			{Project: "p", Family: "os-1", Name: "os-1-a", Created: day(1), State: "OBSOLETE"},
			{Project: "p", Family: "os-1", Name: "os-1-z", Created: day(2)},
			{Project: "p", Family: "os-1", Name: "os-1-c-cgroupsv1", Created: day(4)},
			{Project: "p", Family: "os-1", Name: "os-1-d", Created: day(5), State: "DEPRECATED"},
			// Later than os-1-z, though its local time reads earlier.
			{Project: "p", Family: "os-1", Name: "os-1-b", Created: day(2).Add(time.Hour).In(time.FixedZone("", -8*3600))},
			{Project: "p", Family: "os-2", Name: "os-2-a", Created: day(9)},
			{Project: "p", Family: "os-0", Name: "os-0-a", Created: day(1), State: "DEPRECATED"},
		},
		Parameters: map[string]string{
			ubuntuCurrent: "ami-00000002", ubuntuOld: "ami-00000001", ubuntuNew: "ami-00000002",
			"/linux-latest": "ami-0000000c", "/undated/current/id": "ami-0000000c", "/dangling": "ami-000000ff", "/json": "{}",
		},
		AMIs: []cloudtest.AMI{
			{ID: "ami-00000001", Name: "ubuntu-20200101", Owner: "1", Created: day(1), Deprecated: &past},
			{ID: "ami-00000002", Name: "ubuntu-20200102.1", Owner: "1", Created: day(2), Deprecated: &future},
			{ID: "ami-0000000a", Name: "linux-1", Owner: "2", Architecture: "x86_64", Created: day(1)},
			{ID: "ami-0000000b", Name: "linux-4", Owner: "2", Architecture: "x86_64", Created: day(4), State: "pending"},
			{ID: "ami-0000000c", Name: "linux-2", Owner: "2", Architecture: "x86_64", Created: day(2)},
			{ID: "ami-0000000d", Name: "linux-3", Owner: "2", Architecture: "arm64", Created: day(3)},
			{ID: "ami-0000000e", Name: "linux-9", Owner: "impostor", Architecture: "x86_64", Created: day(9)},
		},
	}).Use(t)
}

func TestNewest(t *testing.T) {
	cloud := newCloud(t)
	for i, tag := range []string{"v20200101-aaa-master", "v20200102-fff-master", "v20200102-111-master", "v20200103-aaa-1.37",
		"v1.9.0", "v1.10.0", "v1.10.0-rc.1", "zlatest-master"} {
		cloud.Push(t, "team/tool:"+tag, day(i+1))
	}
	digest := cloud.Push(t, "team/other:v2", day(1))
	tool, other := cloud.Host()+"/team/tool", cloud.Host()+"/team/other"
	linux := AMI{Name: text("linux-*"), Owner: text("2"), Architecture: text("amd64")}
	os2 := GCE{Project: text("p"), Family: text("os-2")}
	for _, tc := range []struct {
		source          Kind
		like, want, err string
	}{
		{source: GCE{Project: text("p"), Family: text("os-1")}, want: "os-1-c-cgroupsv1"},
		{source: GCE{Project: text("p"), Family: text("os-1"), Exclude: text("-cgroupsv1$")}, want: "os-1-b"},
		{source: GCE{Project: text("p"), Filter: text("-[az]$")}, like: "projects/p/global/images/x",
			want: "projects/p/global/images/os-2-a"},
		{source: GCE{Project: text("p"), Family: text("os-0")},
			err: "the family os-0 of p has no image: it is empty or does not exist (404"},
		{source: GCE{Project: text("p"), Family: text("os-1"), Filter: text("none")}, err: "has no image that passes the filter"},
		{source: GCE{Project: text("q"), Filter: text(".")}, err: "'projects/q' was not found"},
		{source: os2, like: "projects/p/global/images/family/os-1", want: "projects/p/global/images/os-2-a"},
		{source: os2, like: "https://host/v1/projects/q/global/images/x", want: "https://host/v1/projects/p/global/images/os-2-a"},
		{source: os2, like: "global/images/family/os-1", want: "global/images/os-2-a"},
		{source: os2, like: "family/os-1", want: "os-2-a"},
		{source: os2, like: "q/os-1-a", want: "p/os-2-a"},

		{source: SSM{Parameter: text(ubuntuCurrent)}, like: resolvePrefix + ubuntuOld, want: resolvePrefix + ubuntuNew},
		{source: SSM{Parameter: text(ubuntuCurrent)}, like: ubuntuOld, want: ubuntuNew},
		{source: SSM{Parameter: text(ubuntuCurrent)}, like: "ami-00000001", want: "ami-00000002"},
		{source: SSM{Parameter: text(ubuntuCurrent)}, like: "ubuntu-20200101", want: "ubuntu-20200102.1"},
		{source: SSM{Parameter: text("/linux-latest")}, like: "/linux-latest:6", want: "/linux-latest:7"},
		{source: SSM{Parameter: text("/undated/current/id")}, like: "/x", err: "but /undated/2/id does not"},
		{source: SSM{Parameter: text(ubuntuCurrent), Region: text("eu-west-1")}, err: "does not exist in eu-west-1"},
		{source: SSM{Parameter: text(ubuntuOld)}, err: "is deprecated"},
		{source: SSM{Parameter: text("/dangling")}, err: "it names ami-000000ff"},
		{source: SSM{Parameter: text("/json")}, err: "does not hold an AMI id"},

		{source: linux, like: "linux-1", want: "linux-2"},
		{source: linux, like: "ami-0000000a", want: "ami-0000000c"},
		{source: linux, like: "/path", err: "only an ssm source"},
		{source: AMI{Name: text("bsd-*"), Owner: text("2")}, err: "has no image named bsd-*"},

		{source: Registry{Repository: text(tool), Tag: text("-master$")}, like: tool + ":old", want: tool + ":v20200102-111-master"},
		{source: Registry{Repository: text(tool), Tag: text(`^v1\.`)}, like: "v1.9.0", want: "v1.10.0"},
		{source: Registry{Repository: text(other), Tag: text("v")}, like: "other", want: other + ":v2"},
		{source: Registry{Repository: text(other), Tag: text("")}, like: other + ":v1@sha256:0", want: other + ":v2@" + digest},
		{source: Registry{Repository: text(tool), Tag: text("-1.38$")}, err: "has no image whose tag matches"},
		{source: Registry{Repository: text(tool + "s"), Tag: text("")}, err: "does not exist (404)"},
	} {
		got, err := tc.source.Newest(t.Context(), NewClient(t.Context()), Pinned{Image: tc.like})
		if tc.err == "" && (err != nil || got != tc.want) || tc.err != "" && !mentions(err, tc.err) {
			t.Errorf("%#v like %q: got %q, %v; want %s%s", tc.source, tc.like, got, err, tc.want, tc.err)
		}
	}
}

func mentions(err error, words string) bool {
	return err != nil && strings.Contains(err.Error(), words)
}

func TestCheck(t *testing.T) {
	cloud := newCloud(t)
	digest := cloud.Push(t, "team/tool:v1", day(1))
	tool := cloud.Host() + "/team/tool"
	for _, tc := range []struct {
		source Kind
		image  string
		want   error
	}{
		{GCE{Project: text("p")}, "os-1-b", nil},
		{GCE{Project: text("p")}, "os-1-d", ErrDeprecated},
		{GCE{Project: text("p")}, "os-1-a", ErrGone},
		{GCE{Project: text("p")}, "os-1-q", ErrGone},
		{GCE{Project: text("p")}, "projects/no-such-project/global/images/os-1-b", ErrGone},
		{GCE{Project: text("q")}, "p/os-1-b", nil},
		{nil, "projects/p/global/images/os-1-b", nil},
		{nil, "projects/p/global/images/family/os-1", nil},
		{nil, "projects/p/global/images/family/os-1-b", ErrGone},
		{nil, resolvePrefix + ubuntuNew, nil},
		{nil, "/linux-latest:1", ErrGone},
		{nil, ubuntuNew, nil},
		{nil, "/linux-latest:7", nil},
		{nil, ubuntuOld, ErrDeprecated},
		{nil, "/removed", ErrGone},
		{nil, "/dangling", ErrGone},
		{nil, "ami-0000000a", nil},
		{nil, "ami-0000000b", ErrGone},
		{SSM{Parameter: text("/linux-latest")}, "linux-1", nil},
		{SSM{Parameter: text("/linux-latest")}, "linux-9", ErrGone},
		{AMI{Owner: text("2")}, "linux-1", nil},
		{AMI{Owner: text("2")}, "linux-9", ErrGone},
		{AMI{Owner: text("2"), Region: text("eu-west-1")}, "linux-1", ErrGone},
		{nil, tool + ":v1", nil},
		{nil, tool + "@" + digest, nil},
		{nil, tool + ":v2", ErrGone},
		{Registry{Repository: text(tool)}, "v1", nil},
	} {
		if tc.source == nil {
			tc.source = Guess(tc.image)
		}
		if err := tc.source.Check(t.Context(), NewClient(t.Context()), Pinned{Image: tc.image}); !errors.Is(err, tc.want) {
			t.Errorf("%s in %#v: got %v, want %v", tc.image, tc.source, err, tc.want)
		}
	}
	for _, image := range []string{"os-1-b", "ubuntu/images/server-20200101", "1.2.3", "https://example.com/x"} {
		if source := Guess(image); source != nil {
			t.Errorf("guessed %#v for %s", source, image)
		}
	}
}

// askEach checks one image with each kind of source, side by side.
func askEach(ctx context.Context, host string) map[Kind]error {
	client, errs := NewClient(ctx), map[Kind]error{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	images := map[Kind]string{
		GCE{Project: text("p")}: "os-1-b", SSM{}: ubuntuNew, AMI{Owner: text("2")}: "linux-1", Registry{}: host + "/team/tool:v1",
	}
	for source, image := range images {
		asking.Go(func() {
			err := source.Check(ctx, client, Pinned{Image: image})
			mu.Lock()
			defer mu.Unlock()
			errs[source] = err
		})
	}
	asking.Wait()
	return errs
}

func wantUnasked(t *testing.T, errs map[Kind]error, words string) {
	t.Helper()
	for source, err := range errs {
		if !mentions(err, words) || errors.Is(err, ErrGone) || errors.Is(err, ErrDeprecated) {
			t.Errorf("%T: got %v, want %q", source, err, words)
		}
	}
}

func TestRefusalsAreNamed(t *testing.T) {
	for status, words := range map[int]string{401: "wants valid credentials", 403: "denied access", 429: "limiting the rate",
		500: "answered with an error (500"} {
		cloud := newCloud(t)
		cloud.Refuse = status
		wantUnasked(t, askEach(t.Context(), cloud.Host()), words)
		// Two tries are set for each AWS service; the others make three.
		if want := map[bool]int{false: 4, true: 10}[status >= 429]; cloud.Requests() != want {
			t.Errorf("%d: %d requests, want %d", status, cloud.Requests(), want)
		}
	}
}

func TestAPassingFaultIsRetried(t *testing.T) {
	cloud := newCloud(t)
	cloud.Refuse, cloud.RefuseFirst = http.StatusServiceUnavailable, 1
	if err := (GCE{Project: text("p")}).Check(t.Context(), NewClient(t.Context()),
		Pinned{Image: "os-1-b"}); err != nil || cloud.Requests() != 2 {
		t.Errorf("got %v after %d requests", err, cloud.Requests())
	}
}

func TestNoNetwork(t *testing.T) {
	cloud := newCloud(t)
	cloud.Stop()
	wantUnasked(t, askEach(t.Context(), cloud.Host()), "cannot reach")
}

func TestDeadline(t *testing.T) {
	newCloud(t)
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(silent.Close)
	for _, key := range []string{gceEndpointVariable, "AWS_ENDPOINT_URL_EC2", "AWS_ENDPOINT_URL_SSM"} {
		t.Setenv(key, silent.URL)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	wantUnasked(t, askEach(ctx, silent.Listener.Addr().String()), "deadline")
}

func TestNoCredentials(t *testing.T) {
	cloud := newCloud(t)
	t.Setenv(gceTokenVariable, "")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	errs := askEach(t.Context(), cloud.Host())
	if !mentions(errs[GCE{Project: text("p")}], "no Google Cloud credentials") || !mentions(errs[SSM{}], "no AWS credentials") {
		t.Errorf("got %v", errs)
	}
}
