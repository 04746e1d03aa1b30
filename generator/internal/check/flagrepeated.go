package check

import (
	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const flagRepeated = "flag-repeated"

func checkRepeatedFlags(s *subject) {
	for _, call := range s.calls() {
		for _, flag := range call.Flags {
			kind := call.Table.Type(flag.Name)
			if kind == "" || kind == cmdline.List || kind == cmdline.Array || call.Flag(flag.Name).Value.Text == flag.Value.Text {
				continue
			}
			hint := "give it one value"
			if kind == cmdline.Regex {
				hint = "join the patterns with |"
			}
			s.report(nil, diag.Error(flag.Pos, flagRepeated, "--%s has several values, and %s keeps only the last", flag.Name, call).
				Hintf("%s", hint))
		}
	}
}
