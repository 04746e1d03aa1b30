package overlap

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

const nodeSuite = "node e2e"

var (
	// harmlessEnv is about logging in and building. The last two are read only by clusters.
	harmlessEnv = strings.Fields(`GOPATH GOTOOLCHAIN KUBE_SSH_USER KUBE_SSH_KEY_PATH IGNITION_INJECT_GCE_SSH_PUBLIC_KEY_FILE
		KUBE_MASTER_EXTRA_METADATA KUBE_NODE_EXTRA_METADATA`)
	// harmlessPresets give credentials or Docker. The last two are common, and defined nowhere.
	harmlessPresets = strings.Fields(`preset-service-account=true preset-k8s-ssh=true preset-e2e-containerd-ec2=true preset-dind-enabled=true
		preset-pull-kubernetes-e2e=true preset-pull-kubernetes-e2e-gce=true`)
	// envOfHarmlessPresets is what those set in kubernetes/test-infra. Anything else that they hold counts.
	envOfHarmlessPresets = strings.Fields(`USER DOCKER_IN_DOCKER_ENABLED KUBE_BUILD_PLATFORMS AWS_REGION AWS_DEFAULT_REGION DELETE_INSTANCES
		GOOGLE_APPLICATION_CREDENTIALS E2E_GOOGLE_APPLICATION_CREDENTIALS GOOGLE_APPLICATION_CREDENTIALS_DEPRECATED
		JENKINS_GCE_SSH_PRIVATE_KEY_FILE JENKINS_GCE_SSH_PUBLIC_KEY_FILE GCE_SSH_PRIVATE_KEY_FILE GCE_SSH_PUBLIC_KEY_FILE`)
)

// readNode reads a job that runs Kubernetes' node e2e suite, as work for each machine that it boots. Any other job gives nil.
func (r *reader) readNode(j *Written, read selection.Container) []*work {
	container := read.Node
	command := read.Command
	w := newWork(j, nodeSuite)
	env := envOf(w, container)
	l := launchByKubetest2(w, command)
	if l == nil {
		l = launchByKubetest(w, command, env)
	}
	if l == nil {
		l = launchByScript(w, command, env)
	}
	if l == nil {
		return nil
	}
	if command.Argv == nil {
		readScript(w, container, l)
	}
	for name, value := range env {
		if !slices.Contains(harmlessEnv, name) {
			w.add("env "+name, value)
		}
	}
	w.readPresets(harmlessPresets, slices.Concat(harmlessEnv, envOfHarmlessPresets))
	if j.Body.Get("spec", "initContainers") != nil || container.Get("envFrom") != nil || container.Get("workingDir") != nil {
		w.doubt("pod: it has initContainers, envFrom or workingDir, which may change what runs")
	}

	c := read.Checkout
	cloud := readCloud(w, l, c)
	branch := readKubernetes(w, l, c)
	w.set("architecture", strings.TrimPrefix(cmp.Or(l.take("target-build-arch"), "amd64"), "linux/"))
	l.takeTests(w, read)
	readSuiteFlags(w, l, branch)
	machines, err := r.takeMachines(l, c, cloud, command)
	for name, value := range l {
		if !slices.Contains(harmlessFlags, name) {
			w.add("--"+name, value)
		}
	}
	if err != nil {
		w.doubt("OS: unknown, since %v", err)
		w.machineUnknown = true
		return []*work{w}
	}
	var each []*work
	for _, m := range machines {
		each = append(each, r.onMachine(w, c, m))
	}
	return each
}

func envOf(w *work, container *tree.Node) map[string]string {
	env := map[string]string{}
	for _, variable := range container.Get("env").List() {
		name := variable.Get("name").String()
		env[name] = variable.Get("value").String()
		if variable.Get("valueFrom") != nil && !slices.Contains(harmlessEnv, name) {
			w.doubt("env %s: it is known only when the job runs", name)
		}
	}
	return env
}

// readCloud goes by the repository whose Makefile or script runs the suite, as the tester does.
func readCloud(w *work, l launch, c job.Checkout) string {
	provider := l.take("provider")
	root := l.take("repo-root")
	cloned, within := c.Locate(root)
	cloud := "gce"
	switch {
	case root != "" && cloned.Repo == selection.EC2Repo && within == "":
		cloud = "ec2"
		// That repository's script reads none of these.
		for _, ignored := range []string{"instance-metadata", "node-env"} {
			delete(l, ignored)
		}
	case root != "" && (cloned.Repo != kubernetesRepo || within != ""):
		w.doubt("cloud: unknown, since the suite is not run from %s or %s", kubernetesRepo, selection.EC2Repo)
	case provider != "gce":
		w.doubt("cloud: unknown, since the job does not ask for GCE, and is not run from %s", selection.EC2Repo)
	}
	w.set("cloud", cloud)
	return cloud
}

var ciMarker = regexp.MustCompile(`^ci(?:/fast)?/latest(?:-fast)?(?:-(1\.\d+))?\.txt$`)

// readKubernetes sets which Kubernetes is tested, and gives its branch. A branch's latest CI build counts as the branch.
func readKubernetes(w *work, l launch, c job.Checkout) string {
	const key = "Kubernetes"
	if l["use-binaries-from-package"] == "true" {
		delete(l, "use-binaries-from-package")
		marker := cmp.Or(l.take("test-package-dir"), "release") + "/" + cmp.Or(l.take("test-package-marker"), "latest.txt")
		if l["test-package-url"] == "https://dl.k8s.io" {
			delete(l, "test-package-url")
		}
		branch := marker
		if groups := ciMarker.FindStringSubmatch(marker); groups != nil {
			branch = "master"
			if groups[1] != "" {
				branch = "release-" + groups[1]
			}
		}
		w.set(key, branch)
		return branch
	}
	cloned := c.Of(kubernetesRepo)
	if cloned.Repo == "" {
		w.doubt("%s: unknown, since the job does not clone %s", key, kubernetesRepo)
	}
	w.set(key, cmp.Or(cloned.Branch.String(), "the change under test"))
	return cmp.Or(cloned.Branch.String(), cmp.Or(append(w.branches.named(), "master")...))
}

var plainShell = regexp.MustCompile(`^(\S*runner\.sh )?(\S*/)?(ba)?sh( -[eux]+)* -[eux]*c[eux]*$`)

// readScript accepts a script that only looks an image up and then runs kubetest2. Any other may run tests of its own.
func readScript(w *work, container *tree.Node, l launch) {
	words := slices.Concat(container.Get("command").Strings(), container.Get("args").Strings())
	last := len(words) - 1
	file, err := syntax.NewParser().Parse(strings.NewReader(words[last]), "")
	plain := err == nil && plainShell.MatchString(strings.Join(words[:last], " "))
	isGenerated := w.job.Body.Get("annotations", job.AnnotationPrefix+spec.GridKey) != nil
	if plain {
		syntax.Walk(file, func(node syntax.Node) bool {
			// A hand-written job's edit may be the point of that job, so only the spec's jobs may pin their boot file.
			if isGenerated && worksOnBootFile(node, l) {
				w.noted["runtime version"] = "pinned, by an edit of the boot file"
				return false
			}
			plain = plain && isPartOfLookUp(node, l["images"])
			return plain
		})
	}
	if !plain {
		w.doubt("command: its script does more than run the suite")
	}
}

// worksOnBootFile is true of a grep or a sed of the machine's user data, as in the stock templates.
func worksOnBootFile(node syntax.Node, l launch) bool {
	call, isCall := node.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 || !slices.Contains([]string{"grep", "sed"}, call.Args[0].Lit()) {
		return false
	}
	metadata := strings.Split(l["instance-metadata"], ",")
	return slices.ContainsFunc(call.Args[1:], func(arg *syntax.Word) bool {
		return arg.Lit() != "" && (arg.Lit() == l["user-data-file"] || slices.Contains(metadata, "user-data<"+arg.Lit()))
	})
}

func isPartOfLookUp(node syntax.Node, images string) bool {
	switch node := node.(type) {
	case *syntax.CallExpr:
		args := node.Args
		if len(args) > 1 && args[0].Lit() == "exec" {
			args = args[1:]
		}
		return len(args) == 0 || slices.Contains([]string{"set", "aws", "echo", "exit"}, args[0].Lit()) || kubetest2.IsProgram(args[0].Lit())
	case *syntax.Assign:
		return node.Name != nil && (strings.Trim(images, "${}") == node.Name.Value || slices.Contains(harmlessEnv, node.Name.Value))
	case *syntax.IfClause, *syntax.ForClause, *syntax.WhileClause, *syntax.CaseClause, *syntax.FuncDecl:
		return false
	}
	return true
}
