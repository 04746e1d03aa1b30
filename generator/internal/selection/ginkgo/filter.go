// Package ginkgo tells, without a list of tests, whether a focus and a skip leave any test for Ginkgo to run.
// It looks for a text that the focus matches and the skip does not.
package ginkgo

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A Filter is what Ginkgo is told. An empty Focus takes every test, and an empty Skip none.
type Filter struct {
	// Suite, if known, is the name that Ginkgo puts before each test's text.
	Suite       string
	Focus, Skip string
	// Labels is a label filter.
	Labels string
}

// A Verdict is what a filter comes to.
type Verdict int

// The verdicts. LeavesTests is also that of a filter which cannot be read or is too large to judge.
const (
	LeavesTests Verdict = iota
	SkipsEverything
	FocusesOnNothing
	SkipsTheFocus
)

// filler stands for the rest of a test's text. No real pattern names it.
const filler = "¤¤¤¤"

// Judge gives the filter's verdict.
func (f Filter) Judge() Verdict {
	needed, excluded := tagsOf(f.Labels)
	focus, focusErr := regexp.Compile(f.Focus)
	skip, skipErr := regexp.Compile(f.Skip)
	parsed, parseErr := syntax.Parse(f.Focus, syntax.Perl)
	if focusErr != nil || skipErr != nil || parseErr != nil {
		return LeavesTests
	}
	isSkipped := func(text string) bool { return f.Skip != "" && skip.MatchString(text) }
	if isSkipped(f.prefix() + filler) {
		return SkipsEverything
	}
	samples := samplesOf(parsed)
	if samples == nil {
		return LeavesTests
	}
	verdict := FocusesOnNothing
	for _, sample := range samples {
		for _, text := range f.textsAround(sample) {
			if !focus.MatchString(text) {
				continue
			}
			text += strings.Join(needed, " ")
			if !isSkipped(text) && !slices.ContainsFunc(excluded, func(tag string) bool { return strings.Contains(text, tag) }) {
				return LeavesTests
			}
			verdict = SkipsTheFocus
		}
	}
	if verdict == FocusesOnNothing && !strings.Contains(f.Focus, "^") {
		return LeavesTests
	}
	return verdict
}

func (f Filter) prefix() string {
	if f.Suite == "" {
		return ""
	}
	return f.Suite + " "
}

// textsAround lists texts of tests that hold the sample: in the middle, and at either end.
func (f Filter) textsAround(sample string) []string {
	prefix := f.prefix()
	texts := []string{prefix + filler + sample + filler, prefix + filler + sample, prefix + sample + filler, prefix + sample}
	// The focus may spell out the suite's name itself.
	const start = 3
	if len(sample) >= start && len(prefix) >= start && strings.EqualFold(sample[:start], prefix[:start]) {
		texts = append(texts, sample, sample+filler)
	}
	return texts
}

// taggedLabels are the labels that Kubernetes also writes into a test's text, in brackets.
var taggedLabels = []string{"Serial", "Slow", "Flaky", "Disruptive", "Conformance", "NodeConformance"}

// tagsOf reads a label filter such as Serial && !Flaky. It gives nothing for one with choices.
func tagsOf(labels string) (needed, excluded []string) {
	if strings.ContainsAny(labels, "|,(/") {
		return nil, nil
	}
	for term := range strings.SplitSeq(labels, "&&") {
		label, negated := strings.CutPrefix(strings.TrimSpace(term), "!")
		for _, tagged := range taggedLabels {
			switch {
			case !strings.EqualFold(strings.TrimSpace(label), tagged):
			case negated:
				excluded = append(excluded, "["+tagged+"]")
			default:
				needed = append(needed, "["+tagged+"]")
			}
		}
	}
	return needed, excluded
}
