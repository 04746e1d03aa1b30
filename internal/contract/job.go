package contract

import "github.com/prowgrid/prowgrid/internal/kubetest2"

// A Job is what a generated job asks of kubetest2.
type Job struct {
	Name, Grid, Kind string
	Axes             map[string]string
	// Command is from the job's kubetest2 block, its args or its script. Its deployer has no name if the job has none.
	Command kubetest2.Command
}
