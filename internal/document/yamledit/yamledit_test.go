package yamledit

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

func TestMain(m *testing.M) {
	// Set before the flags are parsed, so that -rapid.seed still picks another.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func open(text string) *Document {
	return Open(source.Files{Overlay: map[string][]byte{"f": []byte(text)}}, "f")
}

func result(t rapid.TB, d *Document) string {
	t.Helper()
	content, err := d.Bytes()
	if err != nil {
		t.Fatalf("%v, in %q", err, d.text)
	}
	return string(content)
}

// marked takes each § out of text, and gives the positions that they marked.
func marked(text string) (string, []diag.Pos) {
	var positions []diag.Pos
	for {
		before, after, found := strings.Cut(text, "§")
		if !found {
			return text, positions
		}
		lines := strings.Split(before, "\n")
		positions = append(positions, diag.Pos{File: "f", Line: int32(len(lines)), Col: int32(len([]rune(lines[len(lines)-1])) + 1)})
		text = before + after
	}
}

// savedForms gives one text as editors save it, and as an edit then does.
func savedForms(text string) (saved, edited []string) {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	return []string{text, crlf, "\uFEFF" + text, little, big}, []string{text, crlf, "\uFEFF" + text, crlf, text}
}

func checkInEveryForm(t *testing.T, before, want string, edit func(*Document)) {
	t.Helper()
	forms, _ := savedForms(before)
	_, wanted := savedForms(want)
	for i, form := range forms {
		d := open(form)
		edit(d)
		if got := result(t, d); got != wanted[i] {
			t.Fatalf("form %d of %q:\n got %q\nwant %q", i, before, got, wanted[i])
		}
	}
}

func TestSet(t *testing.T) {
	for _, tc := range []struct{ before, text, want string }{
		{"p:\n  k: old   # é\n", "new", "p:\n  k: new   # é\n"},
		{"p: {é: 1, k: 'it''s', z: 2}\n", "a'b", "p: {é: 1, k: 'a''b', z: 2}\n"},
		{"p: {k: \"a\\\"b\"}\n", `\d`, "p: {k: \"\\\\d\"}\n"},
		{"p: {k: old}\n", "a, b", "p: {k: 'a, b'}\n"},
		{"p:\n  k: old\n", "a: #b", "p:\n  k: 'a: #b'\n"},
		{"p:\n  k: >-\n    two\n    lines\n  z: 1\n", "new", "p:\n  k: new\n  z: 1\n"},
		{"p:\n  k: two\n    lines\n", "new", "p:\n  k: new\n"},
		{"p:\n  k: &a !!str old\n", "new", "p:\n  k: &a !!str new\n"},
		{"a: &a old\np: {k: *a}\n", "new", "a: &a old\np: {k: new}\n"},
		{"p:\n  k:\n  z: 1\n", "new", "p:\n  k: new\n  z: 1\n"},
		{"---\np:\n    a: 1 # one\n\n# end\n...\n", "why not", "---\np:\n    a: 1 # one\n    k: why not\n\n# end\n...\n"},
		{"b: &b {k: old}\np: {<<: *b}\n", "new", "b: &b {k: old}\np: {<<: *b, k: new}\n"},
		{"p: {}\n", "new", "p: {k: new}\n"},
		{"q:\n  k: 1", "new", "q:\n  k: 1\np:\n  k: new"},
	} {
		checkInEveryForm(t, tc.before, tc.want, func(d *Document) { d.Set(tc.text, "p", "k") })
	}
}

func TestAnyTextReadsBackAsItWasSet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a1 :#,'"\\{}\[\]*&!?|>~.-]{0,5}`)).Draw(t, "text")
		d := open(rapid.SampledFrom([]string{"k: a\n", "{k: a}", "k: 'a'", `k: "a"`, "z: 1\n"}).Draw(t, "file"))
		d.Set(text, "k")
		if got := tree.Parse("f", []byte(result(t, d)), &diag.List{}).Get("k"); !got.Is(tree.Scalar) || got.Text != text {
			t.Fatalf("%q reads back as %+v", d.text, got)
		}
	})
}

func TestRemove(t *testing.T) {
	for _, tc := range [][2]string{
		{"r: [§a, b, §c]  # é\n", "r: [b]  # é\n"},
		{"r: [ a,§b,c ]\n", "r: [ a,c ]\n"},
		{"r: [a, §b,]\n", "r: [a,]\n"},
		{"r: [a, §b, # both\n  c]\n", "r: [a, # both\n  c]\n"},
		{"r: [\n  a, # A\n  §b # B\n]\n", "r: [\n  a # A\n]\n"},
		{"r:\n# oldest first\n- §a # A\n- b\n", "r:\n# oldest first\n- b\n"},
		{"r:\n  # why\n  - §where: x\n    job: |\n      # text\n  # kept\n  - y\n", "r:\n  # kept\n  - y\n"},
		{"g:\n  r:\n    - §{a: [1,\n        2]}\n  z: 1\n", "g:\n  z: 1\n"},
		{"g:\n  r: [§a]\nz: 1\n", "g: {}\nz: 1\n"},
		{"g: # G\n  r: [§a]\n", "g: # G\n  {}\n"},
		{"- r: [§a]\n  z: 1\n", "- z: 1\n"},
		{"g: {§a: , b: 1, §c}\n", "g: {b: 1}\n"},
		{"g:\n  §a:\n  # B\n  b:\n  §c:", "g:\n  # B\n  b:"},
		{"x: &x [a, §b]\ny: *x\n", "x: &x [a]\ny: *x\n"},
		{"x: [a, §&b b]\ny: [*b, c]\nz: [*b]\n", "x: [a]\ny: [c]\n"},
		{"r:\n  -\n    §a: 1\n  - b\n", "r:\n  - b\n"},
	} {
		before, positions := marked(tc[0])
		checkInEveryForm(t, before, tc[1], func(d *Document) { d.Remove(positions, nil) })
	}
	before, headed := marked("a: 1\n\n# B\n§b:\n  c: 1\n\nd: 1\n")
	checkInEveryForm(t, before, "a: 1\n\nd: 1\n", func(d *Document) { d.Remove(nil, headed) })
}

func TestRemovingAnAnchorInUseIsRefused(t *testing.T) {
	text, positions := marked("§a: &x 1\nb: *x\n")
	d := open(text)
	d.Remove(positions, nil)
	if _, err := d.Bytes(); err == nil || !strings.Contains(err.Error(), "f:1:1: what is to go holds an anchor") {
		t.Errorf("got %v", err)
	}
}

func TestDuplicateAndRemoveAgain(t *testing.T) {
	for _, tc := range []struct{ text, before, after string }{
		{"r: [m, §'old'] # R\n", "r: [m, §'new', 'old'] # R\n", "r: [m, 'old', §'new'] # R\n"},
		{"r: [ §old ]\n", "r: [ §new, old ]\n", "r: [ old, §new ]\n"},
		{"r: [\n  §old, m\n]\n", "r: [\n  §new, old, m\n]\n", "r: [\n  old, §new, m\n]\n"},
		{"r: [\n  §old # O\n]\n", "r: [\n  §new,\n  old # O\n]\n", "r: [\n  old, # O\n  §new\n]\n"},
		{"r: [\n  §old,\n]\n", "r: [\n  §new,\n  old,\n]\n", "r: [\n  old,\n  §new,\n]\n"},
		{"r: [m,\n  §old]\n", "r: [m,\n  §new, old]\n", "r: [m,\n  old, §new]\n"},
		{"r:\n# O\n- §old # o", "r:\n- §new\n# O\n- old # o", "r:\n# O\n- old # o\n- §new"},
		{"r:\n  §old:\n", "r:\n  §new:\n  old:\n", "r:\n  old:\n  §new:\n"},
		{"r: {§old: {drop: 1}}\n", "r: {§new: {}, old: {drop: 1}}\n", "r: {old: {drop: 1}, §new: {}}\n"},
		{
			"r:\n  §old: &a\n    v: x-old\n    drop: 1\nz: *a\n",
			"r:\n  §new:\n    v: x-new\n  old: &a\n    v: x-old\n    drop: 1\nz: *a\n",
			"r:\n  old: &a\n    v: x-old\n    drop: 1\n  §new:\n    v: x-new\nz: *a\n",
		},
	} {
		text, model := marked(tc.text)
		var value *tree.Node
		if strings.Contains(tc.before, "v: x-new") {
			value = tree.Parse("", []byte("v: x-new"), &diag.List{})
		}
		for before, want := range map[bool]string{true: tc.before, false: tc.after} {
			want, copied := marked(want)
			checkInEveryForm(t, text, want, func(d *Document) {
				d.Duplicate(Copy{Of: model[0], Name: "new", Before: before, Value: value})
			})
			checkInEveryForm(t, want, text, func(d *Document) { d.Remove(copied, nil) })
		}
	}
}

func FuzzEdits(f *testing.F) {
	f.Add("a: [b, {c: 'd'}] # e\nf:\n- &g h\n- i: |\n    j\n  k: *g\n", 3)
	f.Add("? a\n: [b: c, \"d\"]\n", 1)
	f.Fuzz(func(t *testing.T, text string, pick int) {
		if tree.Parse("f", []byte(text), &diag.List{}) == nil {
			return
		}
		var positions []diag.Pos
		d := open(text)
		if d.err != nil {
			return
		}
		walk(d.root, nil, func(m member, _ []int) bool {
			positions = append(positions, d.pos(m.first()))
			return true
		})
		if len(positions) == 0 {
			return
		}
		at := positions[uint(pick)%uint(len(positions))]
		for _, edit := range []func(*Document){
			func(d *Document) { d.Remove(nil, []diag.Pos{at}) },
			func(d *Document) { d.Duplicate(Copy{Of: at, Name: "n", Before: pick < 0}) },
			func(d *Document) { d.Set("v", "a", "c") },
		} {
			d := open(text)
			edit(d)
			if content, err := d.Bytes(); err == nil && open(string(content)).err != nil {
				t.Errorf("%q became %q, which is not YAML", text, content)
			}
		}
	})
}
