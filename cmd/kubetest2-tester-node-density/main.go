// kubetest2-tester-node-density fills nodes with pods, and measures how they start and what they cost.
package main

import (
	"os"

	"github.com/prowgrid/prowgrid/e2e/density"
)

func main() {
	os.Exit(density.Main(os.Args[1:], os.Stdout, os.Stderr))
}
