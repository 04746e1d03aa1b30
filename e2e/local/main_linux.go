// Package local is the kubetest2 deployer that runs a real cluster on this machine.
package local

import (
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/local"
)

// Main runs kubetest2-local with these arguments, and gives its exit status.
// It must be all that the program does: the cluster's own processes are this program, run again.
func Main(args []string, stdout, stderr io.Writer) int { return local.Main(args, stdout, stderr) }
