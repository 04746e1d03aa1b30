package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/prowgrid/prowgrid/internal/cloudtest"
)

func TestPinUpdateAndCheck(t *testing.T) {
	cloud := (&cloudtest.Cloud{
		Parameters: map[string]string{"/os/2/current/id": "ami-00000002", "/os/2/20200202/id": "ami-00000002"},
		AMIs:       []cloudtest.AMI{{ID: "ami-00000002", Name: "os-20200202", Owner: "1", Created: time.Unix(0, 0)}},
	}).Use(t)
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"matrix/grid.yaml": {Data: []byte("axes: {release: [master]}\n")},
		"matrix/pins/master.yaml": {Data: []byte(`pins:
  os: {image: /os/1/20200101/id, source: {ssm: {parameter: /os/1/current/id, region: us-east-1}}}
  held: {image: os-20200202, source: {ami: {name: os-*, owner: "1", region: us-east-1}}, reason: "see ` + "`x`" + `"}
`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	expect := func(status int, args string, texts ...string) {
		t.Helper()
		var said strings.Builder
		if got := run(t.Context(), append([]string{"-C", dir, "pin"}, strings.Fields(args+" --timeout 5m")...), &said,
			&said); got != status {
			t.Errorf("%s: the exit status is %d, want %d:\n%s", args, got, status, &said)
		}
		for _, text := range texts {
			if !strings.Contains(said.String(), text) {
				t.Errorf("%s does not say %q:\n%s", args, text, &said)
			}
		}
	}
	expect(0, "update os --family /os/2/current/id --dry-run", strings.ReplaceAll(`| Pin on master  | Old                  | New                  | Jobs  |
| ---            | ---                  | ---                  | ---   |
| 'os'           | '/os/1/20200101/id'  | '/os/2/20200202/id'  | 0     |
| its source     | '/os/1/current/id'   | '/os/2/current/id'   |       |
`, "'", "`"))
	expect(1, "check", "gone    master   os", "matrix/pins/master.yaml:2:15: os: /os/1/20200101/id is gone")
	expect(0, "update os --family /os/2/current/id -o json", `"to": "/os/2/20200202/id"`, "Run `prowgrid generate`")
	expect(0, "update", "No pin of master has a newer image.", "- `held` was set by hand: `` see `x` ``")
	expect(0, "check -o json", `"status": "ok"`)
	cloud.Refuse = 403
	expect(1, "check -o json", `"status": "could-not-ask"`, "SSM in us-east-1 denied access")
}
