// Command kubetest2-vm is a kubetest2 deployer that runs a real cluster on another machine: yours, or a VM in GCE or EC2.
package main

import (
	"os"

	"github.com/prowgrid/prowgrid/e2e/vm"
)

func main() { os.Exit(vm.Main(os.Args[1:], os.Stdout, os.Stderr)) }
