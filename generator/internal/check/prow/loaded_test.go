package prow_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/prow/pkg/config"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
)

func must(t *testing.T, err error) {
	t.Helper()
	if problems, ok := errors.AsType[*generator.Problems](err); ok {
		problems.Print(t.Output())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// held is every job that Prow's whole loader holds, with defaults and presets applied. It owes nothing to import's own comparison.
func held(t *testing.T, prowConfig string, paths ...string) map[string]string {
	t.Helper()
	loaded, err := config.Load(prowConfig, paths, nil, "")
	must(t, err)
	jobs := map[string]string{}
	add := func(key string, base *config.JobBase, job any) {
		maps.DeleteFunc(base.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, "prowgrid/") })
		text, err := yaml.Marshal(job)
		must(t, err)
		jobs[key] += string(text)
	}
	for _, j := range loaded.Periodics {
		add(j.Name, &j.JobBase, j)
	}
	for repo, list := range loaded.PresubmitsStatic {
		for _, j := range list {
			add(fmt.Sprint("presubmit ", repo, j.Name, j.Branches, j.SkipBranches), &j.JobBase, j)
		}
	}
	for repo, list := range loaded.PostsubmitsStatic {
		for _, j := range list {
			add(fmt.Sprint("postsubmit ", repo, j.Name, j.Branches, j.SkipBranches), &j.JobBase, j)
		}
	}
	return jobs
}

// roundTrip imports and generates in an empty folder.
func roundTrip(t *testing.T, prowConfig string, paths ...string) {
	t.Helper()
	dir := t.TempDir()
	imported, err := generator.Import(t.Context(), dir, paths, generator.ImportOptions{})
	must(t, err)
	_, err = generator.Generate(t.Context(), dir, generator.GenerateOptions{})
	must(t, err)
	t.Log(imported.Summary)
	want := held(t, prowConfig, paths...)
	if len(want) == 0 {
		t.Fatal("there are no jobs to compare")
	}
	if got := held(t, prowConfig, filepath.Join(dir, "jobs", "prow")); !maps.Equal(want, got) {
		t.Fatalf("(-original +generated):\n%.4000s", cmp.Diff(want, got))
	}
}

func TestImportUpstream(t *testing.T) {
	t.Parallel()
	const upstream = "../../../../../shared/upstream"
	if _, err := os.Stat(upstream); err != nil {
		t.Skip("the real job files are not beside the repository, in ../shared")
	}
	roundTrip(t, upstream+"/prow-config.yaml", upstream+"/sig-node", upstream+"/sig-node-grid-2023.yaml")
}

func TestImportTestInfra(t *testing.T) {
	t.Parallel()
	checkout := os.Getenv("PROWGRID_TEST_INFRA")
	if checkout == "" {
		t.Skip("set PROWGRID_TEST_INFRA to a checkout of kubernetes/test-infra")
	}
	prowConfig, jobs := filepath.Join(checkout, "config/prow/config.yaml"), filepath.Join(checkout, "config/jobs")
	t.Run("all", func(t *testing.T) { roundTrip(t, prowConfig, jobs) })
	t.Run("sig-node", func(t *testing.T) { roundTrip(t, prowConfig, filepath.Join(jobs, "kubernetes/sig-node")) })
}

// Random jobs are mostly alike, so that they share, and their texts hold what templates and YAML could misread.
type (
	object     = map[string]any
	randomJobs struct {
		*rapid.T
		// usual holds the value that most jobs have in each place.
		usual map[string]string
	}
)

var pieces = []string{
	"{{.Status.State}}", "{{", "}}", "{", "${", "}", "`", "$$", "$(A)", " ", "\t", "\n", "\n\n", " \n", "\r", "#", " # ", ": ", ",", "'", `"`, `\`, "-", "=", "[", "?", "é",
	"no", "true", "null", "1.30", "5319e7", "--zone=", "echo a\nrun --mode=", strings.Repeat("a long and common text, ", 12), "VALUE", "VALUE",
}

func (r randomJobs) sometimes() bool { return rapid.IntRange(0, 11).Draw(r.T, "odds") == 7 }

func (r randomJobs) text(place, value string) string {
	draw := func() string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5).Draw(r.T, place), "")
	}
	if _, known := r.usual[place]; !known {
		r.usual[place] = draw()
	}
	text := r.usual[place]
	if r.sometimes() {
		text += draw()
	}
	return strings.ReplaceAll(text, "VALUE", value)
}

// some keeps most of the items, mostly in order.
func (r randomJobs) some(items ...any) []any {
	items = slices.DeleteFunc(items, func(any) bool { return r.sometimes() })
	if r.sometimes() {
		slices.Reverse(items)
	}
	return items
}

func (r randomJobs) job(name, value string) object {
	env := func(name string) object { return object{"name": name, "value": r.text(name, value)} }
	ref := func(repo string) object {
		return object{"org": "o", "repo": repo, "base_ref": "b" + r.text(repo, value)}
	}
	job := object{
		"name": name, "decorate": true, "extra_refs": r.some(ref("first"), ref("second")),
		"annotations":     object{"description": r.text("description", value), "testgrid-dashboards": "one, " + value},
		"reporter_config": object{"slack": object{"report_template": r.text("report", value), "job_states_to_report": r.some("failure")}},
		"spec": object{"containers": []any{object{
			"image": "example.test/runner:" + value, "command": []any{"run"}, "env": r.some(env("A"), env("B"), env("C")),
			"args":      r.some("--focus="+r.text("focus", value), "--skip="+r.text("skip", value), "set -e\n"+r.text("script", value), pieces[len(pieces)-3]),
			"resources": object{"limits": object{"cpu": "4000m"}},
		}}},
	}
	if r.sometimes() {
		job["spec"].(object)["containers"].([]any)[0].(object)["resources"] = object{"requests": object{"memory": "1.2Gi"}}
	}
	if !r.sometimes() {
		job["max_concurrency"] = rapid.IntRange(0, 2).Draw(r.T, "concurrency")
	}
	return job
}

var randomFile = rapid.Custom(func(t *rapid.T) object {
	r := randomJobs{t, map[string]string{}}
	var periodics, presubmits []any
	for _, os := range []string{"cos", "ubuntu", "other-os"} {
		for _, version := range []string{"1.3", "1.30", "main"} {
			periodic := r.job("ci-"+os+"-"+strings.ReplaceAll(version, ".", "-"), version)
			presubmit := r.job("pull-"+os, os)
			periodic["interval"], presubmit["branches"] = "4h", []any{"^release-" + version + "$"}
			periodics, presubmits = append(periodics, r.some(periodic)...), append(presubmits, r.some(presubmit)...)
		}
	}
	return object{"periodics": periodics, "presubmits": object{"o/r": presubmits}}
})

const smallConfig = `plank:
  default_decoration_config_entries:
  - config:
      utility_images: {clonerefs: a, initupload: a, entrypoint: a, sidecar: a}
      gcs_configuration: {bucket: a, path_strategy: explicit}
`

func TestImportRandomJobs(t *testing.T) {
	t.Parallel()
	const seeds = 20
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			content, err := yaml.Marshal(randomFile.Example(seed))
			must(t, err)
			dir := t.TempDir()
			must(t, errors.Join(os.WriteFile(dir+"/jobs.yaml", content, 0o644), os.WriteFile(dir+"/config.yaml", []byte(smallConfig), 0o644)))
			roundTrip(t, dir+"/config.yaml", dir+"/jobs.yaml")
		})
	}
}

func TestLoadedEqual(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"decoration_config: {timeout: 90m}", "decoration_config: {timeout: 1h30m}", true},
		{"spec: {overhead: {cpu: 4}}", "spec: {overhead: {cpu: 4000m}}", true},
		{"annotations: {prowgrid/grid: g}", "", true},
		{"annotations: {other: g}", "", false},
		{"spec: {overhead: {cpu: 4}}", "spec: {overhead: {cpu: 5}}", false},
		{"reporter_config: {slack: {job_states_to_report: []}}", "reporter_config: {slack: {}}", false},
		{"decorate: false", "", false},
	} {
		jobs, _, err := prow.ReadJobFile(fmt.Appendf(nil, "periodics: [{%s}, {%s}]", c.a, c.b))
		must(t, err)
		if got := jobs[0].Equal(jobs[1].Loaded); got != c.want {
			t.Errorf("{%s} equals {%s}: got %t", c.a, c.b, got)
		}
	}
}
