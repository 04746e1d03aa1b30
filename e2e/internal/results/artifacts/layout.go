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
)

// The files that Prow keeps beside a run's artifacts.
const (
	startedFile  = "started.json"
	finishedFile = "finished.json"
	prowJobFile  = "prowjob.json"
	artifactsDir = "artifacts"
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
const ExpectedLayout = `expected Prow's artifact layout: logs/JOB/BUILD/ or pr-logs/, with started.json, finished.json and artifacts/junit*.xml in each run; the folder logs, or one job's, will do too`

var pointerName = regexp.MustCompile(`^\d+\.txt$`)

// A build is a run that has been found but not read.
type build struct {
	id, key string
	// pointer says that key is a file which names the run's folder, as Prow keeps for presubmits.
	pointer bool
}

// compareIDs puts numbers in order, however long they are.
func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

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
func findJobs(ctx context.Context, s store, root string) (jobDirs, error) {
	entries, err := s.children(ctx, root)
	if err != nil {
		return nil, err
	}
	dirs := jobDirs{}
	switch {
	case isRun(entries):
		return nil, fmt.Errorf("that is one run; name its job's folder, %s", s.address(path.Dir(root)))
	case path.Base(root) == presubmitsDir:
		return dirs, findPresubmits(ctx, s, path.Dir(root), dirs)
	case hasDir(entries, periodicsDir) || hasDir(entries, presubmitsDir):
		if err := addChildren(ctx, s, path.Join(root, periodicsDir), dirs); err != nil {
			return nil, err
		}
		return dirs, findPresubmits(ctx, s, root, dirs)
	case holdsBuilds(ctx, s, root, entries):
		dirs.add(root)
		return dirs, nil
	}
	return dirs, addChildren(ctx, s, root, dirs)
}

func addChildren(ctx context.Context, s store, dir string, dirs jobDirs) error {
	entries, err := s.children(ctx, dir)
	for _, e := range entries {
		if e.isDir && !strings.HasPrefix(e.name, ".") {
			dirs.add(path.Join(dir, e.name))
		}
	}
	return err
}

func findPresubmits(ctx context.Context, s store, root string, dirs jobDirs) error {
	entries, err := s.children(ctx, path.Join(root, presubmitsDir))
	if err != nil {
		return err
	}
	if hasDir(entries, path.Base(pointersDir)) {
		return addChildren(ctx, s, path.Join(root, pointersDir), dirs)
	}
	// A copy of a few pull requests comes without the pointers. Jobs are at [REPO/]PR/JOB.
	return searchJobs(ctx, s, path.Join(root, pullsDir), 3, dirs)
}

func searchJobs(ctx context.Context, s store, dir string, depth int, dirs jobDirs) error {
	entries, err := s.children(ctx, dir)
	if err != nil {
		return err
	}
	if holdsBuilds(ctx, s, dir, entries) {
		dirs.add(dir)
		return nil
	}
	for _, e := range entries {
		if e.isDir && depth > 0 {
			if err := searchJobs(ctx, s, path.Join(dir, e.name), depth-1, dirs); err != nil {
				return err
			}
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
		children, _ := s.children(ctx, b.key)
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

// lastBuilds lists a job's newest builds, oldest first. Prow's build numbers grow with time.
func lastBuilds(ctx context.Context, s store, dirs []string, count int) ([]build, error) {
	var builds []build
	for _, dir := range dirs {
		entries, err := s.children(ctx, dir)
		if err != nil {
			return nil, err
		}
		builds = append(builds, buildsIn(dir, entries)...)
	}
	// Beside numbered builds, a folder called "old" or "notes" is not the newest run.
	if slices.ContainsFunc(builds, func(b build) bool { return isNumber(b.id) }) {
		builds = slices.DeleteFunc(builds, func(b build) bool { return !isNumber(b.id) })
	}
	slices.SortStableFunc(builds, func(a, b build) int { return compareIDs(a.id, b.id) })
	return builds[max(0, len(builds)-count):], nil
}

// follow reads a pointer. It is resolved beside the pointer itself, so that a copy of a bucket works, and no other bucket is asked.
func follow(ctx context.Context, s store, key string) (string, error) {
	var target []byte
	err := stream(ctx, s, key, maxRecordSize, func(r io.Reader) (err error) {
		target, err = io.ReadAll(r)
		return err
	})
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
