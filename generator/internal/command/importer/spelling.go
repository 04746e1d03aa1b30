package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// spelling is an action, and the text that it gives in one job: {{slug .release}} and 1-37.
type spelling struct{ action, text string }

// spellings lists the ways in which a job can write its value of the axis.
func (a *axis) spellings(m *member) []spelling {
	value := m.on(a)
	if value == "" {
		return nil
	}
	spell := func(name, value string) []spelling {
		return []spelling{
			{reference(name), value},
			{"{{slug ." + name + "}}", slug(value)},
			{`{{replace "." "\\." .` + name + "}}", strings.ReplaceAll(value, ".", `\.`)},
		}
	}
	if a.isRelease() {
		return append(spell("branch", a.branch(value)), spell(a.name, value)...)
	}
	return spell(a.name, value)
}

// suffixes are spellings that give nothing for the unmarked value, as in unit-tests and unit-tests-arm64.
func (a *axis) suffixes(m *member) []spelling {
	if a.unmarked == "" {
		return nil
	}
	var suffixes []spelling
	for _, s := range a.spellings(m) {
		for _, joint := range []string{"-", "_"} {
			suffix := spelling{action: fmt.Sprintf("{{if ne .%s %q}}%s%s{{end}}", a.name, a.unmarked, joint, s.action)}
			if m.on(a) != a.unmarked {
				suffix.text = joint + s.text
			}
			suffixes = append(suffixes, suffix)
		}
	}
	return suffixes
}

// speller turns one job's texts into templates, and back.
type speller struct {
	job *member
	// vocabularies are the sets of spellings to try, each with the longest text first.
	vocabularies [][]spelling
	renderer     *strings.Replacer
}

func newSpeller(m *member, axes []*axis) *speller {
	var values, suffixes []spelling
	for _, a := range axes {
		values = append(values, a.spellings(m)...)
		suffixes = append(suffixes, a.suffixes(m)...)
	}
	kind := []spelling{{reference("prefix"), m.Kind.Prefix()}, {reference(spec.KindKey), string(m.Kind)}}
	var test []spelling
	if m.grid.testAxis != "" {
		test = []spelling{{reference(m.grid.testAxis), m.test}}
	}
	name := []spelling{{reference("name"), m.Name}}

	s := &speller{job: m}
	for _, cell := range [][]spelling{values, slices.Concat(suffixes, values)} {
		for _, more := range [][]spelling{nil, test, slices.Concat(test, kind), name} {
			vocabulary := slices.Concat(cell, more)
			slices.SortStableFunc(vocabulary, func(a, b spelling) int { return len(b.text) - len(a.text) })
			s.vocabularies = append(s.vocabularies, vocabulary)
		}
	}
	var pairs []string
	for _, known := range slices.Concat(suffixes, values, kind, test, name) {
		pairs = append(pairs, known.action, known.text)
	}
	s.renderer = strings.NewReplacer(pairs...)
	return s
}

// propose lists templates that give the text in this job.
func (s *speller) propose(text string) []string {
	return distinct(s.vocabularies, func(vocabulary []spelling) string { return spellOut(text, vocabulary) })
}

// spellOut puts an action in place of each whole word that one gives.
func spellOut(text string, vocabulary []spelling) string {
	vocabulary = filter(vocabulary, func(s spelling) bool { return s.text != "" && strings.Contains(text, s.text) })
	if len(vocabulary) == 0 {
		return text
	}
	var out strings.Builder
	for at := 0; at < len(text); {
		found := slices.IndexFunc(vocabulary, func(s spelling) bool { return standsAt(text, at, s.text) })
		if found < 0 {
			out.WriteByte(text[at])
			at++
			continue
		}
		out.WriteString(vocabulary[found].action)
		at += len(vocabulary[found].text)
	}
	return out.String()
}

// standsAt is true if the word is at that place, and is no part of a longer one. A number may follow a letter, as in v1.33.
func standsAt(text string, at int, word string) bool {
	isDigit := func(c byte) bool { return c >= '0' && c <= '9' }
	isWordPart := func(c byte) bool { return isDigit(c) || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' }
	if !strings.HasPrefix(text[at:], word) {
		return false
	}
	if end := at + len(word); end < len(text) && isWordPart(text[end]) {
		return false
	}
	switch {
	case at == 0:
		return true
	case text[at-1] == '{': // it would read as the start of the action
		return false
	case isDigit(word[0]):
		return !isDigit(text[at-1]) && text[at-1] != '.'
	}
	return !isWordPart(word[0]) || !isWordPart(text[at-1])
}

// occurrence is a text of one job, and the templates that could stand for it.
type occurrence struct {
	*speller
	place     textPlace
	text      string
	templates []string
}

// textPlace is the same for texts that mean the same in different jobs, such as the values of one variable.
type textPlace struct{ path, key string }

// templateTexts replaces each text with the template that serves the most jobs.
// So "master" becomes {{.branch}} where the job of 1.37 has release-1.37, and stays where that has master too.
func (f *family) templateTexts(axes []*axis) {
	type textOf struct {
		job   *member
		place textPlace
		text  string
	}
	var occurrences []*occurrence
	for _, m := range f.jobs {
		speller := newSpeller(m, axes)
		for _, s := range m.settings {
			rewriteTexts(s.value, s.key(), func(key, text string) string {
				if !strings.Contains(text, "{{") && (s.path == namePath || !namesItem(key)) {
					occurrences = append(occurrences, newOccurrence(speller, textPlace{s.path, key}, text))
				}
				return text
			})
		}
	}
	chosen := map[textOf]string{}
	for _, alike := range groupBy(occurrences, func(o *occurrence) textPlace { return o.place }) {
		for o, template := range chooseTemplates(alike) {
			chosen[textOf{o.job, o.place, o.text}] = template
		}
	}
	for _, m := range f.jobs {
		for i, s := range m.settings {
			m.settings[i] = s.rewrite(func(key, text string) string {
				return cmp.Or(chosen[textOf{m, textPlace{s.path, key}, text}], text)
			})
		}
	}
}

func newOccurrence(s *speller, place textPlace, text string) *occurrence {
	templates := distinct(append([]string{text}, s.propose(text)...), itself)
	if place.path == namePath {
		templates = filter(templates, func(template string) bool { return !strings.Contains(template, reference("name")) })
	}
	return &occurrence{s, place, text, templates}
}

// chooseTemplates counts the jobs of the same test first, and those of the family next. Among equals, plain text wins.
func chooseTemplates(alike []*occurrence) map[*occurrence]string {
	tests := groupBy(alike, func(o *occurrence) testKey { return o.job.testKey() })
	for _, test := range tests {
		lendTemplates(test)
	}
	lendTemplates(alike)
	inFamily := countTemplates(alike)
	chosen := map[*occurrence]string{}
	for _, test := range tests {
		inTest := countTemplates(test)
		for _, o := range test {
			chosen[o] = slices.MinFunc(o.templates, func(a, b string) int {
				return cmp.Or(inTest[b]-inTest[a], inFamily[b]-inFamily[a], o.cost(a)-o.cost(b))
			})
		}
	}
	return chosen
}

// cost counts a template's actions. But arm64 is better as {{.arch}} even where only it stands, since a new architecture goes there too.
func (o *occurrence) cost(template string) int {
	cost := strings.Count(template, "{{")
	if o.job.cell[archAxis] != defaultArch {
		cost -= 2 * strings.Count(template, reference(archAxis))
	}
	return cost
}

func countTemplates(occurrences []*occurrence) map[string]int {
	counts := map[string]int{}
	for _, o := range occurrences {
		for _, template := range o.templates {
			counts[template]++
		}
	}
	return counts
}

// mostLent keeps the work linear in a family of thousands of jobs.
const mostLent = 24

// lendTemplates tries the commonest templates on every job. The name unit-tests alone does not show where -arm64 would go.
func lendTemplates(occurrences []*occurrence) {
	common := byFrequency(slices.Concat(mapSlice(occurrences, func(o *occurrence) []string { return o.templates[1:] })...))
	for _, own := range groupBy(occurrences, func(o *occurrence) *speller { return o.speller }) {
		for _, template := range common[:min(len(common), mostLent)] {
			rendered := own[0].renderer.Replace(template)
			for _, o := range own {
				if o.text == rendered && !slices.Contains(o.templates, template) {
					o.templates = append(o.templates, template)
				}
			}
		}
	}
}
