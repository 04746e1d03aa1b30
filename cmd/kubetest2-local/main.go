// Command kubetest2-local is a kubetest2 deployer that runs a real cluster on this machine, without Docker.
package main

import (
	"os"

	"github.com/prowgrid/prowgrid/e2e/local"
)

func main() { os.Exit(local.Main(os.Args[1:], os.Stdout, os.Stderr)) }
