package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cost"
	"github.com/prowgrid/prowgrid/generator/internal/expand/schedule"
)

// group is some edits, and the jobs that all get them.
type group struct {
	// lines show the edits as a unified diff does: each starts with -, + or a space.
	lines []string
	jobs  []string
}

// edit is one change to a field, made in some jobs. Their values may differ around it.
type edit struct {
	// lines show the change whole if it is the same in each job, and else its gist.
	lines []string
	jobs  []string
}

// groups shows each edit once, with the edits that reach the most jobs first.
func groups(changes []Change) []group {
	var edits []*edit
	byGist := map[string]*edit{}
	for _, change := range changes {
		for _, f := range change.Fields {
			lines := gist(f)
			key := strings.Join(lines, "\n")
			if byGist[key] == nil {
				byGist[key] = &edit{lines: whole(f)}
				edits = append(edits, byGist[key])
			}
			e := byGist[key]
			e.jobs = append(e.jobs, change.title)
			if !slices.Equal(e.lines, whole(f)) {
				e.lines = lines
			}
		}
	}
	var all []group
	index := map[string]int{}
	for _, e := range edits {
		key := strings.Join(e.jobs, "\n")
		if _, known := index[key]; !known {
			index[key] = len(all)
			all = append(all, group{jobs: e.jobs})
		}
		all[index[key]].lines = append(all[index[key]].lines, e.lines...)
	}
	slices.SortStableFunc(all, func(a, b group) int { return len(b.jobs) - len(a.jobs) })
	return all
}

func isScript(f Field) bool {
	return f.From != nil && f.To != nil && strings.Contains(*f.From+*f.To, "\n")
}

// whole shows a field's old and new value; of a script, the lines that change.
func whole(f Field) []string {
	lines := []string{"  " + f.Path}
	if isScript(f) {
		for _, hunk := range hunks(f) {
			lines = append(append(lines, marked("-", hunk.from)...), marked("+", hunk.to)...)
		}
		return lines
	}
	for _, version := range []struct {
		mark  string
		value *string
	}{{"-", f.From}, {"+", f.To}} {
		if version.value != nil && *version.value == "" {
			lines = append(lines, marked(version.mark, `""`)...)
		} else if version.value != nil {
			lines = append(lines, marked(version.mark, *version.value)...)
		}
	}
	return lines
}

func marked(mark, text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, mark+"   "+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

type hunk struct{ from, to string }

// hunks lists the runs of lines that differ.
func hunks(f Field) []hunk {
	var all []hunk
	end := -1
	for _, e := range udiff.Lines(*f.From, *f.To) {
		if e.Start != end {
			all = append(all, hunk{})
		}
		last := &all[len(all)-1]
		last.from = last.from + (*f.From)[e.Start:e.End]
		last.to = last.to + e.New
		end = e.End
	}
	return all
}

// gist shows a change without what surrounds it, so that a new image tag is one edit whatever each job's suffix.
func gist(f Field) []string {
	switch {
	case f.From == nil || f.To == nil:
		return whole(f)
	case f.Path == "cron" && runsPerWeek(*f.From) == runsPerWeek(*f.To):
		return []string{fmt.Sprintf("  cron: other start times, still %s runs a week", runsPerWeek(*f.To))}
	case f.Path == "cron":
		return []string{"  cron", "-   " + runsPerWeek(*f.From) + " runs a week", "+   " + runsPerWeek(*f.To) + " runs a week"}
	}
	lines := []string{"  " + f.Path}
	parts := []hunk{{*f.From, *f.To}}
	if isScript(f) {
		parts = hunks(f)
	}
	for _, part := range parts {
		part = part.narrowed()
		lines = append(append(lines, marked("-", part.from)...), marked("+", part.to)...)
	}
	return lines
}

var word = regexp.MustCompile(`(?s)[\pL\pN.]+|.`)

// narrowed puts an ellipsis for the words that both versions start and end with.
func (h hunk) narrowed() hunk {
	if h.from == "" || h.to == "" {
		return h
	}
	from := word.FindAllString(h.from, -1)
	to := word.FindAllString(h.to, -1)
	start := ""
	end := ""
	for len(from) > 0 && len(to) > 0 && from[0] == to[0] {
		from = from[1:]
		to = to[1:]
		start = "…"
	}
	for len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1] {
		if from[len(from)-1] != "\n" {
			end = "…"
		}
		from = from[:len(from)-1]
		to = to[:len(to)-1]
	}
	return hunk{start + strings.Join(from, "") + end, start + strings.Join(to, "") + end}
}

// runsPerWeek is 0 for a line that cannot be read, as in the cost.
func runsPerWeek(cron string) string {
	runs, _ := schedule.RunsPerWeek(cron)
	return cost.Figure(runs)
}
