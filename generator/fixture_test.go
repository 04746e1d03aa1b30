package generator_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator"
)

// fixture is a project in a temporary folder.
type fixture struct {
	t   *testing.T
	dir string
}

const fixtureTemplate = `job:
  name: "{{.prefix}}-{{.grid}}-{{.os}}"
  decorate: true
  spec:
    containers:
      - {image: "example.test/runner:v1", command: [run, "{{.grid}}", "{{.os}}"]}
`

// newFixture lays out a txtar archive, beside a template named base. Text before the first file is matrix/grid.yaml.
func newFixture(t *testing.T, archive string) fixture {
	t.Helper()
	f := fixture{t, filepath.Join(t.TempDir(), "a project")}
	parsed := txtar.Parse([]byte(archive))
	f.write("templates/base.yaml", fixtureTemplate)
	f.write("matrix/grid.yaml", string(parsed.Comment))
	for _, file := range parsed.Files {
		f.write(file.Name, string(file.Data))
	}
	return f
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(describeFailure(err))
	}
}

func describeFailure(err error) string {
	var text strings.Builder
	if problems, ok := errors.AsType[*generator.Problems](err); ok {
		problems.Print(&text)
	}
	return text.String() + err.Error()
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f fixture) write(name, content string) {
	f.t.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f fixture) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(content)
}

func (f fixture) edit(name, from, to string) {
	f.t.Helper()
	if !strings.Contains(f.read(name), from) {
		f.t.Fatalf("%s does not hold %q", name, from)
	}
	f.write(name, strings.Replace(f.read(name), from, to, 1))
}

// snapshot maps each file below a folder of the project to its content.
func (f fixture) snapshot(dir string) map[string]string {
	f.t.Helper()
	files := map[string]string{}
	f.must(filepath.WalkDir(f.path(dir), func(path string, entry fs.DirEntry, err error) error {
		if name, _ := filepath.Rel(f.dir, path); err == nil && entry.Type().IsRegular() {
			files[name] = f.read(name)
		}
		return err
	}))
	return files
}

func (f fixture) generate() *generator.Update {
	f.t.Helper()
	update, err := generator.Generate(f.t.Context(), f.dir, generator.GenerateOptions{})
	f.must(err)
	return update
}

// refuses holds that generate fails with each of the texts, and changes nothing. It returns all that was said.
func (f fixture) refuses(texts ...string) string {
	f.t.Helper()
	before := f.snapshot(".")
	_, err := generator.Generate(f.t.Context(), f.dir, generator.GenerateOptions{})
	if err == nil {
		f.t.Fatalf("generate succeeded; want %q", texts)
	}
	said := describeFailure(err)
	for _, text := range texts {
		if !strings.Contains(said, text) {
			f.t.Errorf("generate does not say %q:\n%.3000s", text, said)
		}
	}
	assertSame(f.t, before, f.snapshot("."))
	return said
}

// looseJob is a job as any YAML reader sees it, so that a field can be compared whatever Prow's types make of it.
type looseJob = map[string]any

type looseFile struct {
	Periodics               []looseJob
	Presubmits, Postsubmits map[string][]looseJob
}

func (f fixture) parseJobs(text string) map[string]looseJob {
	f.t.Helper()
	var file looseFile
	f.must(yaml.Unmarshal([]byte(text), &file))
	all, byName := file.Periodics, map[string]looseJob{}
	for _, byRepo := range []map[string][]looseJob{file.Presubmits, file.Postsubmits} {
		for _, jobs := range byRepo {
			all = append(all, jobs...)
		}
	}
	for _, job := range all {
		byName[job["name"].(string)] = job
	}
	return byName
}

// jobs generates, and reads back what was written.
func (f fixture) jobs() map[string]looseJob {
	f.t.Helper()
	f.generate()
	all := map[string]looseJob{}
	for _, text := range f.snapshot("jobs/prow") {
		for name, job := range f.parseJobs(text) {
			all[name] = job
		}
	}
	return all
}
