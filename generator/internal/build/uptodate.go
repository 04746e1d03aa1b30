package build

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// totals is the third line of a file that an earlier release wrote.
var totals = regexp.MustCompile(`\A(#.*\n#.*\n)# .* a week\.\n`)

// SaysTheSame is true of a stored file that differs from the wanted one only in its layout, as an earlier release or a merge leaves it.
func SaysTheSame(name string, stored, wanted []byte) bool {
	if stored == nil || wanted == nil {
		return false
	}
	text := string(source.Decode(stored))
	if name != lock.File {
		return totals.ReplaceAllString(text, "$1") == string(wanted)
	}
	wantedFacts := factsOf(string(wanted))
	if !strings.Contains(text, "\nfile ") {
		wantedFacts = slices.DeleteFunc(wantedFacts, func(fact string) bool { return strings.HasPrefix(fact, "file ") })
	}
	if fieldHash.MatchString(text) {
		wantedFacts = slices.DeleteFunc(wantedFacts, cameAfterFieldHashes.MatchString)
	}
	return slices.Equal(factsOf(text), wantedFacts)
}

var (
	// fieldHash marks a lock from before presets and master's pins were frozen. Its next generate adds those.
	fieldHash            = regexp.MustCompile(`(?m)^frozen \S+ field `)
	cameAfterFieldHashes = regexp.MustCompile(`^frozen \S+ (preset|masterPin) `)
	// noFact matches a blank line, a comment, and the lines that are no longer written.
	noFact = regexp.MustCompile(`^($|#|folder |frozen \S+ field )`)
)

func factsOf(lockText string) []string {
	facts := slices.DeleteFunc(strings.Split(lockText, "\n"), noFact.MatchString)
	slices.Sort(facts)
	return facts
}
