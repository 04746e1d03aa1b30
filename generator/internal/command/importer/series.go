package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// series is one job on each of its releases, newest first. A job that is on no release is a series by itself.
type series []*member

func (g *grid) series() []series {
	others := lists.Filter(g.spans, func(s span) bool { return s.unmarked != spec.Master })
	place := func(m *member) string {
		return pathOf(append(lists.Map(others, func(s span) string { return m.on(s.axis) }), m.test, string(m.Kind))...)
	}
	return lists.Map(lists.GroupBy(g.jobs, place), func(jobs []*member) series { return jobs })
}

func (s series) hasMasterAndBranch() bool {
	return len(s) > 1 && s[0].cell[spec.ReleaseAxis] == spec.Master
}

var (
	releaseAction = regexp.MustCompile(`\{\{[^{}]*\.(release|branch)\b`)
	// These take a template apart, and keep its actions whole.
	wordOrSpace = regexp.MustCompile(`(?:\{\{.*?\}\}|\S)+|\s+`)
	partOfWord  = regexp.MustCompile(`\{\{if .*?\{\{end\}\}|\{\{.*?\}\}|[A-Za-z0-9{]+|.`)
)

// spellReleaseAsBranchesDo gives master's job the words that name the release on its branches, so that the next release has them too.
// With app-main on master and app-{{.release}} on 1.9, both get app-{{if eq .release "master"}}main{{else}}{{.release}}{{end}}.
func (g *grid) spellReleaseAsBranchesDo() {
	type form struct {
		keys, text string
		isOfBranch bool
	}
	joined := map[form]string{}
	for _, s := range lists.Filter(g.series(), series.hasMasterAndBranch) {
		newest := s[1].texts()
		s[0].rewrite(func(at spot, master string) string {
			if strings.Contains(master+newest[at], "{{`") || master == newest[at] {
				return master
			}
			both, onBranch := joinWords(master, newest[at], s[0].forkedTexts())
			if both != master {
				joined[form{at.keys, master, false}] = both
				joined[form{at.keys, onBranch, true}] = both
			}
			return both
		})
	}
	// The others take the same templates, so that all can share them.
	for _, s := range g.series() {
		for _, m := range lists.Filter(s, func(m *member) bool { return m.isOfBranch() || len(s) == 1 }) {
			m.rewrite(func(at spot, text string) string { return cmp.Or(joined[form{at.keys, text, m.isOfBranch()}], text) })
		}
	}
}

var replacement = regexp.MustCompile(`([^\s,]+) -> ([^,]*)`)

// forkedTexts lists what the job has config-forker replace, such as ci/fast. The version of Go is another for each release.
func (o *original) forkedTexts() []string {
	matches := replacement.FindAllStringSubmatch(o.body.Get("annotations", forkAnnotation+"-replacements").String(), -1)
	matches = lists.Filter(matches, func(match []string) bool { return !strings.Contains(match[2], "GoVersion") })
	return lists.Map(matches, func(match []string) string { return match[1] })
}

// joinWords finds each word of master that holds a forked text, or in whose place the branch names its release.
// It gives a template for both, and what that comes to on a branch.
func joinWords(master, branch string, forked []string) (both, onBranch string) {
	theirs := wordOrSpace.FindAllString(branch, -1)
	ours := wordOrSpace.FindAllString(master, -1)
	for i, word := range ours {
		joined, chosen := word, word
		isForked := slices.ContainsFunc(forked, func(text string) bool { return strings.Contains(word, text) })
		for k, other := range theirs {
			differsByBranch := isForked || releaseAction.MatchString(other) && !releaseAction.MatchString(word)
			if differsByBranch && !slices.Contains(theirs, word) && placeOfWord(ours, i) == placeOfWord(theirs, k) {
				joined, chosen = either(spec.ReleaseAxis, word, other), other
			}
		}
		both += joined
		onBranch += chosen
	}
	return both, onBranch
}

// placeOfWord gives the words before and after one, past the white space, and the flag that it starts with.
func placeOfWord(words []string, i int) [3]string {
	padded := slices.Concat([]string{"", ""}, words, []string{"", ""})
	return [3]string{padded[i], padded[i+4], flagPrefix.FindString(words[i])}
}

// either is a template that gives one text on master, and another on a branch. What they start and end with stands once.
func either(axis, master, branch string) string {
	ours, theirs := partOfWord.FindAllString(master, -1), partOfWord.FindAllString(branch, -1)
	var start, end string
	for len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0] && !strings.HasSuffix(ours[0], "{") {
		start += ours[0]
		ours, theirs = ours[1:], theirs[1:]
	}
	for len(ours) > 0 && len(theirs) > 0 && ours[len(ours)-1] == theirs[len(theirs)-1] {
		end = ours[len(ours)-1] + end
		ours, theirs = ours[:len(ours)-1], theirs[:len(theirs)-1]
	}
	onMaster, onBranch := strings.Join(ours, ""), strings.Join(theirs, "")
	switch {
	case strings.HasSuffix(onMaster, "{") || strings.HasSuffix(onBranch, "{"):
		return master // a brace before an action would read as its start
	case onMaster == "":
		return start + "{{if ne ." + axis + ` "master"}}` + onBranch + "{{end}}" + end
	}
	return start + "{{if eq ." + axis + ` "master"}}` + onMaster + "{{else}}" + onBranch + "{{end}}" + end
}

// isBranchForm is true of the fields that say where a job runs and reports. Master's will not do for a release.
func isBranchForm(field string) bool {
	return slices.Contains([]string{"name", "branches", "skip_branches", dashboardsPath}, field) ||
		strings.HasPrefix(field, "testgrid-") || strings.HasPrefix(field, forkAnnotation)
}

// nextAfter stands for the release that is yet to be cut. It sorts just above the newest.
func nextAfter(newest string) string { return newest + ".0" }

func (a *axis) isNext(value string) bool { return a.isRelease() && strings.Count(value, ".") == 2 }

// addNextRelease adds the jobs that the next cut should give. They are placed like any other, so every selector leaves room for them.
func (g *grid) addNextRelease(release *axis, newest string) {
	for _, m := range g.jobs {
		m.settings = settingsOf("", m.layer)
	}
	for _, s := range g.series() {
		if next := s.next(newest); next != nil && release.isOrdered() {
			next.cell[release.name] = nextAfter(newest)
			g.jobs = append(g.jobs, next)
		}
	}
}

// next is master's job in the form of the newest release's. It is nil unless both have the job.
func (s series) next(newest string) *member {
	i := slices.IndexFunc(s, func(m *member) bool { return m.isOfBranch() && m.release == newest })
	if i < 0 || i == 0 && !s[0].lacksMaster || s[0].runsAfter(s[i]) {
		return nil
	}
	master, branch := s[0], s[i]
	if branch.Kind == spec.KindPeriodic && !releaseAction.MatchString(branch.layer.Get("job", "name").String()) {
		return nil // its name would be taken
	}
	// A check that the branch fails may be failed by its form, which the next release takes.
	isOfBranch := func(s setting) bool { return isBranchForm(s.key()) || s.isWaiver() && !master.drift[s.key()] }
	ofMaster := lists.Filter(master.settings, func(s setting) bool { return !isOfBranch(s) })
	settings := slices.Concat(ofMaster, lists.Filter(branch.settings, isOfBranch))
	// Prow cuts a name to 63 characters in labels. If that takes the end of the release, the next one's is the same.
	losesRelease := len(branch.Name) > 63 && strings.HasSuffix(branch.Name, newest[len(newest)-1:])
	if losesRelease && !master.drift["cut-name"] && !branch.drift["cut-name"] {
		settings = append(settings, newSetting(pathOf("allow", "cut-name"), text(waiverReason)))
	}
	return &member{original: &original{}, test: master.test, cell: maps.Clone(master.cell), settings: settings}
}

// runsAfter is true of master's presubmit if it skips only the branches that there are, and so will run on those to come.
func (m *member) runsAfter(newest *member) bool {
	major, _, _ := strings.Cut(newest.release, ".")
	branch := strings.Replace(newest.branch, newest.release, major+".99", 1)
	skips := func(pattern *tree.Node) bool {
		matches, _ := regexp.MatchString(pattern.Text, branch) // Prow's loader reports a bad pattern
		return matches
	}
	skipped := m.body.Get("skip_branches").List()
	return m.body.Get("branches") == nil && len(skipped) > 0 && !slices.ContainsFunc(skipped, skips)
}
