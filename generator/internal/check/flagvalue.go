package check

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const flagValue = "flag-value"

type typedText struct{ kind, text string }

func startFlagValues(*project) func(*subject) {
	wanted := memo(wantedInstead)
	return func(s *subject) {
		for run, call := range s.calls() {
			for _, flag := range call.Flags {
				kind := call.Table.Type(flag.Name)
				value := flag.Value
				if kind == "" || value.Dynamic {
					continue
				}
				hint := ""
				switch choices := call.Table.Values[flag.Name]; {
				case flag.Bare:
					s.report(nil, diag.Error(flag.Pos, flagValue, "--%s has no value", flag.Name).Hintf("write --%s=VALUE", flag.Name))
				case len(choices) > 0 && !slices.Contains(choices, value.Text):
					hint = diag.Suggestion(value.Text, choices)
				case kind == cmdline.List && splitsByMistake(run, call, flag):
					s.report(value.Node, diag.Error(value.Pos, flagValue, "%s splits each value of --%s at its commas", call, flag.Name).
						Hintf("give each part as an item of its own, or pass this value another way"))
				case kind != cmdline.String:
					hint = wanted(typedText{kind, value.Text})
				}
				if hint != "" {
					s.report(value.Node, diag.Error(value.Pos, flagValue, "--%s cannot be %q", flag.Name, value.Text).
						Hintf("%s", hint).As(flag.Name))
				}
			}
		}
	}
}

// wantedInstead says what would do, or "" if the program reads the value.
func wantedInstead(value typedText) (hint string) {
	var err error
	switch value.kind {
	case cmdline.Bool:
		_, err = strconv.ParseBool(value.text)
		hint = "write true or false"
	case cmdline.Int:
		_, err = strconv.ParseInt(value.text, 0, 64)
		hint = "write a whole number"
	case cmdline.Float:
		_, err = strconv.ParseFloat(value.text, 64)
		hint = "write a number"
	case cmdline.Duration:
		_, err = time.ParseDuration(value.text)
		hint = "write a duration with its unit, such as 90m or 2h"
	case cmdline.Regex:
		_, err = syntax.Parse(value.text, syntax.Perl)
		if fault, ok := errors.AsType[*syntax.Error](err); ok {
			hint = fmt.Sprintf("write a regular expression in Go's syntax: %s: `%s`", fault.Code, fault.Expr)
		}
	}
	if err == nil {
		return ""
	}
	return hint
}

var variables = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*=[^,]*(,[A-Z_][A-Z0-9_]*=[^,]*)*$`)

// splitsByMistake lets pass the commas that are meant to separate: those of A=1,B=2, and of a command that is a flag's only value.
func splitsByMistake(run *cmdline.Run, call *cmdline.Call, flag cmdline.Flag) bool {
	first, _, splits := strings.Cut(flag.Value.Text, ",")
	if !splits || variables.MatchString(flag.Value.Text) {
		return false
	}
	return strings.Contains(first, "=") || !run.ByHand && slices.ContainsFunc(call.Flags, func(other cmdline.Flag) bool {
		return other.Name == flag.Name && other.Value.Text != flag.Value.Text
	})
}
