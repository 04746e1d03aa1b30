package shape

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// PatchKey marks a list item that deletes its namesake: {name: X, $patch: delete}.
const PatchKey = "$patch"

// Conformer holds nodes to shapes.
type Conformer struct {
	Report func(diag.Problem)
	// Unmerged is set for a layer as written, where a value may still be a template and an item a $patch.
	Unmerged bool

	// merging is set inside a value that layers merge.
	merging bool
}

// Conform reports whatever in n does not fit s, and returns n with booleans and numbers typed.
// What does not fit is left out, and a misspelt key is taken as meant, so that later stages can still find their own problems.
func (c Conformer) Conform(n *tree.Node, s *Shape, key string) *tree.Node {
	if n.Kind == tree.Null {
		return n
	}
	c.merging = c.merging || s.Merges
	if list := s.list(); c.merging && list != nil && meantAsListEdit(n) {
		return c.listEdit(n, list, key)
	}
	if s.Kind == OneOf {
		if i := slices.IndexFunc(s.Choices, func(choice *Shape) bool { return choice.form() == n.Kind }); i >= 0 {
			s = s.Choices[i]
		}
	}
	switch {
	case s.Kind != Anything && n.Kind != s.form():
		c.Report(mismatch(n, s, key))
		return nil
	case n.Kind == tree.Map:
		return c.entries(n, s, key)
	case n.Kind == tree.List:
		return c.items(n, s, key)
	case s.Kind == String, c.Unmerged && strings.Contains(n.Text, "{{"):
		return n
	}
	return c.scalar(n, s, key)
}

func (s *Shape) form() tree.Kind {
	switch s.Kind {
	case Object, Map:
		return tree.Map
	case List:
		return tree.List
	case OneOf:
		return tree.Null
	}
	return tree.Scalar
}

func mismatch(n *tree.Node, s *Shape, key string) diag.Problem {
	wanted := []string{s.form().String()}
	if s.Kind == OneOf {
		wanted = nil
		for _, choice := range s.Choices {
			wanted = append(wanted, choice.form().String())
		}
	}
	p := diag.Error(n.Pos, diag.CheckSpec, "%s takes %s, not %s", key, strings.Join(wanted, " or "), n.Kind)
	switch {
	case s.form() == tree.Scalar:
		return p.Hintf(`text that starts with [ or {, or holds ": ", needs quotes`)
	case s.Kind == List && n.Kind == tree.Scalar:
		return p.Hintf("write [%s]", n.Text)
	case s.Kind == Object:
		return p.Hintf("write key: value pairs; %s", diag.Suggestion("", s.Keys()))
	case s.Kind == List:
		return p.Hintf("start each item with a dash")
	}
	return p.Hintf("write key: value pairs")
}

func (c Conformer) entries(n *tree.Node, s *Shape, parent string) *tree.Node {
	result := n
	for i, entry := range n.Entries {
		kept := entry
		if shape := c.field(n, s, &kept, parent); shape == nil {
			kept.Value = nil
		} else {
			kept.Value = c.Conform(entry.Value, shape, kept.Key)
		}
		if result == n && kept != entry {
			result = tree.NewMap(n.Pos, append(make([]tree.Entry, 0, len(n.Entries)), n.Entries[:i]...)...)
		}
		if result != n && kept.Value != nil {
			result.Entries = append(result.Entries, kept)
		}
	}
	return result
}

// field finds the shape of an entry's value, and mends the entry's key if it is a near miss.
func (c Conformer) field(n *tree.Node, s *Shape, entry *tree.Entry, parent string) *Shape {
	switch s.Kind {
	case Anything:
		return s
	case Map:
		return s.Elem
	}
	if field, ok := s.Fields[entry.Key]; ok {
		return field.Shape
	}
	c.Report(diag.Error(entry.Pos, diag.CheckSpec, "unknown key %q in %s", entry.Key, parent).Suggest(entry.Key, s.Keys()))
	nearest, ok := diag.Nearest(entry.Key, s.Keys())
	if !ok || n.Entry(nearest) != nil {
		return nil
	}
	fits := true
	trial := c
	trial.Report = func(diag.Problem) { fits = false }
	trial.Conform(entry.Value, s.Fields[nearest].Shape, nearest)
	if !fits {
		return nil
	}
	entry.Key = nearest
	return s.Fields[nearest].Shape
}

func (c Conformer) items(n *tree.Node, s *Shape, key string) *tree.Node {
	elem := s
	if s.Kind == List {
		elem = s.Elem
	}
	result := n
	for i, item := range n.Items {
		kept := c.item(item, elem, key)
		if result == n && kept != item {
			result = tree.NewList(n.Pos, append(make([]*tree.Node, 0, len(n.Items)), n.Items[:i]...)...)
		}
		if result != n && kept != nil {
			result.Items = append(result.Items, kept)
		}
	}
	return result
}

func (c Conformer) item(item *tree.Node, s *Shape, key string) *tree.Node {
	patch := item.Get(PatchKey)
	switch {
	case item.Kind == tree.Null && s.Kind != Anything:
		c.Report(diag.Error(item.Pos, diag.CheckSpec, "an item of %s is empty", key).
			Hintf(`remove it, or put it in quotes to mean the text`))
		return nil
	case patch == nil || !c.Unmerged:
		return c.Conform(item, s, key)
	case patch.Text != "delete":
		c.Report(diag.Error(patch.Pos, diag.CheckSpec, "%s can only be delete", PatchKey).Hintf("write {name: NAME, %s: delete}", PatchKey))
		return nil
	case s.Kind == Object: // with a misspelt key, it would delete nothing
		return c.Conform(item.Without(PatchKey), s, key).With(PatchKey, patch)
	}
	return item
}

func (c Conformer) scalar(n *tree.Node, s *Shape, key string) *tree.Node {
	typed := func(text string) *tree.Node {
		if n.Bare && n.Text == text {
			return n
		}
		bare := *n
		bare.Text = text
		bare.Bare = true
		return &bare
	}
	refuse := func(wanted string) *tree.Node {
		c.Report(n.Cite(diag.Error(n.Pos, diag.CheckSpec, "%s cannot be %q", key, n.Text).Hintf("write %s", wanted)))
		return nil
	}
	switch s.Kind {
	case Bool:
		if value, ok := tree.ParseBool(n.Text); ok {
			return typed(strconv.FormatBool(value))
		}
		return refuse("true or false")
	case Int:
		if value, err := strconv.ParseInt(n.Text, 0, 64); err == nil {
			return typed(strconv.FormatInt(value, 10))
		}
		return refuse("a whole number")
	case Float:
		if value, err := strconv.ParseFloat(n.Text, 64); err == nil && !math.IsInf(value, 0) && !math.IsNaN(value) {
			return typed(strconv.FormatFloat(value, 'f', -1, 64))
		}
		return refuse("a number")
	case Duration:
		// Prow would read a bare number as nanoseconds.
		if value, err := time.ParseDuration(n.Text); err != nil || value < 0 || n.Text == "0" {
			return refuse("a duration with its unit, such as 90m or 2h")
		}
		return n
	}
	literal := !n.Quoted && (isNumber(n.Text) || s.Kind == Anything && (n.Text == "true" || n.Text == "false"))
	if s.Kind == Parsed {
		if literal && s.Parse([]byte(n.Text)) == nil {
			return typed(n.Text)
		}
		if s.Parse(fmt.Appendf(nil, "%q", n.Text)) != nil {
			return refuse(s.Name)
		}
		return n
	}
	if literal {
		return typed(n.Text)
	}
	return n
}

func isNumber(text string) bool {
	return text != "" && strings.Trim(text, "-.0123456789") == "" && json.Valid([]byte(text))
}
