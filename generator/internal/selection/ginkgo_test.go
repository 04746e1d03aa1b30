package selection

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/reporters"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// These tests hold the package to real Ginkgo, on a suite that is written as Kubernetes' are: each label is also a tag in the name.

var _ = ginkgo.BeforeSuite(func() {})

var _ = ginkgo.Describe("[sig-node]", ginkgo.Label("sig-node"), func() {
	labels := []string{"Serial", "Slow", "Flaky", "Feature:A", "Feature:B", "DRA"}
	for set := range 1 << len(labels) {
		var own ginkgo.Labels
		var tags []string
		for i, label := range labels {
			if set&(1<<i) != 0 {
				own = append(own, label)
				tags = append(tags, "["+label+"]")
			}
		}
		ginkgo.Context(strings.Join(append([]string{"pods"}, tags...), " "), own, func() { ginkgo.It("start", func() {}) })
		slices.Reverse(tags)
		ginkgo.It(strings.Join(append([]string{`Serial port <é> "works"`}, tags...), " "), own, func() {})
	}
	ginkgo.PIt("is not written yet")
})

// reportDirVariable makes the test program a Ginkgo suite.
const reportDirVariable = "PROWGRID_TEST_SUITE_REPORTS"

func TestSuiteForGinkgo(t *testing.T) {
	if os.Getenv(reportDirVariable) != "" {
		ginkgo.RunSpecs(t, NodeSuite)
	} else if report := dryRun(t); len(ranIn(report)) != 128 {
		t.Errorf("the suite runs %d tests", len(ranIn(report)))
	}
}

// dryRunTo starts the suite as a job would, and gives the JSON report's file.
func dryRunTo(t *testing.T, arguments ...string) string {
	t.Helper()
	dir := t.TempDir()
	file := filepath.Join(dir, "report.json")
	suite := exec.Command(os.Args[0], append(arguments, "-test.run=^TestSuiteForGinkgo$", "--ginkgo.dry-run", "--ginkgo.json-report="+file)...)
	suite.Env = append(os.Environ(), reportDirVariable+"="+dir)
	if said, err := suite.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	return file
}

func dryRun(t *testing.T, arguments ...string) types.Report {
	t.Helper()
	var reports []types.Report
	content, err := os.ReadFile(dryRunTo(t, arguments...))
	must(t, errors.Join(err, json.Unmarshal(content, &reports)))
	return reports[0]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ranIn(report types.Report) []string {
	var names []string
	for _, spec := range report.SpecReports.WithLeafNodeType(types.NodeTypeIt).WithState(types.SpecStatePassed) {
		names = append(names, spec.FullText())
	}
	slices.Sort(names)
	return names
}

func readList(t *testing.T, file string) *List {
	t.Helper()
	var problems diag.List
	list := ReadList(source.Files{}, file, &problems)
	if list == nil {
		t.Fatal(problems.Sorted())
	}
	return list
}

// listTests writes a report as Kubernetes' --list-tests does.
func listTests(report types.Report) string {
	text := "I0101 a log line\n" + listTestsHeader + " 'ginkgo run --focus/skip':\n"
	for _, spec := range report.SpecReports.WithLeafNodeType(types.NodeTypeIt) {
		text += fmt.Sprintf("    test/e2e_node/pods_test.go:%d: %s\n", spec.LeafNodeLocation.LineNumber, spec.FullText())
	}
	return text + "\n"
}

// eachFormat lists the suite in each format, from a run that skipped most of it.
func eachFormat(t *testing.T) map[string]string {
	const skip = "--ginkgo.skip=Slow|Serial"
	report := dryRun(t, skip)
	dir := t.TempDir()
	files := map[string]string{"JSON": dryRunTo(t, skip)}
	for _, format := range []string{"JUnit", "Kubernetes' JUnit", "--list-tests"} {
		files[format] = filepath.Join(dir, format)
	}
	must(t, reporters.GenerateJUnitReport(report, files["JUnit"]))
	must(t, reporters.GenerateJUnitReportWithConfig(report, files["Kubernetes' JUnit"], reporters.JunitReportConfig{OmitSpecLabels: true}))
	must(t, os.WriteFile(files["--list-tests"], []byte(listTests(report)), 0o644))
	return files
}

func TestEachFormatSelectsWhatGinkgosDryRunDoes(t *testing.T) {
	lists := map[string]*List{}
	for format, file := range eachFormat(t) {
		lists[format] = readList(t, file)
	}
	r := rand.New(rand.NewPCG(3, 4))
	answers := map[string]bool{}
	for range 500 {
		filter := randomFilter(r)
		config := types.NewDefaultSuiteConfig()
		config.DryRun = true
		config.FocusStrings = []string{filter.Focus}
		config.SkipStrings = []string{filter.Skip}
		config.LabelFilter = filter.LabelFilter
		want := ranIn(ginkgo.PreviewSpecs(NodeSuite, config))
		answers[strings.Join(want, "\n")] = true
		for format, list := range lists {
			picked, err := list.Select(filter)
			must(t, err)
			got := list.Names(picked)
			if strings.Contains(list.Lacks, "pending") {
				got = slices.DeleteFunc(got, func(name string) bool { return strings.HasSuffix(name, "not written yet") })
			}
			if !slices.Equal(want, got) {
				t.Fatalf("%s, %+v (-Ginkgo +ours):\n%s", format, filter, cmp.Diff(want, got))
			}
		}
	}
	if len(answers) < 150 {
		t.Errorf("the filters gave only %d different answers, which shows little", len(answers))
	}
}

func TestAFormatSaysWhatItLacks(t *testing.T) {
	for format, file := range eachFormat(t) {
		list := readList(t, file)
		hasLabels := format == "JSON" || format == "JUnit"
		_, err := list.Select(Filter{Suite: NodeSuite, LabelFilter: "!BetaOffByDefault"})
		if hasLabels != (list.Lacks == "") || hasLabels != (err == nil) {
			t.Errorf("%s lacks %q, and says of a label that is no tag: %v", format, list.Lacks, err)
		}
	}
}

func TestAListThatIsCutAnywhereIsRefused(t *testing.T) {
	for format, file := range eachFormat(t) {
		content, err := os.ReadFile(file)
		must(t, err)
		whole := len(bytes.TrimSpace(content))
		for size := 0; size < whole; size += whole / 23 {
			for _, cut := range [][]byte{content[:size], content[:bytes.LastIndexByte(content[:size], '\n')+1]} {
				if (&List{}).read(cut) == nil {
					t.Fatalf("%s was taken at %d of %d bytes", format, len(cut), whole)
				}
			}
		}
	}
}

// The ginkgo tester passes its own flags even when they are empty, and Ginkgo joins them to those in --test-args.
func TestTheGinkgoTestersEmptyFlagsCount(t *testing.T) {
	list := readList(t, dryRunTo(t))
	for _, more := range []string{"--ginkgo.skip=Slow", "--ginkgo.focus=Slow", "--ginkgo.label-filter=Slow"} {
		runs := readArgs("kubetest2", "noop", "--test=ginkgo", "--", "--test-args="+more).Runs
		picked, err := list.Select(runs[0].Filter())
		must(t, err)
		want := ranIn(dryRun(t, "--ginkgo.skip=", "--ginkgo.focus=", "--ginkgo.label-filter=", more))
		if got := list.Names(picked); !slices.Equal(want, got) {
			t.Errorf("%s: Ginkgo runs %d tests, and we say %d", more, len(want), len(got))
		}
	}
}
