package measure

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// A line is one sample in Prometheus' text format, such as: requests_total{verb="GET"} 7
// Prometheus' own parser would bring its protobuf runtime, which is a twentieth of a tester's memory. A test reads what its client writes.
type line []byte

func (l line) name() []byte {
	name, _, _ := bytes.Cut(l, []byte("{"))
	name, _, _ = bytes.Cut(name, []byte(" "))
	return name
}

// series is the name with its labels.
func (l line) series() []byte {
	if end := bytes.LastIndexByte(l, '}'); end >= len(l.name()) {
		return l[:end+1]
	}
	return l.name()
}

func (l line) value() (float64, error) {
	// A timestamp may follow.
	number, _, _ := bytes.Cut(bytes.TrimSpace(l[len(l.series()):]), []byte(" "))
	return strconv.ParseFloat(string(number), 64)
}

func (l line) labels() (Labels, error) { return ParseLabels(string(l.series()[len(l.name()):])) }

// endsSeries is true of a histogram's widest bucket, which the format puts last.
func (l line) endsSeries() bool {
	if !bytes.Contains(l, []byte("+Inf")) {
		return false
	}
	bound, _ := l.bound()
	return math.IsInf(bound, 1)
}

// bound is the label le of a histogram's bucket, read without the others.
func (l line) bound() (float64, error) {
	_, rest, found := bytes.CutLast(l, []byte(`,le="`))
	if !found {
		_, rest, _ = bytes.Cut(l, []byte(`{le="`))
	}
	number, _, _ := bytes.Cut(rest, []byte(`"`))
	return strconv.ParseFloat(string(number), 64)
}

// Labels picks the series that have all of these labels.
type Labels map[string]string

// Match tells whether a series has all of these labels.
func (l Labels) Match(series Labels) bool {
	for name, value := range l {
		if series[name] != value {
			return false
		}
	}
	return true
}

// ParseLabels reads text such as {verb="GET",code="200"}. Empty text has none.
func ParseLabels(text string) (Labels, error) {
	labels := Labels{}
	text = strings.TrimPrefix(strings.TrimSpace(text), "{")
	text = strings.TrimSpace(strings.TrimSuffix(text, "}"))
	for text != "" {
		name, rest, _ := strings.Cut(text, "=")
		name, rest = strings.TrimSpace(name), strings.TrimSpace(rest)
		if _, again := labels[name]; again || !isLabelName(name) {
			return nil, fmt.Errorf("%q cannot be the name of one more label", name)
		}
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil || quoted[0] != '"' {
			return nil, fmt.Errorf("the value of %s is not in double quotes", name)
		}
		// QuotedPrefix has checked it.
		labels[name], _ = strconv.Unquote(quoted)
		between, after, _ := strings.Cut(rest[len(quoted):], ",")
		if strings.TrimSpace(between) != "" {
			return nil, errors.New("a comma must follow the value of " + name)
		}
		text = strings.TrimSpace(after)
	}
	return labels, nil
}

func isLabelName(name string) bool {
	isOdd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return name != "" && !strings.ContainsFunc(name, isOdd)
}
