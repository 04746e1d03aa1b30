package selection

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatIsNoListIsRefusedWithItsCause(t *testing.T) {
	for content, want := range map[string]string{
		" \n":                     "is empty",
		"[sig-node] pods start\n": "not Ginkgo's JSON report, a JUnit file",
		"[]":                      "holds no test",
		`{"tests": []}`:           "not Ginkgo's report",
		"<html></html>":           "holds no test",
		`[{"PreRunStats": {"TotalSpecs": 9}, "SpecReports": [{"LeafNodeType": "It"}]}]`:     "1 of the suite's 9 tests",
		`[{"SuiteHasProgrammaticFocus": true}]`:                                             "focuses on some tests in its code",
		`<testsuite name="kubetest2"><testcase name="Up"/></testsuite>`:                     "the steps of kubetest2",
		`<testsuite tests="2"><testcase name="[It] a"/></testsuite>`:                        "1 of the 2 cases",
		`<testsuite><testcase name="[SynchronizedBeforeSuite]"/></testsuite>`:               "holds no test",
		listTestsHeader + "\n    a.go:1: one\nI0101 a log line\n    a.go:2: two\n\n":        "not FILE:LINE: NAME",
		listTestsHeader + "\n    a.go:1: one\n\n" + listTestsHeader + "\n    a.go:1: two\n": "a second list",
	} {
		if f := (&List{}).read([]byte(content)); f == nil || !strings.Contains(f.message, want) {
			t.Errorf("%q: got %+v, want %q", content, f, want)
		}
	}
}

func TestALoneTagInJUnitIsSaidToBeUnsure(t *testing.T) {
	list := &List{}
	f := list.read([]byte(`<testsuite name="S"><testcase name="[It] a [x, y] [>= 1.2]"/><testcase name="[It] b [x]"/>
		<testcase name="[It] c [Conformance]"/></testsuite>`))
	list.index()
	names := list.Names(list.pick(func(int) bool { return true }))
	if f != nil || !slices.Equal(names, []string{"a", "b", "c [Conformance]"}) || !strings.Contains(list.Lacks, "of 1 test ") {
		t.Errorf("%+v; %q; it lacks: %s", f, names, list.Lacks)
	}
}

func TestWrittenChoices(t *testing.T) {
	for pattern, want := range map[string]string{
		`\[A\]\[B\]|\[C\]`:   `\[A\]\[B\] \[C\]`,
		`\[F:(A|(?:B|C))\]`:  `\[F:A\] \[F:B\] \[F:C\]`,
		`[Ss|]erial|(a|b)+c`: `[Ss|]erial (a|b)+c`,
		`(?i)a\||b`:          `(?i)a\| (?i)b`,
	} {
		if got := strings.Join(writtenChoices(pattern), " "); got != want {
			t.Errorf("%s: got %s, want %s", pattern, got, want)
		}
	}
}

// FuzzList holds that no file and no filter makes a list panic.
func FuzzList(f *testing.F) {
	f.Add(`<testsuite><testcase name="[It] a [x, y]"/></testsuite>`, `a|(b|c)`, "x && y: isEmpty")
	f.Add(`[{"SpecReports": [{"LeafNodeType": "It", "LeafNodeText": "a"}]}]`, `^a`, "/x/")
	f.Add(listTestsHeader+"\n  a.go:1: a [x]\n\n", `)`, "x")
	f.Fuzz(func(t *testing.T, content, pattern, labels string) {
		list := &List{}
		if list.read([]byte(content)) != nil {
			return
		}
		list.index()
		list.UnmatchedChoices("", pattern)
		if picked, err := list.Select(Filter{Focus: pattern, LabelFilter: labels}); err == nil && len(picked) != len(list.Tests) {
			t.Errorf("%d answers for %d tests", len(picked), len(list.Tests))
		}
	})
}
