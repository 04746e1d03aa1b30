// Package shellword is the one rule for writing text into a shell command.
package shellword

import (
	"strings"

	"github.com/prowgrid/prowgrid/internal/lists"
)

// Quote makes text one word of a shell command.
func Quote(text string) string {
	if text != "" && !strings.ContainsFunc(text, special) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func special(r rune) bool {
	alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
	return !alphanumeric && !strings.ContainsRune("-_=./:,@%+", r)
}

// Join makes argv a command line that a shell splits into the same words.
func Join(argv []string) string {
	words := lists.Map(argv, Quote)
	// An unquoted first word with = would be an assignment.
	if len(words) > 0 && words[0] == argv[0] && strings.Contains(argv[0], "=") {
		words[0] = "'" + argv[0] + "'"
	}
	return strings.Join(words, " ")
}
