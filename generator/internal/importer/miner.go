package importer

import (
	"cmp"
	"fmt"
	"slices"
)

// What a template costs, in characters. The bars are high on purpose: each template is one more thing for a reader to look up.
const (
	useCost           = 24
	templateCost      = 50
	leastSaving       = 200
	leastFamilySaving = 400
	// seedsTried is how many starting points are narrowed in search of each template.
	seedsTried = 24
)

// trait is a setting, or the use of a template, by number. Grids that have the same can share it.
type trait int

// holder is a grid while templates are drawn out of it.
type holder struct {
	*grid
	// open lists the templates that it uses and that no later one brings along.
	open []*draft
	// traits are what it offers now. All of them, by settings and then by open, are in byPlace, with -1 for the others.
	traits, byPlace []trait
}

// miner draws out, one template after another, what saves the most text.
type miner struct {
	holders []*holder
	concern concern
	numbers map[string]trait
	weights []int
	// counts is scratch space, by trait.
	counts []int
}

// mine draws the templates of one concern, and hands each to drawn before it looks for the next.
func mine(holders []*holder, c concern, accept func(offer) bool, drawn func(*draft, []*holder)) {
	m := miner{holders: holders, concern: c, numbers: map[string]trait{}}
	for changed := holders; ; {
		for _, h := range changed {
			m.number(h)
		}
		best := m.best(accept)
		if best.saving < leastSaving {
			return
		}
		template := &draft{}
		template.settings, template.uses = best.holders[0].pick(best.traits, true)
		for _, h := range best.holders {
			h.settings, h.open = h.pick(best.traits, false)
		}
		drawn(template, best.holders)
		changed = best.holders
	}
}

// number works out a holder's traits. Merged lists keep their order, and templates come first,
// so an item is only the same as another if the items that are still before it are.
func (m *miner) number(h *holder) {
	h.traits, h.byPlace = nil, nil
	add := func(key string, weight int) trait {
		if _, known := m.numbers[key]; !known {
			m.numbers[key], m.weights, m.counts = trait(len(m.weights)), append(m.weights, weight), append(m.counts, 0)
		}
		h.traits = append(h.traits, m.numbers[key])
		return m.numbers[key]
	}
	before := map[string]string{}
	for _, s := range h.settings {
		t := trait(-1)
		if m.concern == anyConcern && s.path != namePath || m.concern == s.concern() {
			t = add(before[s.path]+s.fingerprint(), s.weight())
		}
		h.byPlace, before[s.path] = append(h.byPlace, t), fmt.Sprint(t)
	}
	for _, template := range h.open {
		t := trait(-1)
		if m.concern == anyConcern {
			t = add(fmt.Sprintf("use %p", template), useCost)
		}
		h.byPlace = append(h.byPlace, t)
	}
}

// pick returns the settings and open templates that are among the traits, or those that are not.
func (h *holder) pick(traits []trait, among bool) (settings []setting, open []*draft) {
	for i, t := range h.byPlace {
		switch {
		case slices.Contains(traits, t) != among:
		case i < len(h.settings):
			settings = append(settings, h.settings[i])
		default:
			open = append(open, h.open[i-len(h.settings)])
		}
	}
	return settings, open
}

// offer is a possible template: all that some holders have in common.
type offer struct {
	holders []*holder
	traits  []trait
	saving  int
	// next is the trait whose holders, among these, promise the most; -1 if there is none.
	next trait
}

func saving(holders, weight int) int { return (holders-1)*weight - holders*useCost - templateCost }

func (m *miner) offer(holders []*holder) offer {
	o, weight := offer{holders: holders, next: -1}, 0
	var seen []trait
	for _, h := range holders {
		for _, t := range h.traits {
			if m.counts[t]++; m.counts[t] == 1 {
				seen = append(seen, t)
			}
		}
	}
	for _, t := range holders[0].traits {
		if m.counts[t] == len(holders) {
			o.traits, weight = append(o.traits, t), weight+m.weights[t]
		}
	}
	o.saving = saving(len(holders), weight)
	promise := 0
	for _, t := range seen {
		if n := m.counts[t]; n > 1 && n < len(holders) && (n-1)*(weight+m.weights[t]) > promise {
			o.next, promise = t, (n-1)*(weight+m.weights[t])
		}
		m.counts[t] = 0
	}
	return o
}

// best returns the offer that saves the most among those accepted; its saving is 0 if there is none.
func (m *miner) best(accept func(offer) bool) offer {
	having := make([][]*holder, len(m.weights))
	for _, h := range m.holders {
		for _, t := range h.traits {
			having[t] = append(having[t], h)
		}
	}
	var seeds []offer
	same := make([]bool, len(having))
	for t, holders := range having {
		if len(holders) < 2 || same[t] {
			continue
		}
		seed := m.offer(holders)
		for _, other := range seed.traits {
			same[other] = same[other] || len(having[other]) == len(holders)
		}
		seeds = append(seeds, seed)
	}
	slices.SortStableFunc(seeds, func(a, b offer) int { return cmp.Compare(b.saving, a.saving) })
	var best offer
	for _, o := range seeds[:min(len(seeds), seedsTried)] {
		for {
			if o.saving > best.saving && accept(o) {
				best = o
			}
			if o.next < 0 {
				break
			}
			o = m.offer(slices.DeleteFunc(slices.Clone(o.holders), func(h *holder) bool { return !slices.Contains(h.traits, o.next) }))
		}
	}
	return best
}
