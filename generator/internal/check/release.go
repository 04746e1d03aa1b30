package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// The checks that keep a job on its own release.
const (
	releaseImage  = "release-image"
	releaseRef    = "release-ref"
	releaseMissed = "release-missed"
)

// releaseTag is how test-infra tags the job images that it builds for each release.
var releaseTag = regexp.MustCompile(`/(?:kubekins-e2e|krte)[^/:]*:.*-(master|1\.\d+)$`)

func startReleaseImage(p *project) func(*subject) {
	tagOf := memo(releaseTag.FindStringSubmatch)
	// The axis may hold another project's releases. One is Kubernetes' if a job of it has that branch, or that release's image.
	ofKubernetes := map[string]bool{}
	for _, j := range p.Jobs {
		hasOwnImage := slices.ContainsFunc(j.Containers(), func(c *tree.Node) bool {
			tag := tagOf(c.Get("image").String())
			return tag != nil && tag[1] == j.Release()
		})
		tested, _ := kubernetesRelease(j)
		if tested == j.Release() && spec.IsNumbered(tested) && (j.MainRepo() != "" || hasOwnImage) {
			ofKubernetes[tested], ofKubernetes[spec.Master] = true, true
		}
	}
	return func(s *subject) {
		release, source := kubernetesRelease(s.Job)
		// Other projects build with the Go of a release, and test against master.
		if release == spec.Master && s.On(spec.ReleaseAxis) == nil {
			return
		}
		if restsOnAxis := release == spec.Master || s.MainRepo() == ""; restsOnAxis && !ofKubernetes[release] && s.MainRepo() != kubernetesRepo {
			return
		}
		for _, c := range s.containers {
			image := c.Image()
			if tag := tagOf(image.String()); release != "" && tag != nil && tag[1] != release {
				s.report(image, diag.Warning(image.Pos, releaseImage,
					"a job for %s runs in the image for %s, with its Go and its tools", release, tag[1]).
					Notef(source, "the release is set here").Hintf("use the tag that ends in -%s", release))
			}
		}
	}
}

var versionMarker = regexp.MustCompile(`\b(?:latest|stable)-(1\.\d+)\.txt|/ci/(?:fast/)?latest(?:-fast)?\.txt`)

func checkReleaseRef(s *subject) {
	own := s.On(spec.ReleaseAxis)
	if own == nil {
		return
	}
	release := own.Name.Value
	if branch := kubernetesRef(s.Job).BaseRef(); branch != nil && s.Repo == nil && releaseOfBranch(own.BranchName()) != "" {
		follows := false
		for _, ref := range s.ExtraRefs() {
			// A supporting repository is on master whatever the release.
			follows = follows || ref.BaseRef().String() == own.BranchName() && (release != spec.Master || ref == firstMainRef(s.Job))
		}
		if other := releaseOfBranch(branch.Text); !follows && other != "" && other != release {
			s.report(branch, diag.Warning(branch.Pos, releaseRef, "a job for %s clones the branch %s of Kubernetes", release, branch.Text).
				Hintf(`write base_ref: "{{.branch}}"`).As("branch"))
		}
	}
	if tested, _ := kubernetesRelease(s.Job); tested != release {
		return
	}
	for word := range s.words() {
		if !strings.Contains(word.Text, ".txt") {
			continue
		}
		if marker := versionMarker.FindStringSubmatch(word.Text); marker != nil && marker[1] != strings.TrimSuffix(release, spec.Master) {
			s.report(word.Node, diag.Warning(word.Pos, releaseRef,
				"a job for %s reads the version marker %s", release, strings.TrimPrefix(marker[0], "/")).
				Hintf("use latest.txt on master, and latest-{{.release}}.txt on a release").As("marker"))
		}
	}
}

// startReleaseMissed finds jobs that were copied for each release, off the release axis, and stop short of the newest.
func startReleaseMissed(p *project) func(*subject) {
	type family struct {
		size    int
		newest  *job.Job
		release string
	}
	families := map[string]family{}
	known := p.Spec.Axis(spec.ReleaseAxis).Names()
	for _, j := range p.Jobs {
		release, _ := kubernetesRelease(j)
		known = lists.AppendNew(known, release)
		stem, numbered := strings.CutSuffix(j.Name, "-"+strings.ReplaceAll(release, ".", "-"))
		if !numbered || release == "" || release == spec.Master || j.On(spec.ReleaseAxis) != nil {
			continue
		}
		f := families[stem]
		f.size++
		if f.newest == nil || spec.CompareReleases(release, f.release) > 0 {
			f.newest = j
			f.release = release
		}
		families[stem] = f
	}
	known = slices.DeleteFunc(known, func(release string) bool { return !strings.HasPrefix(release, "1.") })
	for stem, f := range families {
		if newest := slices.MaxFunc(known, spec.CompareReleases); f.size > 1 && newest != f.release {
			f.newest.Report(p.problems, diag.Warning(f.newest.NamePos(), releaseMissed,
				"the jobs named %s-* stop at %s, but the project has %s", stem, f.release, newest).
				Hintf("make them one grid over the release axis, which a new release joins by itself"))
		}
	}
	return nil
}
