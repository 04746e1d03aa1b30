package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const (
	maxRanges = 4
	maxMoves  = 8
)

// changed is what differs between the last good runs of some jobs and their first bad ones.
type changed struct {
	Ranges []codeRange `json:"ranges,omitempty"`
	Moved  []move      `json:"moved,omitempty"`
	// Grew has the functions that took more CPU afterwards.
	Grew []string `json:"grew,omitempty"`
	// Notes say what did not change, and what was left out.
	Notes []string `json:"notes,omitempty"`
}

// A codeRange is the commits, or the builds of Kubernetes, between two runs.
type codeRange struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	URL   string `json:"url,omitempty"`
	Note  string `json:"note,omitempty"`
}

// A move is one value that differs. Kind is pin, parameter, setting or flag.
type move struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Text string `json:"text"`
	Note string `json:"note,omitempty"`

	from, to string
}

func (c changed) lines() []string {
	var lines []string
	for _, span := range c.Ranges {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s: %s %s %s", span.Label, span.Text, span.Note, span.URL)), " "))
	}
	for _, m := range c.Moved {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", capitalized(m.Kind), m.Name, m.Text, m.Note)))
	}
	for _, function := range c.Grew {
		lines = append(lines, "Grew: "+function)
	}
	return append(lines, c.Notes...)
}

func (r *Report) whatChanged(all []turn) changed {
	turns := filter(all, func(t turn) bool { return t.good != nil })
	c := changed{Ranges: slices.Concat(sharedRanges(turns, commitOf), sharedRanges(turns, buildOf))}
	c.Ranges = fewRanges(c.Ranges)
	moves := sharedMoves(turns)
	c.Moved = moves[:min(len(moves), maxMoves)]
	if more := len(moves) - len(c.Moved); more > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("And %d more.", more))
	}
	if len(moves) == 0 && len(all) > 0 && !slices.ContainsFunc(all, func(t turn) bool { return !t.sharesAPin() }) {
		c.Notes = append(c.Notes, "No pin or setting changed then.")
	}
	if len(turns) > 0 {
		explained := r.explanationOf(turns[0])
		c.Grew = explained.grew
		c.Notes = append(c.Notes, explained.notes...)
	}
	return c
}

// sharesAPin reports whether the two runs recorded enough to say that nothing changed.
func (t turn) sharesAPin() bool {
	if t.good == nil {
		return false
	}
	for name := range t.good.Pins {
		if t.bad.Pins[name] != "" {
			return true
		}
	}
	return false
}

// A version is a point on one line of development.
type version struct {
	// label names the line, such as "kubernetes/kubernetes master".
	label, text string
	// repo is a web address under which commit can be compared. Either may be empty.
	repo, commit string
}

func shortCommit(sha string) string { return sha[:min(len(sha), 9)] }

func commitOf(run *artifacts.Run) version {
	c := run.Commit
	label := cmp.Or(strings.TrimSpace(c.Repo+" "+c.Branch), "Commit")
	return version{label: label, text: shortCommit(c.SHA), repo: webAddress(c.Link), commit: c.SHA}
}

// kubernetesBuild matches a release, v1.37.0, and a build of CI, v1.38.0-alpha.0.412+0f1e2d3c4b5a69.
var kubernetesBuild = regexp.MustCompile(`^(v\d+\.\d+)\.\d+(?:-(?:alpha|beta|rc)\.\d+)?(?:[.-]\d+\+([0-9a-f]{7,40}))?$`)

func buildOf(run *artifacts.Run) version {
	v := version{label: "Kubernetes", text: run.Kubernetes}
	if match := kubernetesBuild.FindStringSubmatch(run.Kubernetes); match != nil {
		v.label += " " + match[1]
		v.repo = "https://github.com/kubernetes/kubernetes"
		v.commit = cmp.Or(match[2], match[0])
	}
	return v
}

// sharedRanges gives a range for each line of development. Where jobs turned together, the cause came
// after the latest of their good runs and before the earliest of their bad ones.
func sharedRanges(turns []turn, versionOf func(*artifacts.Run) version) []codeRange {
	byLine := map[string][]turn{}
	for _, t := range turns {
		if bad := versionOf(t.bad); bad.text != "" && versionOf(t.good).text != "" {
			byLine[bad.label] = append(byLine[bad.label], t)
		}
	}
	labels := slices.SortedFunc(maps.Keys(byLine), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(byLine[b]), len(byLine[a])), compareNaturally(b, a))
	})
	var ranges []codeRange
	for _, label := range labels[:min(len(labels), maxRanges)] {
		first := slices.MinFunc(byLine[label], func(a, b turn) int { return a.bad.Started.Compare(b.bad.Started) })
		together := filter(byLine[label], func(t turn) bool { return t.job == first.job || t.good.Started.Before(first.bad.Started) })
		last := slices.MaxFunc(together, func(a, b turn) int { return a.good.Started.Compare(b.good.Started) })
		span := rangeBetween(versionOf(last.good), versionOf(first.bad))
		if len(together) > 1 {
			span.Note = fmt.Sprintf("(what %d jobs share)", len(together))
		} else if len(turns) > 1 {
			span.Note = "(in 1 job)"
		}
		ranges = append(ranges, span)
	}
	return ranges
}

func rangeBetween(from, to version) codeRange {
	if from.text == to.text {
		return codeRange{Label: to.label, Text: "still " + to.text}
	}
	span := codeRange{Label: to.label, Text: from.text + " → " + to.text}
	if to.repo != "" && to.repo == from.repo {
		span.URL = strings.TrimSuffix(to.repo, "/") + "/compare/" + from.commit + "..." + to.commit
	}
	return span
}

// fewRanges keeps a card short. Of many ranges, it keeps those with a link.
func fewRanges(ranges []codeRange) []codeRange {
	if len(ranges) > maxRanges {
		slices.SortStableFunc(ranges, func(a, b codeRange) int { return cmp.Compare(min(1, len(b.URL)), min(1, len(a.URL))) })
	}
	return ranges[:min(len(ranges), maxRanges)]
}

// sharedMoves names each move once, the commonest first.
func sharedMoves(turns []turn) []move {
	var moves []move
	jobsWith := map[move]int{}
	for _, t := range turns {
		for _, m := range movedBetween(*t.good, *t.bad) {
			if jobsWith[m] == 0 {
				moves = append(moves, m)
			}
			jobsWith[m]++
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(jobsWith[b], jobsWith[a]) })
	for i, m := range moves {
		if jobsWith[m] < len(turns) {
			moves[i].Note = fmt.Sprintf("(in %d of %d jobs)", jobsWith[m], len(turns))
		}
	}
	return moves
}

// movedBetween names each change once. A new image shows in a pin, in the flags that carry it, and in the tester's parameters.
func movedBetween(good, bad artifacts.Run) []move {
	var moves []move
	for _, pin := range differing("pin", good.Pins, bad.Pins) {
		// A pin that only one run recorded is not known to have changed.
		if pin.from != "" && pin.to != "" && !slices.ContainsFunc(moves, pin.follows) {
			moves = append(moves, pin)
		}
	}
	pins := slices.Clone(moves)
	for _, m := range append(recordedMoves(good, bad), differing("flag", good.Flags, bad.Flags)...) {
		named := slices.ContainsFunc(moves, func(known move) bool { return known.Name == strings.TrimPrefix(m.Name, "--") })
		isBuild := m.from == good.Kubernetes && m.to == bad.Kubernetes
		if !named && !isBuild && !slices.ContainsFunc(pins, m.follows) {
			moves = append(moves, m)
		}
	}
	return moves
}

// recordedMoves compares what the tester recorded. One that broke off may not have seen the cluster.
func recordedMoves(good, bad artifacts.Run) []move {
	if good.Partial || bad.Partial || good.Parameters == nil || bad.Parameters == nil {
		return nil
	}
	before := &result.Run{Parameters: good.Parameters, Cluster: good.Cluster}
	after := &result.Run{Parameters: bad.Parameters, Cluster: bad.Cluster}
	moves := differing("parameter", compare.Facts(before), compare.Facts(after))
	// A result names every parameter, so one that is new comes of a newer tester and not of a choice.
	moves = filter(moves, func(m move) bool {
		_, had := compare.Facts(before)[m.Name]
		return had
	})
	return append(moves, differing("setting", compare.Settings(before), compare.Settings(after))...)
}

// follows reports whether a pin's change is the whole of this one.
func (m move) follows(pin move) bool {
	// A node reports containerd://2.1.4 for a pin of v2.1.4.
	return strings.ReplaceAll(m.from, strings.TrimPrefix(pin.from, "v"), strings.TrimPrefix(pin.to, "v")) == m.to
}

// differing says nothing if one of the runs recorded no values of the kind.
func differing(kind string, from, to map[string]string) []move {
	if len(from) == 0 || len(to) == 0 {
		return nil
	}
	var names []string
	for name, value := range to {
		if from[name] != value {
			names = append(names, name)
		}
	}
	for name, value := range from {
		if _, kept := to[name]; !kept && value != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	var moves []move
	for _, name := range names {
		text := describeChange(cmp.Or(clip(from[name]), "(none)"), cmp.Or(clip(to[name]), "(none)"))
		moves = append(moves, move{Kind: kind, Name: clip(name), Text: text, from: from[name], to: to[name]})
	}
	return moves
}

var namePart = regexp.MustCompile(`[-/:@ ]|[^-/:@ ]+`)

// describeChange shortens long values to the part that changed, as git does for a rename: "cos-129-{19506 → 19600}-amd64".
func describeChange(before, after string) string {
	const short = 12
	from, to := namePart.FindAllString(before, -1), namePart.FindAllString(after, -1)
	var head, tail string
	for len(from) > 1 && len(to) > 1 && from[0] == to[0] {
		head += from[0]
		from = from[1:]
		to = to[1:]
	}
	for len(from) > 1 && len(to) > 1 && from[len(from)-1] == to[len(to)-1] {
		tail = from[len(from)-1] + tail
		from = from[:len(from)-1]
		to = to[:len(to)-1]
	}
	if len(head)+len(tail) < short {
		return before + " → " + after
	}
	return fmt.Sprintf("%s{%s → %s}%s", head, strings.Join(from, ""), strings.Join(to, ""), tail)
}
