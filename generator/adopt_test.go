package generator_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

// It follows steps 1 to 6 of docs/test-infra.md, on checkouts at the commits that the page names.
func TestAdoptingTheStockGridInTestInfraLosesNoTest(t *testing.T) {
	testInfra := os.Getenv("PROWGRID_TEST_INFRA")
	aws := os.Getenv("PROWGRID_AWS_TEST_INFRA")
	if testInfra == "" || aws == "" {
		t.Skip("needs kubernetes/test-infra in $PROWGRID_TEST_INFRA, and provider-aws-test-infra in $PROWGRID_AWS_TEST_INFRA")
	}
	repos := map[string]string{"kubernetes/test-infra": testInfra, "kubernetes-sigs/provider-aws-test-infra": aws}
	handWritten := filepath.Join(testInfra, "config/jobs/kubernetes/sig-node")
	example := func(comment string) string { return exampleIn(t, "docs/test-infra.md", comment) }

	config := fixture{t, t.TempDir()}
	config.must(os.CopyFS(config.path("jobs/kubernetes/sig-node"), os.DirFS(handWritten)))
	config.write("prow/config.yaml", fixture{t, testInfra}.read("config/prow/config.yaml"))
	f := fixture{t, config.path("prowgrid")}
	for _, dir := range []string{"matrix", "templates"} {
		f.must(os.CopyFS(f.path(dir), os.DirFS(filepath.Join("..", dir))))
	}
	f.edit("matrix/grid.yaml", "output: {command: make generate}\n", example("matrix/grid.yaml, in place of"))
	vars := regexp.MustCompile(`(?s) +specOrg: .*?install: [^\n]*\n`).FindString(f.read("matrix/housekeeping.yaml"))
	f.edit("matrix/housekeeping.yaml", vars, example("matrix/housekeeping.yaml"))
	f.generate()

	before := f.overlap(repos, handWritten)
	assertSame(t, []int{107, 48, 34}, []int{len(before.Covered), len(before.Near), len(before.Uncovered)})

	f.edit("matrix/grid.yaml", blockingRulesGoHere, blockingRulesGoHere+example("matrix/grid.yaml, in templates.tiers"))
	f.edit("matrix/grid.yaml", "runsPerWeek: 1300", "runsPerWeek: 2700")
	_, err := generator.Import(t.Context(), f.dir, []string{handWritten}, generator.ImportOptions{SkipCovered: true, Repos: repos})
	f.must(err)
	originals, err := filepath.Glob(config.path("jobs/kubernetes/sig-node/*.yaml"))
	f.must(err)
	for _, name := range originals {
		f.must(os.Remove(name))
	}
	f.edit("matrix/grid.yaml", "presetsFrom:", "# presetsFrom:")
	f.generate()

	cost, err := f.openStock().Cost("grid")
	f.must(err)
	guide := strings.ReplaceAll(fixture{t, ".."}.read("docs/test-infra.md"), ",", "")
	if figure := fmt.Sprintf("The result is %.0f runs", cost.Total.RunsPerWeek); !strings.Contains(guide, figure) {
		t.Errorf("the guide does not say %q", figure)
	}

	after := f.overlap(repos, handWritten)
	assertSame(t, 189, len(after.Covered))
	lostRole := regexp.MustCompile(`blocks merges|sig-release-master-blocking`)
	for _, job := range after.Covered {
		for _, warning := range job.Warnings {
			if lostRole.MatchString(warning) {
				t.Errorf("%s: %s", job.Name, warning)
			}
		}
	}
}
