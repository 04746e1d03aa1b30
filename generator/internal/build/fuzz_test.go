package build

import (
	"os"
	"testing"

	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// FuzzProject replaces one input of a working project. Whatever it holds, no stage may panic.
func FuzzProject(f *testing.F) {
	const dir = "../../testdata/v1"
	inputs := []string{"matrix/grid.yaml", "templates/base.yaml", "matrix/pins/master.yaml", lock.File}
	for i, name := range inputs {
		content, err := os.ReadFile(dir + "/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), content)
	}
	f.Fuzz(func(t *testing.T, input uint8, content []byte) {
		plan := Make(source.Files{Dir: dir, Overlay: map[string][]byte{inputs[int(input)%len(inputs)]: content}}, Options{})
		if plan.Spec != nil && (plan.Spec.ProwConfig.Value != "" || plan.Spec.Output.Prow.Value != "jobs/prow") {
			t.Skip("the input points outside the project")
		}
		if err := plan.Check(); err != nil {
			t.Fatal(err)
		}
		if plan.Problems.Errors() > 0 {
			return
		}
		plan.Files.Overlay[lock.File] = plan.Output()[lock.File]
		again := Make(plan.Files, Options{})
		again.CheckFrozen()
		if again.Problems.Errors() > 0 || string(again.Output()[lock.File]) != string(plan.Files.Overlay[lock.File]) {
			t.Errorf("the lock does not hold: %v\n%s", again.Problems.Sorted(), again.Lock.Bytes())
		}
	})
}
