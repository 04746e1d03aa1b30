package layer

import (
	"fmt"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// A value in a template is a text, or a list or map of values. Each keeps its spelling: no is false in `if`, and prints as no.

// quotedWord is a word for false that was written in quotes, and so may be meant as text.
type quotedWord string

// plain gives a var as text/template takes it.
func plain(value *tree.Node) any {
	switch {
	case value.Kind == tree.List:
		return lists.Map(value.Items, plain)
	case value.Kind == tree.Map:
		entries := make(map[string]any, len(value.Entries))
		for _, entry := range value.Entries {
			entries[entry.Key] = plain(entry.Value)
		}
		return entries
	case value.Quoted && meansFalse(value.Text):
		return quotedWord(value.Text)
	}
	return value.Text
}

func text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return fmt.Sprint(value)
}

func meansFalse(word string) bool {
	value, isSwitch := tree.ParseBool(word)
	return isSwitch && !value
}

// tested is what if, and, or and not see of a value. source is the value as the template names it.
func (m *Merger) tested(source string, value any) (any, error) {
	if word, isQuoted := value.(quotedWord); isQuoted {
		return nil, m.ambiguous(source, string(word), "write it without quotes to mean false")
	}
	word, isText := value.(string)
	switch {
	case isText && word == "0":
		return nil, m.ambiguous(source, word, "write false to mean false")
	case isText && meansFalse(word):
		return false, nil
	}
	return value, nil
}

// testedAndKept is tested for with and or, which also pass the value on, as in {{with .swap}}--swap={{.}}{{end}}.
func (m *Merger) testedAndKept(source string, value any) (any, error) {
	word, isText := value.(string)
	switch {
	case isText && word == "0":
		return word, nil
	case isText && meansFalse(word) && !strings.EqualFold(word, "false"):
		return nil, m.ambiguous(source, word, "write false to mean false")
	}
	return m.tested(source, value)
}

func (m *Merger) ambiguous(source, word, asSwitch string) error {
	problem := templateError("%s is %q, which could mean false, or be text", source, word).
		Hintf(`%s; for text, test {{if ne %s ""}}`, asSwitch, source)
	return fails(m.scope.citing(problem))
}

// citing adds where the vars that the template has read so far are set.
func (s *scope) citing(problem diag.Problem) diag.Problem {
	return (&tree.Node{Via: s.via}).Cite(problem)
}

// sameValue also holds for two spellings of one switch, such as no and false.
func sameValue(a, b any) bool {
	first, firstIsSwitch := tree.ParseBool(text(a))
	second, secondIsSwitch := tree.ParseBool(text(b))
	if firstIsSwitch && secondIsSwitch {
		return first == second
	}
	return text(a) == text(b)
}

// printed refuses a list or a map, which Go would write into the job as [a b].
func (m *Merger) printed(source string, value any) (any, error) {
	var problem diag.Problem
	switch value.(type) {
	case []any:
		problem = templateError("{{%s}} is a list, and a template gives one text", source).
			Hintf(`write {{join " " %s}}, or pick one with index`, source)
	case map[string]any:
		problem = templateError("{{%s}} is a map, and a template gives one text", source).Hintf("pick one of its values with index")
	default:
		return value, nil
	}
	return nil, fails(m.scope.citing(problem))
}
