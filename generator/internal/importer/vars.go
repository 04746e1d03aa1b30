package importer

import (
	"slices"
	"strconv"
	"strings"
)

// Text that is shorter than this reads better where it is used.
const (
	longValue   = 64
	longPassage = 240
	// leastRepeated is how much text a var must spare.
	leastRepeated = 160
)

// repeat is a long text, and the layers that hold it.
type repeat struct {
	text, key string
	count     int
	layers    []*draft
	name      string
}

// textSharer finds the long values, and the passages of scripts, that still stand in several places.
type textSharer struct {
	layers  []*draft
	repeats []*repeat
	byText  map[string]*repeat
	// scriptsWith maps a line to the scripts that hold it.
	scriptsWith map[string]string
}

// shareText moves long repeated text into vars. They go into one template, which it returns; nil if there are none.
func shareText(templates []*draft, grids []*grid, taken nameSet) *draft {
	layers := layersOf(templates, grids)
	t := textSharer{layers: layers, byText: map[string]*repeat{}, scriptsWith: map[string]string{}}
	scripts := 0
	t.rewrite(func(_ *draft, _, s string) string {
		if strings.Contains(s, "\n") {
			scripts++
			for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(s, "\n"))) {
				t.scriptsWith[line] += " " + strconv.Itoa(scripts)
			}
		}
		return s
	})
	t.rewritePieces(t.note)
	template := &draft{}
	for _, r := range t.repeats {
		if (r.count-1)*len(r.text) >= leastRepeated {
			r.name = taken.claim("_", t.namesFor(r)...)
			template.settings = append(template.settings, varSetting(r.name, text(r.text)))
		}
	}
	if len(template.settings) == 0 {
		return nil
	}
	slices.SortFunc(template.settings, func(a, b setting) int { return strings.Compare(a.path, b.path) })
	// The first layer reaches the most jobs, so with the vars there, few others need to ask for them.
	readers := map[*draft]bool{layers[0]: true}
	t.rewritePieces(func(l *draft, _, piece string) string {
		if r := t.byText[piece]; r != nil && r.name != "" {
			readers[l] = true
			return reference(r.name)
		}
		return piece
	})
	for _, g := range grids {
		for _, l := range layersOf(nil, []*grid{g})[1:] {
			readers[&g.draft], readers[l] = readers[&g.draft] || readers[l], false // a grid asks once for all its values
		}
	}
	for _, l := range layers {
		if readers[l] && !slices.ContainsFunc(l.templates(), func(used *draft) bool { return readers[used] }) {
			l.uses = append(slices.Clone(l.uses), template)
		}
	}
	return template
}

func (t *textSharer) rewrite(change func(l *draft, key, text string) string) {
	for _, l := range t.layers {
		l.settings = column(l.settings, func(s setting) setting {
			if key := s.key(); key == "description" || s.path == namePath {
				return s // these are for people, who want to read them in place
			}
			return setting{s.path, mapKeyedTexts(s.value, s.key(), func(key, text string) string { return change(l, key, text) })}
		})
	}
}

// rewritePieces offers each piece that could be a var: a long value, a flag's long value, or a passage of a script.
func (t *textSharer) rewritePieces(change func(l *draft, key, piece string) string) {
	t.rewrite(func(l *draft, key, s string) string {
		if !strings.Contains(s, "\n") {
			prefix := ""
			if key == "args" || key == "command" {
				prefix = flag.FindString(s)
			}
			if key == "name" || len(s)-len(prefix) < longValue {
				return s
			}
			if prefix != "" {
				key = strings.TrimPrefix(prefix, "--env=")
			}
			return prefix + change(l, key, s[len(prefix):])
		}
		passages := t.passages(s)
		for i, passage := range passages {
			if body := strings.Trim(passage, " \n"); len(body) >= longPassage {
				passages[i] = strings.Replace(passage, body, change(l, "", body), 1)
			}
		}
		return strings.Join(passages, "\n")
	})
}

// passages cuts a script wherever the scripts that share its lines change. A short line, such as fi, is in too many to tell.
func (t *textSharer) passages(script string) []string {
	const shortLine = 16
	var passages []string
	lines, from, sharers := strings.Split(script, "\n"), 0, ""
	for i, line := range lines {
		if len(strings.TrimSpace(line)) < shortLine || t.scriptsWith[line] == sharers {
			continue
		}
		if sharers != "" {
			passages, from = append(passages, strings.Join(lines[from:i], "\n")), i
		}
		sharers = t.scriptsWith[line]
	}
	return append(passages, strings.Join(lines[from:], "\n"))
}

func (t *textSharer) note(l *draft, key, piece string) string {
	r := t.byText[piece]
	if r == nil {
		r = &repeat{text: piece, key: key}
		t.byText[piece], t.repeats = r, append(t.repeats, r)
	}
	r.count, r.layers = r.count+1, append(r.layers, l)
	return piece
}

// namesFor offers the text's key with the words that tell it from the other texts of that key.
func (t *textSharer) namesFor(r *repeat) []string {
	if r.key == "" {
		return []string{passageName(r.text)}
	}
	base, others := varName(r.key), map[string]int{}
	for _, other := range t.repeats {
		if other != r && other.key == r.key {
			for _, word := range slices.Compact(slices.Sorted(slices.Values(words(other.text)))) {
				others[word]++
			}
		}
	}
	inNames := map[string]bool{}
	for _, l := range r.layers {
		for _, j := range l.jobs {
			for _, word := range words(j.Name) {
				inNames[word] = true
			}
		}
	}
	telling := slices.DeleteFunc(words(r.text), func(word string) bool { return len(word) < 3 || word[0] <= '9' || strings.Contains(base, word) })
	rank := func(word string) int {
		if inNames[word] {
			return 2 * others[word]
		}
		return 2*others[word] + 1
	}
	if !strings.Contains(r.text, " ") {
		slices.Reverse(telling) // the end of a path says the most
	}
	slices.SortStableFunc(telling, func(a, b string) int { return rank(a) - rank(b) })
	if r.key == "image" && !strings.Contains(r.text, " ") {
		telling = []string{varName(imageName(r.text))}
	}
	var names []string
	for _, word := range slices.Compact(telling) {
		if names = append(names, base+"_"+word); len(names) == 1 {
			base = names[0]
		}
	}
	if len(names) == 0 {
		return []string{base}
	}
	return names
}

var fillers = strings.Fields("a an the this that these is are be we it to of for in on and or if then with from as so not has have will should can may do export local set echo")

// passageName takes the first words that say something.
func passageName(passage string) string {
	return varName(strings.Join(slices.DeleteFunc(words(passage), func(word string) bool { return len(word) < 2 || slices.Contains(fillers, word) }), " "))
}
