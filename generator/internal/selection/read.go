package selection

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// EC2Repo holds the Makefile and the script that run the node suite on EC2.
const EC2Repo = "kubernetes-sigs/provider-aws-test-infra"

// scriptSkip is what the node scripts skip unless SKIP is set.
const scriptSkip = `\[Flaky\]|\[Slow\]|\[Serial\]`

// A Container is one of a job's, with what it runs.
type Container struct {
	job.Container
	Command  *cmdline.Command
	Checkout job.Checkout
	// PresetSets reports whether one of the job's presets sets a variable.
	PresetSets func(name string) bool
}

// A Reading is what a job shows of its tests.
type Reading struct {
	Runs []Run
	// OtherWork is set if the job does what is known to run no Ginkgo test: a dry run, or a tester such as node-density.
	OtherWork bool
}

// Read finds each start of a Ginkgo suite in a job's containers.
func Read(containers ...Container) Reading {
	var reading Reading
	for _, c := range containers {
		runs := c.readTesters(&reading)
		if len(c.Command.Runs) == 0 {
			runs = c.readSteps()
		}
		if len(c.Command.Unread) > 0 {
			runs = append(runs, Run{Unknown: "it hands its command to " + c.Command.Unread[0].Text, Hidden: true})
		}
		isDry := func(run Run) bool { return run.isDry }
		reading.OtherWork = reading.OtherWork || slices.ContainsFunc(runs, isDry)
		runs = slices.DeleteFunc(runs, isDry)
		for i := range runs {
			runs[i].applyFrameworkDefault()
			if len(runs) > 1 && slices.ContainsFunc(c.Command.Steps, func(step cmdline.Step) bool { return step.Nested }) {
				runs[i].doubt("its script may start only some of its suites")
			}
		}
		reading.Runs = append(reading.Runs, runs...)
	}
	return reading
}

// A Reader reads whole jobs. It is not safe for concurrent use.
type Reader struct {
	Commands *cmdline.Reader
	// PresetSets reports whether the presets of a job with these labels set a variable.
	PresetSets func(labels *tree.Node, name string) bool
}

// Container gives one of a job's containers, whose command has been read.
func (r Reader) Container(j *job.Job, container job.Container, command *cmdline.Command) Container {
	presetSets := func(name string) bool { return r.PresetSets(j.Labels(), name) }
	return Container{container, command, job.CheckoutOf(j.Repo.String(), j.Body), presetSets}
}

// Job reads a job, which needs no more than its Repo and Body.
func (r Reader) Job(j *job.Job) Reading {
	var containers []Container
	for i, node := range j.Containers() {
		container := job.Container{Node: node}
		var command cmdline.Command
		if i == 0 {
			command = r.Commands.Job(j)
		} else {
			command = r.Commands.Container(container)
		}
		containers = append(containers, r.Container(j, container, &command))
	}
	return Read(containers...)
}

func (c Container) readTesters(reading *Reading) []Run {
	var runs []Run
	for i := range c.Command.Runs {
		tester := &c.Command.Runs[i].Tester
		if name := tester.Name.Text; contract.IsSuite(name) || name == "clusterloader2" {
			reading.OtherWork = true
		} else if run, found := c.readTester(tester); found {
			runs = append(runs, run)
		}
	}
	return runs
}

// readSteps reads a container that does not call kubetest2.
func (c Container) readSteps() []Run {
	var runs []Run
	for _, step := range c.Command.Steps {
		var run Run
		if c.readStep(&run, step) {
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 && slices.ContainsFunc(filterVariables, c.Env().Has) {
		var run Run
		run.doubt("its script may do anything with FOCUS, SKIP and LABEL_FILTER")
		c.giveVariables(&run)
		runs = append(runs, run)
	}
	return runs
}

func (c Container) readStep(run *Run, step cmdline.Step) (found bool) {
	has := func(name string) bool {
		return slices.ContainsFunc(step.Argv, func(word cmdline.Word) bool { return path.Base(word.Text) == name })
	}
	switch program := step.Program(); {
	case slices.Contains([]string{"echo", "printf", "curl", "wget", "chmod", "cp", "ln", "sed", "git"}, program):
		return false
	case has("test-e2e-node.sh"), program == "make" && has("test-e2e-node"):
		c.readScriptOfNode(run, step)
	case has("e2e-k8s.sh"):
		c.readScriptOfKind(run)
	case program == "kubetest", has("kubernetes_e2e.py"):
		return run.readKubetest(step.Argv)
	default:
		return run.readProgram(step.Argv)
	}
	return true
}

var filterVariables = []string{"FOCUS", "SKIP", "LABEL_FILTER"}

// variable gives a variable's value, and whether it is set. Make's own arguments come before the environment.
func (c Container) variable(run *Run, name string, makeArguments []cmdline.Word) (value cmdline.Word, isSet bool) {
	for _, word := range slices.Backward(makeArguments) {
		if word.Text, isSet = strings.CutPrefix(word.Text, name+"="); isSet {
			return pastMake(word), true
		}
	}
	assigned := regexp.MustCompile(`(^|[\s;(])` + name + `\+?=`)
	written := c.Env().Find(name)
	switch {
	case slices.ContainsFunc(slices.Concat(c.Entrypoint().Strings(), c.Args().Strings()), assigned.MatchString):
		run.hide("its command sets %s", name)
	case written.Get("valueFrom") != nil, written.Node == nil && c.EnvFrom() != nil:
		run.hide("%s is known only when the job runs", name)
	case c.PresetSets(name):
		run.hide("a preset sets %s", name)
	}
	if node := written.Value(); node != nil {
		value = kubetest2.PastKubelet(node.Text)
		value.Pos = node.Pos
		value.Node = node
	}
	return value, written.Node != nil
}

func (c Container) giveVariables(run *Run) {
	for i, flag := range []string{"focus", "skip", "label-filter"} {
		value, _ := c.variable(run, filterVariables[i], nil)
		run.give(flag, value)
	}
}

func (c Container) readScriptOfNode(run *Run, step cmdline.Step) {
	var makeArguments []cmdline.Word
	if step.Program() == "make" {
		makeArguments = step.Argv
	}
	root, _ := c.Checkout.Locate(path.Dir(step.Argv[0].Text))
	script := nodeScript{onEC2: root.Repo == EC2Repo}
	var skipIsSet bool
	script.focus, _ = c.variable(run, "FOCUS", makeArguments)
	script.skip, skipIsSet = c.variable(run, "SKIP", makeArguments)
	script.labels, _ = c.variable(run, "LABEL_FILTER", makeArguments)
	script.testArgs, _ = c.variable(run, "TEST_ARGS", makeArguments)
	if !skipIsSet && (script.labels.Text == "" || script.onEC2) {
		script.skip.Text = scriptSkip
	}
	run.readNodeScript(script)
}

// readScriptOfKind reads kind's hack/ci/e2e-k8s.sh.
func (c Container) readScriptOfKind(run *Run) {
	run.Suite = ClusterSuite
	c.giveVariables(run)
	if run.Focuses[0].Text == "" && run.Labels.Text == "" {
		run.Focuses[0] = cmdline.Word{Text: `\[Conformance\]`}
	}
	if parallel, _ := c.variable(run, "PARALLEL", nil); parallel.Text == "true" {
		run.Skips = slices.DeleteFunc(run.Skips, func(skip cmdline.Word) bool { return skip.Text == "" })
		run.give("skip", cmdline.Word{Text: `\[Serial\]`})
	}
}

// readKubetest reads kubetest2's forerunner. It reports false for a cluster's job that names no filter.
func (r *Run) readKubetest(argv []cmdline.Word) (found bool) {
	value := func(flag string) cmdline.Word {
		for i, word := range slices.Backward(argv) {
			if word.Text == flag && i+1 < len(argv) {
				return argv[i+1]
			}
			if text, ok := strings.CutPrefix(word.Text, flag+"="); ok {
				word.Text = text
				return word
			}
		}
		return cmdline.Word{}
	}
	if value("--deployment").Text == "node" {
		r.Suite = NodeSuite
		r.giveLine(value("--test_args"), ofGinkgo, splitOnMachine)
		r.giveLine(value("--node-test-args"), ofSuite, splitOnMachine)
		return true
	}
	r.Suite = ClusterSuite
	r.giveLine(value("--test_args"), ofSuite, func(line string) ([]string, error) { return strings.Fields(line), nil })
	return r.Hidden || r.Filter() != Filter{Suite: ClusterSuite}
}

const criSuite = "CRI validation"

var suiteOfProgram = map[string]string{"e2e_node.test": NodeSuite, "e2e.test": ClusterSuite, "ginkgo-e2e.sh": ClusterSuite, "critest": criSuite}

// readProgram reads any other command: the ginkgo program, or a suite such as critest. It reports false if it shows no sign of Ginkgo.
func (r *Run) readProgram(argv []cmdline.Word) (found bool) {
	if len(argv) == 0 {
		return false
	}
	isGinkgo := false
	for _, word := range argv {
		name := path.Base(word.Text)
		isGinkgo = isGinkgo || strings.Trim(name, "${}") == "ginkgo" || strings.HasPrefix(name, "ginkgo@")
		r.Suite = cmp.Or(r.Suite, suiteOfProgram[name])
	}
	arguments := argv
	if !IsFilterFlag(argv[0].Text) {
		arguments = argv[1:]
	}
	program := path.Base(argv[0].Text)
	runsNoSuite := len(argv) > 1 && slices.Contains([]string{"build", "version", "help", "labels", "outline"}, argv[1].Text)
	found = r.giveArguments(arguments, isGinkgo)
	if r.Suite == criSuite {
		r.applyCritestDefault(arguments)
	}
	return found || program == "ginkgo" && !runsNoSuite || suiteOfProgram[program] != ""
}

var benchmarkFlag = regexp.MustCompile(`^--?benchmark(=true)?$`)

// applyCritestDefault adds what cri-tools' suite does itself: it runs its benchmarks or its other tests.
func (r *Run) applyCritestDefault(arguments []cmdline.Word) {
	flag := "skip"
	if slices.ContainsFunc(arguments, func(word cmdline.Word) bool { return benchmarkFlag.MatchString(word.Text) }) {
		flag = "focus"
	}
	r.give(flag, cmdline.Word{Text: "benchmark"})
}
