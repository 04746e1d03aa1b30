package compare

import (
	"regexp"
	"strings"
	"unicode"
)

// Printable keeps a line break, a terminal's escape or a change of writing direction in a name from acting as one.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}

// linkStart matches what GitHub would turn into a mention, a reference or a link, whatever backslashes came before it.
var linkStart = regexp.MustCompile(`(?i)[@#]|\bGH-|:/|\bwww`)

// markdownText escapes whatever could start markup. An underscore inside a word cannot.
func markdownText(text string) string {
	runes := []rune(Printable(text))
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
