package check

import (
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const clone = "clone"

func checkClones(s *subject) {
	clones := s.Checkout()
	created := madeBy(s, clones)
	for word := range s.words() {
		for _, dir := range sourcePaths(word.Text) {
			isParent := slices.ContainsFunc(clones, func(c job.Clone) bool { return within(c.Dir, dir) })
			if holder, _ := clones.Locate(sourceRoot + dir); holder.Repo == "" && !isParent {
				reportMissingClone(s, word, dir, created)
			}
		}
	}
	for _, c := range s.containers {
		if len(clones) == 0 {
			checkNeedsNoCheckout(s, c, created)
			continue
		}
		dirs := c.workdirs(clones)
		for _, run := range c.Runs {
			checkRelativePaths(s, &run.Deployer, dirs[run.Step], created)
			checkRelativePaths(s, &run.Tester, dirs[run.Step], created)
		}
	}
}

// sourcePaths finds the paths below $GOPATH/src in a word, each cut where a variable or a wildcard begins.
func sourcePaths(text string) (dirs []string) {
	for {
		before, rest, found := strings.Cut(text, "/src/")
		if !found {
			return dirs
		}
		text = rest
		if !slices.ContainsFunc(gopaths, func(spelling string) bool { return strings.HasSuffix(before, spelling) }) {
			continue
		}
		if end := strings.IndexAny(rest, " \n\t,;:\"')$*?{`"); end >= 0 && strings.IndexByte("$*?{`", rest[end]) >= 0 {
			rest, _ = path.Split(rest[:end])
		} else if end >= 0 {
			rest = rest[:end]
		}
		rest = path.Clean(rest)
		if strings.Contains(rest, "/") {
			dirs = append(dirs, rest)
		}
	}
}

// repositoryOf cuts a path below $GOPATH/src down to its repository's folder.
func repositoryOf(dir string) string {
	parts := strings.Split(dir, "/")
	depth := 2
	if parts[0] == "github.com" {
		depth = 3
	}
	return path.Join(parts[:min(depth, len(parts))]...)
}

// reportMissingClone passes over a repository that the job's script fetches, and only warns where a program may do so unseen.
func reportMissingClone(s *subject, word cmdline.Word, dir string, created []made) {
	dir = repositoryOf(dir)
	if anyMayHold(created, sourceRoot+dir) {
		return
	}
	problem := diag.Error(word.Pos, clone, "the job uses %s, which it does not clone", dir).
		Hintf("add the repository to job.extra_refs, with path_alias: %s", dir)
	problem.Warning = len(s.runs) == 0 || s.runsStep(mayFetch)
	s.report(word.Node, problem)
}

// mayFetch is true of a step that may make a path right in a way that cannot be seen here.
func mayFetch(step cmdline.Step) bool {
	programs := []string{"make", "git", "mkdir", "ln", "cp", "mv", "tar", "rsync", "cd", "pushd"}
	return slices.Contains(programs, step.Program()) || strings.HasSuffix(step.Program(), ".sh")
}

func checkRelativePaths(s *subject, call *cmdline.Call, cwd string, created []made) {
	clones := s.Checkout()
	root := call.Flag("repo-root")
	flags := []*cmdline.Flag{root}
	if !call.Has("image-config-dir") && (root == nil || root.Value.Text == ".") {
		flags = append(flags, call.Flag("image-config-file"))
	}
	for _, flag := range flags {
		if flag == nil || flag.Value.Dynamic {
			continue
		}
		dir, amongSources := strings.CutPrefix(resolve(cwd, flag.Value.Text), sourceRoot)
		if !amongSources {
			continue
		}
		holder, _ := clones.Locate(sourceRoot + dir)
		if holder.Repo == "" && !path.IsAbs(flag.Value.Text) && strings.Contains(dir, "/") {
			reportMissingClone(s, flag.Value, dir, created)
		}
		if flag == root && selection.RunsMake(call) {
			checkRootHasSuite(s, flag.Value, holder, clones)
			checkCloudOfRoot(s, call, flag.Value, holder.Repo)
		}
	}
}

// checkNeedsNoCheckout only warns, since the job's image may hold the sources.
func checkNeedsNoCheckout(s *subject, c container, created []made) {
	if c.WorkingDir() != nil || c.runsKubetest1() || slices.ContainsFunc(created, func(m made) bool { return m.path == "" && !m.empty }) {
		return
	}
	word := firstUseOfCheckout(c)
	if word.Node != nil {
		s.report(word.Node, diag.Warning(word.Pos, clone, "the job has no checkout, but %s needs one", word.Text).
			Hintf(`add the repository to job.extra_refs, with base_ref: "{{.branch}}"`))
	}
}

// firstUseOfCheckout finds a word that reads the starting folder, before any step that may leave it or fill it.
func firstUseOfCheckout(c container) cmdline.Word {
	for _, step := range c.Steps {
		program := step.Argv[0]
		switch {
		case slices.Contains([]string{"cd", "pushd", "curl", "wget", "gsutil", "gcloud", "unzip", "chmod"}, program.Text):
			return cmdline.Word{}
		case program.Text == "make" && valueAfter(step, "-C") == "" && valueAfter(step, "-f") == "":
			return program
		case program.Text == "go" && slices.ContainsFunc(operands(step), isLocalPackage):
			program.Text += " " + operands(step)[0]
			return program
		case isRelative(scriptOf(step)) && len(c.Outputs) == 0:
			return scriptOf(step)
		}
	}
	for _, run := range c.Runs {
		for _, root := range []*cmdline.Flag{run.Deployer.Flag("repo-root"), run.Tester.Flag("repo-root")} {
			if root != nil && isRelative(root.Value) {
				word := root.Value
				word.Text = "--repo-root=" + word.Text
				return word
			}
		}
	}
	return cmdline.Word{}
}

func isLocalPackage(text string) bool { return text == "." || strings.HasPrefix(text, "./") }

func isRelative(word cmdline.Word) bool {
	return word.Text != "" && !word.Dynamic && !path.IsAbs(word.Text) && !strings.HasPrefix(word.Text, "~")
}

// scriptOf gives the file that a step runs: hack/test.sh in `hack/test.sh -v` and in `bash hack/test.sh`.
// It is the zero Word for a program on PATH.
func scriptOf(step cmdline.Step) cmdline.Word {
	interpreters := []string{"bash", "sh", "source", ".", "python", "python3"}
	file := step.Argv[0]
	if slices.Contains(interpreters, step.Program()) && len(step.Argv) > 1 {
		file = step.Argv[1]
	}
	if !strings.Contains(file.Text, "/") || strings.HasPrefix(file.Text, "-") {
		return cmdline.Word{}
	}
	return file
}

// checkRootHasSuite finds a root that is another checkout than Kubernetes', as "." is in a presubmit of test-infra.
// Any repository might have the Makefile's target, so it is sure only of test-infra.
func checkRootHasSuite(s *subject, root cmdline.Word, holder job.Clone, clones job.Checkout) {
	const kubernetesDir = "k8s.io/kubernetes"
	isTestInfra := holder.Repo == "kubernetes/test-infra"
	if slices.Contains([]string{"", kubernetesRepo, awsRepo}, holder.Repo) || holder.Dir == kubernetesDir {
		return
	}
	if !isTestInfra && clones.Of(kubernetesRepo).Repo == "" {
		return
	}
	problem := diag.Error(root.Pos, clone, "--repo-root is the checkout of %s, where make finds no node suite", holder.Repo).
		Hintf("give %s workdir: true in job.extra_refs, or set repo-root to %s", kubernetesRepo, sourceRoot+kubernetesDir)
	problem.Warning = !isTestInfra
	s.report(root.Node, problem)
}

// checkCloudOfRoot knows that the node tester runs make in its root, so that the repository there picks the cloud.
func checkCloudOfRoot(s *subject, node *cmdline.Call, root cmdline.Word, repo string) {
	provider, known := node.Value("provider")
	cloud, wanted := "GCE", awsRepo
	switch {
	case !known:
		return
	case provider == "gce" && repo == awsRepo:
		cloud, wanted = "EC2", kubernetesRepo
	case provider != "ec2" && provider != "aws" || repo != kubernetesRepo:
		return
	}
	s.report(root.Node, diag.Warning(root.Pos, clone,
		"--repo-root is %s, whose Makefile runs the suite on %s, but the provider is %s", repo, cloud, provider).
		Hintf("clone %s with workdir: true", wanted))
}
