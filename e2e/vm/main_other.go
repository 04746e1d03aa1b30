//go:build !linux

package vm

import (
	"fmt"
	"io"
)

// Main says that the deployer needs Linux.
func Main(_ []string, _, stderr io.Writer) int {
	fmt.Fprintln(stderr, "kubetest2-vm runs only on Linux. The testers work here against any cluster that KUBECONFIG names.")
	return 1
}
