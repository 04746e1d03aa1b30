package generator_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/prowgrid/prowgrid/generator"
)

const savedSpec = `axes:
  os: [cos, ubuntu]
grids:
  g:
    use: base
    periodic: {every: 8h}
    job:
      cluster: '{{pin "cluster"}}'
      annotations:
        note: |
          café
          two lines
-- matrix/pins/master.yaml --
pins:
  cluster: {image: one}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	clean := newFixture(t, savedSpec)
	want := clean.jobs()
	inputs := []string{"matrix/grid.yaml", "templates/base.yaml", "matrix/pins/master.yaml"}
	rewrite := func(change func(string) string, names ...string) func(fixture) {
		return func(f fixture) {
			for _, name := range append(names, inputs...) {
				f.write(name, change(f.read(name)))
			}
		}
	}
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func(fixture) {
		return rewrite(func(s string) string {
			encoded, err := unicode.UTF16(order, mark).NewEncoder().String(s)
			clean.must(err)
			return encoded
		}, "matrix/grid.lock")
	}
	for name, save := range map[string]func(fixture){
		"CRLF":             rewrite(func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }, "matrix/grid.lock", "jobs/prow/prowgrid-g.yaml"),
		"BOM":              rewrite(func(s string) string { return "\uFEFF" + s }, "matrix/grid.lock", "jobs/prow/prowgrid-g.yaml"),
		"UTF-16 LE":        utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":        utf16(unicode.BigEndian, unicode.UseBOM),
		"document markers": rewrite(func(s string) string { return "---\n" + s + "...\n---\n# nothing more\n" }),
		"anchors and merge keys": func(f fixture) {
			f.edit("matrix/grid.yaml", "axes:", "x-shared: &shared {use: base, periodic: {every: 1h}}\nx-period: &period 8h\naxes:")
			f.edit("matrix/grid.yaml", "    use: base\n    periodic: {every: 8h}", "    periodic: {every: *period}\n    <<: [*shared]")
		},
		".yml": func(f fixture) {
			for _, name := range inputs {
				f.must(os.Rename(f.path(name), f.path(strings.TrimSuffix(name, "aml")+"ml")))
			}
		},
		"editors' files": func(f fixture) {
			for _, name := range []string{"matrix/grid.yaml~", "matrix/.grid.yaml.swp", "matrix/#grid.yaml#", "matrix/._grid.yaml", "matrix/grid.yaml.orig", "templates/base.yaml.bak", "matrix/pins/.master.yaml"} {
				f.write(name, "\x00: [")
			}
			f.must(os.Symlink("someone@somewhere.1234", f.path("matrix/.#grid.yaml")))
		},
		"symbolic links": func(f fixture) {
			for i, name := range []string{"matrix/grid.yaml", "templates", "matrix/grid.lock"} {
				elsewhere := f.path("elsewhere" + string(rune('a'+i)))
				f.must(os.Rename(f.path(name), elsewhere))
				f.must(os.Symlink(elsewhere, f.path(name)))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, savedSpec)
			f.generate()
			save(f)
			assertSame(t, want, f.jobs())
		})
	}
}

func TestOnlyMarkedStaleFilesAreRemoved(t *testing.T) {
	t.Parallel()
	f := newFixture(t, baseGrid+"    dashboards: [team]\n-- jobs/prow/by-hand.yaml --\nperiodics: []\n-- jobs/prow/OWNERS --\n")
	f.generate()
	f.edit("matrix/grid.yaml", "  g:", "  renamed:")
	f.edit("matrix/grid.yaml", "axes:", "output: {testgrid: boards, prefix: our-}\naxes:")
	written, removed := f.generate().Files()
	assertSame(t, []string{"matrix/grid.lock", "boards/our-dashboards.yaml", "jobs/prow/our-renamed.yaml"}, written)
	assertSame(t, []string{"jobs/prow/prowgrid-g.yaml", "jobs/testgrid/prowgrid-dashboards.yaml"}, removed)
	assertSame(t, []string{"jobs/prow/OWNERS", "jobs/prow/by-hand.yaml", "jobs/prow/our-renamed.yaml"}, slices.Sorted(maps.Keys(f.snapshot("jobs"))))
}

func TestOnlyTheGroupsDashboardsAreDeclared(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "dashboardGroup: team\n"+baseGrid+"    dashboards: [team-cos, theirs]")
	f.generate()
	_, declared, _ := strings.Cut(f.read("jobs/testgrid/team-dashboards.yaml"), "\n\n")
	assertSame(t, "dashboard_groups:\n- name: team\n  dashboard_names:\n  - team-cos\ndashboards:\n- name: team-cos\n", declared)
}

func TestVerifyShowsADiffAndChangesNothing(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string][3]string{
		"spec":   {"templates/base.yaml", "runner:v1", "runner:v2"},
		"output": {"jobs/prow/prowgrid-g.yaml", "runner:v1", "runner:v2"},
	} {
		f := newFixture(t, baseGrid)
		f.generate()
		f.edit(edit[0], edit[1], edit[2])
		before := f.snapshot(".")
		update, err := generator.Verify(t.Context(), f.dir, nil)
		f.must(err)
		var diff strings.Builder
		update.WriteDiff(&diff)
		if !strings.Contains(diff.String(), "\n-    - image: example.test/runner:v") || !strings.Contains(diff.String(), "runner:v2\n") {
			t.Errorf("after an edit to the %s, got:\n%s", name, &diff)
		}
		assertSame(t, before, f.snapshot("."))
	}
}

func TestTwoGeneratesAtOnce(t *testing.T) {
	t.Parallel()
	f, alone := newFixture(t, pairwiseSpec), newFixture(t, pairwiseSpec)
	var group sync.WaitGroup
	writes := make([]int, 4)
	for i := range writes {
		group.Go(func() {
			if update, err := generator.Generate(t.Context(), f.dir, generator.GenerateOptions{}); err != nil {
				t.Error(err)
			} else {
				written, _ := update.Files()
				writes[i] = len(written)
			}
		})
	}
	group.Wait()
	alone.generate()
	assertSame(t, alone.snapshot("."), f.snapshot("."))
	assertSame(t, []int{0, 0, 0, 2}, slices.Sorted(slices.Values(writes)))
}

// A kill leaves each file old or new. This tries every such state.
func TestGenerateMendsWhatAKillLeft(t *testing.T) {
	t.Parallel()
	grown := strings.Replace(baseGrid, "[cos]", "[cos, ubuntu]", 1) + "    dashboards: [team]"
	prepare := func() fixture {
		f := newFixture(t, baseGrid)
		f.generate()
		f.write("matrix/grid.yaml", grown)
		return f
	}
	whole := prepare()
	written, _ := whole.generate().Files()
	for moved := range len(written) + 1 {
		f := prepare()
		for _, name := range written[:moved] {
			f.write(name, whole.read(name))
		}
		f.generate()
		assertSame(t, whole.snapshot("."), f.snapshot("."))
	}
}

// testdata/v1 is a project as the first release stored it. Never edit it: every later release must open it whole.
func TestStoredFormatsOfV1StillOpen(t *testing.T) {
	t.Parallel()
	f := fixture{t, t.TempDir()}
	f.must(os.CopyFS(f.dir, os.DirFS("testdata/v1")))
	want, lock := f.parseJobs(f.read("jobs/prow/team-all.yaml")), f.read("matrix/grid.lock")
	if len(want) < 10 {
		t.Fatalf("the fixture holds %d jobs", len(want))
	}
	update, err := generator.Verify(t.Context(), f.dir, nil)
	f.must(err)
	if written, removed := update.Files(); len(written)+len(removed) > 0 {
		t.Errorf("verify would write %q and remove %q", written, removed)
	}
	assertSame(t, want, f.jobs())
	for line := range strings.Lines(lock) {
		assertHolds(t, f.read("matrix/grid.lock"), line)
	}
}
