package layer

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// table is a var that is a map, or a part of one, as it is written. Only what a job reads of it is rendered.
type table struct {
	// keys lead from vars to the entry.
	keys  []string
	entry *tree.Entry
	// siblings are the entries of the map that holds this one.
	siblings []tree.Entry
}

func (t table) name() string { return strings.Join(t.keys, ".") }

func (t table) part(key string) (table, bool) {
	entry := t.entry.Value.Entry(key)
	if entry == nil || !isSet(entry.Value) {
		return table{}, false
	}
	return table{keys: append(slices.Clip(t.keys), key), entry: entry, siblings: t.entry.Value.Entries}, true
}

// lacks reports a key that is not there. A slip gives one problem, at the line that has it: in the table, or in the template.
func (t table) lacks(key string, template diag.Pos) error {
	var known []string
	for _, entry := range t.entry.Value.Entries {
		if isSet(entry.Value) {
			known = append(known, entry.Key)
		}
	}
	hasKey := func(row tree.Entry) bool { return row.Value.Entry(key) != nil }
	if len(t.siblings) > 1 && !slices.ContainsFunc(t.siblings, hasKey) {
		parent := strings.Join(t.keys[:len(t.keys)-1], ".")
		return fails(templateError("no row of %s has %q", parent, key).Suggest(key, known).As("no row has the key"))
	}
	problem := diag.Error(t.entry.Pos, diag.CheckTemplate, "%s has no %q", t.name(), key).
		Notef(template, "it is read here").As("missing key")
	if len(known) == 0 {
		return fails(problem.Hintf("write it as a map, such as {%s: VALUE}", key))
	}
	if nearest, isNear := diag.Nearest(key, known); isNear {
		return fails(problem.Hintf("add it, or correct %q if that is meant for it", nearest))
	}
	return fails(problem.Hintf("add it"))
}
