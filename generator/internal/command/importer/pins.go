package importer

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// table holds pins, or vars: each has a name, and a value on some releases.
type table struct {
	rows  []*row
	names nameSet
}

type row struct {
	// subject is what it is a value of, such as an image's name or a variable.
	name, subject string
	values        map[string]string
}

// add finds a row of the subject that has some of the values and contradicts none, or else makes one with a free name.
func (t *table) add(subject string, values map[string]string, names ...string) *row {
	agrees := func(r *row) bool {
		shared := lists.Filter(slices.Collect(maps.Keys(values)), func(release string) bool {
			_, has := r.values[release]
			return has
		})
		isSame := func(release string) bool { return r.values[release] == values[release] }
		return r.subject == subject && len(shared) > 0 && lists.All(shared, isSame)
	}
	if i := slices.IndexFunc(t.rows, agrees); i >= 0 {
		maps.Copy(t.rows[i].values, values)
		return t.rows[i]
	}
	t.rows = append(t.rows, &row{name: t.names.claim("_", names...), subject: subject, values: values})
	return t.rows[len(t.rows)-1]
}

// use is a text of some jobs, with its value on each of their releases.
type use struct {
	jobs   series
	at     spot
	values map[string]string
}

func (u use) replaceWith(action string) {
	for _, m := range u.jobs {
		m.rewrite(func(at spot, text string) string {
			if at == u.at {
				return action
			}
			return text
		})
	}
}

// uses lists the wanted texts of the series' jobs, those at one spot together.
func (s series) uses(releaseOf func(*member) string, isWanted func(spot, string) bool) []use {
	var uses []use
	for _, m := range s {
		m.rewrite(func(at spot, text string) string {
			if isWanted(at, text) {
				uses = append(uses, use{series{m}, at, map[string]string{releaseOf(m): text}})
			}
			return text
		})
	}
	return lists.Map(lists.GroupBy(uses, func(u use) spot { return u.at }), func(same []use) use {
		for _, u := range same[1:] {
			same[0].jobs = append(same[0].jobs, u.jobs...)
			maps.Copy(same[0].values, u.values)
		}
		return same[0]
	})
}

// commonestFirst gives the plainest name to the values that most jobs have.
func commonestFirst(uses []use) []use {
	alike := lists.GroupBy(uses, func(u use) string { return fmt.Sprint(u.at.owner, u.values) })
	slices.SortStableFunc(alike, func(a, b []use) int { return len(b)*len(b[0].jobs) - len(a)*len(a[0].jobs) })
	return slices.Concat(alike...)
}

// pinImages makes a pin of every image that cannot move. A job reads a pin of one name on all its releases.
func (d *design) pinImages(all []series) {
	d.pins = tableOf(d.project.Pins)
	trunk := spec.Master
	if d.project.Spec != nil {
		trunk = d.project.Spec.Trunk()
	}
	if !d.axes[0].isRelease() {
		// Such jobs all read the trunk's file, so each needs a pin of its own there.
		all = lists.Map(slices.Concat(all...), func(m *member) series { return series{m} })
	}
	fileOf := func(m *member) string { return cmp.Or(m.cell[spec.ReleaseAxis], trunk) }
	isImage := func(at spot, image string) bool { return at.field == "image" && isExact(image) }
	for _, u := range commonestFirst(flatMap(all, func(s series) []use { return s.uses(fileOf, isImage) })) {
		first := u.jobs[0]
		image := u.values[fileOf(first)]
		name, tag, _ := strings.Cut(strings.Replace(path.Base(image), "@sha256", "", 1), ":")
		if first.isOfBranch() && fileOf(first) == trunk {
			name += "-" + first.release
		}
		tagEnd := strings.TrimPrefix(tag[strings.LastIndex(tag, "-")+1:], first.number())
		r := d.pins.add(name, u.values, plainName(name), plainName(name+"-"+tagEnd), plainName(name+"-"+first.test))
		u.replaceWith(fmt.Sprintf("{{pin %q}}", r.name))
	}
}

// tableOf holds the pins that the project has already.
func tableOf(pins pin.Set) *table {
	t := &table{names: nameSet{}}
	names := flatMap(slices.Collect(maps.Values(pins)), (*pin.Release).Names)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		r := t.add(name, map[string]string{}, name)
		for _, release := range pins {
			if p := release.Pins[name]; p != nil {
				r.values[release.Name] = p.Image.Value
			}
		}
	}
	return t
}

func isExact(image string) bool {
	p := pin.Pin{Image: spec.Text{Value: image}}
	return strings.Contains(path.Base(image), ":") && !strings.Contains(image, "{{") && p.Source.Doubt(p.Pinned()).Message == ""
}

// makeReleaseVars makes a var of each one-line text in which a job's releases differ. Scripts read better in place.
func (d *design) makeReleaseVars(all []series) {
	d.vars = &table{names: d.varNames}
	if !d.axes[0].declared {
		return // the axis is the project's own
	}
	for _, u := range commonestFirst(flatMap(lists.Filter(all, series.hasMasterAndBranch), series.differences)) {
		prefix, subject := u.at.nameOf(u.values[spec.Master])
		for release, value := range u.values {
			u.values[release] = strings.TrimPrefix(value, prefix)
		}
		r := d.vars.add(subject, u.values, varName(subject), varName(u.jobs[0].test+" "+subject), varName(u.jobs[0].Name+" "+subject))
		u.replaceWith(prefix + reference(r.name))
	}
}

// differences lists the texts that every release has, and not all alike.
func (s series) differences() []use {
	fitsVar := func(at spot, text string) bool {
		return !strings.Contains(text, "\n") && !at.namesItem() && !isBranchForm(at.field)
	}
	return lists.Filter(s.uses(func(m *member) string { return m.release }, fitsVar), func(u use) bool {
		return len(u.jobs) == len(s) && !lists.All(s, func(m *member) bool { return u.values[m.release] == u.values[spec.Master] })
	})
}
