package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	maxPatterns = 3
	maxTerms    = 3
)

type term struct{ axis, value string }

// String gives "arm64", which speaks for itself, or "release 1.37", where the value does not.
func (t term) String() string {
	needsAxis := t.value[0] <= '9' || t.value == "true" || t.value == "false" || t.axis == "release" || t.axis == artifacts.GridAxis
	if needsAxis {
		return t.axis + " " + t.value
	}
	return t.value
}

func (t term) matches(j *job) bool { return j.axes[t.axis] == t.value }

// A pattern is a part of the grid: the jobs that have all of a few axis values.
type pattern []term

func (p pattern) matches(j *job) bool {
	return !slices.ContainsFunc(p, func(t term) bool { return !t.matches(j) })
}

func (p pattern) misses(j *job) bool { return !p.matches(j) }

func (p pattern) String() string {
	return listed(lists.Map(p, term.String))
}

// A description is the pattern that best parts some broken jobs from the healthy ones.
type description struct {
	pattern
	// alike are those of its terms between which the results cannot choose, such as crio and the only OS that it runs on.
	alike pattern
}

// doubt names the values that cannot be told apart, if there are any.
func (d *description) doubt() string {
	if len(d.alike) < 2 {
		return ""
	}
	return fmt.Sprintf("These results cannot tell %s apart.", d.alike)
}

// A candidate is a pattern with the broken and the healthy jobs that it holds.
type candidate struct {
	pattern
	hit, spared []*job
}

// bestPattern weighs how many of the broken jobs a pattern holds against how many healthy ones, by the F1 score.
// On a tie the pattern with fewer terms wins, and equals that hold the same broken jobs are named together.
func (r *Report) bestPattern(broken, healthy []*job) *description {
	var best []candidate
	bestScore := 0.0
	for _, c := range r.candidates(broken, healthy) {
		hit, spared := len(c.hit), len(c.spared)
		// It must be rarer among healthy jobs than among broken ones, or it would be true of any few jobs.
		setsApart := 1.5*float64(spared*len(broken)) < float64(hit*len(healthy))
		mostlyHealthy := hit < spared && (hit < len(broken) || hit < 4)
		score := float64(hit) / float64(hit+spared+len(broken))
		switch {
		case !setsApart || mostlyHealthy:
		case score > bestScore:
			best = []candidate{c}
			bestScore = score
		case score == bestScore && len(c.pattern) == len(best[0].pattern) && slices.Equal(c.hit, best[0].hit):
			best = append(best, c)
		}
	}
	if len(best) == 0 {
		return nil
	}
	d := &description{}
	for _, t := range r.sharedTerms(best[0].hit) {
		users := len(lists.Filter(best, func(c candidate) bool { return slices.Contains(c.pattern, t) }))
		if users > 0 {
			d.pattern = append(d.pattern, t)
		}
		if users > 0 && users < len(best) {
			d.alike = append(d.alike, t)
		}
	}
	return d
}

// sharedTerms are those that at least two of the jobs have.
func (r *Report) sharedTerms(jobs []*job) []term {
	var terms []term
	for _, a := range r.axes {
		for _, value := range a.Values {
			if t := (term{a.Name, value}); count(jobs, t.matches) >= 2 {
				terms = append(terms, t)
			}
		}
	}
	return terms
}

// candidates gives the shortest patterns first. A term is added only if it leaves out some healthy job,
// and a pattern must hold as many broken jobs as it has terms: any two jobs share something.
func (r *Report) candidates(broken, healthy []*job) []candidate {
	terms := r.sharedTerms(broken)
	found := []candidate{{hit: broken, spared: healthy}}
	for i := 0; i < len(found) && len(found[i].pattern) < maxTerms; i++ {
		parent := found[i]
		next := 0
		if len(parent.pattern) > 0 {
			next = slices.Index(terms, parent.pattern[len(parent.pattern)-1]) + 1
		}
		for _, t := range terms[next:] {
			c := candidate{pattern: append(slices.Clone(parent.pattern), t), hit: lists.Filter(parent.hit, t.matches)}
			if len(c.hit) < max(2, len(c.pattern)) {
				continue
			}
			c.spared = lists.Filter(parent.spared, t.matches)
			if len(c.spared) < len(parent.spared) {
				found = append(found, c)
			}
		}
	}
	return found[1:]
}

// whatTheyShare reads "All 9 are arm64." or "Of these, 9 are arm64; 3 are cos.", and is empty if no pattern sets the jobs apart.
func (r *Report) whatTheyShare(broken, healthy []*job) string {
	if d := r.bestPattern(broken, healthy); d != nil && count(broken, d.matches) == len(broken) {
		return sentences(fmt.Sprintf("%s are %s.", allOf(len(broken)), d), d.doubt())
	}
	var whole string
	if common := r.rarestCommonValue(broken, healthy); common != nil {
		whole = fmt.Sprintf("%s are %s.", allOf(len(broken)), common)
		healthy = lists.Filter(healthy, common.matches)
	}
	var parts []string
	for left := broken; len(parts) < maxPatterns; {
		d := r.bestPattern(left, healthy)
		if d == nil {
			break
		}
		parts = append(parts, fmt.Sprintf("%d are %s", count(left, d.matches), d))
		left = lists.Filter(left, d.misses)
	}
	if len(parts) == 0 {
		return whole
	}
	return sentences(whole, "Of these, "+strings.Join(parts, "; ")+".")
}

// rarestCommonValue finds a value that all the broken jobs have, and that as many healthy ones would seldom share by chance.
func (r *Report) rarestCommonValue(broken, healthy []*job) (rarest pattern) {
	least := 0.01
	for _, t := range r.sharedTerms(broken) {
		if count(broken, t.matches) < len(broken) {
			continue
		}
		share := float64(count(healthy, t.matches)+1) / float64(len(healthy)+1)
		chance := math.Pow(share, float64(len(broken)))
		if chance < least {
			rarest = pattern{t}
			least = chance
		} else if chance == least && rarest != nil {
			rarest = append(rarest, t)
		}
	}
	return rarest
}

func count(jobs []*job, matches func(*job) bool) int { return len(lists.Filter(jobs, matches)) }
