package generator_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

// emptyFixture is a folder that does not exist yet.
func emptyFixture(t *testing.T) fixture {
	return fixture{t, filepath.Join(t.TempDir(), "not there", "a project")}
}

// assertClean holds that verify finds nothing to change and nothing to warn of.
func assertClean(f fixture) {
	f.t.Helper()
	update, err := generator.Verify(f.t.Context(), f.dir, nil)
	f.must(err)
	var said strings.Builder
	update.Warnings.Print(&said)
	update.WriteDiff(&said)
	if said.Len() > 0 {
		f.t.Errorf("verify says:\n%.3000s", said.String())
	}
}

func TestInitGivesAProjectThatWorks(t *testing.T) {
	f := emptyFixture(t)
	written, err := generator.Init(t.Context(), f.dir)
	f.must(err)
	files := f.snapshot(".")
	assertSame(t, len(files), len(written))
	for _, name := range written {
		if !strings.HasSuffix(name, ".yaml") {
			continue
		}
		firstLine, _, _ := strings.Cut(files[name], "\n")
		schema, ok := strings.CutPrefix(firstLine, "# yaml-language-server: $schema=")
		if !ok || files[filepath.Join(filepath.Dir(name), schema)] == "" {
			t.Errorf("%s does not open by naming a schema that init wrote: %s", name, firstLine)
		}
	}
	assertSame(t, fixture{t, ".."}.read("templates/node-e2e.yaml"), files["templates/node-e2e.yaml"])

	jobs := f.jobs()
	assertSame(t, 12, len(jobs))
	assertClean(f)
	if jobs["ci-node-density-cos-amd64-gce-master"] == nil {
		t.Error("the job that the spec's comment says to run does not exist")
	}
}

func TestInitReplacesNothing(t *testing.T) {
	for name, test := range map[string]struct{ file, content, want string }{
		"a spec":                   {"matrix/team.yaml", "apiVersion: prowgrid/v1\n", "there is a spec already, in matrix/team.yaml"},
		"a template":               {"templates/gce.yaml", "vars: {zone: mine}\n", "would replace templates/gce.yaml"},
		"an empty file":            {"matrix/pins/master.yaml", "", "would replace matrix/pins/master.yaml"},
		"a folder for a file":      {"templates/base.yaml/note", "mine", "would replace templates/base.yaml"},
		"a file for a folder":      {"schema", "mine", "nothing was changed"},
		"another tool's templates": {"templates/service.yaml", "kind: Service\n", "templates/service.yaml:1:1"},
	} {
		t.Run(name, func(t *testing.T) {
			f := emptyFixture(t)
			f.write(test.file, test.content)
			_, err := generator.Init(t.Context(), f.dir)
			if err == nil || !strings.Contains(describeFailure(err), test.want) {
				t.Fatalf("init gave %v; want %q", err, test.want)
			}
			assertSame(t, map[string]string{test.file: test.content}, f.snapshot("."))
		})
	}
}

func TestInitFinishesWhatAKillLeft(t *testing.T) {
	f := emptyFixture(t)
	written, err := generator.Init(t.Context(), f.dir)
	f.must(err)
	whole, unwritten := f.snapshot("."), written[len(written)-3:]
	for _, name := range unwritten {
		f.must(os.Remove(f.path(name)))
	}
	written, err = generator.Init(t.Context(), f.dir)
	f.must(err)
	assertSame(t, unwritten, written)
	assertSame(t, whole, f.snapshot("."))
}
