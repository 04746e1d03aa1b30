package importer

import (
	"slices"
	"strings"
)

const (
	// A value shorter than longValue reads better where it is used.
	longValue = 64
	// leastRepeated is how much text a var must spare.
	leastRepeated = 160
)

// piece is a text where it stands.
type piece struct {
	text, key string
	layer     *draft
}

// shareLongText moves long repeated values, and the repeated passages of scripts, into vars. It returns the template that holds them.
func shareLongText(layers []*draft, taken nameSet) *draft {
	var pieces []piece
	rewriteLongValues(layers, func(p piece) string {
		pieces = append(pieces, p)
		return p.text
	})
	repeats := filter(groupBy(pieces, func(p piece) string { return p.text }), func(same []piece) bool {
		// An image that is no pin is still to be changed in one place.
		return (len(same)-1)*len(same[0].text) >= leastRepeated || same[0].key == "image" && len(same) > 1
	})
	template := &draft{}
	names := map[string]string{}
	for _, same := range repeats {
		name := taken.claim("_", valueNames(same, repeats)...)
		names[same[0].text] = name
		template.settings = append(template.settings, varSetting(name, same[0].text))
	}
	rewriteLongValues(layers, func(p piece) string {
		if names[p.text] == "" {
			return p.text
		}
		return reference(names[p.text])
	})
	template.settings = append(template.settings, sharePassages(layers, taken)...)
	return template
}

// rewriteLayers changes each text, but for those that people want to read in place.
func rewriteLayers(layers []*draft, change func(piece) string) {
	for _, l := range layers {
		for i, s := range l.settings {
			l.settings[i] = s.rewrite(func(key, text string) string {
				if key == "description" || namesItem(key) {
					return text
				}
				return change(piece{text, key, l})
			})
		}
	}
}

// rewriteLongValues changes each long text of one line; of a flag, its value.
func rewriteLongValues(layers []*draft, change func(piece) string) {
	rewriteLayers(layers, func(whole piece) string {
		value := whole
		if prefix := flagPrefix.FindString(whole.text); prefix != "" && (whole.key == "args" || whole.key == "command") {
			value = piece{strings.TrimPrefix(whole.text, prefix), flagName(prefix), whole.layer}
		}
		isImage := value.key == "image" && !strings.Contains(value.text, "{{")
		if len(value.text) < longValue && !isImage || strings.Contains(value.text, "\n") {
			return whole.text
		}
		return strings.TrimSuffix(whole.text, value.text) + change(value)
	})
}

var fillers = strings.Fields(`an the this that these is are be we it to of for in on and or if then with from as so not has have
	will should can may do export local set echo yaml yml json home`)

func tellingWords(text string) []string {
	return filter(distinct(words(text), itself), func(word string) bool {
		return len(word) > 1 && word[0] > '9' && !slices.Contains(fillers, word)
	})
}

// valueNames offers the value's key, with the words that tell it from other values of that key.
func valueNames(same []piece, repeats [][]piece) []string {
	p := same[0]
	telling := tellingWords(p.text)
	// A word counts against itself for each other text that has it, and for being in no name of the jobs.
	penalty := map[string]int{}
	for _, other := range repeats {
		if other[0].key == p.key {
			for _, word := range distinct(words(other[0].text), itself) {
				penalty[word] += 2
			}
		}
	}
	var tests []string
	for _, use := range same {
		tests = append(tests, distinct(use.layer.jobs, func(m *member) string { return m.test })...)
	}
	for _, word := range distinct(words(strings.Join(tests, " ")), itself) {
		penalty[word]--
	}
	if !strings.Contains(p.text, " ") {
		slices.Reverse(telling) // the end of a path says the most
	}
	slices.SortStableFunc(telling, func(a, b string) int { return penalty[a] - penalty[b] })
	key := varName(p.key)
	telling = filter(telling, func(word string) bool { return !strings.Contains(key, word) })
	return append(mapSlice(telling, func(word string) string { return key + "_" + word }), key+"_text")
}
