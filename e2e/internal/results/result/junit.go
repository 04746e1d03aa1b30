package result

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Suite is the content of one JUnit file. Its name is also every case's class name, as in kubetest2.
type Suite struct {
	Name    string
	Seconds float64
	Cases   []Case
	// Figures become properties of the cases that they name, or else of the first case:
	// TestGrid ignores a suite's own properties.
	Figures []Figure
}

type xmlSuite struct {
	XMLName  xml.Name  `xml:"testsuite"`
	Name     string    `xml:"name,attr"`
	Failures int       `xml:"failures,attr"`
	Skipped  int       `xml:"skipped,attr,omitempty"`
	Tests    int       `xml:"tests,attr"`
	Time     string    `xml:"time,attr"`
	Cases    []xmlCase `xml:"testcase"`
}

type xmlCase struct {
	Name       string         `xml:"name,attr"`
	ClassName  string         `xml:"classname,attr"`
	Time       string         `xml:"time,attr"`
	Properties *xmlProperties `xml:"properties"`
	Failure    *xmlMessage    `xml:"failure"`
	Skipped    *xmlMessage    `xml:"skipped"`
	Output     string         `xml:"system-out,omitempty"`
}

type xmlProperties struct {
	List []xmlProperty `xml:"property"`
}

type xmlProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type xmlMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit replaces the JUnit file at path.
func WriteJUnit(path string, suite Suite) error {
	out := xmlSuite{Name: suite.Name, Tests: len(suite.Cases), Time: seconds(suite.Seconds)}
	for _, c := range suite.Cases {
		x := xmlCase{Name: c.Name, ClassName: suite.Name, Time: seconds(c.Seconds), Output: c.Output}
		switch {
		case c.Failure != "":
			out.Failures++
			x.Failure = message(c.Failure)
		case c.Skipped != "":
			out.Skipped++
			x.Skipped = message(c.Skipped)
		}
		out.Cases = append(out.Cases, x)
	}
	for _, f := range suite.Figures {
		if f.Value == nil || len(out.Cases) == 0 {
			continue
		}
		owner := cmp.Or(f.Case, EndCase)
		x := &out.Cases[max(0, slices.IndexFunc(suite.Cases, func(c Case) bool { return c.Name == owner }))]
		if x.Properties == nil {
			x.Properties = &xmlProperties{}
		}
		x.Properties.List = append(x.Properties.List, xmlProperty{f.Name, strconv.FormatFloat(*f.Value, 'f', -1, 64)})
	}
	data, err := xml.MarshalIndent(out, "", "  ")
	if err != nil {
		return fmt.Errorf("encoding %s: %w", path, err)
	}
	return WriteFile(path, slices.Concat([]byte(xml.Header), data, []byte("\n")))
}

func message(text string) *xmlMessage {
	firstLine, _, _ := strings.Cut(text, "\n")
	return &xmlMessage{Message: firstLine, Text: text}
}

func seconds(s float64) string { return strconv.FormatFloat(s, 'f', 3, 64) }
