package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func load(t *testing.T, text string, pairs ...string) (*Templates, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "m.yaml")
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	var variables Variables
	for _, pair := range pairs {
		if err := variables.Set(pair); err != nil {
			return nil, err
		}
	}
	return Load(Files{file}, variables)
}

const looped = `{{- range $n := until .count }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a-{{$.Iteration}}-{{$.Replica}}-{{add $n 1}}
  {{- if $.marked }}
  labels: {marked: "yes"}
  {{- end }}
data:
  text: |
    one
    {{$.word}}
{{- end }}
`

func TestTemplatesAreRenderedAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{"plain": looped, "Windows": "\uFEFF" + strings.ReplaceAll(looped, "\n", "\r\n")} {
		templates, err := load(t, text, "count=2", "marked=false", "word=007")
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		objects, err := templates.Render(Instance{Iteration: 7})
		if err != nil || len(objects) != 2 {
			t.Fatalf("%s: got %v, %v", name, objects, err)
		}
		const want = `{"apiVersion":"v1","data":{"text":"one\n007\n"},"kind":"ConfigMap","metadata":{"name":"a-7-1-1"}}` + "\n"
		if got, _ := objects[0].MarshalJSON(); string(got) != want || !strings.HasSuffix(objects[1].Where(), "m.yaml:3") {
			t.Errorf("%s: got %s, and the second at %s", name, got, objects[1].Where())
		}
	}
}

func TestWhatWasSavedFromAClusterCanBeMadeAgain(t *testing.T) {
	templates, err := load(t, `{"apiVersion": "v1", "kind": "List", "items": [
		{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a", "uid": "1", "resourceVersion": "2"}, "status": {}}]}`)
	if err != nil {
		t.Fatal(err)
	}
	objects, err := templates.Render(Instance{})
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := objects[0].MarshalJSON(); string(got) != `{"apiVersion":"v1","kind":"Service","metadata":{"name":"a"}}`+"\n" {
		t.Errorf("got %s", got)
	}
}

func TestAMistakeIsRefusedWithItsLineOfTheTemplate(t *testing.T) {
	const sound = "count=2 marked=false word=a"
	for name, c := range map[string]struct{ text, set, says string }{
		"an unset variable":     {looped, "count=1 marked=true wrd=a", "m.yaml:13:8: the variable word is not set"},
		"an unused variable":    {looped, sound + " size=1", "no manifest uses {{.size}}"},
		"a false that is true":  {looped, sound + " marked=no", "write false"},
		"the tester's own":      {looped, "Iteration=1", "sets Iteration itself"},
		"an unknown function":   {strings.Replace(looped, "add", "plus", 1), sound, `m.yaml:6:1: function "plus" not defined`},
		"the environment":       {`a: {{env "HOME"}}`, "", `function "env" not defined`},
		"a tab, after a branch": {strings.Replace(looped, "  text", "\ttext", 1), sound, "m.yaml:11:1: the line is indented with a tab"},
		"a misspelt field":      {strings.Replace(looped, "\ndata:", "\ndate:", 1), sound, `m.yaml:10:1: unknown field "date"`},
		"a label that is true":  {strings.Replace(looped, `"yes"`, "yes", 1), sound + " marked=true", "m.yaml:8:12: the value of marked"},
		"no kind":               {"apiVersion: v1\n", "", "it has no kind"},
		"a loop with no end":    {"{{range 1000000000}}" + strings.Repeat("#", 1000) + "{{end}}", "", "larger than the limit"},
	} {
		templates, err := load(t, c.text, strings.Fields(c.set)...)
		if err == nil {
			objects, _ := templates.Render(Instance{})
			_, err = objects[1].Check()
		}
		if err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %.300v, want %q", name, err, c.says)
		}
	}
}
