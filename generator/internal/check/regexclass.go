package check

import (
	"regexp"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const regexClass = "regex-class"

// wordInClass finds unescaped brackets around something with four letters in a row. [[:alpha:]] is no such thing.
var wordInClass = regexp.MustCompile(`(?:^|[^\\\[])(\[\^?(?:[\w.-][\w .:-]*)?[A-Za-z][a-z]{3}[\w .:-]*\])`)

func startRegexClasses(*project) func(*subject) {
	classIn := memo(wordInClass.FindStringSubmatch)
	return func(s *subject) {
		look := func(pattern cmdline.Word, hint string) {
			if class := classIn(pattern.Text); class != nil {
				s.report(pattern.Node, diag.Warning(pattern.Pos, regexClass, "%s matches one character, not that word", class[1]).
					Hintf("%s", hint))
			}
		}
		for _, call := range s.calls() {
			for _, flag := range call.Flags {
				if !flag.Value.Dynamic && call.Table.Type(flag.Name) == cmdline.Regex {
					look(flag.Value, `write \[ and \] for brackets, inside single quotes`)
				}
			}
		}
		for _, pin := range s.Pins {
			for _, field := range pin.Source.Fields() {
				if field.IsPattern {
					pattern := cmdline.Word{Text: field.Text.Value, Pos: field.Text.Pos}
					look(pattern, "write the word without brackets; a gce source leaves names out with exclude")
				}
			}
		}
	}
}
