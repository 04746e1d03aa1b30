package rehearse

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"

	"github.com/prowgrid/prowgrid/internal/git"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	// reposMount is where a pod finds the repositories that come from folders.
	reposMount = "/prowgrid/repos"
	// pullNumber is that of the pull request that --pull stands for.
	pullNumber = 1
)

// A checkout is what a job clones from one of the user's folders.
type checkout struct {
	repo, dir string
	// commits gives the commit of each ref that Prow will fetch, such as refs/heads/master.
	commits map[string]string
}

// resolveRefs gives each ref its commits, and points it at its folder.
func (j *jobRun) resolveRefs(ctx context.Context, options Options) (problems []error) {
	spec := &j.ProwJob.Spec
	var refs []*prowapi.Refs
	if spec.Refs != nil {
		refs = append(refs, spec.Refs)
	}
	for i := range spec.ExtraRefs {
		refs = append(refs, &spec.ExtraRefs[i])
	}
	for _, ref := range refs {
		var err error
		dir := options.Repos[ref.OrgRepoString()]
		switch {
		case dir != "":
			err = j.useFolder(ctx, ref, dir, options)
		case options.Kubeconfig == "" && clones(spec):
			err = fmt.Errorf("%s is cloned, and a rehearsal is offline: add --repo %[1]s=DIR", ref.OrgRepoString())
		case ref == spec.Refs:
			err = j.useOrigin(ref, options)
		}
		if err != nil {
			problems = append(problems, err)
		}
	}
	return problems
}

func clones(spec *prowapi.ProwJobSpec) bool {
	decoration := spec.DecorationConfig
	return decoration != nil && (decoration.SkipCloning == nil || !*decoration.SkipCloning)
}

// useOrigin fills in the main ref of a job that clones from the repository's real address, or not at all.
func (j *jobRun) useOrigin(ref *prowapi.Refs, options Options) (err error) {
	ref.BaseRef, err = j.chooseBranch(options.Branch, j.Branches)
	if err != nil || j.ProwJob.Spec.Type != prowapi.PresubmitJob {
		return err
	}
	number := pullNumber
	if clones(&j.ProwJob.Spec) {
		number, err = strconv.Atoi(options.Pull)
		if err != nil {
			return fmt.Errorf("a presubmit of %s needs a pull request: add --pull=NUMBER, or --repo %[1]s=DIR", ref.OrgRepoString())
		}
	}
	ref.Pulls = []prowapi.Pull{{Number: number}}
	return nil
}

func (j *jobRun) chooseBranch(asked string, candidates []string) (string, error) {
	if asked != "" {
		if !j.RunsOn(asked) {
			return "", fmt.Errorf("%s does not run on --branch=%s", j.Name, asked)
		}
		return asked, nil
	}
	if i := slices.IndexFunc(candidates, j.RunsOn); i >= 0 {
		return candidates[i], nil
	}
	return "", fmt.Errorf("%s runs on none of the branches found (%s): fetch its branch, or name it with --branch",
		j.Name, strings.Join(candidates, ", "))
}

func (j *jobRun) useFolder(ctx context.Context, ref *prowapi.Refs, dir string, options Options) (err error) {
	repo := ref.OrgRepoString()
	branches, err := branchesOf(ctx, dir)
	if err != nil {
		return fmt.Errorf("--repo %s=%s: %w", repo, dir, err)
	}
	isMain := ref == j.ProwJob.Spec.Refs
	if isMain {
		likely := slices.DeleteFunc(slices.Clone(j.Branches), func(branch string) bool { return !slices.Contains(branches, branch) })
		ref.BaseRef, err = j.chooseBranch(options.Branch, append(likely, branches...))
		if err != nil {
			return fmt.Errorf("--repo %s=%s: %w", repo, dir, err)
		}
	}
	base, found := commitOf(ctx, dir, ref.BaseRef)
	if !found {
		return fmt.Errorf("--repo %s=%s has no branch %s: git fetch origin %[3]s", repo, dir, ref.BaseRef)
	}
	commits := map[string]string{"refs/heads/" + ref.BaseRef: base}
	if isMain {
		ref.BaseSHA = base
	} else if ref.BaseSHA != "" {
		ref.BaseSHA = j.pinnedCommit(ctx, ref, dir, base)
		commits["refs/pinned/"+ref.BaseSHA] = ref.BaseSHA
	}
	if isMain && j.ProwJob.Spec.Type == prowapi.PresubmitJob {
		pull, err := j.pullCommit(ctx, dir, base, options.Pull)
		if err != nil {
			return fmt.Errorf("--repo %s=%s: %w", repo, dir, err)
		}
		ref.Pulls = []prowapi.Pull{{Number: pullNumber, SHA: pull}}
		commits[fmt.Sprintf("refs/pull/%d/head", pullNumber)] = pull
	}
	ref.CloneURI = "file://" + reposMount + "/" + repo
	if options.Kubeconfig == "" {
		j.cloneOffline(ctx, ref, dir, base)
	}
	j.checkouts = append(j.checkouts, checkout{repo: repo, dir: dir, commits: commits})
	return nil
}

// pinnedCommit is the ref's base_sha or, in a folder that lacks it, the tip of its branch.
func (j *jobRun) pinnedCommit(ctx context.Context, ref *prowapi.Refs, dir, tip string) string {
	if commit, found := git.Commit(ctx, dir, ref.BaseSHA); found {
		return commit
	}
	j.differs("the tip of %s stood in for the pinned commit %s of %s, which its folder lacks", ref.BaseRef, ref.BaseSHA, ref.OrgRepoString())
	return tip
}

func (j *jobRun) pullCommit(ctx context.Context, dir, base, pull string) (string, error) {
	if pull == "" {
		j.differs("no --pull was given, so nothing was merged into the branch")
		return base, nil
	}
	commit, found := commitOf(ctx, dir, pull)
	if !found {
		return "", fmt.Errorf("--pull=%s is no branch or commit there", pull)
	}
	return commit, nil
}

// cloneOffline takes away what would have clonerefs ask another host.
func (j *jobRun) cloneOffline(ctx context.Context, ref *prowapi.Refs, dir, commit string) {
	if _, err := git.Run(ctx, dir, "cat-file", "-e", commit+":.gitmodules"); err == nil && !ref.SkipSubmodules {
		j.differs("the submodules of %s were not cloned", ref.OrgRepoString())
	}
	ref.SkipSubmodules = true
	if decoration := j.ProwJob.Spec.DecorationConfig; decoration != nil {
		decoration.OauthTokenSecret = nil
		decoration.SSHKeySecrets = nil
		decoration.CookiefileSecret = nil
		decoration.GitHubAppID = ""
		decoration.GitHubAppPrivateKeySecret = nil
	}
}

// branchesOf lists a folder's own branches and those of its origin.
func branchesOf(ctx context.Context, dir string) ([]string, error) {
	out, err := git.Run(ctx, dir, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin")
	var branches []string
	for _, ref := range strings.Fields(out) {
		branch := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/origin/")
		if branch != "HEAD" {
			branches = lists.AppendNew(branches, branch)
		}
	}
	return branches, err
}

func commitOf(ctx context.Context, dir, revision string) (string, bool) {
	for _, candidate := range []string{revision, "origin/" + revision} {
		if commit, found := git.Commit(ctx, dir, candidate); found {
			return commit, true
		}
	}
	return "", false
}
