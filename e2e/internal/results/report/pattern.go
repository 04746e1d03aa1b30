package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

const maxPatterns = 3

type term struct {
	Axis  string `json:"axis"`
	Value string `json:"value"`
}

// A pattern is a part of the grid: one axis value, or two.
type pattern []term

func (p pattern) matches(j *job) bool {
	return !slices.ContainsFunc(p, func(t term) bool { return j.axes[t.Axis] != t.Value })
}

func (p pattern) misses(j *job) bool { return !p.matches(j) }

func (p pattern) String() string {
	words := make([]string, len(p))
	for i, t := range p {
		words[i] = t.Value
		// "arm64" speaks for itself, and "1.37" does not.
		if t.Value[0] <= '9' || t.Value == "true" || t.Value == "false" || t.Axis == "release" || t.Axis == artifacts.GridAxis {
			words[i] = t.Axis + " " + t.Value
		}
	}
	return strings.Join(words, " and ")
}

// bestPattern weighs how many of the broken jobs a pattern holds against how many healthy ones, by the F1 score.
// On a tie the simpler pattern wins.
func (r *Report) bestPattern(broken, healthy []*job) (best pattern) {
	bestScore := 0.0
	for _, p := range r.candidates(broken) {
		hit := count(broken, p.matches)
		spared := count(healthy, p.matches)
		// It must be rarer among healthy jobs than among broken ones, or it would be true of any few jobs.
		setsApart := 1.5*float64(spared*len(broken)) < float64(hit*len(healthy))
		mostlyHealthy := hit < spared && (hit < len(broken) || hit < 4)
		if hit < 2 || !setsApart || mostlyHealthy {
			continue
		}
		if score := float64(hit) / float64(hit+spared+len(broken)); score > bestScore {
			best = p
			bestScore = score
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
			if first[0].Axis != second[0].Axis {
				pairs = append(pairs, pattern{first[0], second[0]})
			}
		}
	}
	return append(singles, pairs...)
}

// whatTheyShare reads "All 9 are arm64." or "Of these, 9 are arm64; 3 are cos.", and is empty if no pattern sets the jobs apart.
func (r *Report) whatTheyShare(broken, healthy []*job) string {
	if p := r.bestPattern(broken, healthy); p != nil && count(broken, p.matches) == len(broken) {
		return fmt.Sprintf("%s are %s.", allOf(len(broken)), p)
	}
	var whole string
	if common := r.rarestCommonValue(broken, healthy); common != nil {
		whole = fmt.Sprintf("%s are %s.", allOf(len(broken)), common)
		healthy = filter(healthy, common.matches)
	}
	var parts []string
	for left := broken; len(parts) < maxPatterns; {
		p := r.bestPattern(left, healthy)
		if p == nil {
			break
		}
		parts = append(parts, fmt.Sprintf("%d are %s", count(left, p.matches), p))
		left = filter(left, p.misses)
	}
	if len(parts) == 0 {
		return whole
	}
	return sentences(whole, "Of these, "+strings.Join(parts, "; ")+".")
}

// rarestCommonValue finds a value that all the broken jobs have, and that as many healthy ones would seldom share by chance.
func (r *Report) rarestCommonValue(broken, healthy []*job) (rarest pattern) {
	least := 0.01
	for _, p := range r.candidates(broken) {
		if len(p) > 1 || count(broken, p.matches) < len(broken) {
			continue
		}
		share := float64(count(healthy, p.matches)+1) / float64(len(healthy)+1)
		if chance := math.Pow(share, float64(len(broken))); chance < least {
			rarest = p
			least = chance
		}
	}
	return rarest
}

func count(jobs []*job, matches func(*job) bool) (n int) {
	for _, j := range jobs {
		if matches(j) {
			n++
		}
	}
	return n
}
