//go:build linux

// Package vm is kubetest2-vm. It gets a machine, copies programs to it, and drives kubetest2-local there by SSH.
//
// "Near" is where kubetest2-vm runs, and "far" is the machine under test.
package vm

import (
	"context"
	"fmt"
	"io"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/internal/interrupt"
	"github.com/prowgrid/prowgrid/internal/version"
)

const about = `kubetest2-vm runs a real Kubernetes cluster on another machine: one that you reach by SSH, or a new VM in GCE or EC2.

Usage:
  kubetest2 vm [FLAGS] [-- TESTER FLAGS]    or kubetest2-vm, which needs no kubetest2
  kubetest2-vm --version

Example:
  kubetest2-vm --up --down --host=me@lab-box --runtime-version=v2.4.2 --test=node-density -- --pods-per-node=30
`

// Main runs the deployer, and gives the exit status: 0 or 1.
func Main(args []string, stdout, stderr io.Writer) int {
	if len(args) > 0 && args[0] == "--version" {
		fmt.Fprintln(stdout, "kubetest2-vm", version.String())
		return 0
	}
	ctx, stop := interrupt.Context(context.Background())
	defer stop()
	interrupt.SurviveClosedPipes()

	d := &vmDeployer{settings: newSettings(), stderr: stderr}
	defer d.disconnect()
	return deployer.Program{
		Name: "vm", Version: version.String(), About: about, Flags: d.flags, Deployer: d, Stdout: stdout, Stderr: stderr,
	}.Main(ctx, args)
}
