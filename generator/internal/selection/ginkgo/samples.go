package ginkgo

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// Limits past which a pattern is not judged.
const (
	mostSamples   = 1024
	longestSample = 1024
)

// several is how often * and + are tried at most.
const several = 3

// wholeRange is the size of the largest range of characters, such as a-z, of which each one is tried.
const wholeRange = 26

// samplesOf lists texts that a pattern matches, taking each of its choices. It is nil if they are too many.
func samplesOf(re *syntax.Regexp) []string {
	var samples []string
	switch re.Op {
	case syntax.OpLiteral:
		samples = []string{string(re.Rune)}
		if re.Flags&syntax.FoldCase != 0 {
			samples = append(samples, strings.ToLower(samples[0]))
		}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		samples = []string{string([]rune(filler)[0])}
	case syntax.OpCharClass:
		samples = samplesOfClass(re.Rune)
	case syntax.OpCapture:
		samples = samplesOf(re.Sub[0])
	case syntax.OpPlus:
		samples = repeated(re.Sub[0], 1, several)
	case syntax.OpStar:
		samples = repeated(re.Sub[0], 0, several)
	case syntax.OpQuest:
		samples = repeated(re.Sub[0], 0, 1)
	case syntax.OpRepeat:
		samples = repeated(re.Sub[0], re.Min, max(re.Min, re.Max))
	case syntax.OpConcat:
		samples = samplesOfSequence(re.Sub)
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			own := samplesOf(choice)
			if own == nil || len(samples) > mostSamples {
				return nil
			}
			samples = append(samples, own...)
		}
	default: // an anchor or an empty choice
		samples = []string{""}
	}
	if len(samples) > mostSamples {
		return nil
	}
	return samples
}

// samplesOfClass takes ranges as pairs of their first and last character.
func samplesOfClass(ranges []rune) []string {
	var samples []string
	for pair := range slices.Chunk(ranges, 2) {
		first, last := pair[0], pair[1]
		if last-first >= wholeRange {
			first = last
		}
		for char := first; char <= last; char++ {
			samples = append(samples, string(char))
		}
	}
	return samples
}

// repeated gives each sample of re both fewest and most times over.
func repeated(re *syntax.Regexp, fewest, most int) []string {
	var samples []string
	for _, sample := range samplesOf(re) {
		if len(sample)*most > longestSample {
			return nil
		}
		samples = append(samples, strings.Repeat(sample, fewest), strings.Repeat(sample, most))
	}
	slices.Sort(samples)
	return slices.Compact(samples)
}

func samplesOfSequence(parts []*syntax.Regexp) []string {
	samples := []string{""}
	for _, part := range parts {
		tails := samplesOf(part)
		if len(samples)*len(tails) > mostSamples {
			return nil
		}
		var longer []string
		for _, head := range samples {
			for _, tail := range tails {
				if len(head)+len(tail) > longestSample {
					return nil
				}
				longer = append(longer, head+tail)
			}
		}
		samples = longer
	}
	return samples
}
