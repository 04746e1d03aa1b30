package artifacts

import (
	"cmp"
	"regexp"
	"strings"

	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/pod-utils/clone"
)

const maxClones = 20

var (
	commitID   = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	githubRepo = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)
)

// A Commit is a checkout that a run had. For a pull request it is the base.
type Commit struct {
	// Repo is ORG/NAME, and Link its web address if known.
	Repo, Link  string
	Branch, SHA string
	Pull        string
}

func commitOf(refs prowapi.Refs, cloned string) Commit {
	commit := Commit{
		Repo:   shorten(strings.TrimPrefix(refs.Org+"/"+refs.Repo, "/"), maxName),
		Branch: shorten(refs.BaseRef, maxName),
		Link:   refs.RepoLink,
		SHA:    cmp.Or(refs.BaseSHA, cloned),
	}
	if commit.Link == "" && refs.CloneURI == "" && githubRepo.MatchString(commit.Repo) {
		commit.Link = "https://github.com/" + commit.Repo
	}
	// Before the clone, Prow writes the branch's name where the commit will be.
	if !commitID.MatchString(commit.SHA) {
		commit.SHA = ""
	}
	return commit
}

// readCommits finds the commit that the run tested, and those of its other clones.
func (r *runReader) readCommits() {
	var refs prowapi.Refs
	var cloned, pull string
	if r.started != nil {
		cloned = cmp.Or(r.started.RepoCommit, r.started.DeprecatedRepoVersion)
		pull = shorten(r.started.Pull, maxName)
		if len(r.started.Repos) == 1 {
			for repo, ref := range r.started.Repos {
				refs.Org, refs.Repo, _ = strings.Cut(repo, "/")
				refs.BaseRef, _, _ = strings.Cut(ref, ":")
			}
		}
	}
	planned := r.plannedRefs()
	for _, candidate := range planned {
		if !candidate.Auxiliary {
			refs = candidate
			break
		}
	}
	main := commitOf(refs, cloned)
	// A run's only clone needs no further call.
	if len(planned) > 1 || main.Repo == "" || main.SHA == "" {
		main = r.readClones(main)
	}
	main.Pull = pull
	r.run.Commit = main
}

// readClones records the other clones, and gives the main one with all that is known of it.
func (r *runReader) readClones(main Commit) Commit {
	for _, record := range r.cloneRecords() {
		commit := commitOf(record.Refs, record.FinalSHA)
		isMain := commit.Repo == main.Repo || (main.Repo == "" && !record.Refs.Auxiliary)
		switch {
		case commit.Repo == "" || commit.SHA == "" || record.Failed:
		case isMain:
			main = commit
		case len(r.run.Clones) < maxClones:
			r.run.Clones = append(r.run.Clones, commit)
		}
	}
	return main
}

// plannedRefs are in Prow's order, in which the first that is not auxiliary is the one in started.json.
func (r *runReader) plannedRefs() []prowapi.Refs {
	switch {
	case r.job == nil:
		return nil
	case r.job.Spec.Refs == nil:
		return r.job.Spec.ExtraRefs
	}
	return append([]prowapi.Refs{*r.job.Spec.Refs}, r.job.Spec.ExtraRefs...)
}

func (r *runReader) cloneRecords() []clone.Record {
	if r.clones == nil {
		r.clones = cmp.Or(readJSON[[]clone.Record](r, clonesFile), new([]clone.Record))
	}
	return *r.clones
}
