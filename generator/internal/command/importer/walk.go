package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/expand/layer"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// walker goes through a file as it was typed, for what Prow's loader does not keep: positions, comments and spellings.
type walker struct {
	file     *jobFile
	problems *diag.List
	// owner is the job or preset in hand. Without one, comments go to the top of the file.
	owner *original
}

// place is a value's path in a layer, and how lists merge there.
type place struct {
	path     string
	strategy *layer.Strategy
}

var layerRoot = place{strategy: layer.Root}

func (p place) key(key string) place { return place{p.path + "/" + key, p.strategy.Part(key)} }

// item goes by name where the list merges, since a layer may hold only a part of such a list.
func (p place) item(index int, item *tree.Node) place {
	if p.strategy.MergesItems() {
		return place{p.path + "/[" + p.strategy.Identity(item) + "]", p.strategy}
	}
	return place{p.path + "/" + strconv.Itoa(index), p.strategy}
}

func (w *walker) pos(n *yaml.Node) diag.Pos {
	return diag.Pos{File: w.file.path, Line: int32(n.Line), Col: int32(n.Column)}
}

// keep gives the comments above, beside and below a node to the owner. In the spec they all stand above it.
func (w *walker) keep(n *yaml.Node, path string) {
	for _, typed := range []string{n.HeadComment, n.LineComment, n.FootComment} {
		lines := lists.Filter(lists.Map(strings.Split(typed, "\n"), strings.TrimSpace), func(line string) bool { return line != "" })
		switch c := (&comment{text: strings.Join(lines, "\n"), path: path}); {
		case c.text == "":
		case w.owner != nil:
			w.owner.comments = append(w.owner.comments, c)
		case generatedNotice.MatchString(c.text):
			w.problems.Add(diag.Warning(w.pos(n), Check, "a comment was not carried over, since it says that the file is generated").
				Hintf("retire what generates the file, or it will bring these jobs back"))
		default:
			w.file.header = append(w.file.header, c)
		}
	}
}

// keepAll keeps the comments in and around a node that has no place of its own in the spec.
func (w *walker) keepAll(n *yaml.Node, path string) {
	w.keep(n, path)
	for _, child := range n.Content {
		w.keepAll(child, path)
	}
}

func (w *walker) document(document *yaml.Node) {
	root := document.Content[0]
	w.keep(document, "")
	w.keep(root, "")
	for pair := range slices.Chunk(root.Content, 2) {
		key, value := pair[0], pair[1]
		w.keep(key, "")
		switch name := strings.ToLower(key.Value); name {
		case "presets":
			w.list(value, w.file.presets, prow.Shapes().Preset)
		case "periodics":
			w.jobs(value, spec.KindPeriodic, "")
		case "presubmits", "postsubmits":
			w.keep(value, "")
			for repo := range slices.Chunk(value.Content, 2) {
				w.keep(repo[0], "")
				w.jobs(repo[1], spec.Kind(strings.TrimSuffix(name, "s")), repo[0].Value)
			}
		default:
			w.keepAll(value, "")
			if name != "prow_ignored" && !holdsAnchor(value) {
				w.problems.Add(diag.Warning(w.pos(key), Check, "left out, since Prow reads no key %q in a job file", key.Value))
			}
		}
	}
}

func holdsAnchor(n *yaml.Node) bool {
	return n.Anchor != "" || slices.ContainsFunc(n.Content, holdsAnchor)
}

func (w *walker) jobs(list *yaml.Node, kind spec.Kind, repo string) {
	jobs := lists.Filter(w.file.jobs, func(j *original) bool { return j.Kind == kind && j.Repo == repo })
	w.list(list, jobs, prow.Shapes().Jobs[kind])
}

func (w *walker) list(list *yaml.Node, owners []*original, s *shape.Shape) {
	if len(list.Content) != len(owners) {
		w.keepAll(list, "")
		if list.Kind != yaml.AliasNode {
			w.problems.Add(diag.Warning(w.pos(list), Check, "left out, since the key is repeated and Prow reads only one"))
		}
		return
	}
	w.keep(list, "")
	for i, item := range list.Content {
		w.owner = owners[i]
		w.owner.pos = w.pos(item)
		w.keep(item, "")
		w.value(item, w.owner.body, s, layerRoot.key("job"))
	}
	w.owner = nil
}

// value follows typed, and held, which is what Prow made of it, side by side. held is nil for a value that sets nothing.
func (w *walker) value(typed *yaml.Node, held *tree.Node, s *shape.Shape, at place) {
	if held != nil {
		held.Pos = w.pos(typed)
	}
	switch {
	case typed.Kind == yaml.MappingNode && (s.Kind == shape.Object || s.Kind == shape.Map):
		w.entries(typed, held, s, at)
	case typed.Kind == yaml.SequenceNode && s.Kind == shape.List && len(typed.Content) == len(held.List()):
		for i, item := range typed.Content {
			itemAt := at.item(i, held.Items[i])
			w.keep(item, itemAt.path)
			w.value(item, held.Items[i], s.Elem, itemAt)
		}
	case typed.Kind == yaml.ScalarNode && held.Is(tree.Scalar):
		w.scalar(typed, held, s)
	default:
		for _, child := range typed.Content {
			w.keepAll(child, at.path)
		}
	}
}

func (w *walker) entries(typed *yaml.Node, held *tree.Node, s *shape.Shape, at place) {
	last := map[string]*yaml.Node{}
	for pair := range slices.Chunk(typed.Content, 2) {
		last[pair[0].Value] = pair[0]
	}
	for pair := range slices.Chunk(typed.Content, 2) {
		key, value := pair[0], pair[1]
		name, inner := fieldOf(s, key.Value)
		next := at.key(name)
		if name == "name" || name == "value" {
			// Such a comment is about the whole item.
			next = at
		}
		if next.path == "/job" {
			next.path = ""
		}
		w.keep(key, next.path)
		switch {
		case key.Tag == "!!merge" || key.Kind == yaml.AliasNode:
		case inner == nil:
			w.problems.Add(diag.Warning(w.pos(key), Check, "left out, since Prow reads no key %q here", key.Value).
				Suggest(key.Value, s.Keys()))
		case last[key.Value] != key:
			w.problems.Add(diag.Warning(w.pos(key), Check, "left out, since %q is repeated and Prow reads only the last", key.Value))
		default:
			w.keep(value, next.path)
			w.value(value, held.Get(name), inner, next)
			continue
		}
		w.keepAll(value, next.path)
	}
}

// fieldOf finds a key as encoding/json does, whatever its case.
func fieldOf(s *shape.Shape, key string) (string, *shape.Shape) {
	if s.Kind == shape.Map {
		return key, s.Elem
	}
	if field, ok := s.Fields[key]; ok {
		return key, field.Shape
	}
	for name, field := range s.Fields {
		if strings.EqualFold(name, key) {
			return name, field.Shape
		}
	}
	return key, nil
}

// amount is a duration or a quantity as someone typed it, and as Prow holds it: 90m and 1h30m0s.
type amount struct{ typed, held string }

var plainQuantity = regexp.MustCompile(`^(0|[1-9]\d{0,5})(\.\d{1,3})?([mkMGT]|[KMGT]i)?$`)

func (w *walker) scalar(typed *yaml.Node, held *tree.Node, s *shape.Shape) {
	_, err := time.ParseDuration(typed.Value)
	isDuration := s.Kind == shape.Duration && err == nil && typed.Value != "0"
	isQuantity := s.Kind == shape.Parsed && plainQuantity.MatchString(typed.Value)
	isUnquotedText := s.Kind == shape.String && typed.Style == 0 && typed.Tag != "!!null"
	switch {
	case isDuration, isQuantity:
		w.file.amounts = append(w.file.amounts, amount{typed.Value, held.Text})
	case isUnquotedText && !strings.EqualFold(typed.Value, held.Text):
		w.problems.Add(diag.Warning(w.pos(typed), Check, "Prow reads the unquoted %s as %q, and the spec says so", typed.Value, held.Text))
	}
}

var wholeNumber = regexp.MustCompile(`^\d+$`)

// respell gives each duration and quantity its commonest spelling, so that jobs can share it.
func respell(files []*jobFile) {
	amounts := flatMap(files, func(f *jobFile) []amount { return f.amounts })
	commonest := map[string]string{}
	for _, a := range slices.Backward(byFrequency(amounts)) {
		commonest[a.held] = a.typed
	}
	for _, f := range files {
		for _, o := range slices.Concat(f.jobs, f.presets) {
			o.body.Leaves("", func(path string, leaf *tree.Node) {
				if typed, known := commonest[leaf.Text]; known && !leaf.Quoted && !leaf.Bare {
					leaf.Text = typed
					leaf.Bare = wholeNumber.MatchString(typed) && strings.Contains(path, ".resources.")
				}
			})
		}
	}
}
