// Package local is the kubetest2 deployer that runs a real cluster on this machine.
package local

import "io"

// Main runs kubetest2-local with these arguments, and gives its exit status.
// It must be all that the program does: the cluster's own processes are this program, run again.
func Main(args []string, stdout, stderr io.Writer) int { return run(args, stdout, stderr) }
