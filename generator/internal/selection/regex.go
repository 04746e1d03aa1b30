package selection

import (
	"regexp"
	"regexp/syntax"
	"slices"
)

// mostChoices bounds how far a pattern is multiplied out. What is left stays one fact.
const mostChoices = 256

// choice is one way for a pattern to match: pieces, one after another.
type choice []*syntax.Regexp

// parseRegex gives a fact for each choice, so that a|b and b|a are the same, and \[(A|B)\] is \[A\]|\[B\].
func parseRegex(pattern string) (condition, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return condition{}, err
	}
	var parts []condition
	for _, pieces := range choicesOf(parsed) {
		part, err := conditionOf(pieces)
		if err != nil {
			return condition{}, err
		}
		parts = append(parts, part)
	}
	return anyOf(parts...), nil
}

func choicesOf(re *syntax.Regexp) []choice {
	whole := []choice{{re}}
	var choices []choice
	switch re.Op {
	case syntax.OpEmptyMatch:
		return []choice{nil}
	case syntax.OpCapture:
		return choicesOf(re.Sub[0])
	case syntax.OpQuest:
		choices = append(choicesOf(re.Sub[0]), nil)
	case syntax.OpCharClass:
		// The parser turns \[A\]|\[B\] into \[[AB]\].
		return lettersOf(re)
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			choices = append(choices, choicesOf(sub)...)
		}
	case syntax.OpConcat:
		choices = []choice{nil}
		for _, sub := range re.Sub {
			endings := choicesOf(sub)
			if len(choices)*len(endings) > mostChoices {
				return whole
			}
			choices = combine(choices, endings)
		}
	default:
		return whole
	}
	if len(choices) > mostChoices {
		return whole
	}
	return choices
}

func lettersOf(class *syntax.Regexp) []choice {
	const mostLetters = 8
	var letters []choice
	for bounds := range slices.Chunk(class.Rune, 2) {
		for letter := bounds[0]; letter <= bounds[1]; letter++ {
			if len(letters) == mostLetters {
				return []choice{{class}}
			}
			letters = append(letters, choice{{Op: syntax.OpLiteral, Rune: []rune{letter}}})
		}
	}
	return letters
}

func combine(starts, endings []choice) []choice {
	var combined []choice
	for _, start := range starts {
		for _, ending := range endings {
			combined = append(combined, slices.Concat(start, ending))
		}
	}
	return combined
}

func conditionOf(pieces choice) (condition, error) {
	pieces = joinLiterals(trimWildcards(pieces))
	switch {
	case len(pieces) == 0:
		return allOf(), nil
	case len(pieces) == 1 && isLiteral(pieces[0]):
		return has(textFact(string(pieces[0].Rune))), nil
	}
	joined := &syntax.Regexp{Op: syntax.OpConcat, Sub: pieces}
	f := &fact{key: "pattern " + joined.String(), shown: "a name that matches " + joined.String()}
	for _, piece := range pieces {
		if isLiteral(piece) {
			f.needs = append(f.needs, string(piece.Rune))
		}
	}
	if len(pieces) == 3 && len(f.needs) == 2 && isWildcard(pieces[1]) && isTag(f.needs[0]) && isTag(f.needs[1]) {
		f.inOrder = f.needs
		f.shown = f.needs[0] + " before " + f.needs[1]
	}
	var err error
	f.anchored = hasAnchor(joined)
	f.pattern, err = regexp.Compile(joined.String())
	return has(f), err
}

// trimWildcards drops .* from both ends, where it changes nothing.
func trimWildcards(pieces choice) choice {
	for len(pieces) > 0 && isWildcard(pieces[0]) {
		pieces = pieces[1:]
	}
	for len(pieces) > 0 && isWildcard(pieces[len(pieces)-1]) {
		pieces = pieces[:len(pieces)-1]
	}
	return pieces
}

func joinLiterals(pieces choice) choice {
	var joined choice
	for _, piece := range pieces {
		last := len(joined) - 1
		if last >= 0 && isLiteral(piece) && isLiteral(joined[last]) {
			joined[last] = &syntax.Regexp{Op: syntax.OpLiteral, Rune: slices.Concat(joined[last].Rune, piece.Rune)}
		} else {
			joined = append(joined, piece)
		}
	}
	return joined
}

func isLiteral(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0
}

// isWildcard is true of .*, which matches any part of a name, since a name is one line.
func isWildcard(re *syntax.Regexp) bool {
	return re.Op == syntax.OpStar && (re.Sub[0].Op == syntax.OpAnyCharNotNL || re.Sub[0].Op == syntax.OpAnyChar)
}

func hasAnchor(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return true
	}
	return slices.ContainsFunc(re.Sub, hasAnchor)
}
