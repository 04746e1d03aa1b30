package generator_test

import (
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/generator/internal/check"
)

var updateChecksDoc = flag.Bool("update-checks", false, "write the output of the examples into docs/checks.md")

const checksDoc = "../docs/checks.md"

var (
	// A part is a heading of the third level, or a fenced block.
	checksDocPart = regexp.MustCompile("(?ms)^### (\\S+)$|^```(yaml|text)\n(.*?)^```$")
	blockFileName = regexp.MustCompile(`^# (\S+/\S+)\n`)
	reportedCheck = regexp.MustCompile(`(?m)^\S+:\d+:\d+: .* \[([a-z0-9-]+)\]$`)
)

// TestChecksManual runs the manual. A YAML block is a file: of the example that the next text block ends, or else of all that follow.
func TestChecksManual(t *testing.T) {
	content, err := os.ReadFile(checksDoc)
	if err != nil {
		t.Fatal(err)
	}
	manual, copied := string(content), 0
	var updated strings.Builder
	var shown []string
	base, verified := map[string]string{}, map[string]string{}
	files, name := base, ""
	for _, at := range checksDocPart.FindAllStringSubmatchIndex(manual, -1) {
		switch {
		case at[2] >= 0:
			if !maps.Equal(base, verified) {
				if said := verifyExample(t, base, nil); said != "" {
					t.Fatalf("the project that the examples share has problems:\n%s", said)
				}
				verified = maps.Clone(base)
			}
			files, name = maps.Clone(base), manual[at[2]:at[3]]
		case manual[at[4]:at[5]] == "yaml":
			file, block := "templates/try.yaml", manual[at[6]:at[7]]
			if named := blockFileName.FindStringSubmatch(block); named != nil {
				file = named[1]
				// Only in YAML is the line that names the file a comment.
				if filepath.Ext(file) == ".xml" {
					block = block[len(named[0]):]
				}
			}
			files[file] = block
		default:
			said := verifyExample(t, files, reposFor(t, name))
			printed := manual[at[6]:at[7]]
			if said != printed && !*updateChecksDoc {
				t.Errorf("%s: the manual has\n%s\nbut prowgrid says\n%s\nIf that is meant, run: go test ./generator -run ChecksManual -update-checks", name, printed, said)
			}
			reports := reportedCheck.FindAllStringSubmatch(said, -1)
			if len(reports) == 0 || slices.ContainsFunc(reports, func(report []string) bool { return report[1] != name }) {
				t.Errorf("%s: the example should fail that check and no other, but prowgrid says\n%s", name, said)
			}
			updated.WriteString(manual[copied:at[6]] + said)
			files, shown, copied = base, append(shown, name), at[7]
		}
	}
	for _, name := range slices.Concat(check.Unwaivable(), check.Waivable()) {
		if !slices.Contains(shown, name) || !strings.Contains(manual, "| [`"+name+"`](#"+name+") |") {
			t.Errorf("the manual lacks an example of the check %s, or its row in a table", name)
		}
	}
	if *updateChecksDoc {
		if err := os.WriteFile(checksDoc, []byte(updated.String()+manual[copied:]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// reposFor gives the --repo flags with which a check's example is verified.
func reposFor(t *testing.T, check string) map[string]string {
	if check != "repo-file" {
		return nil
	}
	clone, _ := newClone(t, "jobs/e2e_node/image-config.yaml")
	return map[string]string{"kubernetes/test-infra": clone.dir}
}

// verifyExample returns the problems that prowgrid prints for a project.
func verifyExample(t *testing.T, files, repos map[string]string) string {
	t.Helper()
	f := fixture{t, filepath.Join(t.TempDir(), "project")}
	for name, content := range files {
		f.write(name, content)
	}
	var said strings.Builder
	update, err := generator.Verify(t.Context(), f.dir, repos)
	if problems, ok := errors.AsType[*generator.Problems](err); ok {
		problems.Print(&said)
	} else {
		f.must(err)
		update.Warnings.Print(&said)
	}
	return said.String()
}
