package selection

import (
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
)

// flagOf gives a tester's flag, or its default.
func flagOf(tester *cmdline.Call, name string) cmdline.Word {
	if flag := tester.Flag(name); flag != nil {
		return flag.Value
	}
	fallback, _ := tester.Value(name)
	return cmdline.Word{Text: fallback}
}

// readTester reads a tester of kubetest2. It reports false for one that is not known to start Ginkgo.
func (c Container) readTester(tester *cmdline.Call) (Run, bool) {
	var run Run
	if tester.Open {
		run.hide("the shell may add to its tester's flags")
	}
	switch tester.Name.Text {
	case "node":
		c.readNodeTester(&run, tester)
	case "ginkgo":
		readGinkgoTester(&run, tester)
	case "kops":
		readGinkgoTester(&run, tester)
		if !tester.Has("skip-regex") {
			run.doubt("kOps' tester works out a skip of its own")
		}
	default:
		return run, run.readProgram(wordsOf(tester))
	}
	return run, true
}

// wordsOf gives what a tester such as exec runs.
func wordsOf(tester *cmdline.Call) []cmdline.Word {
	var words []cmdline.Word
	for _, stray := range tester.Stray {
		words = append(words, stray.Word)
	}
	for _, flag := range tester.Flags {
		word := flag.Value
		word.Text = flag.String()
		words = append(words, word)
	}
	return words
}

// readGinkgoTester follows the tester's order. It passes its three flags even when they are empty, after --ginkgo-args.
func readGinkgoTester(run *Run, tester *cmdline.Call) {
	run.Suite = ClusterSuite
	run.giveLine(flagOf(tester, "ginkgo-args"), ofGinkgo, shellquote.Split)
	run.give("skip", flagOf(tester, "skip-regex"))
	run.give("focus", flagOf(tester, "focus-regex"))
	run.give("label-filter", flagOf(tester, "label-filter"))
	run.giveLine(flagOf(tester, "test-args"), ofSuite, shellquote.Split)
}

func (c Container) readNodeTester(run *Run, tester *cmdline.Call) {
	if RunsMake(tester) {
		variable := func(flag string) cmdline.Word { return pastMake(flagOf(tester, flag)) }
		run.readNodeScript(nodeScript{
			focus:    variable("focus-regex"),
			skip:     variable("skip-regex"),
			labels:   variable("label-filter"),
			testArgs: variable("test-args"),
			onEC2:    c.isEC2Root(tester),
		})
		return
	}
	// The suite's own remote runner passes all three, each quoted so that the machine's shell restores it.
	run.Suite = NodeSuite
	for _, flag := range [][2]string{{"label-filter", "label-filter"}, {"skip", "skip-regex"}, {"focus", "focus-regex"}} {
		value := flagOf(tester, flag[1])
		value.Text = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value.Text)
		run.giveInQuotes(flag[0], value)
	}
	run.giveLine(flagOf(tester, "test-args"), ofSuite, splitOnMachine)
}

// isEC2Root goes by the repository whose Makefile runs the suite, and by the provider only where that is not known.
func (c Container) isEC2Root(tester *cmdline.Call) bool {
	if root, _ := c.Checkout.Locate(flagOf(tester, "repo-root").Text); root.Repo == EC2Repo {
		return true
	}
	return flagOf(tester, "provider").Text != "gce"
}

// RunsMake is true where the node tester hands its flags to make test-e2e-node, as variables.
func RunsMake(call *cmdline.Call) bool {
	return call.Name.Text == "node" && call.Has("repo-root") && !call.Has("build-binaries")
}

// MakeReference is a $ with the one character that make reads as a variable's name. $$ is how to write a $.
var MakeReference = regexp.MustCompile(`(?s)\$[^({]`)

// pastMake is what make leaves of a variable's value: foo$|bar$ becomes foobar$.
func pastMake(value cmdline.Word) cmdline.Word {
	value.Text = strings.TrimLeft(value.Text, " \t")
	if value.Dynamic || !strings.Contains(value.Text, "$") {
		return value
	}
	value.Text = MakeReference.ReplaceAllStringFunc(value.Text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		return ""
	})
	return value
}

// nodeScript holds the variables of hack/make-rules/test-e2e-node.sh, which Kubernetes and the EC2 repository each have.
type nodeScript struct {
	focus, skip, labels, testArgs cmdline.Word
	onEC2                         bool
}

// readNodeScript passes on only what is not empty. The script for EC2 reads no label filter.
func (r *Run) readNodeScript(script nodeScript) {
	r.Suite = NodeSuite
	if script.focus.Text != "" {
		r.giveInQuotes("focus", script.focus)
	}
	if script.skip.Text != "" {
		r.giveInQuotes("skip", script.skip)
	}
	if script.labels.Text != "" && !script.onEC2 {
		r.giveInQuotes("label-filter", script.labels)
	}
	r.giveLine(script.testArgs, ofSuite, splitOnMachine)
}
