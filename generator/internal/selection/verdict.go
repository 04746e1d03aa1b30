package selection

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A Verdict is what a filter comes to, whatever tests the suite has.
type Verdict int

// The verdicts. LeavesTests is also that of a filter which cannot be read or is too large to judge.
const (
	LeavesTests Verdict = iota
	SkipsEverything
	FocusesOnNothing
	SkipsTheFocus
)

// filler stands for a test's text. No real pattern names it.
const filler = "¤¤¤¤"

// Judge tells, without a list, whether the filter can leave a test.
func (f Filter) Judge() Verdict {
	tests, err := Parse(f)
	if err != nil {
		return LeavesTests
	}
	skipsAny, _ := regexp.MatchString(f.Skip, f.Suite+" "+filler) // Parse has read it
	switch {
	case f.Skip != "" && skipsAny:
		return SkipsEverything
	case f.Suite != "" && !canStartWith(f.Focus, f.Suite+" "):
		return FocusesOnNothing
	case tests.Empty():
		return SkipsTheFocus
	}
	return LeavesTests
}

// canStartWith is false if each choice of a pattern wants a text to start in another way, as ^Pods does.
func canStartWith(pattern, start string) bool {
	parsed, _ := syntax.Parse(pattern, syntax.Perl) // Parse has read it
	return slices.ContainsFunc(choicesOf(parsed), func(pieces choice) bool {
		pieces = joinLiterals(pieces)
		if len(pieces) < 2 || pieces[0].Op != syntax.OpBeginText || !isLiteral(pieces[1]) {
			return true
		}
		wanted := string(pieces[1].Rune)
		return strings.HasPrefix(wanted, start) || strings.HasPrefix(start, wanted)
	})
}
