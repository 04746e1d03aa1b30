package diag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const longestList = 12

// Nearest returns the known word that word is most likely a misspelling of.
func Nearest(word string, known []string) (string, bool) {
	best := ""
	least := max(2, len(word)/3) + 1
	for _, candidate := range known {
		if gap := len(candidate) - len(word); gap > least+2 || -gap > least+2 {
			continue
		}
		distance := levenshtein.ComputeDistance(fold(word), fold(candidate))
		if distance >= len(word) {
			continue
		}
		if distance < least || distance == least && best != "" && candidate < best {
			best = candidate
			least = distance
		}
	}
	return best, best != ""
}

var separators = strings.NewReplacer("_", "", "-", "")

// fold makes testerFlags, tester_flags and tester-flags one word.
func fold(word string) string { return strings.ToLower(separators.Replace(word)) }

// Suggestion offers the nearest known word, or else lists them.
func Suggestion(word string, known []string) string {
	if nearest, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return "none is defined"
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(known)))
	if len(sorted) > longestList {
		return fmt.Sprintf("use one of: %s, and %d more", strings.Join(sorted[:longestList], ", "), len(sorted)-longestList)
	}
	return "use one of: " + strings.Join(sorted, ", ")
}
