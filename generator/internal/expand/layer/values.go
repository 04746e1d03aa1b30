package layer

import (
	"strconv"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// truth is the text true or false. It works in `if`, and is still text to printf.
type truth bool

func (t truth) String() string { return strconv.FormatBool(bool(t)) }

// single gives a text as text/template takes it.
func single(text string) any {
	if text == "true" || text == "false" {
		return truth(text == "true")
	}
	return text
}

// plain gives a var as text/template takes it. Quotes keep true or false a text, but for those that a template needs.
func plain(value *tree.Node) any {
	switch {
	case value.Kind == tree.List:
		items := make([]any, len(value.Items))
		for i, item := range value.Items {
			items[i] = plain(item)
		}
		return items
	case value.Kind == tree.Map:
		entries := make(map[string]any, len(value.Entries))
		for _, entry := range value.Entries {
			entries[entry.Key] = plain(entry.Value)
		}
		return entries
	case value.Quoted:
		return value.Text
	}
	return single(value.Text)
}
