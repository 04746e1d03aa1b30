// Package watchload is the program kubetest2-tester-watch-load.
package watchload

import (
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload"
)

// Main runs the tester with its arguments. It returns 0 if the run passed, 1 if not, and 2 for wrong usage.
func Main(args []string, stdout, stderr io.Writer) int {
	return watchload.Main(args, stdout, stderr)
}
