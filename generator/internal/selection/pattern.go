package selection

import (
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// A Pattern is how a person names tests: by a part of their names, or by a regular expression.
type Pattern struct {
	text  string
	regex *regexp.Regexp
}

// pastedTag finds [Serial] with no backslashes. As a regular expression it would match nearly every test.
var pastedTag = regexp.MustCompile(`(^|[^\\\[])\[[\w:. -]*[A-Za-z]{3}[\w:. -]*\]`)

// NewPattern reads a pattern. One that is no regular expression, or holds a tag as it stands in a name, is only text.
func NewPattern(text string) Pattern {
	p := Pattern{text: text}
	if !pastedTag.MatchString(text) {
		p.regex, _ = regexp.Compile(text)
	}
	return p
}

// Matches reports whether the pattern names a test.
func (p Pattern) Matches(name string) bool {
	return strings.Contains(name, p.text) || p.regex != nil && p.regex.MatchString(name)
}

// CheckExcuse refuses a pattern of unrun that would excuse any test, as one with an empty choice does.
func CheckExcuse(unrun spec.Unrun, problems *diag.List) {
	for _, tests := range unrun.Tests {
		if NewPattern(tests.Value).Matches("") {
			problems.Add(diag.Error(tests.Pos, diag.CheckSpec, "%q would excuse every test", tests.Value).
				Hintf("look for an empty choice, such as || or a | at either end. If all are meant, write a dot"))
		}
	}
}
