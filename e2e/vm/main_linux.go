// Package vm is the kubetest2 deployer that runs a real cluster on another machine, reached by SSH.
package vm

import (
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm"
)

// Main runs kubetest2-vm with these arguments, and gives its exit status.
func Main(args []string, stdout, stderr io.Writer) int { return vm.Main(args, stdout, stderr) }
