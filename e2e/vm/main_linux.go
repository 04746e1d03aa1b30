package vm

import (
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm"
)

func run(args []string, stdout, stderr io.Writer) int { return vm.Main(args, stdout, stderr) }
