package selection

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// UnknownLabels lists the labels in a label filter that no test has.
func (l *List) UnknownLabels(filter string) []string {
	_, named, _ := parseLabelFilter(filter) // what could be read of it
	return slices.DeleteFunc(named, func(label string) bool {
		picked, err := l.withLabels(label)
		return err != nil || slices.Contains(picked, true)
	})
}

// UnmatchedChoices lists the choices of a focus or a skip that match no test. Those of \[(A|B)\] are \[A\] and \[B\].
func (l *List) UnmatchedChoices(suite, pattern string) []string {
	return slices.DeleteFunc(writtenChoices(pattern), func(choice string) bool {
		_, err := regexp.Compile(choice)
		return err != nil || slices.Contains(l.matching(suite, choice), true)
	})
}

var tagInName = regexp.MustCompile(`\[([^\[\]]+)\]`)

// Tags lists the labels of the tests, and the words in brackets in their names.
func (l *List) Tags() []string {
	tags := map[string]bool{}
	for _, test := range l.Tests {
		for _, tag := range append(tagsIn(test.Name), test.Labels...) {
			tags[tag] = true
		}
	}
	return slices.Sorted(maps.Keys(tags))
}

func tagsIn(name string) []string {
	var tags []string
	for _, match := range tagInName.FindAllStringSubmatch(name, -1) {
		tags = append(tags, match[1])
	}
	return tags
}

var (
	// patternPiece is an escape, a class, or one character.
	patternPiece = regexp.MustCompile(`(?s)\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|.`)
	leadingFlags = regexp.MustCompile(`^\(\?[a-zA-Z]+\)`)
)

// writtenChoices multiplies out each | that a person wrote. Go's parser cannot serve: it merges choices that start alike,
// and does not tell them from a class such as [Ss], of which one letter is enough.
func writtenChoices(pattern string) []string {
	flags := leadingFlags.FindString(pattern)
	pattern = strings.ReplaceAll(pattern[len(flags):], "(?:", "(")
	if strings.Contains(pattern, "(?") || len(pattern) > longestFilter {
		return []string{flags + pattern}
	}
	pieces := patternPiece.FindAllString(pattern, -1)
	choices, _ := choicesUpToBracket(pieces)
	for i := range choices {
		choices[i] = flags + choices[i]
	}
	return choices
}

// choicesUpToBracket reads pieces up to the ) that closes them, and returns what follows it.
func choicesUpToBracket(pieces []string) (choices, rest []string) {
	open := []string{""}
	for len(pieces) > 0 && pieces[0] != ")" {
		piece := pieces[0]
		pieces = pieces[1:]
		endings := []string{piece}
		switch piece {
		case "|":
			choices = append(choices, open...)
			open = []string{""}
			continue
		case "(":
			endings, pieces = choicesUpToBracket(pieces)
			isRepeated := len(pieces) > 0 && strings.Contains("*+?{", pieces[0])
			if isRepeated || len(open)*len(endings) > mostChoices {
				endings = []string{"(" + strings.Join(endings, "|") + ")"}
			}
		}
		open = eachWithEach(open, endings)
	}
	return append(choices, open...), pieces[min(1, len(pieces)):]
}

func eachWithEach(starts, endings []string) []string {
	var joined []string
	for _, start := range starts {
		for _, ending := range endings {
			joined = append(joined, start+ending)
		}
	}
	return joined
}
