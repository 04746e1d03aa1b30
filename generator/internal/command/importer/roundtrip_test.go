package importer

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Jobs are plain maps here, so that the comparison owes nothing to import's own.
type object = map[string]any

type plainFile struct {
	Periodics   []object            `json:"periodics,omitempty"`
	Presubmits  map[string][]object `json:"presubmits,omitempty"`
	Postsubmits map[string][]object `json:"postsubmits,omitempty"`
}

// randomTeam makes jobs as people do: copies for releases and architectures, with holes, and with drift in any field.
type randomTeam struct {
	*rand.Rand
	// drift is one in how many values is unusual.
	drift int
	// usual holds the text that most jobs have in each place.
	usual map[string]string
}

type randomCell struct{ kind, test, branch, arch string }

var oddTexts = []string{
	"{{.Status.State}}", "{{", "}}", "{", "${", "`", " ", "\t", "\n", " \n", " # ", ": ", ",", "'", `"`, `\`, "-", "=", "[", "é",
	"no", "1.30", "master", "BRANCH", "ARCH", "TEST", "TEST", strings.Repeat("a long and common text, ", 5),
}

func pick[T any](r randomTeam, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r randomTeam) drifts() bool { return r.IntN(r.drift) == 0 }

func (r randomTeam) text(place string, c randomCell) string {
	draw := func() string { return "x" + pick(r, oddTexts...) + pick(r, oddTexts...) + pick(r, oddTexts...) }
	if r.usual[place] == "" {
		r.usual[place] = draw()
	}
	text := r.usual[place]
	if r.drifts() {
		text += draw()
	}
	return strings.NewReplacer("BRANCH", c.branch, "ARCH", c.arch, "TEST", c.test).Replace(text)
}

// list keeps the first item, most of the others, and mostly their order.
func (r randomTeam) list(first any, others ...any) []any {
	items := append([]any{first}, lists.Filter(others, func(any) bool { return !r.drifts() })...)
	if r.drifts() {
		slices.Reverse(items)
	}
	return items
}

// fields keeps the required fields, and most of the others.
func (r randomTeam) fields(required, others object) object {
	for _, key := range slices.Sorted(maps.Keys(others)) {
		if !r.drifts() {
			required[key] = others[key]
		}
	}
	return required
}

func (r randomTeam) pod(c randomCell) object {
	env := func(name string) object { return object{"name": name, "value": r.text(name, c)} }
	mount := func(name, at string) object { return object{"name": name, "mountPath": at} }
	const shared = "echo a line that every script has, and that is long enough to share\n"
	script := strings.Repeat(shared, 3) + r.text("script", c) + "\n  done\n"
	limits := object{"cpu": pick(r, "2500m", "2500m", "4500m")}
	container := r.fields(object{
		"image":   "example.test/runner:v20260101-" + pick(r, c.branch, c.branch, c.branch, "master"),
		"command": []any{"run"},
	}, object{
		"args":         r.list("--repository-root=.", "--focus="+r.text("focus", c), "--skip="+r.text(c.test, c), "--zone=long", script),
		"env":          r.list(env("A"), env("B"), env(strings.ToUpper(c.test[:1])+"_TEST")),
		"volumeMounts": r.list(mount("cache", "/a"), mount("keys", "/b"), mount("cache", "/c")),
		"resources":    r.fields(object{"limits": limits}, object{"requests": object{"cpu": "500m"}}),
	})
	containers := []any{container}
	// Two draws, so that this is rarer than other drift.
	firstDraw := r.drifts()
	if firstDraw && r.drifts() {
		container["name"] = "test"
		containers = append(containers, object{"name": "beside", "image": "example.test/proxy:latest", "command": []any{"serve"}})
	}
	volumes := []any{object{"name": "cache", "emptyDir": object{}}, object{"name": "keys", "secret": object{"secretName": c.test}}}
	return r.fields(object{"containers": containers, "volumes": volumes}, object{"nodeSelector": object{"kubernetes.io/arch": c.arch}})
}

func (r randomTeam) job(repo string, c randomCell) object {
	name := map[string]string{"periodic": "ci", "presubmit": "pull", "postsubmit": "post"}[c.kind] + "-" + repo + "-" + c.test
	if c.arch != "amd64" {
		name += "-" + c.arch
	}
	if c.branch != "master" {
		name += "-" + strings.ReplaceAll(c.branch, ".", "-")
	}
	job := r.fields(object{"name": name, "decorate": true, "spec": r.pod(c)}, object{
		"max_concurrency":   pick(r, 1.0, 1.0, 2.0),
		"decoration_config": object{"timeout": pick(r, "1h0m0s", "1h0m0s", "2h0m0s")},
		"labels":            r.fields(object{"team": repo}, object{"arch": c.arch}),
		"annotations": r.fields(object{"description": r.text("description", c)},
			object{"testgrid-dashboards": pick(r, "one", "one, "+repo, "two,one"), "testgrid-tab-name": name}),
	})
	tools := object{"org": "o", "repo": "tools", "base_ref": "master"}
	if c.kind == "periodic" {
		job["interval"] = pick(r, "1h", "1h", "24h")
		job["extra_refs"] = r.list(object{"org": "o", "repo": repo, "base_ref": c.branch}, tools)
		return job
	}
	job["branches"] = []any{"^" + strings.ReplaceAll(c.branch, ".", `\.`) + "$"}
	if r.drifts() {
		job["branches"] = []any{c.branch}
	}
	return r.fields(job, object{"extra_refs": []any{tools}})
}

func (r randomTeam) files() map[string]*plainFile {
	files := map[string]*plainFile{}
	for _, repo := range []string{"api", "web"} {
		layout := pick(r, "REPO/BRANCH/REPO-BRANCH.yaml", "REPO/REPO-KINDs-BRANCH.yaml", "REPO.yaml")
		for _, c := range r.cells() {
			name := strings.NewReplacer("REPO", repo, "BRANCH", c.branch, "KIND", c.kind).Replace(layout)
			if files[name] == nil {
				files[name] = &plainFile{Presubmits: map[string][]object{}, Postsubmits: map[string][]object{}}
			}
			switch f, job := files[name], r.job(repo, c); c.kind {
			case "periodic":
				f.Periodics = append(f.Periodics, job)
			case "presubmit":
				f.Presubmits["o/"+repo] = append(f.Presubmits["o/"+repo], job)
			default:
				f.Postsubmits["o/"+repo] = append(f.Postsubmits["o/"+repo], job)
			}
		}
	}
	return files
}

func (r randomTeam) cells() []randomCell {
	var cells []randomCell
	for _, test := range []string{"unit", "e2e-cos", "e2e-ubuntu", "lint"} {
		architectures := pick(r, []string{"amd64"}, []string{"amd64", "arm64"})
		for _, kind := range pick(r, []string{"periodic"}, []string{"periodic", "presubmit"}, []string{"presubmit", "postsubmit"}) {
			for _, branch := range []string{"master", "release-1.10", "release-1.9"} {
				for _, arch := range architectures {
					cells = append(cells, randomCell{kind, test, branch, arch})
				}
			}
		}
	}
	return lists.Filter(cells, func(randomCell) bool { return !r.drifts() })
}

// byFolderAndName reads job files, and leaves out the annotations that the generator adds.
func byFolderAndName(t *testing.T, files map[string][]byte) map[string]object {
	jobs := map[string]object{}
	for name, content := range files {
		var file plainFile
		must(t, yaml.Unmarshal(content, &file))
		lists := map[string][]object{"periodic": file.Periodics}
		for repo := range file.Presubmits {
			lists["presubmit of "+repo] = file.Presubmits[repo]
		}
		for repo := range file.Postsubmits {
			lists["postsubmit of "+repo] = file.Postsubmits[repo]
		}
		for kind, list := range lists {
			for _, job := range list {
				annotations, _ := job["annotations"].(object)
				maps.DeleteFunc(annotations, func(key string, _ any) bool { return strings.HasPrefix(key, "prowgrid/") })
				if len(annotations) == 0 {
					delete(job, "annotations")
				}
				jobs[fmt.Sprint(path.Dir(name), " ", kind, " ", job["name"])] = job
			}
		}
	}
	return jobs
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// importAll imports the files into an empty project, and fails on any error.
func importAll(t *testing.T, files map[string][]byte) *Result {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "team")
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	result, err := Import(t.Context(), t.TempDir(), []string{dir}, Options{})
	must(t, err)
	for _, problem := range result.Problems.Sorted() {
		if !problem.Warning {
			t.Fatalf("%s: %s", problem.Pos, problem.Message)
		}
	}
	return result
}

func TestRandomJobsComeBackInTheirFolders(t *testing.T) {
	t.Parallel()
	for seed := range uint64(16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			team := randomTeam{rand.New(rand.NewPCG(seed, 0)), []int{4, 10, 30, 100}[seed%4], map[string]string{}}
			originals := map[string][]byte{}
			for name, file := range team.files() {
				content, err := yaml.Marshal(file)
				must(t, err)
				originals[name] = content
			}
			result := importAll(t, originals)

			plan := build.Make(source.Files{Dir: t.TempDir(), Overlay: result.Spec}, build.Options{})
			must(t, plan.Check())
			for _, problem := range plan.Problems.Sorted() {
				t.Errorf("generate is not quiet: %s: %s", problem.Pos, problem.Message)
			}
			generated := map[string][]byte{}
			for name, content := range plan.Output() {
				if below, isJobs := strings.CutPrefix(name, "jobs/prow/"); isJobs {
					generated[below] = content
				}
			}
			if diff := cmp.Diff(byFolderAndName(t, originals), byFolderAndName(t, generated)); diff != "" {
				t.Errorf("(-original +generated):\n%.4000s", diff)
			}
			if seed < 4 && !cmp.Equal(result.Spec, importAll(t, originals).Spec) {
				t.Error("a second import gave another spec")
			}
		})
	}
}
