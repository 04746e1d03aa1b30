package compare

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// linkStart matches what GitHub would turn into a mention, a reference or a link, whatever backslashes came before it.
var linkStart = regexp.MustCompile(`(?i)[@#]|\bGH-|:/|\bwww`)

// markdownText escapes whatever could start markup. An underscore inside a word cannot.
func markdownText(text string) string {
	runes := []rune(plaintext.Blanked(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		if strings.ContainsRune("\\`*[]<>|&~$", r) || (r == '_' && (!inWord(i-1) || !inWord(i+1))) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	const zeroWidthSpace = "&#8203;"
	return linkStart.ReplaceAllString(out.String(), "${0}"+zeroWidthSpace)
}
