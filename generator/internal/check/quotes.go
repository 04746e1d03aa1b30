package check

import (
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const quotes = "quotes"

func checkQuotes(s *subject) {
	for _, call := range s.calls() {
		for _, flag := range call.Flags {
			// A value of another type fails the check of values.
			switch call.Table.Type(flag.Name) {
			case cmdline.String, cmdline.Regex, cmdline.List, cmdline.Array:
				if value := flag.Value; isQuoted(value.Text) {
					s.report(value.Node, diag.Warning(value.Pos, quotes, "the quote marks reach %s as part of --%s", call, flag.Name).
						Hintf("remove them: no shell is left to do it"))
				}
			}
		}
	}
}

func isQuoted(text string) bool {
	if len(text) < 2 || text[0] != '"' && text[0] != '\'' {
		return false
	}
	return strings.IndexByte(text[1:], text[0]) == len(text)-2
}
