package tree

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

var lookalikes = strings.Fields(`5319e7 1.20 010 0x1F 0o7 0b1 1_000 1:20 .inf -.5 .NaN 0x1p-2 2026-01-02 2026-01-02T03:04:05Z no Off y ~ null NULL << = - -- --- --x ... a:b a: #a !a &a *a @a %a |a >a 'a "a ?a 4h`)

// roundTrip holds that text, as a key and as a value, reads back the same in Prow's YAML library and in ours.
func roundTrip(t *testing.T, text string) {
	var none diag.Pos
	item := NewMap(none).With("value", NewText(text, none)).With("list", NewList(none, NewText(text, none)))
	// YAML bounds a key's length, and Prow's library takes << for a merge even in quotes.
	if len(text) < 100 && text != "<<" {
		item = item.With("map", NewMap(none).With(text, NewText("x", none)))
	}
	file := NewMap(none).With("items", NewList(none, item))
	comments := map[*Node]string{item: "\n# a", item.Get("value"): "# b\n# c", item.Get("list").Items[0]: ""}
	for _, style := range []Style{{}, {Width: 140}, {Width: 40, Comments: comments}} {
		readsBack(t, text, file, style.AppendMap(nil, file, 0))
	}
}

func readsBack(t *testing.T, text string, file *Node, written []byte) {
	var read struct {
		Items []struct {
			Value any
			List  []any
			Map   map[string]string
		}
	}
	if err := yaml.UnmarshalStrict(written, &read); err != nil {
		t.Fatalf("%q: %v\n%s", text, err, written)
	}
	if got := read.Items[0]; got.Value != text || got.List[0] != text || got.Map != nil && got.Map[text] != "x" {
		t.Errorf("%q came back as %#v from\n%s", text, got, written)
	}
	if !Equal(file, Parse("file", written, &diag.List{})) {
		t.Errorf("%q does not parse back from\n%s", text, written)
	}
}

func TestWrittenTextStaysText(t *testing.T) {
	piece := rapid.OneOf(rapid.SampledFrom(lookalikes), rapid.SampledFrom([]string{" ", "\n", "\t", "\r", "\\", "a", "\u0085", "\uFEFF"}), rapid.StringN(1, 2, -1))
	for _, text := range lookalikes {
		roundTrip(t, text)
	}
	for seed := range 3000 {
		roundTrip(t, strings.Join(rapid.SliceOfN(piece, 0, 5).Example(seed), ""))
	}
}

func TestStyleForPeople(t *testing.T) {
	file := Parse("file", []byte("short: {a: [b, c]}\nlong: [{a: bbbbbbbbbb, c: dddddddddd}, {e: f}]\nnoted: {a: b}\n"), &diag.List{})
	style := Style{Width: 24, Comments: map[*Node]string{file.Get("noted", "a"): "# Why.", file.Get("long"): "\n"}}
	const want = "short: {a: [b, c]}\n\nlong:\n- a: bbbbbbbbbb\n  c: dddddddddd\n- {e: f}\nnoted:\n  # Why.\n  a: b\n"
	if got := string(style.AppendMap(nil, file, 0)); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func FuzzWrite(f *testing.F) {
	f.Add("a\n  b\n")
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			roundTrip(t, text)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &x {b: [1, ~]}\nc: {<<: *x, d: 'e'}", "&k a: *k", "a: &a [*a]", "? [a]\n: b", "\xff\xfea\x00", "a:\n\tb", "--- a\n--- b"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var problems diag.List
		if Parse("file", content, &problems) == nil && problems.Errors() == 0 {
			t.Error("refused with no reason")
		}
		diag.Print(&strings.Builder{}, problems.Sorted(), func(string) string { return string(content) })
	})
}
