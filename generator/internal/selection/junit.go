package selection

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// junitSuite is the part of Ginkgo's JUnitTestSuite that a list needs. Its package would bring Go's type checker into the program.
type junitSuite struct {
	Name       string `xml:"name,attr"`
	Tests      int    `xml:"tests,attr"`
	Properties []struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	} `xml:"properties>property"`
	TestCases []struct {
		Name      string `xml:"name,attr"`
		Classname string `xml:"classname,attr"`
		Status    string `xml:"status,attr"`
	} `xml:"testcase"`
}

func (s junitSuite) property(name string) string {
	for _, property := range s.Properties {
		if property.Name == name {
			return property.Value
		}
	}
	return ""
}

func (l *List) readJUnit(content []byte) *listFault {
	suites, err := decodeSuites(content)
	if broken, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return fault(broken.Line, copyAgain, "the JUnit file is cut short or damaged: %s", broken.Msg)
	}
	if err != nil {
		return fault(0, howToList, "cannot read the JUnit file: %v", err)
	}
	for _, suite := range suites {
		switch {
		case suite.Name == kubetest2.Program, suite.Name == "kubetest":
			return fault(0, "use the suite's own file, such as junit_01.xml", "this JUnit file holds the steps of %s, not the tests of a suite", suite.Name)
		case len(suite.TestCases) < suite.Tests:
			return fault(0, copyAgain, "the JUnit file holds %d of the %d cases that it counts", len(suite.TestCases), suite.Tests)
		case suite.property("SuiteHasProgrammaticFocus") == "true":
			return focusedInCode()
		}
		l.addSuite(testsOf(suite))
	}
	l.readLabelsInNames()
	return nil
}

// decodeSuites finds each testsuite, under testsuites or alone.
func decodeSuites(content []byte) ([]junitSuite, error) {
	var suites []junitSuite
	decoder := xml.NewDecoder(bytes.NewReader(content))
	// The content is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return suites, nil
		}
		if err != nil {
			return nil, err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "testsuite" {
			var suite junitSuite
			if err := decoder.DecodeElement(&suite, &start); err != nil {
				return nil, err
			}
			suites = append(suites, suite)
		}
	}
}

var (
	// setUpNode starts the name of a case that is no test.
	setUpNode = regexp.MustCompile(`^\[(\w*(Before|After)Suite|DeferCleanup \(Suite\))\]`)
	// versionConstraints may end a name, as in " [>= 1.2]" and " [kubelet: [>=1.34]]".
	versionConstraints = regexp.MustCompile(`( \[(\w+: \[)?[<>=~^] ?=? ?v?\d[^\[\]]*\]\]?)+$`)
)

func testsOf(suite junitSuite) []Test {
	suiteLabels := strings.FieldsFunc(suite.property("SuiteLabels"), func(r rune) bool { return strings.ContainsRune("[,]", r) })
	var tests []Test
	for _, c := range suite.TestCases {
		if setUpNode.MatchString(c.Name) {
			continue
		}
		tests = append(tests, Test{
			Suite:   cmp.Or(suite.Name, c.Classname),
			Name:    versionConstraints.ReplaceAllString(strings.TrimPrefix(c.Name, "[It] "), ""),
			Labels:  slices.Clip(suiteLabels),
			Pending: c.Status == types.SpecStatePending.String(),
		})
	}
	return tests
}

// readLabelsInNames parts "works [Slow] [sig-node, Slow]" into a name and labels. Ginkgo ends a name with its labels, unless
// the suite tells it not to, as Kubernetes' do. So a lone "[Slow]" at the end may be a label or a tag, and the other tests must tell.
func (l *List) readLabelsInNames() {
	surelyLabels := map[string]bool{}
	for _, test := range l.Tests {
		name, labels := cutLabels(test.Name)
		// Each of Kubernetes' tests has its SIG as a label.
		if isOfKubernetes(test.Suite) && !slices.ContainsFunc(labels, func(label string) bool { return strings.HasPrefix(label, "sig-") }) {
			continue
		}
		for _, label := range labels {
			if len(labels) > 1 || strings.Contains(name, "["+label+"]") {
				surelyLabels[label] = true
			}
		}
	}
	if len(surelyLabels) == 0 {
		l.takeTagsForLabels("this JUnit file does not set labels apart from names")
		return
	}
	unsure := 0
	for i := range l.Tests {
		test := &l.Tests[i]
		name, labels := cutLabels(test.Name)
		test.Labels = append(test.Labels, labels...)
		if len(labels) > 0 && surelyLabels[labels[0]] {
			test.Name = name
		} else if len(labels) > 0 {
			unsure++
		}
	}
	if unsure > 0 {
		l.Lacks = "JUnit does not say whether the last tag of " + english.Count(unsure, "test") + " is a label or a part of the name. It counts as both"
	}
}

// cutLabels gives no labels for a name whose end cannot be a list of them.
func cutLabels(name string) (rest string, labels []string) {
	start := strings.LastIndex(name, " [")
	if start < 0 || !strings.HasSuffix(name, "]") {
		return name, nil
	}
	labels = strings.Split(name[start+len(" ["):len(name)-1], ", ")
	for _, label := range labels {
		if _, err := types.ValidateAndCleanupLabel(label, types.CodeLocation{}); err != nil {
			return name, nil
		}
	}
	return name[:start], labels
}
