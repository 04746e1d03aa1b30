package overlap

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/shell"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
)

// filterFlags are the testers' flags that package selection reads.
var filterFlags = []string{"focus-regex", "skip-regex", "label-filter"}

// launch is what a job asks of node e2e's remote runner, by the names of the flags of kubetest2's node tester.
// Three programs lead there: that tester, kubetest, and the script test-e2e-node.sh.
type launch map[string]string

// prepullByDefault is no flag. The scripts turn prepull-images off unless a job names it, and the suite's own default is on.
const prepullByDefault = "prepull-images by default"

// harmlessFlags choose an account, a pace or a way to build, and no test.
var harmlessFlags = strings.Fields(`test v gcp-zone gcp-project gcp-project-type boskos-location boskos-acquire-timeout-seconds
	boskos-heartbeat-interval-seconds delete-instances parallelism use-dockerized-build build-binaries`)

// launchByKubetest2 is nil for another tester than node.
func launchByKubetest2(w *work, command *cmdline.Command) launch {
	if len(command.Runs) != 1 || command.Runs[0].Tester.Name.Text != "node" {
		return nil
	}
	run := command.Runs[0]
	if run.Deployer.Name.Text != "noop" {
		w.set("deployer", run.Deployer.Name.Text)
	}
	if !isAllFlags(&run.Deployer) || !isAllFlags(&run.Tester) {
		w.doubt("command: it has words that cannot be read as flags")
	}
	l := launch{"provider": "gce"}
	if selection.RunsMake(&run.Tester) {
		l[prepullByDefault] = "false"
	}
	for _, flag := range slices.Concat(run.Deployer.Flags, run.Tester.Flags) {
		l[flag.Name] = flag.Value.Text
		if flag.Value.Dynamic && flag.Name != "images" && !slices.Contains(harmlessFlags, flag.Name) {
			w.doubt("command: --%s is known only when the job runs", flag.Name)
		}
	}
	if command.Argv != nil {
		readWrappers(w, run.Wrapper)
	}
	return l
}

// launchByScript reads a job that runs test-e2e-node.sh itself. It takes from env the variables that it understands.
func launchByScript(w *work, command *cmdline.Command, env map[string]string) launch {
	const script = "hack/make-rules/test-e2e-node.sh"
	argv := command.Argv
	if len(argv) == 0 || path.Clean(argv[len(argv)-1].Text) != script {
		return nil
	}
	readWrappers(w, argv[:len(argv)-1])
	l := launch{"repo-root": ".", "provider": "ec2", prepullByDefault: "false"}
	for variable, flag := range map[string]string{
		"FOCUS": "focus-regex", "SKIP": "skip-regex", "LABEL_FILTER": "label-filter", "TEST_ARGS": "test-args", "TIMEOUT": "timeout",
		"IMAGE_CONFIG_FILE": "image-config-file", "IMAGE_CONFIG_DIR": "image-config-dir", "IMAGES": "images",
		"INSTANCE_TYPE": "instance-type", "USER_DATA_FILE": "user-data-file", "TARGET_BUILD_ARCH": "target-build-arch",
		"RUNTIME_CONFIG": "runtime-config", "PARALLELISM": "parallelism", "USE_DOCKERIZED_BUILD": "use-dockerized-build",
	} {
		if value, set := env[variable]; set {
			l[flag] = value
			delete(env, variable)
		}
	}
	return l
}

// splitWords reads text as the shell on the machine will.
func splitWords(w *work, name, text string) []string {
	// make and two shells each act on $, and the command travels inside single quotes.
	if strings.ContainsAny(text, "$`'") {
		w.doubt("command: a shell will change %s on its way to the machine", name)
		return nil
	}
	words, err := shell.Fields(text, func(string) string { return "" })
	if err != nil {
		w.doubt("command: a shell cannot read %s: %v", name, err)
	}
	return words
}

func readWrappers(w *work, words []cmdline.Word) {
	for _, word := range words {
		if path.Base(word.Text) != "runner.sh" {
			w.add("wrapper", word.Text)
		}
	}
}

// launchByKubetest reads kubetest --deployment=node, alone or under kubernetes_e2e.py. It adds --env's variables to env.
func launchByKubetest(w *work, command *cmdline.Command, env map[string]string) launch {
	start := slices.IndexFunc(command.Argv, func(word cmdline.Word) bool {
		return path.Base(word.Text) == "kubernetes_e2e.py" || path.Base(word.Text) == "kubetest"
	})
	has := func(texts ...string) bool {
		return slices.ContainsFunc(command.Argv, func(word cmdline.Word) bool { return slices.Contains(texts, word.Text) })
	}
	if start < 0 || !has("--deployment=node") || !has("--node-tests=true", "--node-tests") {
		return nil
	}
	readWrappers(w, command.Argv[:start])
	l := launch{"provider": "gce"}
	for _, word := range command.Argv[start+1:] {
		name, value := cutFlag(word.Text)
		switch {
		case word.Dynamic || name == "":
			w.doubt("command: %q cannot be read as a flag", word.Text)
		case name == "env":
			variable, text, _ := strings.Cut(value, "=")
			env[variable] = text
		case name == "node-test-args":
			l["test-args"] = value
		case name == "test" && value == "false":
			w.doubt("tests: it turns its tests off")
		case name != "deployment" && name != "node-tests":
			l[name] = value
		}
	}
	for _, word := range strings.Fields(l.take("node-args")) {
		name, value := cutFlag(word)
		l[cmp.Or(name, word)] = value
	}
	readGinkgoFlags(w, splitWords(w, "test_args", l.take("test_args")))
	return l
}

func readGinkgoFlags(w *work, words []string) {
	for _, word := range words {
		name, value := cutFlag(word)
		switch name {
		case "":
			w.doubt("tests: %q in --test_args cannot be read as a flag", word)
		case "focus", "skip", "label-filter", "nodes", "procs", "p", "timeout", "v", "no-color":
		default:
			w.add("Ginkgo's --"+name, value)
		}
	}
}

// cutFlag gives no name for a word that is no flag, and "true" for a flag with no value.
func cutFlag(word string) (name, value string) {
	if !strings.HasPrefix(word, "-") {
		return "", word
	}
	name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
	if !hasValue {
		value = "true"
	}
	return name, value
}

// take removes a flag, so that what is left at the end is what nothing understood.
func (l launch) take(name string) string {
	value := l[name]
	delete(l, name)
	return value
}

func (l launch) takeTests(w *work, container selection.Container) {
	w.readTests(container)
	for _, flag := range filterFlags {
		delete(l, flag)
	}
	w.timeout, _ = time.ParseDuration(l.take("timeout")) // none is no limit
}
