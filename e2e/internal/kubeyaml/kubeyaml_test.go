package kubeyaml

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestValuesMeanWhatTheyDoToKubernetes(t *testing.T) {
	for _, value := range []string{
		"yes", "Off", "n", `"yes"`, "0644", "0x1F", "1_000", "-3", "+3", "1.5", "1e3", ".5", "1.2.3", "10m", "Inf", "NaN", "08",
		"2026-01-01", "~", "!!str 5", "[a, 1, {b: no}]", "|\n  true\n", "{<<: {a: 1}, b: 2}",
	} {
		text := "key: " + value
		want, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		document, err := File{Name: "a.yaml", Text: text}.Document()
		if err != nil {
			t.Fatal(err)
		}
		if got := JSON(document); string(got) != string(want) {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestWhatWasPastedBadlyIsRefusedByItsCause(t *testing.T) {
	for text, says := range map[string]string{
		"a:\n\tb: 1\n":         "a.yaml:2:1: the line is indented with a tab",
		"a:\u00A0b\nc: d\n":    "no-break space",
		"```yaml\na: b\n```\n": "Markdown code fence",
		"a: 1\nb: 2\na: 3\n":   `a.yaml:3:1: the key "a" is repeated`,
		"a: 1\n---\nb: 2\n":    "a second YAML document",
		"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 20) + "]": "over 1 MiB",
	} {
		if _, err := (File{Name: "a.yaml", Text: text}).Document(); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %.200v, want %q", err, says)
		}
	}
}
