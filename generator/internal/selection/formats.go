package selection

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// ListCheck is the check under which a test list's faults are reported.
const ListCheck = "test-list"

// largestList is ten times a dry run's report of Kubernetes' cluster suite, at 3 KB for each of its 8,000 tests.
const largestList = 256 << 20

const (
	howToList = "write it with SUITE.test --ginkgo.dry-run --ginkgo.json-report=FILE, or Kubernetes' --list-tests; a run's JUnit file will do too"
	copyAgain = "write or copy it again, whole"
)

// A listFault is why a file cannot serve as a list.
type listFault struct {
	line          int
	message, hint string
}

func fault(line int, hint, format string, args ...any) *listFault {
	return &listFault{line, fmt.Sprintf(format, args...), hint}
}

// ReadList reads a test list in any of the three formats. It returns nil, having said why, if the file is none or is not whole.
func ReadList(files source.Files, name string, problems *diag.List) *List {
	list := &List{File: name}
	f := list.readFile(files.Path(name))
	if f != nil {
		problems.Add(diag.Error(diag.Pos{File: name, Line: int32(f.line)}, ListCheck, "%s", f.message).Hintf("%s", f.hint))
		return nil
	}
	list.index()
	return list
}

func (l *List) readFile(path string) *listFault {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fault(0, howToList, "cannot read the test list: %v", source.Cause(err))
	case !info.Mode().IsRegular():
		return fault(0, howToList, "the test list is not a regular file")
	case info.Size() > largestList:
		return fault(0, "use a dry run's report, which holds no logs", "the test list is larger than the limit of %d MiB", largestList>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return fault(0, howToList, "cannot read the test list: %v", source.Cause(err))
	}
	return l.read(source.Decode(content))
}

var startOfJSON = regexp.MustCompile(`^\s*(\[\s*)?(\{|\]|$)`)

func (l *List) read(content []byte) *listFault {
	var f *listFault
	switch text := bytes.TrimSpace(content); {
	case len(text) == 0:
		return fault(0, howToList, "the test list is empty")
	case text[0] == '<':
		f = l.readJUnit(content)
	case startOfJSON.Match(text):
		f = l.readReport(content)
	case bytes.Contains(text, []byte(listTestsHeader)):
		f = l.readListTests(string(content))
	default:
		return fault(0, howToList, "this is not Ginkgo's JSON report, a JUnit file, or the output of --list-tests")
	}
	if f == nil && len(l.Tests) == 0 {
		return fault(0, howToList, "the test list holds no test")
	}
	return f
}

// suiteReport is the part of Ginkgo's types.Report that a list needs. Decoding the rest, which is most of it, would take longer than all else.
type suiteReport struct {
	SuitePath, SuiteDescription string
	SuiteLabels                 []string
	SuiteHasProgrammaticFocus   bool
	PreRunStats                 types.PreRunStats
	SpecReports                 []struct {
		ContainerHierarchyTexts  []string
		ContainerHierarchyLabels [][]string
		LeafNodeType, State      string
		LeafNodeText             string
		LeafNodeLabels           []string
	}
}

func (l *List) readReport(content []byte) *listFault {
	var reports []suiteReport
	err := json.Unmarshal(content, &reports)
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(content[:min(int(broken.Offset), len(content))], []byte("\n"))
		return fault(line, copyAgain, "the JSON report is cut short or damaged: %v", err)
	}
	if err != nil {
		return fault(0, howToList, "this JSON is not Ginkgo's report, which is a list of suites")
	}
	for _, report := range reports {
		if report.SuiteHasProgrammaticFocus {
			return focusedInCode()
		}
		tests := report.tests()
		if len(tests) < report.PreRunStats.TotalSpecs {
			return fault(0, "use a dry run's report: a run that ends early leaves tests out",
				"the report holds %d of the suite's %d tests", len(tests), report.PreRunStats.TotalSpecs)
		}
		l.builtIn = report.SuitePath
		l.addSuite(tests)
	}
	return nil
}

func (r suiteReport) tests() []Test {
	var tests []Test
	for _, s := range r.SpecReports {
		if s.LeafNodeType != types.NodeTypeIt.String() {
			continue
		}
		spec := types.SpecReport{
			ContainerHierarchyTexts:  s.ContainerHierarchyTexts,
			ContainerHierarchyLabels: append(s.ContainerHierarchyLabels, r.SuiteLabels),
			LeafNodeText:             s.LeafNodeText,
			LeafNodeLabels:           s.LeafNodeLabels,
		}
		tests = append(tests, Test{r.SuiteDescription, spec.FullText(), spec.Labels(), s.State == types.SpecStatePending.String()})
	}
	return tests
}

func focusedInCode() *listFault {
	return fault(0, "remove each FIt, FDescribe and Focus, and list the suite again", "the suite focuses on some tests in its code, so it runs no others")
}

// addSuite leaves out the tests that an earlier run of the same suite in the file has given.
func (l *List) addSuite(tests []Test) {
	type key struct{ suite, name string }
	known := map[key]bool{}
	for _, test := range l.Tests {
		known[key{test.Suite, test.Name}] = true
	}
	l.Tests = append(l.Tests, slices.DeleteFunc(tests, func(test Test) bool { return known[key{test.Suite, test.Name}] })...)
}

const listTestsHeader = "The following spec names can be used with"

var listedTest = regexp.MustCompile(`^\s*(\S+):\d+: `)

// readListTests reads a header, a line of "FILE:LINE: NAME" for each test, and an empty line. Logs may stand around them.
func (l *List) readListTests(text string) *listFault {
	before, listing, _ := strings.Cut(text, listTestsHeader)
	if strings.Contains(listing, listTestsHeader) {
		return fault(0, "give each suite a file of its own", "the file holds a second list")
	}
	_, listing, _ = strings.Cut(listing, "\n")
	number := 1 + strings.Count(before, "\n")
	suite := ""
	for line := range strings.Lines(listing) {
		number++
		if !strings.HasSuffix(line, "\n") {
			break
		}
		if strings.TrimSpace(line) == "" {
			for i := range l.Tests {
				l.Tests[i].Suite = suite
			}
			l.takeTagsForLabels("--list-tests shows no labels, and does not mark pending tests")
			return nil
		}
		match := listedTest.FindStringSubmatch(line)
		if match == nil {
			return fault(number, "keep the suite's other output out of the list", "this line is not FILE:LINE: NAME")
		}
		if strings.Contains(match[1], "e2e_node/") {
			suite = NodeSuite
		}
		l.Tests = append(l.Tests, Test{Name: strings.TrimSuffix(line[len(match[0]):], "\n")})
	}
	return fault(number, copyAgain+"; if an editor removed only that line, put it back",
		"the list is cut short: --list-tests ends with an empty line, and this has none")
}

// takeTagsForLabels serves where a format has no labels. Kubernetes writes nearly all of a test's labels into its name.
func (l *List) takeTagsForLabels(lack string) {
	l.labelsAreTags = true
	l.Lacks = lack + ". Label filters are applied to the tags in the names"
	for i := range l.Tests {
		l.Tests[i].Labels = append(l.Tests[i].Labels, tagsIn(l.Tests[i].Name)...)
	}
}
