package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

var (
	// numberedBranch matches release-1.37, release/v1.37 and 1.37.x.
	numberedBranch = regexp.MustCompile(`^(?:[A-Za-z]+[-/_])*v?((?:0|[1-9]\d*)\.(?:0|[1-9]\d*))(?:\.x)?$`)
	branchPattern  = strings.NewReplacer("^", "", "$", "", `\`, "")
)

// releaseOf gives master for main, 1.37 for release-1.37, and any other branch's own name.
func releaseOf(branch string) string {
	if spec.IsTrunkName(branch) {
		return spec.Master
	}
	return numberedBranch.ReplaceAllString(branch, "$1")
}

// findReleases sets the branch that each job tests, and the release that this is. listed holds branches that the user named.
func findReleases(jobs []*original, listed []string) {
	ownRepos := distinct(jobs, func(o *original) string { return o.Repo })
	for _, o := range jobs {
		switch branches := o.branches(); {
		case o.Kind == spec.KindPeriodic:
			o.branch = o.testedRef(ownRepos).Get("base_ref").String()
		case len(branches) == 1:
			o.branch = branches[0]
		case len(branches) == 0 && len(o.body.Get("skip_branches").List()) > 0:
			o.release = spec.Master
		}
		if spec.IsTrunkName(o.branch) || numberedBranch.MatchString(o.branch) || slices.Contains(listed, o.branch) {
			o.release = releaseOf(o.branch)
		}
	}
	// ci-robustness-release36 tests 3.6, even if it clones only main. So does a job of 3.6.yaml that clones nothing.
	for _, release := range lists.Filter(distinct(jobs, func(o *original) string { return o.release }), spec.IsNumbered) {
		words := []string{"release" + compact(release), "release-" + slug(release), "release-" + release}
		anyForm := releaseWords(release, "")
		for _, o := range lists.Filter(jobs, func(o *original) bool { return o.Kind == spec.KindPeriodic && o.number() == "" }) {
			if hasAnyWord(o.Name, words) || hasAnyWord(o.file.base, anyForm) && (o.branch == "" || hasAnyWord(o.Name, anyForm)) {
				o.branch, o.release = "", release
			}
		}
	}
}

func (o *original) branches() []string {
	return lists.Map(o.body.Get("branches").Strings(), branchPattern.Replace)
}

// testedRef tells the repository that a periodic tests from those that only bring its tools. It is nil if there are none.
func (o *original) testedRef(ownRepos []string) *tree.Node {
	score := func(ref *tree.Node) int {
		branch := ref.Get("base_ref").String()
		words := releaseWords(releaseOf(branch), branch)
		switch {
		case numberedBranch.MatchString(branch) && hasAnyWord(o.file.folder+"/"+o.file.base, words):
			return 5
		case slices.Contains(ownRepos, job.RefRepo(ref)):
			return 4
		case numberedBranch.MatchString(branch) && hasAnyWord(o.Name, words):
			return 3
		case spec.IsTrunkName(branch):
			return 2
		case ref.Get("workdir").True():
			return 1
		}
		return 0
	}
	refs := o.body.Get("extra_refs").List()
	if len(refs) == 0 {
		return nil
	}
	return slices.MaxFunc(refs, func(a, b *tree.Node) int { return score(a) - score(b) })
}

func compact(release string) string { return strings.ReplaceAll(release, ".", "") }

// releaseWords are the ways in which a name, a file or a folder can spell a release, the longest first.
func releaseWords(release, branch string) []string {
	words := []string{branch, slug(branch)}
	for _, number := range []string{release, slug(release), compact(release)} {
		words = append(words, "release-v"+number, "release-"+number, "release"+number, "v"+number, number)
	}
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	return words
}

// withoutRelease takes a job's release out of a name. A branch's copy of ci-master-e2e may keep the word master, so that goes too.
func (o *original) withoutRelease(name string) string {
	if o.release != "" {
		name, _ = cutAnyWord(name, []string{spec.Master, spec.Main})
	}
	if o.isOfBranch() {
		name, _ = cutAnyWord(name, releaseWords(o.release, o.branch))
	}
	return name
}

func (o *original) isOfBranch() bool { return o.release != "" && o.release != spec.Master }

// number is the job's release if that has one, and else "".
func (o *original) number() string {
	if spec.IsNumbered(o.release) {
		return o.release
	}
	return ""
}
