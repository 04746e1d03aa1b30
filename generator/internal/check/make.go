package check

import (
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

var (
	// makeReference is a $ with the one character that make reads as a variable's name. $$ is how to write a $.
	makeReference = regexp.MustCompile(`(?s)\$[^({]`)
	// shellParameter is the same for bash, which has filled those in before make starts.
	shellParameter = regexp.MustCompile(`^\$[\w@*#?!'-]`)
	makeVariable   = regexp.MustCompile(`^\w+=`)
)

// runsMake is true where the node tester hands its flags to make test-e2e-node, as variables.
func runsMake(call *cmdline.Call) bool {
	return call.Name.Text == "node" && call.Has("repo-root") && !call.Has("build-binaries")
}

// afterMake is what make leaves of a variable's value: foo$|bar$ becomes foobar$.
func afterMake(text string) string {
	return makeReference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		return ""
	})
}

// checkMakeVariables looks at each NAME=VALUE that is given to make.
func checkMakeVariables(s *subject, c container) {
	for _, step := range c.Steps {
		if step.Program() != "make" {
			continue
		}
		for _, word := range step.Argv {
			if makeVariable.MatchString(word.Text) {
				checkDollarForMake(s, word)
			}
		}
	}
}

func checkDollarForMake(s *subject, value cmdline.Word) {
	if !strings.Contains(value.Text, "$") {
		return
	}
	// The other checks of dollars speak of $NAME.
	mayBeName := value.Dynamic || reference(shellReference, value.Text) != ""
	for _, found := range makeReference.FindAllString(value.Text, -1) {
		if found == "$$" || mayBeName && shellParameter.MatchString(found) {
			continue
		}
		s.report(value.Node, diag.Warning(value.Pos, dollar,
			"this value passes through make, which takes %q for a variable and drops it", found).
			Hintf("write $$ for each $; in args that are written by hand, $$$$"))
		return
	}
}
