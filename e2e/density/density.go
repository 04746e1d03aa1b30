// Package density is the program kubetest2-tester-node-density.
package density

import (
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/density"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// Main runs the tester with its arguments. It returns 0 if the run passed, 1 if not, and 2 for wrong usage.
func Main(args []string, stdout, stderr io.Writer) int {
	return tester.Main(density.Suite(), args, stdout, stderr)
}
