package check

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/check/repo"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const repoFile = "repo-file"

// A namedFile is a path that a job names.
type namedFile struct {
	cmdline.Word
	// path is absolute, or "" if only the running job can tell.
	path string
	// isInput is set if the job surely reads the path. Otherwise it may be about to create it.
	isInput bool
}

var (
	// fileFlags are the flags of deployers and testers whose value is a file to read.
	fileFlags = strings.Fields(`image-config-file user-data-file worker-user-data-file kubeadm-init-file kubeadm-join-file
		user-data kubelet-config scheduler-config pod-template test-configs test-overrides`)
	inputSuffix = regexp.MustCompile(`\.(ya?ml|sh|py|ign|toml|template)$`)
	// siblingPath is how a job reaches another of its checkouts, as in ../test-infra/jobs/a.yaml.
	siblingPath = regexp.MustCompile(`(?:^|[\s=<,"'])(\.\./[\w./-]+)(?:$|[\s,"'])`)
	// builtPath is where builds leave what they make.
	builtPath = regexp.MustCompile(`(^|/)(_output|_artifacts|_rundir|bin|bazel-\w+)(/|$)`)
)

// startRepoFiles looks for the files that jobs name in the repositories of verify --repo.
func startRepoFiles(p *project) func(*subject) {
	if len(p.Repos) == 0 {
		return nil
	}
	type missingFile struct {
		branch *repo.Branch
		name   string
	}
	hintFor := memo(func(m missingFile) string { return whereItWent(m.branch, m.name) })
	return func(s *subject) {
		clones := s.Checkout()
		created := madeBy(s, clones)
		for _, file := range namedFiles(s, clones) {
			holder, name := clones.Locate(file.path)
			local := p.Repos[holder.Repo]
			if file.path == "" || local == nil || name == "" || builtPath.MatchString(name) {
				continue
			}
			for _, branchName := range clonedBranches(s, holder, local) {
				branch := local.Branch(branchName)
				if branch == nil {
					reportMissingBranch(s, holder, local, branchName)
					continue
				}
				if branch.Has(name) {
					continue
				}
				on := cmp.Or(branchName, "the branch that is checked out")
				problem := diag.Error(file.Pos, repoFile, "%s has no %s on %s", holder.Repo, name, on).
					Hintf("%s", hintFor(missingFile{branch, name}))
				problem.Warning = !file.isInput || anyMayHold(created, file.path)
				if local.InFolder(name) {
					problem = problem.Hintf("%s has it, but not on that branch", local.Dir)
				}
				s.report(file.Node, problem)
			}
		}
	}
}

func reportMissingBranch(s *subject, holder job.Clone, local *repo.Checkout, branch string) {
	if holder.Commit != nil {
		s.report(holder.Commit, diag.Warning(holder.Commit.Pos, repoFile,
			"%s has no commit %s, so the files of %s at it are not checked", local.Dir, branch, holder.Repo).
			Hintf("run `git fetch origin %s` there", branch))
		return
	}
	at := cmp.Or(holder.Branch, s.Branches(), s.Repo)
	s.report(nil, diag.Warning(at.Pos, repoFile,
		"%s has no branch %s, so the files of %s on it are not checked", local.Dir, branch, holder.Repo).
		Hintf("run `git fetch origin %s:%[1]s` there, or mend the branch's name", branch))
}

func whereItWent(branch *repo.Branch, name string) string {
	neighbours, namesakes := branch.Alike(name)
	if len(namesakes) == 1 {
		return "did it move to " + namesakes[0] + "?"
	}
	if _, ok := diag.Nearest(path.Base(name), neighbours); ok {
		return diag.Suggestion(path.Base(name), neighbours)
	}
	return "`git log --stat -- " + name + "` there shows what became of it"
}

var plainBranchName = regexp.MustCompile(`^[\w./-]+$`)

// clonedBranches lists the branches, or the commit, at which a job clones a repository. "" stands for any, where its patterns name none.
func clonedBranches(s *subject, holder job.Clone, local *repo.Checkout) []string {
	if named := cmp.Or(holder.Commit, holder.Branch); named != nil {
		return []string{named.Text}
	}
	var names []string
	for _, pattern := range s.Branches().Strings() {
		if name := plainBranch(pattern); plainBranchName.MatchString(name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return []string{""}
	}
	// A list such as [master, main] may name branches that never existed.
	if existing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return local.Branch(name) == nil }); len(existing) > 0 {
		return existing
	}
	return names
}

// namedFiles lists the paths that a job names, but for those that its scripts write.
func namedFiles(s *subject, clones job.Checkout) []namedFile {
	var files []namedFile
	for _, c := range s.containers {
		dirs := c.workdirs(clones)
		var own []namedFile
		for _, word := range c.wordsAndEnv() {
			for _, dir := range sourcePaths(word.Text) {
				own = append(own, namedFile{word, sourceRoot + dir, inputSuffix.MatchString(dir)})
			}
		}
		for i, step := range c.Steps {
			own = append(own, filesOfStep(step, dirs[i], slices.ContainsFunc(c.Steps[:i], builds))...)
		}
		for _, run := range c.Runs {
			own = append(own, filesOfCall(&run.Deployer, dirs[run.Step])...)
			own = append(own, filesOfCall(&run.Tester, dirs[run.Step])...)
		}
		files = append(files, slices.DeleteFunc(own, c.writes)...)
	}
	return files
}

// writes is true if the container's script creates a file of this base name.
func (c container) writes(file namedFile) bool {
	isFile := func(word cmdline.Word) bool { return path.Base(word.Text) == path.Base(file.path) }
	return slices.ContainsFunc(c.Outputs, isFile) || slices.ContainsFunc(c.Steps, func(step cmdline.Step) bool {
		switch step.Program() {
		case "tee", "touch", "curl", "wget", "rm":
			return slices.ContainsFunc(step.Argv, isFile)
		}
		return slices.ContainsFunc(targetsOf(step), func(target string) bool { return isFile(cmdline.Word{Text: target}) })
	})
}

func builds(step cmdline.Step) bool {
	return slices.Contains([]string{"go", "make", "bazel", "cargo"}, step.Program())
}

// filesOfStep passes over a program with no suffix that is run after a build, which has probably made it.
func filesOfStep(step cmdline.Step, cwd string, afterBuild bool) []namedFile {
	var files []namedFile
	script := scriptOf(step)
	if script.Text != "" && (!afterBuild || inputSuffix.MatchString(script.Text)) {
		files = append(files, namedFile{script, resolve(cwd, script.Text), inputSuffix.MatchString(script.Text)})
	}
	for _, word := range step.Argv[1:] {
		for _, match := range siblingPath.FindAllStringSubmatch(word.Text, -1) {
			files = append(files, namedFile{word, resolve(cwd, match[1]), inputSuffix.MatchString(match[1])})
		}
	}
	return files
}

func filesOfCall(call *cmdline.Call, cwd string) []namedFile {
	// The node tester starts make in its root.
	if selection.RunsMake(call) {
		cwd = resolve(cwd, call.Flag("repo-root").Value.Text)
	}
	var files []namedFile
	for _, flag := range call.Flags {
		text := flag.Value.Text
		switch {
		case text == "":
		case flag.Name == "instance-metadata": // KEY<FILE,KEY=TEXT
			for item := range strings.SplitSeq(text, ",") {
				if _, file, found := strings.Cut(item, "<"); found {
					files = append(files, namedFile{flag.Value, resolve(cwd, file), true})
				}
			}
		case flag.Name == "image-config-file":
			files = append(files, namedFile{flag.Value, resolve(imageConfigFolder(call, cwd), text), true})
		case slices.Contains(fileFlags, flag.Name) && !mayBeBuiltIn(call, text):
			files = append(files, namedFile{flag.Value, resolve(cwd, text), true})
		}
	}
	return files
}

// imageConfigFolder is where the node tester looks for --image-config-file. The script for EC2 has a default of its own.
func imageConfigFolder(node *cmdline.Call, cwd string) string {
	if node.Has("image-config-dir") {
		return resolve(cwd, node.Flag("image-config-dir").Value.Text)
	}
	if provider, _ := node.Value("provider"); provider == "ec2" || provider == "aws" {
		return resolve(cwd, "config")
	}
	return cwd
}

// mayBeBuiltIn is true of a relative path that a program may look for elsewhere than in the job's folder.
func mayBeBuiltIn(call *cmdline.Call, file string) bool {
	return (call.Name.Text == "ec2" || call.Name.Text == "clusterloader2") && isRelative(cmdline.Word{Text: file})
}
