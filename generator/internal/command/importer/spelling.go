package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/lists"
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
		return append(append(spell("branch", a.branch(value)), spell(a.name, value)...), a.compacted("release", value))
	}
	return spell(a.name, value)
}

func (a *axis) compacted(prefix, value string) spelling {
	return spelling{prefix + `{{replace "." "" .` + a.name + "}}", prefix + compact(value)}
}

// speller turns one job's texts into templates, and back.
type speller struct {
	job *member
	// vocabularies are the sets of spellings to try, each with the longest text first. The first has only the axes' values.
	vocabularies [][]spelling
	renderer     *strings.Replacer
}

func newSpeller(m *member, g *grid) *speller {
	values := flatMap(g.spans, func(s span) []spelling { return s.spellings(m) })
	inNames := []spelling{{reference(g.testAxis), m.test}}
	if m.number() != "" && g.spans[0].unmarked == spec.Master {
		inNames = append(inNames, g.spans[0].compacted("", m.release))
	}
	name := []spelling{{reference("name"), m.Name}}
	s := &speller{job: m, renderer: rendererOf(slices.Concat(values, inNames, name))}
	for _, more := range [][]spelling{nil, inNames[1:], inNames, name} {
		longestFirst := func(a, b spelling) int { return len(b.text) - len(a.text) }
		s.vocabularies = append(s.vocabularies, slices.SortedStableFunc(slices.Values(slices.Concat(values, more)), longestFirst))
	}
	return s
}

func rendererOf(spellings []spelling) *strings.Replacer {
	return strings.NewReplacer(flatMap(spellings, func(s spelling) []string { return []string{s.action, s.text} })...)
}

// spellOut puts an action in place of each whole word that one gives.
func spellOut(text string, vocabulary []spelling) string {
	vocabulary = lists.Filter(vocabulary, func(s spelling) bool { return s.text != "" && strings.Contains(text, s.text) })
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
	// The 1.5 of v1.5.2 is more often another program's version than the release.
	if after := text[at+len(word):] + "  "; isWordPart(after[0]) || after[0] == '.' && isDigit(after[1]) {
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
	at        spot
	text      string
	templates []string
}

// templateTexts replaces each text with the template that serves the most jobs.
// So "master" becomes {{.branch}} where the job of 1.37 has release-1.37, and stays where that has master too.
func (g *grid) templateTexts() {
	var occurrences []*occurrence
	for _, m := range g.jobs {
		speller := newSpeller(m, g)
		m.rewrite(func(at spot, text string) string {
			if !strings.Contains(text, "{{") && !at.namesItem() && !strings.Contains(at.keys, "/resources/") {
				occurrences = append(occurrences, newOccurrence(speller, at, text))
			}
			return text
		})
	}
	for _, alike := range lists.GroupBy(occurrences, func(o *occurrence) string { return o.at.keys + " " + o.at.owner }) {
		chooseTemplates(alike)
	}
	for _, own := range lists.GroupBy(occurrences, func(o *occurrence) *member { return o.job }) {
		chosen := map[spot]string{}
		for _, o := range own {
			chosen[o.at] = o.text
		}
		own[0].job.rewrite(func(at spot, text string) string { return cmp.Or(chosen[at], text) })
	}
}

func newOccurrence(s *speller, at spot, text string) *occurrence {
	vocabularies := s.vocabularies
	// Elsewhere, a test's name or the 21 of 2.1 is chance more often than not.
	if !isBranchForm(at.field) && !slices.Contains([]string{"description", "context", "trigger", "rerun_command"}, at.field) {
		vocabularies = vocabularies[:1]
	}
	proposed := lists.Map(vocabularies, func(vocabulary []spelling) string { return spellOut(text, vocabulary) })
	templates := distinct(append([]string{text}, proposed...), itself)
	if at.field == "name" {
		templates = lists.Filter(templates, func(template string) bool { return !strings.Contains(template, reference("name")) })
	}
	return &occurrence{s, at, text, templates}
}

// chooseTemplates counts the jobs of the same test first, and those of the grid next. Among equals, plain text wins.
func chooseTemplates(alike []*occurrence) {
	tests := lists.GroupBy(alike, func(o *occurrence) string { return o.job.test })
	for _, test := range tests {
		lendTemplates(test)
	}
	lendTemplates(alike)
	inGrid := countTemplates(alike)
	for _, test := range tests {
		inTest := countTemplates(test)
		for _, o := range test {
			o.text = slices.MinFunc(o.templates, func(a, b string) int {
				return cmp.Or(inTest[b]-inTest[a], inGrid[b]-inGrid[a], o.cost(a)-o.cost(b))
			})
		}
	}
}

// cost counts a template's actions. But arm64 and 1.9 are better as actions even where only they stand, since new values go there too.
func (o *occurrence) cost(template string) int {
	cost := strings.Count(template, "{{")
	if o.job.cell[archAxis] != defaultArch {
		cost -= 2 * strings.Count(template, reference(archAxis))
	}
	if o.job.isOfBranch() {
		cost -= 2 * len(releaseAction.FindAllString(template, -1))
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

// mostLent keeps the work linear in a grid of thousands of jobs.
const mostLent = 24

// lendTemplates tries the commonest templates on every job. The word master alone does not show if it is the branch or the release.
func lendTemplates(occurrences []*occurrence) {
	common := byFrequency(flatMap(occurrences, func(o *occurrence) []string { return o.templates[1:] }))
	for _, own := range lists.GroupBy(occurrences, func(o *occurrence) *speller { return o.speller }) {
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
