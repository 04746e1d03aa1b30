package selection

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// Lists are a project's test lists, each with the jobs that it is for.
type Lists struct {
	named []namedList
	// forGinkgoOnly is set for a list that is meant for whichever jobs show a Ginkgo filter.
	forGinkgoOnly bool
	releases      []string
}

type namedList struct {
	spec.TestList
	// list is nil if the file could not be read.
	list *List
}

// Load reads the lists that a spec names, each file once.
func Load(files source.Files, s *spec.Spec, problems *diag.List) *Lists {
	lists := &Lists{releases: s.Axis(spec.ReleaseAxis).Names()}
	read := map[string]*List{}
	for _, named := range s.TestLists {
		name := named.File.Value
		if _, done := read[name]; !done {
			read[name] = ReadList(files, name, problems)
		}
		lists.named = append(lists.named, namedList{named, read[name]})
	}
	return lists
}

// LoadOne reads one list for every job with a Ginkgo filter, in place of the spec's. Its name is relative to the current folder.
func LoadOne(name string, s *spec.Spec, problems *diag.List) *Lists {
	only := namedList{list: ReadList(source.Files{}, name, problems)}
	only.File.Pos.File = name
	return &Lists{named: []namedList{only}, forGinkgoOnly: true, releases: s.Axis(spec.ReleaseAxis).Names()}
}

// Empty is true of a project with no list.
func (l *Lists) Empty() bool { return l == nil || len(l.named) == 0 }

// All gives each list that could be read, once.
func (l *Lists) All() []*List {
	var all []*List
	for _, named := range l.named {
		if named.list != nil && !slices.Contains(all, named.list) {
			all = append(all, named.list)
		}
	}
	return all
}

// A Selection is the tests that a job runs.
type Selection struct {
	// List is nil for a job that has none.
	List *List
	// NamedAt is where the spec names the list.
	NamedAt diag.Pos
	// Runs are the job's runs of the list's suite.
	Runs []Run
	// Picked is nil if Unread says why the job's tests cannot be told.
	Picked Picked
	Unread string
	// Misfit says how the list seems to be of another suite or release than the job's.
	Misfit string
}

// Names lists the tests. A job with no list, or one that cannot be read, gives none.
func (s Selection) Names() []string {
	if s.Picked == nil {
		return nil
	}
	return s.List.Names(s.Picked)
}

// Select applies a job's filters to its list. value gives the job's value for an axis, kind or grid.
func (l *Lists) Select(value func(key string) string, reading Reading) Selection {
	if l.Empty() || len(reading.Runs) == 0 && (reading.OtherWork || l.forGinkgoOnly) {
		return Selection{}
	}
	s := l.find(value, reading.Runs)
	if s.List != nil {
		s.apply()
		s.findMisfit(value(spec.ReleaseAxis), l.releases)
	}
	return s
}

// find takes the last list whose where matches. One that is of the job's suite comes before any that is not.
func (l *Lists) find(value func(key string) string, runs []Run) Selection {
	var ofOtherSuite Selection
	for _, named := range slices.Backward(l.named) {
		if !named.Where.Matches(value) {
			continue
		}
		if named.list == nil {
			return Selection{}
		}
		own := slices.DeleteFunc(slices.Clone(runs), func(run Run) bool { return named.list.otherSuite(run) != "" })
		if len(own) > 0 {
			return Selection{List: named.list, NamedAt: named.File.Pos, Runs: own}
		}
		if ofOtherSuite.List == nil {
			ofOtherSuite = Selection{List: named.list, NamedAt: named.File.Pos, Runs: runs}
		}
	}
	return ofOtherSuite
}

func (l *List) otherSuite(run Run) string {
	if run.Suite == "" || len(l.Suites) == 0 || slices.Contains(l.Suites, run.Suite) {
		return ""
	}
	return fmt.Sprintf("%s lists %q, and the job runs %q", l.File, l.Suites[0], run.Suite)
}

func (s *Selection) apply() {
	if len(s.Runs) == 0 {
		s.Unread = "its command shows no Ginkgo filter"
	}
	for _, run := range s.Runs {
		picked, err := s.List.Select(run.Filter())
		s.Unread = run.Unknown
		if s.Unread == "" && err != nil {
			s.Unread = err.Error()
		}
		if s.Unread != "" {
			s.Picked = nil
			return
		}
		if s.Picked != nil {
			picked = picked.Or(s.Picked)
		}
		s.Picked = picked
	}
}

func (s *Selection) findMisfit(release string, releases []string) {
	for _, run := range s.Runs {
		if s.Misfit = s.List.otherSuite(run); s.Misfit != "" {
			return
		}
	}
	if named := s.List.releasesNamed(releases); release != "" && len(named) > 0 && !slices.Contains(named, release) {
		s.Misfit = fmt.Sprintf("%s seems to list release %s, and the job runs another", s.List.File, named[0])
	}
}

// releaseInPath is a word of a path that may be a release, such as 1.35 in release-1.35 or node_v1-35.json.
var releaseInPath = regexp.MustCompile(`\d+[-_.]\d+|[A-Za-z]+`)

// releasesNamed finds releases in the file's name and its folder's, or else in the folder where the suite was built. No format records one.
func (l *List) releasesNamed(releases []string) []string {
	nearest := filepath.Base(filepath.Dir(l.File)) + "/" + filepath.Base(l.File)
	for _, path := range []string{nearest, l.builtIn} {
		var named []string
		for _, word := range releaseInPath.FindAllString(path, -1) {
			word = strings.NewReplacer("-", ".", "_", ".").Replace(word)
			isOfSameSeries := func(release string) bool {
				return release == word || majorOf(release) != "" && majorOf(release) == majorOf(word)
			}
			if slices.ContainsFunc(releases, isOfSameSeries) {
				named = append(named, word)
			}
		}
		if len(named) > 0 {
			return named
		}
	}
	return nil
}

// majorOf gives "1" for 1.35, so that a release which the spec no longer has is known for one. It gives "" for master.
func majorOf(release string) string {
	if major, _, isNumbered := strings.Cut(release, "."); isNumbered {
		return major
	}
	return ""
}
