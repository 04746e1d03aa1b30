package local

import (
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/local"
)

func run(args []string, stdout, stderr io.Writer) int { return local.Main(args, stdout, stderr) }
