package contract

// A Job is what a generated job asks of kubetest2.
type Job struct {
	Name, Grid, Kind         string
	Axes                     map[string]string
	Deployer, Tester         string
	DeployerArgs, TesterArgs []string
	// Unresolved are the tester's args that only the job's own shell can work out.
	Unresolved []string
}
