// Command loadonly runs Prow's strict loader on a folder of jobs and does nothing else. It is the floor in `make bench`.
package main

import (
	"fmt"
	"os"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: loadonly FOLDER")
		os.Exit(2)
	}
	jobs, err := prow.CountJobs(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "loadonly:", err)
		os.Exit(1)
	}
	fmt.Println(jobs)
}
