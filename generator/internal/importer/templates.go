package importer

import (
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// concern is what a template is about. One that mixed whatever its jobs happen to share would be shorter, but have no name.
type concern int

const (
	anyConcern concern = iota
	commandConcern
	envConcern
	cloneConcern
	podConcern
	reportConcern
	// ownConcern is what says which job this is.
	ownConcern
)

func (s setting) concern() concern {
	switch key, keys := s.key(), s.keys(); {
	case s.isVar(), s.path == namePath, key == "description", key == "testgrid-tab-name":
		return ownConcern
	case key == "args", key == "command":
		return commandConcern
	case key == "env", key == "volumes", key == "volumeMounts":
		return envConcern
	case key == "extra_refs", key == "path_alias":
		return cloneConcern
	case key == "cluster", len(keys) > 1 && (keys[1] == "spec" || keys[1] == "labels"):
		return podConcern
	}
	return reportConcern
}

// drawer makes the templates of one folder.
type drawer struct {
	namer
	templates []*draft
}

// drawTemplates moves what grids share into templates: a base, one for each kind of job, then those of single concerns,
// and last those of families, which are jobs that their names set apart.
func drawTemplates(grids []*grid, n namer) []*draft {
	d := drawer{namer: n}
	holders := column(grids, func(g *grid) *holder {
		g.settings = slices.Concat(column(g.settings, setting.items)...)
		return &holder{grid: g}
	})
	d.drawBase(holders, "base")
	based := slices.DeleteFunc(slices.Clone(holders), func(h *holder) bool { return len(h.uses) < len(d.templates) })
	for _, kind := range spec.Kinds {
		d.drawBase(slices.DeleteFunc(slices.Clone(based), func(h *holder) bool { return h.jobs[0].Kind != kind }), string(kind))
	}
	for c := commandConcern; c < ownConcern; c++ {
		mine(holders, c, func(offer) bool { return true }, func(t *draft, users []*holder) {
			d.add(t, users)
			t.name = d.forConcern(t, c, d.templates)
			if c == commandConcern {
				t.adoptDefaults(users, setting.isVar)
			}
		})
	}
	isFamily := func(o offer) bool { return o.saving >= leastFamilySaving && d.family(jobsOf(o.holders)) != "" }
	mine(holders, anyConcern, isFamily, func(t *draft, users []*holder) {
		d.add(t, users)
		t.name = d.forFamily(t)
	})
	for _, h := range holders {
		h.pruneUses()
	}
	return d.templates
}

func jobsOf(holders []*holder) []*original {
	return slices.Concat(column(holders, func(h *holder) []*original { return h.jobs })...)
}

func (d *drawer) add(t *draft, users []*holder) {
	t.jobs, d.templates = jobsOf(users), append(d.templates, t)
	for _, h := range users {
		h.uses, h.open = append(h.uses, t), append(h.open, t)
	}
}

// drawBase makes a template of what nearly all the grids set, with the values that most of them have.
func (d *drawer) drawBase(holders []*holder, suffix string) {
	if len(holders) < 2 {
		return
	}
	users := holders
	for _, usual := range usualSettings(holders) {
		fewer := slices.DeleteFunc(slices.Clone(users), func(h *holder) bool { return !h.overrides(usual) })
		if 10*len(fewer) >= 9*len(holders) {
			users = fewer
		}
	}
	base := &draft{}
	trial := column(users, func(h *holder) *holder { return &holder{grid: &grid{draft: h.draft, axes: h.axes}} })
	if spared := base.adoptDefaults(trial, func(s setting) bool { return !s.isVar() }); spared < weightOf(base.settings)+len(users)*useCost/2 || len(base.settings) < 2 {
		return
	}
	for i, h := range users {
		h.settings = trial[i].settings
	}
	// A kind's template brings the base along.
	base.uses = slices.Clone(users[0].open)
	for _, h := range users {
		h.open = nil
	}
	base.name = d.taken.claim("-", d.team+"-"+suffix)
	d.add(base, users)
}

// usualSettings lists those that more than half of the grids have. Of a merged list, only the first item can be one.
func usualSettings(holders []*holder) []setting {
	var all []setting
	counts := map[string]int{}
	for _, h := range holders {
		for i, s := range h.settings {
			if i > 0 && h.settings[i-1].path == s.path {
				continue
			}
			if key := s.fingerprint(); counts[key] == len(holders)/2 {
				all, counts[key] = append(all, s), counts[key]+1
			} else {
				counts[key]++
			}
		}
	}
	return all
}

// overrides reports whether the grid's jobs stay the same when a template gives the setting first.
func (h *holder) overrides(usual setting) bool {
	replaces := func(l *draft) bool {
		i := slices.IndexFunc(l.settings, func(s setting) bool { return s.path == usual.path })
		if i < 0 || usual.strategy().MergesItems() {
			return i >= 0 && l == &h.draft && tree.Equal(l.settings[i].value, usual.value) && len(usual.value.Items) == 1
		}
		return tree.Equal(usual.strategy().Merge(usual.value, l.settings[i].value), l.settings[i].value)
	}
	return replaces(&h.draft) || slices.ContainsFunc(h.axes, func(a axis) bool { return !slices.Contains(column(a.values, replaces), false) })
}

// adoptDefaults moves into a template the values that most of its users have, and the others override.
// It returns how much text the users are spared.
func (d *draft) adoptDefaults(users []*holder, wanted func(setting) bool) (spared int) {
	for _, usual := range usualSettings(users) {
		if !wanted(usual) || slices.ContainsFunc(users, func(h *holder) bool { return !h.overrides(usual) }) {
			continue
		}
		d.settings = append(d.settings, usual)
		for _, h := range users {
			if i := slices.IndexFunc(h.settings, func(s setting) bool { return s.path == usual.path && tree.Equal(s.value, usual.value) }); i >= 0 {
				h.settings, spared = slices.Delete(slices.Clone(h.settings), i, i+1), spared+usual.weight()
			}
		}
	}
	return spared
}

// pruneUses drops each template that another brings along, unless naming it keeps a list or an override in order.
func (d *draft) pruneUses() {
	want, count := d.givers(), len(d.templates())
	for i := len(d.uses) - 1; i >= 0; i-- {
		shorter := draft{uses: slices.Delete(slices.Clone(d.uses), i, i+1)}
		if len(shorter.templates()) == count && maps.EqualFunc(shorter.givers(), want, slices.Equal) {
			d.uses = shorter.uses
		}
	}
}

// givers lists, for each path, the templates that give something there, in order.
func (d *draft) givers() map[string][]*draft {
	givers := map[string][]*draft{}
	for _, template := range d.templates() {
		for _, s := range template.settings {
			givers[s.path] = append(givers[s.path], template)
		}
	}
	return givers
}

// templates lists all that a layer uses, directly or not, in the order in which they apply.
func (d *draft) templates() []*draft {
	var all []*draft
	var visit func(*draft)
	visit = func(user *draft) {
		for _, template := range user.uses {
			if !slices.Contains(all, template) {
				visit(template)
				all = append(all, template)
			}
		}
	}
	visit(d)
	return all
}
