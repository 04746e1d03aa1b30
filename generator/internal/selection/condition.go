package selection

import (
	"regexp"
	"slices"
	"strings"
)

// fact is true or false of one test. Facts with the same key are one.
type fact struct {
	key, shown string
	// label is set, in lower case, on a fact about a label.
	label string
	// The rest are about the test's name. literal is set if the fact is that the name holds this text.
	literal string
	// needs lists texts that every matching name holds.
	needs   []string
	pattern *regexp.Regexp
	// anchored is set if the pattern may fail on a name although it matches a part of it.
	anchored bool
	// inOrder holds A and B of a pattern A.*B, where both are tags.
	inOrder []string
}

// implies is true only if every test that has f also has other.
func (f *fact) implies(other *fact) bool {
	if f.label != "" && f.label == other.label && other.literal == "" {
		return true
	}
	return other.pattern != nil && !other.anchored && slices.ContainsFunc(f.needs, other.pattern.MatchString)
}

// holdsOf is true if a test with this text has the fact, which must be about the name.
func (f *fact) holdsOf(text string) bool {
	for _, needed := range f.needs {
		if !strings.Contains(text, needed) {
			return false
		}
	}
	return f.literal != "" || f.pattern.MatchString(text)
}

type operator int

const (
	opAll operator = iota
	opAny
	opNot
	opFact
	// opOnly holds if a test has no label KEY:VALUE but those listed.
	opOnly
)

// condition is a formula over facts. The zero value is true.
type condition struct {
	op    operator
	parts []condition
	fact  *fact
	// key and labels are those of opOnly, in lower case. Its parts only make those labels known.
	key    string
	labels []string
}

func allOf(parts ...condition) condition { return condition{op: opAll, parts: parts} }
func anyOf(parts ...condition) condition { return condition{op: opAny, parts: parts} }
func not(part condition) condition       { return condition{op: opNot, parts: []condition{part}} }
func has(f *fact) condition              { return condition{op: opFact, fact: f} }

// frameworkTag matches the labels that Kubernetes' e2e framework also writes into a test's name, and refuses as bare text there.
var frameworkTag = regexp.MustCompile(
	`^((Node)?Conformance|Flaky|Disruptive|Serial|Slow|Alpha|Beta|(Environment|Feature|NodeFeature|FeatureGate):[A-Z][\w-]*)$`)

func textFact(text string) *fact {
	f := &fact{key: "name " + text, shown: text, literal: text, needs: []string{text}, pattern: regexp.MustCompile(regexp.QuoteMeta(text))}
	if isTag(text) && frameworkTag.MatchString(text[1:len(text)-1]) {
		f.label = strings.ToLower(text[1 : len(text)-1])
	}
	return f
}

func labelFact(label string) *fact {
	if frameworkTag.MatchString(label) {
		return textFact("[" + label + "]")
	}
	lower := strings.ToLower(label)
	return &fact{key: "label " + lower, shown: "the label " + label, label: lower}
}

var tag = regexp.MustCompile(`^\[[^\[\]]+\]$`)

func isTag(text string) bool { return tag.MatchString(text) }
