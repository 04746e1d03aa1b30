package layer

import (
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// apartFromOriginal gives a canary names of its own wherever Prow or TestGrid wants them unique. Its own layer may replace them.
func apartFromOriginal(merged *tree.Node, canary *spec.Canary) *tree.Node {
	job := merged.Get("job")
	if !job.Is(tree.Map) {
		return merged
	}
	// Prow makes these two from the name.
	job = job.Without("trigger").Without("rerun_command")
	job = withSuffix(job, "name", canary)
	job = withSuffix(job, "context", canary)
	if annotations := job.Get("annotations"); annotations != nil {
		job = job.With("annotations", withSuffix(annotations, "testgrid-tab-name", canary))
	}
	return merged.With("job", job)
}

func withSuffix(fields *tree.Node, key string, canary *spec.Canary) *tree.Node {
	name := fields.Get(key)
	if !name.Is(tree.Scalar) {
		return fields
	}
	return fields.With(key, tree.NewText(name.Text+"-"+canary.Name.Value, canary.Name.Pos))
}
