//go:build !linux

package local

import (
	"fmt"
	"io"
)

// Main says that the deployer needs Linux.
func Main(_ []string, _, stderr io.Writer) int {
	fmt.Fprintln(stderr, "kubetest2-local runs only on Linux. The testers work here against any cluster that KUBECONFIG names.")
	return 1
}
