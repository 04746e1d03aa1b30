package artifacts

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxJUnitSize is TestGrid's limit too.
	maxJUnitSize  = 100 << 20
	maxJUnitDepth = 100
	maxName       = 400
	maxMessage    = 2000
	maxProperties = 200
)

var errEmpty = errors.New("empty")

// colourCode is a terminal's colour, once the writer of the XML has replaced its escape byte.
var colourCode = regexp.MustCompile(`\x{FFFD}\[[0-9;]*m`)

// A testCase is what the report needs of a <testcase>.
type testCase struct {
	id              CaseID
	failed, skipped bool
	// retried says that it passed, after attempts that did not.
	retried bool
	// skipReason is empty for a case that was not selected.
	message, skipReason string
	took                time.Duration
	properties          []property
}

type property struct {
	name  string
	value float64
}

// suites is what a file says of its suites as wholes.
type suites struct {
	longest  time.Duration
	timedOut bool
}

// junitReader follows a file's elements.
type junitReader struct {
	suites
	visit func(testCase)
	// open are the elements that have not ended, and suite the names of the suites among them.
	open, suite []string
	current     *testCase
	dryRun      bool
}

// readJUnit calls visit for each whole case, so that a cut file still gives what came before the cut.
// TestGrid's reader would hold the whole file in memory, and takes a cut file for a whole one.
func readJUnit(content io.Reader, visit func(testCase)) (suites, error) {
	decoder := xml.NewDecoder(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = inCharset
	r := junitReader{visit: visit}
	sawRoot := false
	for {
		token, err := decoder.Token()
		switch t := token.(type) {
		case xml.StartElement:
			sawRoot = true
			err = r.start(t)
		case xml.CharData:
			if r.current != nil {
				r.current.addText(r.open[len(r.open)-1], t)
			}
		case xml.EndElement:
			r.end(t.Name.Local)
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return r.suites, err
		case decoder.InputOffset() == 0:
			return r.suites, errEmpty
		case !sawRoot:
			return r.suites, errors.New("not XML")
		default:
			return r.suites, nil
		}
	}
}

func (r *junitReader) start(element xml.StartElement) error {
	name := element.Name.Local
	switch {
	case len(r.open) == maxJUnitDepth:
		return fmt.Errorf("nested more than %d deep", maxJUnitDepth)
	case len(r.open) == 0 && name != "testsuite" && name != "testsuites":
		return fmt.Errorf("not JUnit: it starts with <%s>", shorten(name, maxName))
	case name == "testsuite":
		r.suite = append(r.suite, identifying(attribute(element, "name")))
		r.longest = max(r.longest, timeOf(element))
		r.dryRun = false
	case name == "testcase":
		r.current = r.newCase(element)
	case r.current != nil:
		r.current.add(element)
	case name == "property":
		r.addGinkgosProperty(attribute(element, "name"), attribute(element, "value"))
	}
	r.open = append(r.open, name)
	return nil
}

func (r *junitReader) addGinkgosProperty(name, value string) {
	switch name {
	case "DryRun":
		r.dryRun = value == "true"
	case "SpecialSuiteFailureReason":
		r.timedOut = r.timedOut || strings.Contains(value, "Suite Timeout")
	}
}

func (r *junitReader) newCase(element xml.StartElement) *testCase {
	c := &testCase{took: timeOf(element)}
	c.id.Name = identifying(attribute(element, "name"))
	c.id.Class = identifying(attribute(element, "classname"))
	if len(r.suite) > 0 {
		c.id.Suite = r.suite[len(r.suite)-1]
	}
	// A dry run calls every test passed.
	c.skipped = r.dryRun || slices.Contains([]string{"skipped", "pending", "disabled", "notrun"}, attribute(element, "status"))
	return c
}

func (r *junitReader) end(name string) {
	r.open = r.open[:len(r.open)-1]
	if name == "testsuite" {
		r.suite = r.suite[:len(r.suite)-1]
	}
	if name == "testcase" && r.current != nil {
		r.visit(*r.current)
		r.current = nil
	}
}

// timeOf is 0 if the element has none that makes sense.
func timeOf(element xml.StartElement) time.Duration {
	took, _ := time.ParseDuration(attribute(element, "time") + "s")
	return took
}

func inCharset(name string, content io.Reader) (io.Reader, error) {
	// The declaration could be read, so the byte order mark has already been followed.
	if strings.HasPrefix(strings.ToLower(name), "utf-16") {
		return content, nil
	}
	charset, err := htmlindex.Get(name)
	if err != nil {
		return nil, err
	}
	return charset.NewDecoder().Reader(content), nil
}

func (c *testCase) add(element xml.StartElement) {
	switch element.Name.Local {
	case "failure", "error":
		c.failed = true
		c.addMessage(attribute(element, "message"))
	case "flakyFailure", "flakyError":
		c.retried = true
		c.addMessage(attribute(element, "message"))
	case "skipped":
		c.skipped = true
		c.addSkipReason(attribute(element, "message"))
	case "property":
		value, err := strconv.ParseFloat(attribute(element, "value"), 64)
		if err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) && len(c.properties) < maxProperties {
			c.properties = append(c.properties, property{shorten(attribute(element, "name"), maxName), value})
		}
	}
}

func (c *testCase) addText(element string, text xml.CharData) {
	switch element {
	case "failure", "error":
		c.addMessage(string(text))
	case "skipped":
		c.addSkipReason(string(text))
	}
}

// addSkipReason goes by ginkgo, which writes "skipped" for a test that its filters left out, and "skipped - WHY" for one that called Skip.
func (c *testCase) addSkipReason(text string) {
	text = strings.TrimSpace(text)
	if c.skipReason == "" && text != "skipped" && text != "pending" {
		c.skipReason = shorten(strings.TrimPrefix(text, "skipped - "), maxSkipReason)
	}
}

// addMessage joins a failure's attribute and its text, of which one often repeats the other.
func (c *testCase) addMessage(text string) {
	text = strings.TrimSpace(colourCode.ReplaceAllString(text, ""))
	switch {
	case strings.Contains(text, c.message):
		c.message = shorten(text, maxMessage)
	case !strings.Contains(c.message, text):
		c.message = shorten(c.message+"\n"+text, maxMessage)
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// shorten keeps both ends of a long text: a log's cause is as often last as first.
func shorten(text string, limit int) string {
	const gap = " […] "
	if len(text) <= limit {
		return text
	}
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}

// identifying shortens a name or a value, and keeps it apart from one that differs only in the part that is cut.
func identifying(text string) string {
	if len(text) <= maxName {
		return text
	}
	mark := fmt.Sprintf(" #%08x", HashCase(text))
	return shorten(text, maxName-len(mark)) + mark
}
