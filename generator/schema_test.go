package generator_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator"
)

func TestSchemas(t *testing.T) {
	t.Parallel()
	f := fixture{t, t.TempDir()}
	_, err := generator.WriteSchemas(t.Context(), f.dir)
	f.must(err)
	if committed := (fixture{t, ".."}); committed.read("schema/spec.json") != f.read("schema/spec.json") || committed.read("schema/pins.json") != f.read("schema/pins.json") {
		t.Error("schema/ is out of date: run make generate")
	}
	for _, c := range []struct {
		schema, folder string
		bad            []string
	}{
		{"spec.json", "matrix", []string{"grid: {}", "grids: {g: {periodic: {job: {decorat: true}}}}", "axes: {os: cos}", "grids: {g: {job: {hidden: maybe}}}"}},
		{"template.json", "templates", []string{"grids: {}", "job: {decoration_config: {timeout: 15}}", "kubetest2: {flags: {a: {shel: b}}}"}},
		{"pins.json", "matrix/pins", []string{"pins: {a: {imag: b}}"}},
	} {
		schema, err := jsonschema.NewCompiler().Compile(f.path("schema/" + c.schema))
		f.must(err)
		validate := func(text []byte) error {
			asJSON, err := yaml.YAMLToJSON(text)
			f.must(err)
			value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
			f.must(err)
			return schema.Validate(value)
		}
		for _, root := range []string{"..", "testdata/v1"} {
			good, _ := filepath.Glob(filepath.Join(root, c.folder, "*.yaml"))
			if len(good) == 0 {
				t.Errorf("%s has no file in %s", root, c.folder)
			}
			for _, name := range good {
				text, err := os.ReadFile(name)
				f.must(err)
				if err := validate(text); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
		for _, text := range c.bad {
			if validate([]byte(text)) == nil {
				t.Errorf("%s accepts %s", c.schema, text)
			}
		}
	}
}
