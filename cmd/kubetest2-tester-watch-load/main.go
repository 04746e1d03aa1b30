// kubetest2-tester-watch-load loads the API server with watches, and checks that each event arrives, and how late.
package main

import (
	"os"

	"github.com/prowgrid/prowgrid/e2e/watchload"
)

func main() {
	os.Exit(watchload.Main(os.Args[1:], os.Stdout, os.Stderr))
}
