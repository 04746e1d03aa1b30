// Package selection says which tests a job runs. It serves the checks, overlap, tests and diff.
//
// Read follows a job's flags through its tester and runner, to the Filter that reaches Ginkgo.
// With a List, which is what a suite says of itself, a filter gives the very tests.
// Without one, filters are compared by the tests that could exist.
package selection

// The names of Kubernetes' two suites.
const (
	NodeSuite    = "E2eNode Suite"
	ClusterSuite = "Kubernetes e2e suite"
)

func isOfKubernetes(suite string) bool { return suite == NodeSuite || suite == ClusterSuite }

// A Filter is what reaches Ginkgo. The zero value selects every test.
type Filter struct {
	// Suite is the name that Ginkgo puts before each test's text, if it is known.
	Suite                    string
	Focus, Skip, LabelFilter string
}
