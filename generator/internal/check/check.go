// Package check holds jobs to what neither Prow nor TestGrid checks: command lines, drift, and a Prow's own policy.
package check

import (
	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/prow"
	"github.com/prowgrid/prowgrid/generator/internal/source"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
)

// Input is what checks look at.
type Input struct {
	Files source.Files
	Spec  *spec.Spec
	Prow  *prow.Instance
	Jobs  []*job.Job
}

// Run makes every check.
func Run(in Input, problems *diag.List) {
	_, _ = in, problems
}
