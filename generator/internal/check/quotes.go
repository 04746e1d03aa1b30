package check

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const quotes = "quotes"

func checkQuotes(s *subject) {
	for _, call := range s.calls() {
		for _, flag := range call.Flags {
			// A value of another type fails the check of values.
			if value := flag.Value; isText(call.Table.Type(flag.Name)) && isQuoted(value.Text) {
				s.report(value.Node, diag.Warning(value.Pos, quotes, "the quote marks reach %s as part of --%s", call, flag.Name).
					Hintf("remove them: no shell is left to do it"))
			}
			checkQuotesClose(s, "--"+flag.Name, flag.Value)
		}
	}
	for _, c := range s.containers {
		for _, variable := range c.Env() {
			if value := variable.Value(); value != nil {
				checkQuotesClose(s, variable.Name().String(), wordOf(value))
			}
		}
		// Other programs take such values too, as in make TEST_ARGS=... or kubetest --test_args=...
		if len(c.Runs) == 0 {
			for _, word := range c.Words {
				name, value, _ := strings.Cut(word.Text, "=")
				word.Text = value
				checkQuotesClose(s, name, word)
			}
		}
	}
}

func isText(kind string) bool {
	return kind == cmdline.String || kind == cmdline.Regex || kind == cmdline.List || kind == cmdline.Array
}

func isQuoted(text string) bool {
	if len(text) < 2 || text[0] != '"' && text[0] != '\'' {
		return false
	}
	return strings.IndexByte(text[1:], text[0]) == len(text)-2
}

// holdsWords is true of a flag or a variable, such as --test-args or GINKGO_FLAGS, that its reader splits as a shell would.
func holdsWords(name string) bool {
	last := name[strings.LastIndexAny(name, "-_")+1:]
	return slices.ContainsFunc([]string{"args", "flags", "options", "opts", "command"}, func(s string) bool { return strings.EqualFold(s, last) })
}

func checkQuotesClose(s *subject, name string, value cmdline.Word) {
	if value.Dynamic || !holdsWords(name) {
		return
	}
	if open := openQuote(value.Text); open != 0 {
		s.report(value.Node, diag.Warning(value.Pos, quotes, "%s is split into words, and one %c in it is never closed", name, open).
			Hintf("add the missing quote mark"))
	}
}

// openQuote gives the quote mark that is still open at the end of the words, or 0.
func openQuote(words string) (open byte) {
	for i := 0; i < len(words); i++ {
		switch char := words[i]; {
		case char == '\\' && open != '\'':
			i++
		case char == open:
			open = 0
		case open == 0 && (char == '"' || char == '\''):
			open = char
		}
	}
	return open
}
