package check

import (
	"regexp"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

var ginkgoTimeout = regexp.MustCompile(`--ginkgo\.timeout=(\S+)`)

// checkGinkgoStopsFirst knows that the node tester's --timeout kills Ginkgo, which then writes no JUnit file.
func checkGinkgoStopsFirst(s *subject, tester *cmdline.Call) {
	given := tester.Flag("timeout")
	testArgs, _ := tester.Value("test-args")
	if tester.Name.Text != "node" || given == nil || !strings.Contains(testArgs, "ginkgo.timeout") {
		return
	}
	matches := ginkgoTimeout.FindAllStringSubmatch(testArgs, -1)
	if len(matches) == 0 {
		return
	}
	last := matches[len(matches)-1][1]
	ofGinkgo, _ := time.ParseDuration(last) // what cannot be read is 0, and not judged
	ofRunner, _ := time.ParseDuration(given.Value.Text)
	if ofRunner > 0 && ofGinkgo >= ofRunner {
		s.report(given.Value.Node, diag.Warning(given.Value.Pos, timeout,
			"Ginkgo would stop after %s, but is killed after %s, before it writes its results", last, given.Value.Text).
			Hintf("keep --timeout some minutes above --ginkgo.timeout; the template node-e2e sets both from the var suiteTimeout"))
	}
}
