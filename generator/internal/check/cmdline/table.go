package cmdline

import (
	_ "embed"
	"maps"
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// The types of flags.
const (
	String   = "string"
	Regex    = "regex"
	Bool     = "bool"
	Int      = "int"
	Float    = "float"
	Duration = "duration"
	// List accumulates, and splits each value at its commas.
	List = "list"
	// Array accumulates.
	Array = "array"
)

var types = []string{String, Regex, Bool, Int, Float, Duration, List, Array}

// anyDeployer names the table of the flags that kubetest2 gives every deployer.
const anyDeployer = "*"

//go:embed tables.yaml
var builtIn []byte

// Table is what a deployer or tester accepts.
type Table struct {
	// Types maps each flag to its type.
	Types    map[string]string
	Values   map[string][]string
	Defaults map[string]string
	Required []string
	OneOf    [][]string
	Expands  []string
	Rules    []spec.FlagRule
}

// Type is a flag's type, or "" if the flag or the table is unknown.
func (t *Table) Type(flag string) string {
	if t == nil {
		return ""
	}
	return t.Types[flag]
}

// Names lists the flags.
func (t *Table) Names() []string { return slices.Sorted(maps.Keys(t.Types)) }

// Tables holds tables by the program's name.
type Tables struct {
	Deployers, Testers map[string]*Table
}

// withoutTable names the public programs whose flags are not checked, so that they are not taken for misspellings.
var withoutTable = map[kubetest2.Role][]string{
	kubetest2.Deployer: {"gke", "kind", "kops", "aks", "eks", "eksapi", "eksctl", "tf"},
	kubetest2.Tester:   {"exec", "clusterloader2", "kops", "ginkgo-v1", "multi"},
}

func (t Tables) of(role kubetest2.Role) map[string]*Table {
	if role == kubetest2.Deployer {
		return t.Deployers
	}
	return t.Testers
}

// Names lists the known programs of a role, with a table or without.
func (t Tables) Names(role kubetest2.Role) []string {
	names := slices.AppendSeq(slices.Clone(withoutTable[role]), maps.Keys(t.of(role)))
	return slices.DeleteFunc(names, func(name string) bool { return name == anyDeployer })
}

// LoadTables gives the built-in tables with a spec's own added, and reports what is wrong with those.
func LoadTables(own spec.FlagTables, problems *diag.List) Tables {
	const name = "built-in flag tables"
	var known spec.FlagTables
	spec.Read(source.Files{Overlay: map[string][]byte{name: builtIn}}, name, &shape.Builder{}, &known, problems)
	var common spec.FlagTable
	for _, table := range known.Deployers {
		if table.Name.Value == anyDeployer {
			common = table.Value
		}
	}
	return Tables{
		Deployers: merge(known.Deployers, own.Deployers, common, problems),
		Testers:   merge(known.Testers, own.Testers, spec.FlagTable{}, problems),
	}
}

// merge adds own to known. A program that known lacks starts from base.
func merge(known, own shape.Ordered[spec.FlagTable], base spec.FlagTable, problems *diag.List) map[string]*Table {
	tables := map[string]*Table{}
	all := slices.Concat(known, own)
	// Flags come first, since a rule in one file may name a flag from another.
	for i, written := range all {
		table := tables[written.Name.Value]
		if table == nil {
			table = &Table{Types: map[string]string{}, Values: map[string][]string{}, Defaults: map[string]string{}}
			tables[written.Name.Value] = table
			if i >= len(known) {
				table.addFlags(base, problems)
				table.addRules(base, problems)
			}
		}
		table.addFlags(written.Value, problems)
	}
	for _, written := range all {
		tables[written.Name.Value].addRules(written.Value, problems)
	}
	return tables
}

func (t *Table) addFlags(written spec.FlagTable, problems *diag.List) {
	for _, flag := range written.Flags {
		kind := flag.Value
		if !slices.Contains(types, kind.Value) {
			problems.Add(diag.Error(kind.Pos, diag.CheckSpec, "unknown type of flag %q", kind.Value).Suggest(kind.Value, types))
			kind.Value = Array // the type that takes anything
		}
		t.Types[flag.Name.Value] = kind.Value
	}
}

func (t *Table) addRules(written spec.FlagTable, problems *diag.List) {
	known := func(flags ...spec.Text) bool {
		before := problems.Errors()
		for _, flag := range flags {
			if t.Types[flag.Value] == "" {
				problems.Add(diag.Error(flag.Pos, diag.CheckSpec, "the table has no flag %q", flag.Value).Suggest(flag.Value, t.Names()))
			}
		}
		return problems.Errors() == before
	}
	for _, flag := range written.Values {
		if known(flag.Name) {
			t.Values[flag.Name.Value] = append(t.Values[flag.Name.Value], texts(flag.Value)...)
		}
	}
	for _, flag := range written.Defaults {
		if known(flag.Name) {
			t.Defaults[flag.Name.Value] = flag.Value.Value
		}
	}
	if known(written.Required...) {
		t.Required = append(t.Required, texts(written.Required)...)
	}
	if known(written.Expands...) {
		t.Expands = append(t.Expands, texts(written.Expands)...)
	}
	for _, group := range written.OneOf {
		if known(group...) && len(group) > 0 {
			t.OneOf = append(t.OneOf, texts(group))
		}
	}
	for _, rule := range written.Rules {
		named := slices.Concat(rule.Needs, rule.Ignores)
		for _, condition := range slices.Concat(rule.When, rule.Unless) {
			named = append(named, condition.Name)
		}
		if len(rule.When)+len(rule.Unless) == 0 || len(rule.Needs)+len(rule.Ignores) == 0 {
			problems.Add(diag.Error(rule.Pos, diag.CheckSpec, "a rule needs when or unless, and needs or ignores").
				Hintf("write {when: {FLAG: VALUE}, needs: [FLAG]}"))
		} else if known(named...) {
			t.Rules = append(t.Rules, rule)
		}
	}
}

func texts(list []spec.Text) []string {
	values := make([]string, len(list))
	for i, text := range list {
		values[i] = text.Value
	}
	return values
}
