package e2e

import (
	"regexp"
	"slices"
	"testing"
)

func TestWhichJobsAreRead(t *testing.T) {
	found := []string{"ci-ours", "ci-theirs"}
	spec := []Cell{{Job: "ci-ours", Grid: "a"}, {Job: "ci-new", Grid: "b"}, {Reason: "in a", Grid: "a"}, {Reason: "in b", Grid: "b"}}
	for name, test := range map[string]struct {
		cells   []Cell
		pattern *regexp.Regexp
		remote  bool
		want    []string
		omitted int
	}{
		"a folder":                 {spec, nil, false, found, 2},
		"a bucket":                 {nil, nil, true, found, 0},
		"a bucket, with a spec":    {spec, nil, true, []string{"ci-ours"}, 2},
		"a pattern, beside it":     {spec, regexp.MustCompile("theirs"), true, []string{"ci-theirs"}, 0},
		"a job that has never run": {spec, regexp.MustCompile("new"), true, nil, 1},
	} {
		planned, omitted := plan(test.cells, test.pattern)
		got, err := choose(found, planned, test.pattern, test.remote)
		if err != nil || !slices.Equal(got, test.want) || len(omitted) != test.omitted {
			t.Errorf("%s: got %q and %d left out, %v; want %q and %d", name, got, len(omitted), err, test.want, test.omitted)
		}
	}
}
