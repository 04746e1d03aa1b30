package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// patterner makes one template of the values that several jobs have in one place.
// Where they differ it reads an axis, if that accounts for the difference, and else a var that each job sets.
type patterner struct {
	// spellings are the ways to write the axis.
	spellings []axisSpelling
	// taken holds, for each job, the names that it has already.
	taken []nameSet
	holes []hole
}

type axisSpelling struct {
	action string
	// values holds, for each job, the tokens that the action gives.
	values [][]string
}

// hole is a var, and its value in each job.
type hole struct {
	name   string
	values []string
}

func column[T, U any](rows []T, cell func(T) U) []U {
	cells := make([]U, len(rows))
	for i, row := range rows {
		cells[i] = cell(row)
	}
	return cells
}

func allEqual[T comparable](values []T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return v != values[0] })
}

func sameNodes(nodes []*tree.Node) bool {
	return !slices.ContainsFunc(nodes, func(n *tree.Node) bool { return !tree.Equal(n, nodes[0]) })
}

// pattern returns nil if the values differ in more than their texts, or in a way that a var would not explain well.
func (p *patterner) pattern(nodes []*tree.Node, key string, nested bool) *tree.Node {
	before := len(p.holes)
	n := p.node(nodes, key, nested)
	if n == nil {
		p.holes = p.holes[:before]
	}
	return n
}

func (p *patterner) node(nodes []*tree.Node, key string, nested bool) *tree.Node {
	first := nodes[0]
	if sameNodes(nodes) {
		return first
	}
	if slices.ContainsFunc(nodes, func(n *tree.Node) bool {
		return n == nil || first == nil || n.Kind != first.Kind || n.Bare || len(n.Items) != len(first.Items) || len(n.Entries) != len(first.Entries)
	}) {
		return nil
	}
	if first.Kind == tree.Scalar {
		if s, ok := p.text(column(nodes, (*tree.Node).String), key, nested); ok {
			return text(s)
		}
		return nil
	}
	result := &tree.Node{Kind: first.Kind}
	for i := range first.Items {
		item := p.node(column(nodes, func(n *tree.Node) *tree.Node { return n.Items[i] }), key, false)
		if result.Items = append(result.Items, item); item == nil {
			return nil
		}
	}
	for _, entry := range first.Entries {
		names := entry.Key == "name" || entry.Key == "org" || entry.Key == "repo"
		value := p.node(column(nodes, func(n *tree.Node) *tree.Node { return n.Get(entry.Key) }), calledIn(first, entry.Key), !names && key != "resources" && key != "limits" && key != "requests")
		if result.Entries = append(result.Entries, tree.Entry{Key: entry.Key, Value: value}); value == nil {
			return nil
		}
	}
	return result
}

var (
	// flag matches --name= and NAME=, and --env=NAME= as one.
	flag = regexp.MustCompile(`^(?:--?[A-Za-z][\w.-]*=[A-Z][A-Z_0-9]+=|-{0,2}[A-Za-z][\w.-]*=)`)
	// assigned matches the last flag or variable in a part of a script's line.
	assigned = regexp.MustCompile(`.*(?:^|[\s"'(])(?:--([A-Za-z][\w.-]*)[= ]|([A-Za-z]\w*)=)`)
)

const (
	// A text with this much in common is worth keeping, with a var for the rest.
	longCommonText = 120
	// Up to this length, a flag's whole value reads better as a var than a part of it does.
	longestVar = 800
)

// text takes the whole text for a var only if whole is set: in a list, such a var would have nothing to be named after.
func (p *patterner) text(values []string, key string, whole bool) (string, bool) {
	if strings.Contains(values[0], "\n") {
		return p.script(values)
	}
	if s, ok := p.byAxis(values); ok {
		return s, true
	}
	prefix := flag.FindString(values[0])
	if prefix != "" && allEqual(column(values, flag.FindString)) {
		key, whole = strings.TrimPrefix(prefix, "--env="), true
	} else {
		prefix = ""
	}
	if start, middles, end := narrow(values); len(start)+len(end) >= longCommonText && key != "description" && (!whole || len(values[0]) > longestVar) {
		return join(start, p.hole(nameAfter(start, key), middles), end), true
	}
	if !whole {
		return "", false
	}
	return prefix + p.hole(key, column(values, func(s string) string { return s[len(prefix):] })), true
}

func (p *patterner) script(values []string) (string, bool) {
	scripts := column(values, func(s string) []string { return strings.Split(s, "\n") })
	if !allEqual(column(scripts, func(lines []string) int { return len(lines) })) {
		return "", false
	}
	lines := slices.Clone(scripts[0])
	for i := range lines {
		versions := column(scripts, func(lines []string) string { return lines[i] })
		if allEqual(versions) {
			continue
		}
		var ok bool
		if lines[i], ok = p.byAxis(versions); ok {
			continue
		}
		start, middles, end := narrow(versions)
		if strings.TrimSpace(start) == "" {
			return "", false
		}
		lines[i] = join(start, p.hole(nameAfter(start, start), middles), end)
	}
	return strings.Join(lines, "\n"), true
}

// nameAfter names what follows start: after the flag or variable that it is the value of, if there is one.
func nameAfter(start, fallback string) string {
	if match := assigned.FindStringSubmatch(start); match != nil {
		between := start[len(match[0]):]
		if !strings.Contains(between, " ") || strings.Count(between, `"`)%2 == 1 || strings.Count(between, "'")%2 == 1 || strings.HasPrefix(between, "(") {
			return match[1] + match[2]
		}
	}
	first := words(fallback)
	return strings.Join(first[:min(len(first), 2)], " ") + " args"
}

func (p *patterner) hole(key string, values []string) string {
	if i := slices.IndexFunc(p.holes, func(h hole) bool { return slices.Equal(h.values, values) }); i >= 0 {
		return reference(p.holes[i].name)
	}
	tried := nameSet{}
	tried.add(column(p.holes, func(h hole) string { return h.name })...)
	for {
		h := hole{tried.claim("_", varName(key)), values}
		free := true
		for i, taken := range p.taken {
			free = free && (!taken[h.name] || h.isSetFor(i))
		}
		if free {
			p.holes = append(p.holes, h)
			return reference(h.name)
		}
	}
}

// isSetFor is true of a job that reads a var or an axis of that very name there already.
func (h hole) isSetFor(job int) bool { return h.values[job] == reference(h.name) }

// settingsFor gives one job's values of the holes.
func settingsFor(holes []hole, job int) []setting {
	var settings []setting
	for _, h := range holes {
		if !h.isSetFor(job) {
			settings = append(settings, varSetting(h.name, text(h.values[job])))
		}
	}
	return settings
}

// byAxis succeeds if the texts differ only where each has its own value of the axis.
func (p *patterner) byAxis(values []string) (string, bool) {
	if len(p.spellings) == 0 {
		return "", false
	}
	rest := column(values, tokens)
	var pieces []string
	for slices.ContainsFunc(rest, func(tokens []string) bool { return len(tokens) > 0 }) {
		next := axisSpelling{values: make([][]string, len(rest))}
		if i := slices.IndexFunc(p.spellings, func(s axisSpelling) bool { return startWith(rest, s.values) }); i >= 0 {
			next = p.spellings[i]
		} else if len(rest[0]) > 0 {
			next.action = rest[0][0]
			for i := range next.values {
				next.values[i] = rest[0][:1]
			}
		}
		if next.action == "" || !startWith(rest, next.values) {
			return "", false
		}
		pieces = append(pieces, next.action)
		for i := range rest {
			rest[i] = rest[i][len(next.values[i]):]
		}
	}
	return join(pieces...), true
}

func startWith(rows, starts [][]string) bool {
	for i, row := range rows {
		if len(row) < len(starts[i]) || !slices.Equal(row[:len(starts[i])], starts[i]) {
			return false
		}
	}
	return true
}

// narrow finds the start and the end that texts share, cutting only where a shell word or a value starts or ends.
func narrow(values []string) (start string, middles []string, end string) {
	rows := column(values, tokens)
	shortest := slices.Min(column(rows, func(row []string) int { return len(row) }))
	head, tail := 0, 0
	for i := 0; i < shortest && allEqual(column(rows, func(row []string) string { return row[i] })); i++ {
		if strings.Contains(` ="'(`, rows[0][i]) {
			head = i + 1
		}
	}
	for i := 1; i <= shortest-head && allEqual(column(rows, func(row []string) string { return row[len(row)-i] })); i++ {
		if strings.Contains(` "')`, rows[0][len(rows[0])-i]) {
			tail = i
		}
	}
	middles = column(rows, func(row []string) string { return strings.Join(row[head:len(row)-tail], "") })
	return strings.Join(rows[0][:head], ""), middles, strings.Join(rows[0][len(rows[0])-tail:], "")
}
