package check

import (
	"regexp"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

var (
	// shellParameter is a $ and a character that bash has filled in before make starts.
	shellParameter = regexp.MustCompile(`^\$[\w@*#?!'-]`)
	makeVariable   = regexp.MustCompile(`^\w+=`)
)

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
	for _, found := range selection.MakeReference.FindAllString(value.Text, -1) {
		if found == "$$" || mayBeName && shellParameter.MatchString(found) {
			continue
		}
		s.report(value.Node, diag.Warning(value.Pos, dollar,
			"this value passes through make, which takes %q for a variable and drops it", found).
			Hintf("write $$ for each $; in args that are written by hand, $$$$"))
		return
	}
}
