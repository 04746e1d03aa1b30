package overlap

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const kubernetesRepo = "kubernetes/kubernetes"

const (
	// otherBranches stands for branches that cannot be listed.
	otherBranches = ""
	// featureBranch stands for those of Kubernetes that are neither master nor a release.
	featureBranch = "feature-any"
)

func describeBranch(branch string) string {
	switch branch {
	case otherBranches:
		return "all of its branches"
	case featureBranch:
		return "feature branches"
	}
	return branch
}

var (
	releaseBranch = regexp.MustCompile(`^release-1\.(\d+)$`)
	plainBranch   = regexp.MustCompile(`^\^?((?:[\w/-]|\\?\.)+)\$?$`)
)

// branchFilter is a job's branches and skip_branches.
type branchFilter struct {
	only, skip []string
	// The patterns are nil if their list is empty or invalid.
	onlyPattern, skipPattern *regexp.Regexp
}

func branchesOf(body *tree.Node) branchFilter {
	f := branchFilter{only: body.Get("branches").Strings(), skip: body.Get("skip_branches").Strings()}
	compile := func(patterns []string) *regexp.Regexp {
		if len(patterns) == 0 {
			return nil
		}
		compiled, _ := regexp.Compile(strings.Join(patterns, "|")) // Prow's loader reports an invalid one
		return compiled
	}
	f.onlyPattern = compile(f.only)
	f.skipPattern = compile(f.skip)
	return f
}

func (f branchFilter) runsOn(branch string) bool {
	if f.skipPattern != nil && f.skipPattern.MatchString(branch) {
		return false
	}
	return len(f.only) == 0 || f.onlyPattern != nil && f.onlyPattern.MatchString(branch)
}

// named gives a branch for each pattern of branches, or otherBranches for one that is more than a name.
func (f branchFilter) named() []string {
	var names []string
	for _, pattern := range f.only {
		name := otherBranches
		if groups := plainBranch.FindStringSubmatch(pattern); groups != nil {
			name = strings.ReplaceAll(groups[1], `\`, "")
		}
		names = lists.AppendNew(names, name)
	}
	return names
}

// needed lists the branches on which the job must be replaced. Kubernetes' are known: master, the releases and feature branches.
func (f branchFilter) needed(repo string, releases []string) []string {
	names := f.named()
	if repo == kubernetesRepo && len(f.only) == 0 {
		names = slices.DeleteFunc(append([]string{"master", featureBranch}, releases...), func(name string) bool { return !f.runsOn(name) })
		if len(releases) == 0 && f.runsOn("release-1.99") {
			names = append(names, otherBranches)
		}
	}
	if repo == kubernetesRepo && slices.Contains(names, "master") {
		names = slices.DeleteFunc(names, func(name string) bool { return name == "main" })
	}
	if len(names) == 0 {
		return []string{otherBranches}
	}
	return names
}

// takesOver reports whether a job with this filter runs on one of the branches that an old job needs.
func (f branchFilter) takesOver(old branchFilter, branch string) bool {
	if len(f.only)+len(f.skip) == 0 || slices.Equal(f.only, old.only) && slices.Equal(f.skip, old.skip) {
		return true
	}
	return branch != otherBranches && f.runsOn(branch)
}
