package check

import (
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/diag"
)

const clone = "clone"

const sourceRoot = "/home/prow/go/src/"

// gopaths are the ways to write the folder that holds src.
var gopaths = []string{"/home/prow/go", "$GOPATH", "${GOPATH}", "$(GOPATH)", "$(go env GOPATH)"}

func checkClones(s *subject) {
	clones := clonesOf(s.Job)
	// A script can fetch what Prow does not.
	if s.scriptRuns("git", "mkdir", "ln", "cp", "mv", "tar", "rsync") {
		return
	}
	for word := range s.words() {
		for _, dir := range sourcePaths(word.Text) {
			if holderOf(clones, dir).repo == "" && !slices.ContainsFunc(clones, func(c checkout) bool { return within(c.dir, dir) }) {
				reportMissingClone(s, word, dir)
			}
		}
	}
	if len(clones) == 0 || s.scriptRuns("cd", "pushd") || slices.ContainsFunc(s.containers, func(c container) bool { return c.Get("workingDir") != nil }) {
		return
	}
	for _, call := range s.calls() {
		checkRelativePaths(s, call, clones)
	}
}

// sourcePaths finds the paths below $GOPATH/src in a word, each cut where a variable or a wildcard begins.
func sourcePaths(text string) (dirs []string) {
	for {
		before, rest, found := strings.Cut(text, "/src/")
		if !found {
			return dirs
		}
		if text = rest; !slices.ContainsFunc(gopaths, func(gopath string) bool { return strings.HasSuffix(before, gopath) }) {
			continue
		}
		if end := strings.IndexAny(rest, " \n\t,;:\"')$*?{`"); end >= 0 && strings.IndexByte("$*?{`", rest[end]) >= 0 {
			rest, _ = path.Split(rest[:end])
		} else if end >= 0 {
			rest = rest[:end]
		}
		if rest = path.Clean(rest); strings.Contains(rest, "/") {
			dirs = append(dirs, rest)
		}
	}
}

func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/')
}

func holderOf(clones []checkout, name string) checkout {
	if i := slices.IndexFunc(clones, func(c checkout) bool { return within(name, c.dir) }); i >= 0 {
		return clones[i]
	}
	return checkout{}
}

// reportMissingClone only warns of a path that is not given to kubetest2 or sourced: the job may be about to make it.
func reportMissingClone(s *subject, word cmdline.Word, dir string) {
	parts, depth := strings.Split(dir, "/"), 2
	if parts[0] == "github.com" {
		depth = 3
	}
	dir = path.Join(parts[:min(depth, len(parts))]...)
	problem := diag.Error(word.Pos, clone, "the job uses %s, which it does not clone", dir).Hintf("add the repository to job.extra_refs, with path_alias: %s", dir)
	problem.Warning = len(s.runs) == 0 || slices.ContainsFunc(s.containers, func(c container) bool {
		return slices.ContainsFunc(c.Programs, func(program string) bool { return program == "make" || strings.HasSuffix(program, ".sh") })
	})
	s.report(word.Node, problem)
}

func checkRelativePaths(s *subject, call *cmdline.Call, clones []checkout) {
	start := workdir(clones)
	for _, name := range []string{"repo-root", "image-config-file"} {
		flag := call.Flag(name)
		if flag == nil || flag.Value.Dynamic || name != "repo-root" && (call.Has("image-config-dir") || call.Flag("repo-root") != nil && call.Flag("repo-root").Value.Text != ".") {
			continue
		}
		dir, absolute := strings.CutPrefix(flag.Value.Text, sourceRoot)
		if !absolute && path.IsAbs(dir) {
			continue
		} else if !absolute {
			dir = path.Join(start.dir, dir)
		}
		holder := holderOf(clones, dir)
		if holder.repo == "" && !absolute && strings.Count(dir, "/") > 0 {
			reportMissingClone(s, flag.Value, dir)
		}
		if name == "repo-root" && call.Name.Text == "node" && !call.Has("build-binaries") {
			checkCloudOfRoot(s, call, flag.Value, holder.repo)
		}
	}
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
	s.report(root.Node, diag.Warning(root.Pos, clone, "--repo-root is %s, whose Makefile runs the suite on %s, but the provider is %s", repo, cloud, provider).
		Hintf("clone %s with workdir: true", wanted))
}
