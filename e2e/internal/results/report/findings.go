package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

const (
	maxPatterns    = 3
	maxWorseCards  = 2
	maxPinsPerCard = 2
	// sameEvent is how far apart two jobs' first failures can be, and still look like one breakage: daily jobs run a day apart.
	sameEvent = 2 * day
)

// A finding is a card at the top of the page.
type finding struct {
	State state    `json:"state"`
	Title string   `json:"title"`
	First *onset   `json:"first,omitempty"`
	Lines []string `json:"lines"`
	Where []term   `json:"where"`
	// Jobs are indexes into the page's jobs.
	Jobs []int `json:"jobs"`
}

// onset is the run with which a breakage began. Lead is the start of the sentence that names it.
type onset struct {
	Lead  string `json:"lead"`
	Job   int    `json:"job"`
	Run   string `json:"run"`
	Start int64  `json:"start"`
}

type term struct {
	Axis  string `json:"axis"`
	Value string `json:"value"`
}

// A pattern is a part of the grid: one axis value, or two.
type pattern []term

func (p pattern) matches(j *job) bool {
	return !slices.ContainsFunc(p, func(t term) bool { return j.axes[t.Axis] != t.Value })
}

func (p pattern) String() string {
	words := make([]string, len(p))
	for i, t := range p {
		// "arm64" speaks for itself, and "1.37" does not.
		if words[i] = t.Value; t.Value[0] <= '9' || t.Value == "true" || t.Value == "false" || t.Axis == "release" {
			words[i] = t.Axis + " " + t.Value
		}
	}
	return strings.Join(words, " and ")
}

func (r *Report) findPatterns() []finding {
	findings := []finding{}
	broken, healthy := r.jobsIn(failing, setup), r.jobsIn(passing, flaky, worse)
	left := broken
	for len(findings) < maxPatterns {
		p := r.bestPattern(left, healthy)
		if p == nil {
			break
		}
		group := filter(left, p.matches)
		left = filter(left, func(j *job) bool { return !p.matches(j) })
		title := fmt.Sprintf("%d of the %d failing jobs are %s", len(group), len(broken), p)
		if len(group) == len(broken) {
			title = fmt.Sprintf("%s failing jobs are %s", allOf(len(group)), p)
		}
		f := r.describe(title, group)
		f.Where = p
		if spared := len(filter(healthy, p.matches)); spared > 0 {
			f.Lines[0] += fmt.Sprintf(" %s with %s %s.", plural(spared, "other job"), p, agree(spared, "passes", "pass"))
		} else {
			f.Lines[0] += fmt.Sprintf(" No job with %s passes.", p)
		}
		findings = append(findings, f)
	}
	switch {
	case len(left) == 1:
		findings = append(findings, r.describe(left[0].name+" is failing", left))
	case len(left) > 1 && len(findings) > 0:
		findings = append(findings, r.describe(fmt.Sprintf("%d other jobs are failing", len(left)), left))
	case len(left) > 1 && len(healthy) == 0:
		findings = append(findings, r.describe("Every job with a current result is failing", left))
	case len(left) > 1:
		findings = append(findings, r.describe(fmt.Sprintf("No axis value sets the %d failing jobs apart", len(left)), left))
	}
	return append(findings, r.findRegressions()...)
}

// bestPattern weighs how many of the broken jobs a pattern holds against how many healthy ones, by the F1 score.
// On a tie the simpler pattern wins.
func (r *Report) bestPattern(broken, healthy []*job) (best pattern) {
	bestScore := 0.0
	for _, p := range r.candidates(broken) {
		hit, spared := count(broken, p.matches), count(healthy, p.matches)
		// It must be rarer among healthy jobs than among broken ones, or it would be true of any few jobs.
		setsApart := 1.5*float64(spared*len(broken)) < float64(hit*len(healthy))
		if hit < 2 || !setsApart || (hit < spared && (hit < len(broken) || hit < 4)) {
			continue
		}
		if score := float64(hit) / float64(hit+spared+len(broken)); score > bestScore {
			best, bestScore = p, score
		}
	}
	return best
}

func (r *Report) candidates(broken []*job) []pattern {
	var singles, pairs []pattern
	for _, a := range r.axes {
		for _, value := range a.Values {
			if p := (pattern{{a.Name, value}}); count(broken, p.matches) >= 2 {
				singles = append(singles, p)
			}
		}
	}
	for i, first := range singles {
		for _, second := range singles[i+1:] {
			pairs = append(pairs, pattern{first[0], second[0]})
		}
	}
	return append(singles, pairs...)
}

func count(jobs []*job, matches func(*job) bool) (n int) {
	for _, j := range jobs {
		if matches(j) {
			n++
		}
	}
	return n
}

// A breakage is where one job's present failures began.
type breakage struct {
	job         *job
	first, last artifacts.Run
	// lastPass is nil if every run read has failed.
	lastPass *artifacts.Run
}

func (r *Report) describe(title string, group []*job) finding {
	f := finding{State: setup, Title: title, Where: pattern{}}
	var breakages []breakage
	for _, j := range group {
		f.Jobs = append(f.Jobs, slices.Index(r.jobs, j))
		if j.state == failing {
			f.State = failing
		}
		settled := j.settled()
		since := failingSince(settled)
		b := breakage{job: j, first: settled[since], last: settled[len(settled)-1]}
		if since > 0 {
			b.lastPass = &settled[since-1]
		}
		breakages = append(breakages, b)
	}
	slices.SortStableFunc(breakages, func(a, b breakage) int { return a.first.Started.Compare(b.first.Started) })
	first, last := breakages[0], breakages[len(breakages)-1]
	lead := "Since"
	if first.lastPass == nil {
		lead = "Since at least"
	}
	if last.first.Started.Sub(first.first.Started) > sameEvent {
		lead = "They began on different days, the first with"
	}
	if started := first.first.Started; !started.IsZero() {
		f.First = &onset{Lead: lead, Job: slices.Index(r.jobs, first.job), Run: first.first.ID, Start: started.Unix()}
	}
	f.Lines = append([]string{howTheyFail(breakages)}, pinsThen(breakages)...)
	return f
}

func howTheyFail(breakages []breakage) string {
	total := len(breakages)
	if total == 1 {
		return whyFailed(breakages[0].last)
	}
	inSetup, cases := 0, map[string]int{}
	var commonest string
	for _, b := range breakages {
		if b.last.FailedInSetup() {
			inSetup++
		}
		seen := map[string]bool{}
		for _, failure := range b.last.Failures {
			if !seen[failure.Name] {
				seen[failure.Name] = true
				if cases[failure.Name]++; cases[failure.Name] > cases[commonest] {
					commonest = failure.Name
				}
			}
		}
	}
	switch {
	case inSetup == total && cases[commonest] == total:
		return fmt.Sprintf("%s fail in %s, before any test.", allOf(total), commonest)
	case inSetup == total:
		return allOf(total) + " fail in setup, before any test."
	case inSetup > 0:
		return fmt.Sprintf("%d %s in setup, before any test, and %d later.", inSetup, agree(inSetup, "fails", "fail"), total-inSetup)
	case cases[commonest] == total:
		return fmt.Sprintf("%s fail the case “%s”.", allOf(total), clip(commonest))
	case cases[commonest] > 1:
		return fmt.Sprintf("%d of them fail the case “%s”.", cases[commonest], clip(commonest))
	}
	return "They have no failing case in common."
}

// pinsThen says whether an image changed between each job's last pass and its first failure.
func pinsThen(breakages []breakage) []string {
	var changes []artifacts.PinChange
	jobsWith := map[artifacts.PinChange]int{}
	known := 0
	for _, b := range breakages {
		if b.lastPass == nil || len(b.lastPass.Pins) == 0 || len(b.first.Pins) == 0 {
			continue
		}
		known++
		for _, change := range b.first.Pins.Changes(b.lastPass.Pins) {
			if jobsWith[change]++; jobsWith[change] == 1 {
				changes = append(changes, change)
			}
		}
	}
	if len(changes) == 0 && known == len(breakages) {
		return []string{"No pin changed then."}
	}
	slices.SortStableFunc(changes, func(a, b artifacts.PinChange) int { return cmp.Compare(jobsWith[b], jobsWith[a]) })
	var lines []string
	for _, change := range changes[:min(len(changes), maxPinsPerCard)] {
		share := ""
		if jobsWith[change] < len(breakages) {
			share = fmt.Sprintf(" in %d of them", jobsWith[change])
		}
		lines = append(lines, fmt.Sprintf("A pin changed then%s: %s.", share, describePin(change)))
	}
	if more := len(changes) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("So did %s.", plural(more, "other pin")))
	}
	return lines
}

// describePin gives only the part that changed, as git does for a rename: "cos-129-{19506 → 19600}-amd64".
func describePin(change artifacts.PinChange) string {
	from, to := pinPart.FindAllString(change.From, -1), pinPart.FindAllString(change.To, -1)
	var before, after string
	for len(from) > 1 && len(to) > 1 && from[0] == to[0] {
		before, from, to = before+from[0], from[1:], to[1:]
	}
	for len(from) > 1 && len(to) > 1 && from[len(from)-1] == to[len(to)-1] {
		after, from, to = from[len(from)-1]+after, from[:len(from)-1], to[:len(to)-1]
	}
	return fmt.Sprintf("%s{%s → %s}%s", before, strings.Join(from, ""), strings.Join(to, ""), after)
}

var pinPart = regexp.MustCompile(`[-/:@ ]|[^-/:@ ]+`)

func (r *Report) findRegressions() []finding {
	jobs := r.jobsIn(worse)
	all := finding{State: worse, Title: fmt.Sprintf("%d jobs are getting worse", len(jobs)), Where: pattern{}, Lines: []string{}}
	var each []finding
	for _, j := range jobs {
		index := slices.Index(r.jobs, j)
		all.Jobs = append(all.Jobs, index)
		each = append(each, finding{State: worse, Title: j.name + " is getting worse", Lines: j.gate.evidence(), Where: pattern{}, Jobs: []int{index}})
	}
	if len(jobs) <= maxWorseCards {
		return each
	}
	others := filter(r.jobsIn(passing, flaky), func(j *job) bool { return j.gate.Verdict != "" })
	if p := r.bestPattern(jobs, others); p != nil {
		all.Lines = append(all.Lines, fmt.Sprintf("%d of them are %s.", count(jobs, p.matches), p))
	}
	return []finding{all}
}

func allOf(n int) string {
	if n == 2 {
		return "Both"
	}
	return fmt.Sprintf("All %d", n)
}

func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func unix(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}
