package pasted

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIn(t *testing.T) {
	for value, want := range map[string]string{
		"--a=b –-c":                           "dash",
		"—focus":                              "dash",
		"cos‑129":                             "dash",
		"--a=“b c”":                           "curly",
		"‘b’":                                 "curly",
		"a\u200Bb":                            "invisible character U+200B",
		"a\u00A0b":                            "looks like a space",
		"caf\uFFFD":                           "lost",
		"caf\xE9":                             "lost",
		"sha256:0123…":                        "cut short",
		"[x](https://example.com)":            "markup",
		"--url=<https://example.com>":         "markup",
		"https://https://example.com":         "starts twice",
		"gs://bucket//ci/latest.txt":          "// in its path",
		"Zoë’s – 日本語":                         "",
		"file:///tmp/a":                       "",
		"https://example.com/?to=https://b/c": "",
		"https://proxy/https://example.com/a": "",
	} {
		slip, found := In(value)
		if found != (want != "") || !strings.Contains(slip.Has, want) {
			t.Errorf("%q has %q, want %q", value, slip.Has, want)
		}
	}
}

func TestArgsMayNameAFileOrBeProse(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "“jobs”")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	fine := []string{"-C", dir, "--out=" + dir + "/new/page.html", "--reason", "it said “no”", "--reason=“no”"}
	if err := InArgs(fine, "--reason"); err != nil {
		t.Error(err)
	}
	for _, arg := range []string{"–out=a", "--job=“a”", "--out=" + dir + "/a\u200B.html", "gs://bucket//logs"} {
		if err := InArgs([]string{"report", arg}, "--reason"); err == nil {
			t.Errorf("%q is taken", arg)
		}
	}
}
