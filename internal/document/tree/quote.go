package tree

import (
	"strconv"
	"strings"
	"unicode"
)

// The library's encoder is as slow as its parser and quotes by YAML 1.2, while Prow reads YAML 1.1.
// This file is the one rule for quoting: it quotes whatever either could take for something other than a string.

// AppendString appends text as a one-line scalar that reads back as that string, in block style.
func AppendString(out []byte, text string) []byte { return append(out, Quote(text, false)...) }

// Quote gives text as a one-line scalar that reads back as that string. inFlow is set between brackets or braces.
func Quote(text string, inFlow bool) string {
	switch {
	case fitsPlain(text) && (!inFlow || !strings.ContainsAny(text, ",?[]{}")):
		return text
	case strings.ContainsAny(text, `"\`):
		return SingleQuote(text)
	}
	return DoubleQuote(text)
}

// SingleQuote falls back on double quotes for text that needs escapes.
func SingleQuote(text string) string {
	if !printable(text) {
		return DoubleQuote(text)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// DoubleQuote can hold any text. Each escape that Go writes for valid UTF-8 means the same in YAML.
func DoubleQuote(text string) string { return strconv.Quote(text) }

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' && !unicode.IsPrint(r) })
}

func fitsPlain(text string) bool {
	if text == "" || !printable(text) || strings.HasSuffix(text, " ") {
		return false
	}
	if strings.Contains(text, ": ") || strings.HasSuffix(text, ":") || strings.Contains(text, " #") {
		return false
	}
	switch first := text[0]; {
	case first >= '0' && first <= '9':
		// No number or date holds one of these.
		return strings.ContainsAny(text, "ghijklmnqrsuvwyGHIJKLMNQRSUVWY*/")
	case first == '-':
		return len(text) > 2 && text[1] == '-' && text[2] != '-'
	case first >= 'a' && first <= 'z', first >= 'A' && first <= 'Z':
		_, isBool := ParseBool(text)
		return !isBool && !strings.EqualFold(text, "null")
	default:
		return strings.IndexByte("/^$(", first) >= 0
	}
}

// ParseBool reads a boolean as Prow's YAML does, where yes and off count too.
func ParseBool(text string) (value, ok bool) {
	if len(text) > len("false") {
		return false, false
	}
	switch strings.ToLower(text) {
	case "true", "yes", "on", "y":
		return true, true
	case "false", "no", "off", "n":
		return false, true
	}
	return false, false
}
