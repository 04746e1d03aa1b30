package check

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// The checks that follow a table's rules.
const (
	flagRequired = "flag-required"
	flagUnused   = "flag-unused"
)

// anyValue, in a rule's condition, is any value but an empty one or false.
const anyValue = "*"

func checkRequiredFlags(s *subject) {
	for run, call := range s.calls() {
		if call.Table == nil || call.Open {
			continue
		}
		lacks := func(name string) bool { return !call.Has(name) && !misplaced(run, call, name) }
		for _, name := range call.Table.Required {
			if lacks(name) && (call.Flag(name) == nil || call.Table.Type(name) != cmdline.Bool) {
				s.report(nil, diag.Error(call.Name.Pos, flagRequired, "%s needs --%s", call, name).Hintf("%s", howToAdd(run, call, name)))
			}
		}
		for _, group := range call.Table.OneOf {
			first := slices.IndexFunc(group, call.Has)
			if !slices.ContainsFunc(group, func(name string) bool { return !lacks(name) }) {
				s.report(nil, diag.Error(call.Name.Pos, flagRequired, "%s needs one of --%s", call, strings.Join(group, ", --")).
					Hintf("%s", howToAdd(run, call, group[0])))
			}
			for _, name := range group[first+1:] {
				if call.Has(name) {
					s.report(nil, diag.Error(call.Flag(name).Pos, flagRequired,
						"%s takes only one of --%s and --%s", call, group[first], name).
						Notef(call.Flag(group[first]).Pos, "the other is set here").Hintf("remove one of the two"))
				}
			}
		}
		for _, rule := range call.Table.Rules {
			for _, name := range rule.Needs {
				if holds(rule, call) && lacks(name.Value) {
					s.report(nil, diag.Error(call.Name.Pos, flagRequired, "%s, %s needs --%s", condition(rule, call), call, name.Value).
						Hintf("%s", howToAdd(run, call, name.Value)))
				}
			}
		}
	}
}

// misplaced is true of a flag that is there but misspelt, or on the wrong side of the --. The check of names reports that.
func misplaced(run *cmdline.Run, call *cmdline.Call, name string) bool {
	if call.Table == nil {
		return false
	}
	for _, holder := range []*cmdline.Call{&run.Deployer, &run.Tester} {
		for _, flag := range holder.Flags {
			if holder.Table == nil || holder.Table.Type(flag.Name) != "" {
				continue
			}
			if nearest, _ := diag.Nearest(flag.Name, call.Table.Names()); nearest == name {
				return true
			}
		}
	}
	return false
}

func howToAdd(run *cmdline.Run, call *cmdline.Call, name string) string {
	switch {
	case run.ByHand:
		return "add --" + name
	case call == &run.Tester:
		return "add " + name + " to testerFlags"
	}
	return "add " + name + " to flags"
}

func checkUnusedFlags(s *subject) {
	for run, call := range s.calls() {
		if run.Tester.Name.Text == "" && !call.Open && len(run.Tester.Flags) > 0 {
			s.report(nil, diag.Error(run.Tester.Flags[0].Pos, flagUnused, "there is no tester, so what follows -- reaches nothing").
				Hintf("add --test=NAME before the --"))
		}
		if call.Table == nil {
			continue
		}
		for _, rule := range call.Table.Rules {
			for _, name := range rule.Ignores {
				if call.Has(name.Value) && holds(rule, call) {
					s.report(nil, diag.Error(call.Flag(name.Value).Pos, flagUnused,
						"%s, --%s reaches nothing in %s", condition(rule, call), name.Value, call).
						Hintf("remove it, or move it into a rule for the jobs that read it").As(name.Value))
				}
			}
		}
	}
}

// holds is false where a rule depends on a value that only the running job knows.
func holds(rule spec.FlagRule, call *cmdline.Call) bool {
	matches := func(name string, values []spec.Text) (matches, known bool) {
		text, known := call.Value(name)
		fits := func(v spec.Text) bool { return v.Value == text || v.Value == anyValue && call.Has(name) }
		return slices.ContainsFunc(values, fits), known
	}
	for _, term := range rule.When {
		if matches, known := matches(term.Name.Value, term.Value); !matches || !known {
			return false
		}
	}
	for _, term := range rule.Unless {
		if matches, known := matches(term.Name.Value, term.Value); matches || !known {
			return false
		}
	}
	return true
}

// condition words why a rule holds, by its first term.
func condition(rule spec.FlagRule, call *cmdline.Call) string {
	term := slices.Concat(rule.When, rule.Unless)[0]
	text, _ := call.Value(term.Name.Value)
	switch {
	case !call.Has(term.Name.Value) && (text == "" || call.Flag(term.Name.Value) != nil):
		return "without --" + term.Name.Value
	case slices.ContainsFunc(term.Value, func(v spec.Text) bool { return v.Value == anyValue }) && call.Has(term.Name.Value):
		return "with --" + term.Name.Value
	}
	return "with --" + term.Name.Value + "=" + text
}
