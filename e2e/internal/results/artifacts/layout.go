package artifacts

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
)

// The files that Prow keeps beside a run's artifacts.
const (
	startedFile  = prowapi.StartedStatusFile
	finishedFile = prowapi.FinishedStatusFile
	prowJobFile  = prowapi.ProwJobFile
	clonesFile   = prowapi.CloneRecordFile
	podFile      = "podinfo.json"
	artifactsDir = "artifacts"
	// latestFile is beside a job's builds, and names the last one to start or end.
	latestFile = "latest-build.txt"
	// LogFile is the run's output.
	LogFile = "build-log.txt"
)

const (
	periodicsDir  = "logs"
	presubmitsDir = "pr-logs"
	pointersDir   = presubmitsDir + "/directory"
	pullsDir      = presubmitsDir + "/pull"
)

// ExpectedLayout tells a person what a source must hold.
const ExpectedLayout = `expected Prow's artifact layout: logs/JOB/BUILD/ or pr-logs/, ` +
	`with started.json, finished.json and artifacts/junit*.xml in each run; the folder logs, or one job's, will do too`

var pointerName = regexp.MustCompile(`^\d+\.txt$`)

// A build is a run that has been found but not read.
type build struct {
	id, key string
	// pointer says that key is a file which names the run's folder, as Prow keeps for presubmits.
	pointer bool
}

// CompareIDs puts runs' numbers in order, however long they are.
func CompareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func hasDir(entries []entry, name string) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.isDir && e.name == name })
}

func isRun(entries []entry) bool {
	return slices.ContainsFunc(entries, func(e entry) bool {
		return !e.isDir && (e.name == startedFile || e.name == finishedFile || e.name == prowJobFile)
	})
}

// jobDirs maps a job's name to the folders that hold its builds.
type jobDirs map[string][]string

func (dirs jobDirs) add(dir string) { dirs[path.Base(dir)] = append(dirs[path.Base(dir)], dir) }

// findJobs works out which level of the layout root is, and lists the jobs under it.
func (s *Source) findJobs(ctx context.Context, root string) error {
	entries, err := s.store.children(ctx, root, query{})
	if err != nil {
		return err
	}
	switch {
	case isRun(entries):
		return fmt.Errorf("that is one run; name its job's folder, %s", s.store.address(path.Dir(root)))
	case path.Base(root) == presubmitsDir:
		return s.findPresubmits(ctx, path.Dir(root))
	case hasDir(entries, periodicsDir) || hasDir(entries, presubmitsDir):
		if err := s.addJobsIn(ctx, path.Join(root, periodicsDir)); err != nil {
			return err
		}
		if !hasDir(entries, presubmitsDir) {
			s.AllPullsSearched = true
			return nil
		}
		return s.findPresubmits(ctx, root)
	case holdsBuilds(ctx, s.store, root, entries):
		s.jobs.add(root)
	default:
		s.addJobs(root, entries)
	}
	return nil
}

func (s *Source) addJobsIn(ctx context.Context, dir string) error {
	entries, err := s.store.children(ctx, dir, query{})
	s.addJobs(dir, entries)
	return err
}

func (s *Source) addJobs(dir string, entries []entry) {
	for _, e := range entries {
		if e.isDir && !strings.HasPrefix(e.name, ".") {
			s.jobs.add(path.Join(dir, e.name))
		}
	}
}

// How many listings the search of pr-logs/pull may make.
const (
	pullListingsOnDisk   = 20_000
	pullListingsInBucket = 12
)

// findPresubmits takes the jobs that have pointers, and then looks in the pull requests' own folders.
// The pod writes the pointer, so a run whose pod never started has none. Nor has a copy of a few pull requests.
func (s *Source) findPresubmits(ctx context.Context, root string) error {
	pointers := path.Join(root, pointersDir)
	entries, err := s.store.children(ctx, pointers, query{})
	if err != nil {
		return err
	}
	s.addJobs(pointers, entries)
	listings := pullListingsOnDisk
	// A bucket with no pointers at all is a small copy, and the search is the only way to its runs.
	if s.Remote && len(entries) > 0 {
		listings = pullListingsInBucket
	}
	s.AllPullsSearched = true
	return s.searchPulls(ctx, path.Join(root, pullsDir), 2, &listings)
}

func isPointerDir(dir string) bool { return strings.HasSuffix(path.Dir(dir), pointersDir) }

// searchPulls finds the jobs at [REPO/]NUMBER/JOB and batch/JOB, newest pull request first, for as long as listings last.
func (s *Source) searchPulls(ctx context.Context, dir string, depth int, listings *int) error {
	if *listings == 0 {
		s.AllPullsSearched = false
		return nil
	}
	*listings--
	entries, err := s.store.children(ctx, dir, query{onePage: true})
	if err != nil {
		return err
	}
	if s.Remote && len(entries) >= pageSize {
		// A bucket lists by the alphabet, so this page does not hold the newest.
		s.AllPullsSearched = false
		return nil
	}
	if name := path.Base(dir); isNumber(name) || name == "batch" {
		s.addJobs(dir, entries)
		return nil
	}
	slices.SortFunc(entries, func(a, b entry) int { return CompareIDs(b.name, a.name) })
	for _, e := range entries {
		if !e.isDir || depth == 0 {
			continue
		}
		if err := s.searchPulls(ctx, path.Join(dir, e.name), depth-1, listings); err != nil {
			return err
		}
	}
	return nil
}

// holdsBuilds looks into a few of a folder's children, in case the first is damaged.
func holdsBuilds(ctx context.Context, s store, dir string, entries []entry) bool {
	builds := buildsIn(dir, entries)
	return slices.ContainsFunc(builds[:min(len(builds), 3)], func(b build) bool {
		if b.pointer {
			return true
		}
		// A folder that cannot be listed is reported when it is read.
		children, _ := s.children(ctx, b.key, query{onePage: true})
		return isRun(children)
	})
}

func buildsIn(dir string, entries []entry) []build {
	var builds []build
	for _, e := range entries {
		switch {
		case e.isDir && !strings.HasPrefix(e.name, "."):
			builds = append(builds, build{id: e.name, key: path.Join(dir, e.name)})
		case pointerName.MatchString(e.name):
			builds = append(builds, build{id: strings.TrimSuffix(e.name, ".txt"), key: path.Join(dir, e.name), pointer: true})
		}
	}
	return builds
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// listBuilds gives a job's builds, oldest first. Prow's build numbers grow with time.
func listBuilds(ctx context.Context, s store, dirs []string, from string) ([]build, error) {
	var builds []build
	for _, dir := range dirs {
		entries, err := s.children(ctx, dir, query{from: from})
		if err != nil {
			return nil, err
		}
		builds = append(builds, buildsIn(dir, entries)...)
	}
	// Beside numbered builds, a folder called "old" or "notes" is not the newest run.
	if slices.ContainsFunc(builds, func(b build) bool { return isNumber(b.id) }) {
		builds = slices.DeleteFunc(builds, func(b build) bool { return !isNumber(b.id) })
	}
	return withoutSparePointers(builds), nil
}

// withoutSparePointers sorts the builds, and drops each pointer whose folder has been found as well.
func withoutSparePointers(builds []build) []build {
	found := map[string]bool{}
	for _, b := range builds {
		found[b.id] = found[b.id] || !b.pointer
	}
	builds = slices.DeleteFunc(builds, func(b build) bool { return b.pointer && found[b.id] })
	slices.SortStableFunc(builds, func(a, b build) int { return CompareIDs(a.id, b.id) })
	return builds
}

// follow reads a pointer. It is resolved beside the pointer itself, so that a copy of a bucket works, and no other bucket is asked.
func follow(ctx context.Context, s store, key string) (string, error) {
	target, err := stream(ctx, s, key, maxRecordSize, io.ReadAll)
	if err != nil {
		return "", err
	}
	root := strings.LastIndex(key, pointersDir+"/")
	_, run, found := strings.Cut(strings.TrimSpace(string(target)), pullsDir+"/")
	if root < 0 || !found || slices.Contains(strings.Split(run, "/"), "..") {
		return "", fmt.Errorf("does not name a run under %s/", pullsDir)
	}
	return path.Join(key[:root], pullsDir, run), nil
}
