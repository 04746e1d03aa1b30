package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	braces   = regexp.MustCompile("\\{\\{+(?:[^`\r\n]*?\\}\\})?")
	nonWords = regexp.MustCompile(`\{\{.*?\}\}|[^a-z0-9]+`)
)

// escape makes a template that gives the text, Prow's own {{ }} included.
func escape(s string) string { return braces.ReplaceAllString(s, "{{`$0`}}") }

func reference(name string) string { return "{{." + name + "}}" }

// words lists the words of a text in lower case, without its actions.
func words(s string) []string {
	return strings.Fields(nonWords.ReplaceAllString(strings.ToLower(s), " "))
}

// slug is what the template function of that name gives: 1-37 for 1.37.
func slug(s string) string { return strings.Join(words(s), "-") }

// varName makes a name that a template can read.
func varName(s string) string {
	return cmp.Or(strings.TrimLeft(strings.Join(words(s), "_"), "0123456789_"), "text")
}

// nameSet hands out names that differ, also to a file system that ignores case.
type nameSet map[string]bool

func (s nameSet) add(names ...string) {
	for _, name := range names {
		s[strings.ToLower(name)] = true
	}
}

func (s nameSet) isFree(name string) bool { return !s[strings.ToLower(name)] }

// claim takes the first of the choices that is free, or else numbers the first.
func (s nameSet) claim(joint string, choices ...string) string {
	name := choices[0]
	if i := slices.IndexFunc(choices, s.isFree); i >= 0 {
		name = choices[i]
	}
	for number := 2; !s.isFree(name); number++ {
		name = choices[0] + joint + strconv.Itoa(number)
	}
	s.add(name)
	return name
}

var unfitForName = regexp.MustCompile(`^[^A-Za-z0-9_]+|[^A-Za-z0-9._+-]+`)

// plainName makes a text fit to name a grid, a value or a file.
func plainName(s string) string {
	return cmp.Or(strings.Trim(unfitForName.ReplaceAllString(s, "-"), "-"), "jobs")
}

const wordSeparators = "-_./"

// cutWord removes a whole word, or several, and one separator beside it: ci-arm64-e2e without arm64 is ci-e2e.
func cutWord(name, word string) (rest string, found bool) {
	for start := 0; word != "" && start+len(word) <= len(name); start++ {
		before, after := name[:start], name[start+len(word):]
		startsWord := before == "" || strings.Contains(wordSeparators, before[len(before)-1:])
		endsWord := after == "" || strings.Contains(wordSeparators, after[:1])
		switch {
		case !startsWord || !endsWord || !strings.HasPrefix(name[start:], word):
		case before != "":
			return before[:len(before)-1] + after, true
		default:
			return strings.TrimLeft(after, wordSeparators), true
		}
	}
	return name, false
}

// cutAnyWord removes the first of the words that the name has, and returns that word; "" if it has none.
func cutAnyWord(name string, words []string) (rest, word string) {
	for _, word := range words {
		if rest, found := cutWord(name, word); found {
			return rest, word
		}
	}
	return name, ""
}

func hasAnyWord(name string, words []string) bool {
	_, word := cutAnyWord(name, words)
	return word != ""
}
