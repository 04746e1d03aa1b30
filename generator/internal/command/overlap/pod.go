package overlap

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// podFields are the fields of a job that decide what its pod does.
var podFields = []string{
	"spec", "extra_refs", "cluster", "namespace", "agent", "path_alias", "clone_uri", "skip_submodules",
	"jenkins_spec", "pipeline_run_spec", "tekton_pipeline_run_spec",
}

var (
	// sizeOfPod matches CPU and memory, which pick no test, unlike a GPU.
	sizeOfPod     = regexp.MustCompile(`\.resources\.(requests|limits)\.(cpu|memory)$`)
	wordOfCommand = regexp.MustCompile(`^spec\.containers\[0\]\.(command|args)\[`)
)

// readPod reads any job: its work is to run this command in this pod. The container is nil unless the pod has just one.
func readPod(j *Written, container *selection.Container) *work {
	mainRepo := j.Repo
	if refs := j.Body.Get("extra_refs").List(); mainRepo == "" && len(refs) > 0 {
		mainRepo = job.RefRepo(refs[0])
	}
	w := newWork(j, mainRepo)
	switch {
	case j.Body.Get("spec") == nil:
		// Jenkins knows a job by its name.
		w.suite += " job " + j.Name
	case container != nil && isPlainKubetest2(container.Command):
		readKubetest2(w, *container)
	default:
		for _, container := range j.Body.Get("spec", "containers").List() {
			w.suite += fmt.Sprintf(" %q", slices.Concat(container.Get("command").Strings(), container.Get("args").Strings()))
		}
	}
	for _, field := range podFields {
		if value := j.Body.Get(field); value != nil {
			value.Leaves(field, func(path string, leaf *tree.Node) { readLeaf(w, path, leaf) })
		}
	}
	w.readPresets(nil, nil)
	return w
}

func readLeaf(w *work, path string, leaf *tree.Node) {
	// Prow's types drop a false that a spec may spell out.
	isDefault := leaf.Text == "false" && (strings.HasPrefix(path, "extra_refs") || path == "skip_submodules")
	if !isDefault && !sizeOfPod.MatchString(path) && !wordOfCommand.MatchString(path) {
		w.set(path, leaf.Text)
	}
}

// isPlainKubetest2 is true of one call of kubetest2, with no shell, whose every word is a flag that can be read.
func isPlainKubetest2(command *cmdline.Command) bool {
	if len(command.Runs) != 1 || command.Argv == nil {
		return false
	}
	run := command.Runs[0]
	return run.Deployer.Table != nil && run.Tester.Table != nil && isAllFlags(&run.Deployer) && isAllFlags(&run.Tester)
}

func isAllFlags(call *cmdline.Call) bool { return !call.Open && len(call.Stray) == 0 }

// readKubetest2 makes the order and spelling of flags not matter, and reads the ginkgo tester's choice of tests.
func readKubetest2(w *work, container selection.Container) {
	run := container.Command.Runs[0]
	w.suite += " tester " + run.Tester.Name.Text
	w.set("deployer", run.Deployer.Name.Text)
	for _, word := range run.Wrapper {
		w.add("wrapper", word.Text)
	}
	for _, flag := range run.Deployer.Flags {
		w.add("deployer's --"+flag.Name, flag.Value.Text)
	}
	suites := selection.Read(container).Runs
	byMeaning := run.Tester.Name.Text == "ginkgo" && len(suites) == 1 && suites[0].Unknown == ""
	if byMeaning {
		w.readTests(container)
	}
	for _, flag := range run.Tester.Flags {
		if !byMeaning || !slices.Contains(filterFlags, flag.Name) {
			w.add("tester's --"+flag.Name, flag.Value.Text)
		}
	}
}
