package generator_test

import (
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

func TestReadmeShowsWhatItsSpecGives(t *testing.T) {
	t.Parallel()
	blocks := strings.Split(fixture{t, ".."}.read("README.md"), "```")
	block := func(start string) string {
		for _, text := range blocks {
			if _, body, _ := strings.Cut(text, "\n"); strings.HasPrefix(body, start) {
				return body
			}
		}
		t.Fatalf("the README has no block that starts with %q", start)
		return ""
	}
	f := fixture{t, t.TempDir()}
	_, err := generator.Init(t.Context(), f.dir)
	f.must(err)
	f.write("matrix/grid.yaml", block("# matrix/grid.yaml"))
	assertSame(t, 6, len(f.jobs()))
	rest := f.read("jobs/prow/prowgrid-conformance.yaml")
	for line := range strings.Lines(block("- name: ")) {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			t.Fatalf("the job lacks the line %q", line)
		}
	}
	f.edit("matrix/grid.yaml", "focus-regex", "focus-regx")
	f.refuses(block("matrix/grid.yaml:"))
}
