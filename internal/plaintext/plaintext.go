// Package plaintext keeps users' text from steering a terminal or hiding from a reader.
package plaintext

import (
	"io"
	"strconv"
	"strings"
	"unicode"
)

// Line spells out line breaks, control characters and whatever else does not print, as Go would: \x1b. It keeps tabs.
func Line(text string) string { return escape(text, "\t") }

// Lines is Line for text that may have several.
func Lines(text string) string { return escape(text, "\t\n") }

// Blanked has a space for each character that does not print, so that the others keep their columns.
func Blanked(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

func escape(text, kept string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) || strings.ContainsRune(kept, r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Writer passes on what it is given as Lines does. Each write must hold whole characters.
func Writer(w io.Writer) io.Writer { return writer{w} }

type writer struct{ out io.Writer }

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.out, Lines(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
