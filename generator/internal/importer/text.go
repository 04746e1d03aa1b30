package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	braces = regexp.MustCompile("\\{\\{+(?:[^`\r\n]*?\\}\\})?")
	// token cuts a template into actions, words and single characters. Text is only ever cut between tokens.
	token    = regexp.MustCompile("(?s)\\{\\{`[^`]*`\\}\\}|\\{\\{[^}]*\\}\\}|[A-Za-z0-9]+|.")
	nonWords = regexp.MustCompile(`\{\{.*?\}\}|[^a-z0-9]+`)
)

// escape makes a template that gives the text, Prow's own {{ }} included.
func escape(s string) string {
	if !strings.Contains(s, "{{") {
		return s
	}
	return braces.ReplaceAllString(s, "{{`$0`}}")
}

func tokens(s string) []string { return token.FindAllString(s, -1) }

// join puts pieces of templates together. A brace just before an action would be read as its start.
func join(pieces ...string) string {
	var out []byte
	for _, piece := range pieces {
		if last := len(out) - 1; last >= 0 && out[last] == '{' && strings.HasPrefix(piece, "{") {
			out = append(out[:last], "{{`{`}}"...)
		}
		out = append(out, piece...)
	}
	return string(out)
}

func reference(name string) string { return "{{." + name + "}}" }

// words lists the words of a text in lower case, without its actions.
func words(s string) []string {
	return strings.Fields(nonWords.ReplaceAllString(strings.ToLower(s), " "))
}

const mostWords = 4

// varName makes a name that a template can read from the first words of a text.
func varName(s string) string {
	all := slices.DeleteFunc(words(s), func(word string) bool { return word[0] <= '9' })
	if len(all) == 0 {
		return "text"
	}
	return strings.Join(all[:min(len(all), mostWords)], "_")
}

// nameSet hands out names that differ, also to a file system that ignores case.
type nameSet map[string]bool

func (s nameSet) add(names ...string) {
	for _, name := range names {
		s[strings.ToLower(name)] = true
	}
}

// claim takes the first of the choices that is free, or else numbers the last.
func (s nameSet) claim(joint string, choices ...string) string {
	for i := 0; ; i++ {
		name := choices[min(i, len(choices)-1)]
		if i >= len(choices) {
			name += joint + strconv.Itoa(i-len(choices)+2)
		}
		if !s[strings.ToLower(name)] {
			s.add(name)
			return name
		}
	}
}

var unfitForName = regexp.MustCompile(`^[^A-Za-z0-9_]+|[^A-Za-z0-9._+-]+`)

// plainName makes a text fit to name a grid or a file.
func plainName(s string) string {
	if s = strings.Trim(unfitForName.ReplaceAllString(s, "-"), "-"); s == "" {
		return "jobs"
	}
	return s
}
