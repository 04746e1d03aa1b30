package artifacts

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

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
	name, class     string
	failed, skipped bool
	message         string
	properties      []property
}

type property struct {
	name  string
	value float64
}

// readJUnit calls visit for each whole case, so that a cut file still gives what came before the cut.
// TestGrid's reader would hold the whole file in memory, and takes a cut file for a whole one.
func readJUnit(r io.Reader, visit func(testCase)) error {
	decoder := xml.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = inCharset
	var (
		current   *testCase
		depth     int
		inFailure bool
		sawRoot   bool
	)
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			switch {
			case decoder.InputOffset() == 0:
				return errEmpty
			case !sawRoot:
				return errors.New("not XML")
			}
			return nil
		}
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			name := t.Name.Local
			depth++
			if depth > maxJUnitDepth {
				return fmt.Errorf("nested more than %d deep", maxJUnitDepth)
			}
			if !sawRoot && name != "testsuite" && name != "testsuites" {
				return fmt.Errorf("not JUnit: it starts with <%s>", shorten(name, maxName))
			}
			sawRoot = true
			if name == "testcase" {
				current = &testCase{name: shorten(attribute(t, "name"), maxName), class: attribute(t, "classname")}
			} else if current != nil {
				current.add(t)
			}
			inFailure = name == "failure" || name == "error"
		case xml.CharData:
			if inFailure && current != nil {
				current.addMessage(string(t))
			}
		case xml.EndElement:
			depth--
			inFailure = false
			if t.Name.Local == "testcase" && current != nil {
				visit(*current)
				current = nil
			}
		}
	}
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
	case "skipped":
		c.skipped = true
	case "property":
		value, err := strconv.ParseFloat(attribute(element, "value"), 64)
		if err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) && len(c.properties) < maxProperties {
			c.properties = append(c.properties, property{shorten(attribute(element, "name"), maxName), value})
		}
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
