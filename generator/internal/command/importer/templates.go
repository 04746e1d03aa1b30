package importer

import (
	"slices"
	"strings"
	"unique"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// What a template costs, in characters. The bar is high on purpose: each template is one more thing for a reader to look up.
const (
	useCost     = 16
	leastSaving = 300
	// nestingCost is what each key above a setting adds to it.
	nestingCost = 10
)

// concern is what a template is about. One that mixed whatever its jobs happen to share would be shorter, but have no name.
type concern int

const (
	commandConcern concern = iota
	envConcern
	cloneConcern
	podConcern
	reportConcern
	// ownConcern is what says which job this is. No template holds it.
	ownConcern
)

func (s setting) concern() concern {
	key := s.key()
	switch {
	case s.isVar(), s.isWaiver(), s.path == namePath, key == "description", key == "testgrid-tab-name":
		return ownConcern
	case s.isCommandLine(), s.keys()[0] == "kubetest2":
		return commandConcern
	case key == "env":
		return envConcern
	case key == "extra_refs", key == "path_alias":
		return cloneConcern
	case key == "cluster", strings.HasPrefix(s.path, pathOf("job", "spec")), s.parent() == pathOf("job", "labels"):
		return podConcern
	}
	return reportConcern
}

// drawTemplates moves what several layers have in common into templates, one concern at a time, the largest saving first.
// The bar rises with the number of jobs, so that a large team does not get a template for every coincidence.
func drawTemplates(layers []*draft, jobs int) []*draft {
	least := max(leastSaving, 3*jobs/4)
	repeated := repeatedSettings(layers)
	var templates []*draft
	draw := func(c concern, isSeed func(setting) bool, least int) {
		isOnOffer := func(l *draft, s setting) bool { return s.concern() == c && !repeated[placed{l, s.id}] }
		for {
			best := bestOffer(findTraits(layers, isOnOffer), isSeed)
			if best.saving < least {
				return
			}
			templates = append(templates, best.draw())
		}
	}
	// Args go first, and take their command along. The command alone would make a template that nearly every job names.
	// Their bar is lower, since a command line's vars make sense only with its template.
	draw(commandConcern, func(s setting) bool { return s.key() == "args" }, least/2)
	for c := range ownConcern {
		draw(c, func(setting) bool { return true }, least)
	}
	return templates
}

type placed struct {
	layer *draft
	id    unique.Handle[string]
}

// repeatedSettings finds those that restore what an earlier layer of the job had. A template applies once, so it could not give them.
func repeatedSettings(layers []*draft) map[placed]bool {
	type given struct {
		job *member
		id  unique.Handle[string]
	}
	seen := map[given]bool{}
	repeated := map[placed]bool{}
	for _, l := range layers {
		for _, s := range l.settings {
			for _, m := range l.jobs {
				if seen[given{m, s.id}] {
					repeated[placed{l, s.id}] = true
				}
				seen[given{m, s.id}] = true
			}
		}
	}
	return repeated
}

// trait is a setting that layers can share. A template's items go before a layer's own,
// so two layers share an item of a list only if they share the one before it.
type trait struct {
	setting setting
	holders []*holder
}

// holder is a layer, with the trait of each of its settings; nil for one that is not on offer.
type holder struct {
	*draft
	traits []*trait
}

// offer is a possible template: all that the holders of one trait have in common.
type offer struct {
	holders []*holder
	traits  []*trait
	saving  int
}

func bestOffer(traits []*trait, isSeed func(setting) bool) offer {
	var best offer
	for _, t := range traits {
		if len(t.holders) < 2 || !isSeed(t.setting) {
			continue
		}
		o := offer{holders: t.holders}
		o.traits = filter(t.holders[0].traits, func(other *trait) bool {
			return other != nil && all(t.holders, func(h *holder) bool { return slices.Contains(h.traits, other) })
		})
		for _, shared := range o.traits {
			o.saving += (len(o.holders) - 1) * (shared.setting.weight() + nestingCost*len(shared.setting.keys()))
		}
		o.saving -= len(o.holders) * useCost
		if o.saving > best.saving && !o.isTrivial() {
			best = o
		}
	}
	return best
}

// isTrivial is true of one short value, which the template's name would only repeat.
func (o offer) isTrivial() bool {
	first := o.traits[0].setting
	return len(o.traits) == 1 && first.value.Kind != tree.List && first.weight() < 2*useCost
}

func findTraits(layers []*draft, isOnOffer func(*draft, setting) bool) []*trait {
	type traitKey struct {
		id     unique.Handle[string]
		before *trait
	}
	var traits []*trait
	known := map[traitKey]*trait{}
	for _, l := range layers {
		h := &holder{draft: l, traits: make([]*trait, len(l.settings))}
		last := map[string]*trait{}
		for i, s := range l.settings {
			if !isOnOffer(l, s) {
				continue
			}
			key := traitKey{s.id, last[s.path]}
			if known[key] == nil {
				known[key] = &trait{setting: s}
				traits = append(traits, known[key])
			}
			t := known[key]
			t.holders = append(t.holders, h)
			h.traits[i] = t
			last[s.path] = t
		}
	}
	return traits
}

// draw makes the template, and has its holders use it.
func (o offer) draw() *draft {
	template := &draft{settings: mapSlice(o.traits, func(t *trait) setting { return t.setting })}
	for _, h := range o.holders {
		var kept []setting
		for i, s := range h.settings {
			if !slices.Contains(o.traits, h.traits[i]) {
				kept = append(kept, s)
			}
		}
		h.settings = kept
		h.uses = append(h.uses, template)
		template.jobs = append(template.jobs, h.jobs...)
	}
	if template.settings[0].concern() == commandConcern {
		template.takeUsualVars(o.holders)
	}
	return template
}

// takeUsualVars gives a command line the commonest value of each var that all its users set.
func (d *draft) takeUsualVars(users []*holder) {
	vars := slices.Concat(mapSlice(users, func(h *holder) []setting { return filter(h.settings, setting.isVar) })...)
	for _, values := range groupBy(vars, func(s setting) string { return s.path }) {
		usual := commonest(values)
		if len(values) < len(users) || len(usual) < 2 {
			continue
		}
		d.settings = append(d.settings, usual[0])
		for _, h := range users {
			h.settings = filter(h.settings, func(s setting) bool { return s.id != usual[0].id })
		}
	}
}
