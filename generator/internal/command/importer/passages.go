package importer

import (
	"slices"
	"strings"
)

// leastPassageSaving is how much text a var must spare the scripts that read it.
const leastPassageSaving = 200

// script is a text of several lines, while its repeated passages are taken out.
type script struct {
	// name is that of the var that holds a passage; "" for a script of a job.
	name  string
	lines []string
}

// position is a line of a script.
type position struct {
	script *script
	line   int
}

func (p position) text(offset int) (string, bool) {
	i := p.line + offset
	if i < 0 || i >= len(p.script.lines) {
		return "", false
	}
	return p.script.lines[i], true
}

// passage is a run of lines that stands in several scripts.
type passage struct {
	starts []position
	lines  []string
}

func (p passage) saving() int {
	const referenceCost = 30
	return (len(p.starts)-1)*len(strings.Join(p.lines, "\n")) - len(p.starts)*referenceCost
}

// sharePassages moves what scripts have in common into vars, the largest saving first, and returns those vars.
func sharePassages(layers []*draft, taken nameSet) []setting {
	var scripts []*script
	rewriteLayers(layers, func(p piece) string {
		if strings.Contains(p.text, "\n") {
			scripts = append(scripts, &script{lines: strings.Split(p.text, "\n")})
		}
		return p.text
	})
	for {
		best := bestPassage(scripts)
		if best.saving() < leastPassageSaving {
			break
		}
		scripts = append(scripts, best.takeOut(taken))
	}
	rewriteLayers(layers, func(p piece) string {
		if !strings.Contains(p.text, "\n") {
			return p.text
		}
		rewritten := scripts[0]
		scripts = scripts[1:]
		return strings.Join(rewritten.lines, "\n")
	})
	// The passages are left.
	return mapSlice(scripts, func(s *script) setting { return varSetting(s.name, strings.Join(s.lines, "\n")) })
}

func bestPassage(scripts []*script) passage {
	var positions []position
	for _, s := range scripts {
		for i, line := range s.lines {
			if slices.Index(s.lines, line) == i && strings.TrimSpace(line) != "" {
				positions = append(positions, position{s, i})
			}
		}
	}
	var best passage
	for _, same := range groupBy(positions, func(p position) string { return p.script.lines[p.line] }) {
		if len(same) < 2 {
			continue
		}
		if found := passageAround(same); found.saving() > best.saving() {
			best = found
		}
	}
	return best
}

// passageAround takes in the lines above and below for as long as they are the same at every position, but no blank line at an end.
func passageAround(positions []position) passage {
	reach := func(step int) (farthest int) {
		for offset := step; ; offset += step {
			line, exists := positions[0].text(offset)
			isSame := func(p position) bool {
				other, exists := p.text(offset)
				return exists && other == line
			}
			if !exists || !all(positions, isSame) {
				return farthest
			}
			if strings.TrimSpace(line) != "" {
				farthest = offset
			}
		}
	}
	up, down := reach(-1), reach(1)
	first := positions[0]
	return passage{
		starts: mapSlice(positions, func(p position) position { return position{p.script, p.line + up} }),
		lines:  first.script.lines[first.line+up : first.line+down+1],
	}
}

// takeOut leaves a reference in each script, at the indent of the passage's first line.
func (p passage) takeOut(taken nameSet) *script {
	lines := slices.Clone(p.lines)
	lines[0] = strings.TrimLeft(lines[0], " \t")
	indent := strings.TrimSuffix(p.lines[0], lines[0])
	name := taken.claim("_", passageNames(lines)...)
	for _, start := range p.starts {
		start.script.lines = slices.Replace(start.script.lines, start.line, start.line+len(lines), indent+reference(name))
	}
	return &script{name, lines}
}

// passageNames offers the first words of each line, and of the comments first, since those say what the passage is for.
func passageNames(lines []string) []string {
	isComment := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }
	var names []string
	for _, line := range slices.Concat(filter(lines, isComment), lines) {
		if telling := tellingWords(line); len(telling) > 0 {
			names = append(names, varName(strings.Join(telling, " ")))
		}
	}
	return append(names, "passage")
}
