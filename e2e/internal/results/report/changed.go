package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	maxRanges = 8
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
	// Commands reproduce a regression, and search its range.
	Commands []command `json:"commands,omitempty"`
}

// A codeRange is the commits, or the builds of Kubernetes, between two runs.
type codeRange struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	URL   string `json:"url,omitempty"`
	Note  string `json:"note,omitempty"`

	jobs  int
	still bool
}

// A move is one value that differs. Kind is pin, parameter, setting, flag or pod.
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
	lines = append(lines, c.Notes...)
	for _, command := range c.Commands {
		lines = append(lines, command.Label, "  "+command.Text)
	}
	return lines
}

// whatChanged is differences, for a reader who is shown the first bad run alone.
func (r *Report) whatChanged(all []changePoint) changed {
	c := r.differences(all)
	if len(all) == 1 && all[0].good != nil && !all[0].isExact() {
		const text = "It may have begun earlier, at any time after run %s: the runs between cannot tell."
		c.Notes = append([]string{fmt.Sprintf(text, all[0].good.ID)}, c.Notes...)
	}
	return c
}

func (r *Report) differences(all []changePoint) changed {
	points := lists.Filter(all, func(t changePoint) bool { return t.good != nil })
	ranges := allRanges(points)
	moves := sharedMoves(points)
	c := changed{Ranges: ranges[:min(len(ranges), maxRanges)], Moved: moves[:min(len(moves), maxMoves)]}
	if more := len(moves) - len(c.Moved) + len(ranges) - len(c.Ranges); more > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("And %d more.", more))
	}
	if len(moves) == 0 && len(all) > 0 {
		c.Notes = append(c.Notes, whyNoMove(all)...)
	}
	if len(points) > 0 {
		explained := r.explanationOf(points[0])
		c.Grew = explained.grew
		c.Notes = append(c.Notes, explained.notes...)
		c.Commands = r.commandsFor(points[0])
	}
	return c
}

// whyNoMove says that nothing changed only where the runs' records show it.
func whyNoMove(points []changePoint) []string {
	podChanged := func(t changePoint) bool {
		return t.good != nil && t.good.PodHash != t.bad.PodHash && t.good.PodHash != 0 && t.bad.PodHash != 0
	}
	switch {
	case slices.ContainsFunc(points, podChanged):
		return []string{"The job's pod changed then, in its script or some other way: compare the two runs' prowjob.json."}
	case slices.ContainsFunc(points, func(t changePoint) bool { return !t.sharesAPin() }):
		return nil
	// Another repository may hold boot files, which are settings too.
	case slices.ContainsFunc(points, func(t changePoint) bool { return !slices.Equal(t.good.Clones, t.bad.Clones) }):
		return nil
	}
	return []string{"No pin or setting changed then."}
}

// allRanges has one for each clone and for Kubernetes: first those that moved, and those that most jobs share.
func allRanges(points []changePoint) []codeRange {
	ranges := sharedRanges(points, func(run *artifacts.ProwRun) version { return versionOf(run.Commit) })
	others := map[string]bool{}
	for _, t := range points {
		for _, clone := range t.bad.Clones {
			others[clone.Repo] = true
		}
	}
	for _, repo := range slices.Sorted(maps.Keys(others)) {
		ranges = append(ranges, sharedRanges(points, func(run *artifacts.ProwRun) version {
			at := slices.IndexFunc(run.Clones, func(clone artifacts.Commit) bool { return clone.Repo == repo })
			if at < 0 {
				return version{}
			}
			return versionOf(run.Clones[at])
		})...)
	}
	ranges = append(ranges, sharedRanges(points, buildOf)...)
	slices.SortStableFunc(ranges, func(a, b codeRange) int { return cmp.Compare(b.jobs, a.jobs) })
	return append(lists.Filter(ranges, func(span codeRange) bool { return !span.still }),
		lists.Filter(ranges, func(span codeRange) bool { return span.still })...)
}

// sharesAPin reports whether the two runs recorded enough to say that nothing changed.
func (t changePoint) sharesAPin() bool {
	if t.good == nil || t.good.FiguresOnly || t.bad.FiguresOnly {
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

func versionOf(c artifacts.Commit) version {
	label := cmp.Or(strings.TrimSpace(c.Repo+" "+c.Branch), "Commit")
	return version{label: label, text: shortCommit(c.SHA), repo: webAddress(c.Link), commit: c.SHA}
}

// kubernetesBuild matches a release, v1.37.0, and a build of CI, v1.38.0-alpha.0.412+0f1e2d3c4b5a69.
var kubernetesBuild = regexp.MustCompile(`^(v\d+\.\d+)\.\d+(?:-(?:alpha|beta|rc)\.\d+)?(?:[.-]\d+\+([0-9a-f]{7,40}))?$`)

func buildOf(run *artifacts.ProwRun) version {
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
func sharedRanges(points []changePoint, versionIn func(*artifacts.ProwRun) version) []codeRange {
	byLine := map[string][]changePoint{}
	for _, t := range points {
		if bad := versionIn(t.bad); bad.text != "" && versionIn(t.good).text != "" {
			byLine[bad.label] = append(byLine[bad.label], t)
		}
	}
	// The newest branch comes first.
	labels := slices.SortedFunc(maps.Keys(byLine), func(a, b string) int { return compareNaturally(b, a) })
	var ranges []codeRange
	for _, label := range labels {
		first := slices.MinFunc(byLine[label], func(a, b changePoint) int { return a.bad.Started.Compare(b.bad.Started) })
		together := lists.Filter(byLine[label], func(t changePoint) bool { return t.job == first.job || t.good.Started.Before(first.bad.Started) })
		last := slices.MaxFunc(together, func(a, b changePoint) int { return a.good.Started.Compare(b.good.Started) })
		span := rangeBetween(versionIn(last.good), versionIn(first.bad))
		span.jobs = len(together)
		if len(together) > 1 {
			span.Note = fmt.Sprintf("(what %d jobs share)", len(together))
		} else if len(points) > 1 {
			span.Note = "(in 1 job)"
		}
		ranges = append(ranges, span)
	}
	return ranges
}

func rangeBetween(from, to version) codeRange {
	if from.text == to.text {
		return codeRange{Label: to.label, Text: "still " + to.text, still: true}
	}
	span := codeRange{Label: to.label, Text: from.text + " → " + to.text}
	if to.repo != "" && to.repo == from.repo {
		span.URL = strings.TrimSuffix(to.repo, "/") + "/compare/" + from.commit + "..." + to.commit
	}
	return span
}
