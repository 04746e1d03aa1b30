package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// draft is a layer of the spec that is being made: a grid, an axis value or a template.
type draft struct {
	name     string
	uses     []*draft
	settings []setting
	allow    []string
	// jobs are those that the layer reaches.
	jobs []*original
}

// grid is a single job, until it is folded with others along an axis.
type grid struct {
	draft
	// parts is the jobs' name in pieces, with "" where an axis stands.
	parts []string
	axes  []axis
}

type axis struct {
	name   string
	values []*draft
}

// Limits on what makes a grid, past which single jobs read better.
const (
	mostDifferences = 7
	mostAxes        = 5
	// longestValue is in parts of a name.
	longestValue = 3
	// gridOverhead is about what a grid takes before its settings: its name, over, file, kind and use.
	gridOverhead = 90
)

var (
	namePart = regexp.MustCompile(`\bv?\d{1,2}[.-]\d{1,3}\b|[^-]+`)
	version  = regexp.MustCompile(`^v?\d+[.-]\d+$`)
)

// singleGrids makes a grid of each job. A name that is used on several branches gets the branch as its last part.
func singleGrids(jobs []*original) []*grid {
	uses := map[string]int{}
	for _, j := range jobs {
		uses[j.Name]++
	}
	return column(jobs, func(j *original) *grid {
		name := j.Name
		if branches := j.body.Get("branches").Strings(); uses[name] > 1 && len(branches) > 0 {
			name += "-" + strings.TrimPrefix(plainName(strings.ReplaceAll(branches[0], `\`, "")), "release-")
		}
		return &grid{draft: draft{settings: settingsOf(j.body), jobs: []*original{j}}, parts: namePart.FindAllString(plainName(name), -1)}
	})
}

// names lists what the grid's templates can read, and so no new var or axis may be called.
func (g *grid) names(into nameSet) {
	into.add(spec.Builtins...)
	into.add(column(g.axes, func(a axis) string { return a.name })...)
	for _, l := range layersOf(nil, []*grid{g}) {
		l.varNames(into)
	}
}

func (d *draft) varNames(into nameSet) {
	for _, s := range d.settings {
		if s.isVar() {
			into.add(s.key())
		}
	}
}

// layersOf lists the templates, then each grid followed by its axis values.
func layersOf(templates []*draft, grids []*grid) []*draft {
	layers := slices.Clone(templates)
	for _, g := range grids {
		layers = append(layers, &g.draft)
		for _, a := range g.axes {
			layers = append(layers, a.values...)
		}
	}
	return layers
}

// folder joins grids whose names differ in one place, and whose settings differ in few.
type folder struct {
	// sharedAxes are those of the project, whose names no grid's own axis may have.
	sharedAxes nameSet
}

// candidate is a grid with the part of its name that would be its value.
type candidate struct {
	*grid
	from, to int
	value    string
}

// fold tries versions first and short values before long ones, so that two axes are not taken for one.
func (f folder) fold(grids []*grid) []*grid {
	for length := 0; length <= longestValue; length++ {
		replaced := map[*grid]*grid{}
		for _, family := range families(grids, length) {
			family = slices.DeleteFunc(family, func(c candidate) bool { _, gone := replaced[c.grid]; return gone })
			for _, group := range gather(family, func(group []candidate) bool { return f.join(group) != nil }) {
				for _, c := range group {
					replaced[c.grid] = nil
				}
				replaced[group[0].grid] = f.join(group)
			}
		}
		if len(replaced) > 0 {
			grids, length = slices.DeleteFunc(column(grids, func(g *grid) *grid {
				if joined, ok := replaced[g]; ok {
					return joined
				}
				return g
			}), func(g *grid) bool { return g == nil }), -1
		}
	}
	return grids
}

// Limits on gather, which keep it near to linear in a folder of thousands of jobs.
const (
	mostOpenGroups = 24
	mostWitnesses  = 12
)

// gather puts each member in the first group that still fits with it, and returns the groups of two or more.
func gather[T any](members []T, fits func([]T) bool) [][]T {
	var groups [][]T
	for _, member := range members {
		open := groups[max(0, len(groups)-mostOpenGroups):]
		i := slices.IndexFunc(open, func(group []T) bool {
			return fits([]T{group[0], member}) && (len(group) == 1 || fits(append(slices.Clone(group[:min(len(group), mostWitnesses)]), member)))
		})
		if i < 0 {
			groups = append(groups, []T{member})
		} else {
			open[i] = append(open[i], member)
		}
	}
	return slices.DeleteFunc(groups, func(group []T) bool { return len(group) < 2 || !fits(group) })
}

// families lists the grids whose names are alike but for that many parts, the largest family first.
// Length 0 stands for a version, which alone may bring together jobs of different files.
func families(grids []*grid, length int) [][]candidate {
	var all [][]candidate
	index := map[string]int{}
	for _, g := range grids {
		first := g.jobs[0]
		alike := string(first.Kind) + " " + first.Repo + " " + g.axesFingerprint()
		if length > 0 {
			alike += strings.Join(column(filesOf(g.jobs), func(f *jobFile) string { return f.path }), separator)
		}
		for from, to := 0, max(length, 1); to <= len(g.parts) && len(g.axes) < mostAxes; from, to = from+1, to+1 {
			value := strings.Join(g.parts[from:to], "-")
			if slices.Contains(g.parts[from:to], "") || value != plainName(value) || length == 0 && !version.MatchString(value) {
				continue
			}
			if version.MatchString(value) {
				value = strings.Replace(value, "-", ".", 1)
			}
			key := strconv.Quote(alike) + strings.Join(g.parts[:from], "-") + "*" + strings.Join(g.parts[to:], "-")
			if _, known := index[key]; !known {
				index[key], all = len(all), append(all, nil)
			}
			all[index[key]] = append(all[index[key]], candidate{g, from, to, value})
		}
	}
	all = slices.DeleteFunc(all, func(family []candidate) bool { return len(family) < 2 })
	slices.SortStableFunc(all, func(a, b []candidate) int { return cmp.Compare(len(b), len(a)) })
	return all
}

func filesOf(jobs []*original) []*jobFile {
	var files []*jobFile
	for _, j := range jobs {
		if !slices.Contains(files, j.file) {
			files = append(files, j.file)
		}
	}
	return files
}

func (g *grid) axesFingerprint() string {
	var out strings.Builder
	for _, a := range g.axes {
		for _, value := range a.values {
			out.WriteString(a.name + "=" + value.name + strings.Join(column(value.settings, setting.fingerprint), "") + " ")
		}
	}
	return out.String()
}

// join makes one grid of several. It returns nil if they differ in more than a few values, or if that is no shorter.
func (f folder) join(group []candidate) *grid {
	values := column(group, func(c candidate) string { return c.value })
	if !distinct(values) {
		return nil
	}
	first, taken := group[0], maps.Clone(f.sharedAxes)
	for _, c := range group {
		c.names(taken)
	}
	p := patterner{taken: slices.Repeat([]nameSet{taken}, len(group))}
	added := axis{name: taken.claim("", axisName(values, first.grid)), values: column(group, func(c candidate) *draft { return &draft{name: c.value, jobs: c.jobs} })}
	p.spellings = []axisSpelling{
		{reference(added.name), column(values, tokens)},
		{"{{slug ." + added.name + "}}", column(values, func(v string) []string { return tokens(strings.Join(words(v), "-")) })},
	}
	joined := &grid{parts: slices.Concat(first.parts[:first.from], []string{""}, first.parts[first.to:])}
	differences, apart := 0, 0
	for _, row := range align(group) {
		if shared := p.pattern(row.values, setting{path: row.path}.key(), false); shared != nil {
			joined.settings = append(joined.settings, setting{row.path, shared})
		} else {
			differences++
			for i, value := range row.values {
				if value != nil {
					added.values[i].settings = append(added.values[i].settings, setting{row.path, value})
					apart += weight(value)
				}
			}
		}
		if differences+len(p.holes) > mostDifferences {
			return nil
		}
	}
	for i, value := range added.values {
		value.settings = append(value.settings, settingsFor(p.holes, i)...)
		joined.jobs = append(joined.jobs, value.jobs...)
	}
	// What the values hold whole, no template can share with other jobs.
	if apart > (len(group)-1)*2*gridOverhead+weightOf(joined.settings)/4 {
		return nil
	}
	joined.axes = append(joinedAxes(group), added)
	return joined
}

// joinedAxes gives the axes that each grid of the group has, with each value reaching the jobs of them all.
func joinedAxes(group []candidate) []axis {
	axes := slices.Clone(group[0].axes)
	for a := range axes {
		axes[a].values = slices.Clone(axes[a].values)
		for v, value := range axes[a].values {
			joined := &draft{name: value.name, settings: value.settings}
			for _, c := range group {
				joined.jobs = append(joined.jobs, c.axes[a].values[v].jobs...)
			}
			axes[a].values[v] = joined
		}
	}
	return axes
}

// row is what each grid of a group has at one path; nil where it has nothing.
type row struct {
	path   string
	values []*tree.Node
}

func align(group []candidate) []row {
	var rows []row
	index := map[string]int{}
	for i, c := range group {
		for _, s := range c.settings {
			if _, known := index[s.path]; !known {
				index[s.path], rows = len(rows), append(rows, row{s.path, make([]*tree.Node, len(group))})
			}
			rows[index[s.path]].values[i] = s.value
		}
	}
	return rows
}
